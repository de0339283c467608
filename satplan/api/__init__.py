"""The public functions. Each checks its options and runs its work in a worker, under the limits."""
