"""Sharing one core among generators."""

import time
from collections.abc import Iterator, Sequence


def take_turns(
    shares: Sequence[tuple[Iterator[None], float]], head_start: float = 0.0
) -> Iterator[None]:
    """Advance each generator for time in proportion to its share, until all have ended.

    The first runs alone for `head_start` seconds.
    """
    used = {i: head_start / shares[0][1] if i else 0.0 for i in range(len(shares))}
    while used:
        i = min(used, key=used.__getitem__)
        generator, share = shares[i]
        started = time.perf_counter()
        try:
            next(generator)
            used[i] += (time.perf_counter() - started) / share
        except StopIteration:
            del used[i]
        yield
