#!/usr/bin/env python
from sevenw.cli import main

if __name__ == "__main__":
    main()
