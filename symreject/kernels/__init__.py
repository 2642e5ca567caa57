"""Formulas as fast numeric functions: a stable form, then native code or source code."""
