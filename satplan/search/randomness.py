"""Random numbers for kernels, the same in every run."""

from satplan.rows import Ints
from satplan.runtime.native import jitable


@jitable
def random(seed: Ints) -> int:
    """23 bits. The first item of `seed` is the generator's state."""
    seed[0] = (seed[0] * 1103515245 + 12345) & 0x7FFFFFFF
    return int(seed[0] >> 8)
