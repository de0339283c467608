"""What planning runs on: worker processes, native kernels, the scheduler and files."""

from collections import Counter

counters: Counter[str] = Counter()
"""What this process has done, under the names of `satplan.results.Statistics`."""
