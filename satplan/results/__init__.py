"""What the library returns: plain, immutable data that imports no solver and no numpy."""
