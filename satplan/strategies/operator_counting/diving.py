"""A short depth-first dive for whole counts. It proves nothing, so floating point will do."""

from collections.abc import Generator
from math import inf
from typing import NamedTuple

import numpy as np

from satplan.rows import Ints
from satplan.strategies.operator_counting.counts import TOLERANCE, VIOLATION
from satplan.strategies.operator_counting.cutting import CuttingPlanes

MAX_DEAD_ENDS = 20
MAX_REPAIRS = 20
MAX_DEPTH = 300


class Candidate(NamedTuple):
    counts: Ints
    meets_all_cuts: bool


class _Branch(NamedTuple):
    """The action is used at least `threshold` times or, on second thoughts, less often."""

    action: int
    threshold: int
    is_second: bool = False


def dive(
    planes: CuttingPlanes, most: int, random: np.random.Generator
) -> Generator[None, None, Candidate | None]:
    """The last whole counts of at most this value that were met. Their broken cuts are added."""
    relaxation = planes.relaxation
    path: list[_Branch] = []

    def confine(action: int) -> None:
        branches = [branch for branch in path if branch.action == action]
        relaxation.confine(
            action,
            max((b.threshold for b in branches if not b.is_second), default=0),
            min((b.threshold - 1 for b in branches if b.is_second), default=inf),
        )

    candidate = None
    dead_ends = repairs = 0
    while dead_ends < MAX_DEAD_ENDS and repairs < MAX_REPAIRS and len(path) < MAX_DEPTH:
        counts = yield from relaxation.solve()
        if counts is None or counts @ planes.strips.weights > most + VIOLATION:
            dead_ends += 1
            while path and path[-1].is_second:
                confine(path.pop().action)
            if not path:
                break
            path[-1] = path[-1]._replace(is_second=True)
            confine(path[-1].action)
        elif (fractions := counts - np.floor(counts + TOLERANCE)).max() >= TOLERANCE:
            jitter = random.uniform(0.9, 1, len(counts))
            action = int((fractions * jitter).argmax())
            path.append(_Branch(action, int(counts[action]) + 1))
            confine(action)
        else:
            broken = planes.separate(counts, thorough=True)
            candidate = Candidate(np.rint(counts).astype(np.int64), not broken)
            if not broken:
                break
            repairs += 1
    for branch in path:
        relaxation.confine(branch.action)
    return candidate
