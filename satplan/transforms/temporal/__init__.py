"""Durative actions as single actions, or as start and end events."""
