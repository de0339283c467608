"""Improving a plan by solving parts of it again."""
