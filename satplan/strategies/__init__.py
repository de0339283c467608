"""Strategies that answer a question about a task, and the portfolio that runs them together."""
