"""Verdicts on claims. `core` alone can prove; the rest searches for proofs, counterexamples and evidence."""
