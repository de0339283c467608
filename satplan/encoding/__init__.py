"""From a task to constraints. docs/encodings.md explains them."""
