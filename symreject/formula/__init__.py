"""The vocabulary: special functions, nodes, formula text, and values to any precision."""
