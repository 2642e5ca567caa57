"""Probability laws: families, mixtures, laws of the user's own and abstract ones."""
