"""The strategies for tasks with numbers. Most have a classical namesake."""
