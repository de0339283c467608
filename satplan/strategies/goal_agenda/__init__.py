"""Finding some plan by reaching the goals one after another, each with a small formula."""
