"""A planner whose every answer can be checked."""
