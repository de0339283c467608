"""The provers for tasks with numbers."""
