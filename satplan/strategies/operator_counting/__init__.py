"""Proofs of optimality that search no state space; see docs/optimality.md."""
