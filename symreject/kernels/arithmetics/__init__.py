"""Graphs in slower kinds of arithmetic than doubles, each built from pairs of doubles."""
