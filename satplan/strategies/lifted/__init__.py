"""Strategies that work on a model's action schemas. They take a `LiftedJob`, which has no task."""
