"""The kinds of proof for tasks with numbers."""
