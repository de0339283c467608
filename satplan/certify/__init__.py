"""Provers, which find the proofs that `satplan.proof` checks. Nothing here has to be trusted."""
