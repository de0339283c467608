"""The blocks world: towers on a table, and one kind of move."""
