"""Sets of plans where states hold numbers: exact, in plain Python, and lazy."""
