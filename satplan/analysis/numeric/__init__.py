"""Relaxations, abstractions and invariants of tasks with numbers."""
