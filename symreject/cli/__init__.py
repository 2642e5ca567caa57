"""The `symreject` command."""
