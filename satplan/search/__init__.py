"""State-space search: A*, greedy search and the explorer, on one driver."""
