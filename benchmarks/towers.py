"""Random arrangements of blocks."""

import random
from collections.abc import Sequence


def random_supports(blocks: Sequence[str], rng: random.Random) -> dict[str, str | None]:
    """What each block is on, or None for the table. Each picks evenly among the tops and that."""
    supports: dict[str, str | None] = {}
    tops: list[str] = []
    for block in rng.sample(blocks, len(blocks)):
        supports[block] = below = rng.choice([None, *tops])
        tops = [top for top in tops if top != below] + [block]
    return supports
