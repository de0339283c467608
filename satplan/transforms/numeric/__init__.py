"""Smaller numeric tasks, and numbers as bits."""
