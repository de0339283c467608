"""What the A* kernel needs to answer many small questions about one set of actions."""
