"""The search for a form of a formula that keeps its digits in floating point."""
