"""Linear constraints on how often a plan uses each action (Pommerening et al. 2014)."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from satplan.rows import Bools, Ints

Floats = NDArray[np.floating[Any]]

TOLERANCE = 1e-5
VIOLATION = 0.01
"""Counts must break a cut by this much for it to be worth adding."""

_NONE = np.zeros(0, np.int32)


class Cut(NamedTuple):
    """Every plan uses the `plus` actions at least `least` times more often than the `minus` ones.

    No action occurs twice. With only `plus` given, this is a landmark.
    """

    plus: Ints
    minus: Ints = _NONE
    least: int = 1
    watched: tuple[list[int], ...] = ()
    """For a balance, the condition that `plus` may make true and `minus` surely makes false.

    It is a conjunction of clauses over literals of atoms.
    """

    def shortfall(self, counts: Floats | Ints) -> float:
        return float(self.least - counts[self.plus].sum() + counts[self.minus].sum())

    def is_owed(self, initial: Bools) -> bool:
        """Whether the cut counts on its condition holding at the end of a plan."""
        met = (any(initial[lit >> 1] != lit & 1 for lit in clause) for clause in self.watched)
        return self.least + (bool(self.watched) and all(met)) > 0

    def among(self, kept: Bools, numbers: Ints) -> "Cut":
        """For plans of the kept actions alone, which get the given new numbers."""
        return self._replace(
            plus=numbers[self.plus[kept[self.plus]]], minus=numbers[self.minus[kept[self.minus]]]
        )

    @property
    def key(self) -> tuple[bytes, bytes, int]:
        plus, minus = (np.sort(side).astype(np.int32).tobytes() for side in self[:2])
        return plus, minus, self.least
