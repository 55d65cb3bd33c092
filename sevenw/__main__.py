from sevenw.cli import main

main()
