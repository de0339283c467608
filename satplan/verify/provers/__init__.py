"""Provers, which find the proofs that the checker checks. Nothing here has to be trusted."""
