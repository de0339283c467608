"""State-space search: the A* reference, greedy search, and their heuristics."""
