"""The strategies for durative actions. Each takes a `TimedJob`, and posts whole schedules."""
