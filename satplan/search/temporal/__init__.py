"""Search that minds time: a greedy kernel for first plans, and annealing for better ones."""
