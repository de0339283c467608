"""Checking an answer by other means: the reference A*, and certificates."""
