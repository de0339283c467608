"""Users' files, read into a `Problem`."""
