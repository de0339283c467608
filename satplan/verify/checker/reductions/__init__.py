"""Steps that turn a denial into an easier one which implies it."""
