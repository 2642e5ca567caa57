"""Chains of steps with their reasons, and cross-checks of their results."""
