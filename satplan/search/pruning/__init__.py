"""Searching fewer states for the same answer: stubborn sets and symmetries."""
