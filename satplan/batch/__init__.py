"""Many problems in one run, with results that survive any interruption."""
