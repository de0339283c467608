"""Constraint models of durative actions, and the facts about a task that tighten them."""
