"""Sizes past which a problem is refused. docs/pddl.md lists them for users."""

MAX_NESTING = 100
"""Brackets within brackets. Formulas are walked recursively."""

MAX_GROUND_SIZE = 5_000_000
"""Ground actions and facts together, and the instances of any one quantified formula."""

MAX_GROUND_LITERALS = 50_000_000
"""In all ground conditions and effects together."""
