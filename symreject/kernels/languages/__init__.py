"""Graphs as source code, one file for each language."""
