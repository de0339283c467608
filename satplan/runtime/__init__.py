"""What planning runs on: worker processes, native kernels and their data structures, and files."""
