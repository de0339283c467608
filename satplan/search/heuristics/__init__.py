"""Heuristics: pattern databases for A*, and relaxed plans for greedy search."""
