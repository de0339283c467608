"""Which events interfere, and the earliest schedule of a sequence of them."""
