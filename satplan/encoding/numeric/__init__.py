"""Numbers on CP-SAT's integers: exact terms, ordinary steps, and patterns with repeat counts."""
