"""Checking manuscripts. Each of source, syntax, meaning, context and judging builds on those before it."""
