"""Roots, integrals, sums and systems as loops, written once for native code and for every language."""
