"""From tokens to trees, with every ambiguity noted."""
