"""Formulas and derivations as LaTeX: `parts` and `arrangement` choose a written form, `printer` spells it."""
