"""Sets of small integers as rows of signed 64-bit words."""

import numpy as np

from satplan.rows import Bools, Ints
from satplan.runtime.native import jitable


def words_for(bits: int) -> int:
    return (bits + 63) // 64


def pack(flags: Bools) -> Ints:
    """Pack the last axis into words."""
    packed = np.zeros((*flags.shape[:-1], 8 * words_for(flags.shape[-1])), np.uint8)
    packed[..., : (flags.shape[-1] + 7) // 8] = np.packbits(flags, axis=-1, bitorder="little")
    return packed.view(np.int64)


def unpack(words: Ints, bits: int) -> Bools:
    return np.unpackbits(words.view(np.uint8), -1, bits, "little").view(np.bool_)


@jitable
def has_bit(words: Ints, index: int) -> int:
    return words[index >> 6] >> (index & 63) & 1  # type: ignore[no-any-return]
