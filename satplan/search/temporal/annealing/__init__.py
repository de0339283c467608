"""Shorter schedules by simulated annealing over plans of a compressed task."""
