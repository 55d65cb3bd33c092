"""The files that Sevenw reads and writes. docs/files.md describes them."""
