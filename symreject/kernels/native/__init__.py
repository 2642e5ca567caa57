"""Graphs as vector machine code, wrapped as NumPy ufuncs."""
