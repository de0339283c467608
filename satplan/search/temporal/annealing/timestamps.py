"""The earliest times of a sequence of compressed actions, quickly and in floating point.

Each use of an item has a time from which it is allowed. What does not fit counts as lateness, so
that a search can work its way toward plans that do.
"""

from typing import NamedTuple

import numpy as np

from satplan.analysis.temporal.footprints import Use, interfere
from satplan.rows import Ints
from satplan.runtime.native import fill, jitable
from satplan.search.packed_numbers import Floats

WHOLE, OPENS, CLOSES, TIMED = range(4)
"""An action of the compressed task is both events of an action, one of them, or a timed literal."""
HOLD, RELEASE, USES = len(Use), len(Use) + 1, len(Use) + 2
"""Two more uses: the start and the end of reading an item over all."""


class Timing(NamedTuple):
    """By action, up to `lasts`: those of the task, then each timed literal, and a spare one.

    An action's entries are written when it first occurs in a plan.
    """

    kinds: Ints
    partners: Ints
    """A number that the start and the end of one action share."""
    durations: Floats
    """In the initial state. 0 for `CLOSES`."""
    floors: Floats
    """The time of a timed literal, and else 0."""
    costs: Floats
    firsts: Ints
    middles: Ints
    lasts: Ints
    """Entries from the first to the middle have a word of the state, and what its rise adds to the
    duration. The rest have `USES * item + use`, and 1 if that is at the end. -1 if not written."""
    keys: Ints
    amounts: Floats
    ready: Floats
    """By item and use."""
    gaps: Floats
    """By pair of uses: how long the second must wait for the first."""


def gaps_between_uses(epsilon: float) -> Floats:
    gaps = np.full((USES, USES), -np.inf)
    for one in Use:
        gaps[one, [other for other in Use if interfere(one, other)]] = epsilon
        if one is not Use.READ:
            gaps[one, HOLD] = gaps[RELEASE, one] = 0
    return gaps.ravel()


@jitable
def restart(timing: Timing) -> None:
    fill(timing.ready, 0)


@jitable
def duration_in(timing: Timing, action: int, state: Ints, start: Ints) -> float:
    duration: float = timing.durations[action]
    for at in range(timing.firsts[action], timing.middles[action]):
        duration += timing.amounts[at] * (state[timing.keys[at]] - start[timing.keys[at]])
    return max(duration, 0.0)


@jitable
def place(timing: Timing, action: int, duration: float, floor: float) -> float:
    """Add the action after all so far, no earlier than `floor`, and return its start."""
    ready, start = timing.ready, floor
    for at in range(timing.middles[action], timing.lasts[action]):
        start = max(start, ready[timing.keys[at]] - timing.amounts[at] * duration)
    for at in range(timing.middles[action], timing.lasts[action]):
        use, time = timing.keys[at] % USES, start + timing.amounts[at] * duration
        item = timing.keys[at] - use
        for other in range(RELEASE):
            ready[item + other] = max(ready[item + other], time + timing.gaps[use * USES + other])
    return start
