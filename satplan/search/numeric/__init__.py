"""Search with numbers: the greedy kernel, and the heuristics and pruning of both searches."""
