"""Transformations of a task. Each maps plans back, and declares what it keeps."""
