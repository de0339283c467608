"""Settling a question: which strategies run, on which core, and for what share of its time."""
