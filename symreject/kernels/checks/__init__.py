"""Tests by which compiled code tells whether its own value can be trusted, and what it does where it cannot."""
