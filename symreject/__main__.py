"""`python -m symreject`."""

from symreject.cli.app import main

main()
