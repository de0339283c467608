"""Searching fewer states for the same answer: stubborn sets, symmetries and dominance."""
