"""A task seen through a few variables: abstract transitions that include every plan's.

Values are the digits of an abstract state's number, the pattern's first variable being the lowest.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import mul

import numpy as np

from satplan.rows import Ints
from satplan.verify.checker.audit import require
from satplan.verify.checker.closed_set.variables import Variables

MAX_TRANSITIONS = 2**25
"""Of one action in one pattern."""
_BATCH = 2**18


class Projection:
    """Actions that make the same moves on each variable of the pattern share a *label*."""

    def __init__(self, variables: Variables, pattern: Sequence[int]) -> None:
        self._variables, self._pattern = variables, pattern
        self._parts = [variables.moves(variable) for variable in pattern]
        sizes = [variables.sizes[variable] for variable in pattern]
        self.strides = list(accumulate(sizes[:-1], mul, initial=1))
        self.changers = np.flatnonzero(np.any([each.is_changed for each in self._parts], axis=0))
        """The actions that may change a variable of the pattern."""
        codes = np.zeros(len(self.changers), np.int64)
        for moves in self._parts:
            if codes.max(initial=0) >= 2**31:
                codes = np.unique(codes, return_inverse=True)[1]
            codes = codes * moves.by_class.height + moves.classes[self.changers]
        _, firsts, self.labels = np.unique(codes, return_index=True, return_inverse=True)
        self.num_labels = len(firsts)
        self._classes = [moves.classes[self.changers[firsts]] for moves in self._parts]

        self._are_possible = []
        """For each beginning of the pattern: which of its states keep to the invariants."""
        start, self.is_goal, possible = 0, np.ones(1, bool), np.ones(1, bool)
        for place, (variable, moves) in enumerate(zip(pattern, self._parts, strict=True)):
            start += self.strides[place] * moves.start
            self.is_goal = np.outer(moves.is_goal, self.is_goal).ravel()
            possible = np.outer(variables.together(variable, variable).diagonal(), possible).ravel()
            for earlier in range(place):
                by_digit = possible.reshape(sizes[place], -1, sizes[earlier], self.strides[earlier])
                by_digit &= variables.together(variable, pattern[earlier])[:, None, :, None]
            self._are_possible.append(possible)
        self.starts = [start] if possible[start] else []

    def transitions(self) -> Iterator[Ints]:
        """Batches with three rows: labels, sources and targets."""
        pairs = zip(self._parts, self._classes, strict=True)
        counts = np.prod([np.maximum(1.0, m.by_class.sizes[c]) for m, c in pairs], axis=0)
        require(counts.max(initial=0) <= MAX_TRANSITIONS, "a pattern has too many transitions")
        ends = np.flatnonzero(np.diff(counts.cumsum() // _BATCH)) + 1
        return map(self._product, np.split(np.arange(len(counts), dtype=np.int32), ends))

    def _product(self, labels: Ints) -> Ints:
        """A label's moves on all the variables, less what an invariant or a guard rules out."""
        edges = np.array([labels, 0 * labels, 0 * labels])  # further rows will hold guards
        steps = self._parts, self._classes, self.strides, self._are_possible
        for moves, classes, stride, is_possible in zip(*steps, strict=True):
            chosen = moves.by_class.take(classes[edges[0]])
            edges = edges.repeat(chosen.sizes, axis=1)
            edges[1] += stride * moves.before[chosen.items]
            edges[2] += stride * moves.after[chosen.items]
            if moves.guards.max(initial=-1) >= 0:
                edges = np.vstack([edges, moves.guards[chosen.items]])
            edges = edges.compress(is_possible[edges[1]] & is_possible[edges[2]], axis=1)
        if len(edges) > 3:
            for variable, stride in zip(self._pattern, self.strides, strict=True):
                read = self._variables.values(variable, edges[3:] >> 1)
                is_true = read == edges[1] // stride % self._variables.sizes[variable]
                edges = edges.compress(
                    ((read < 0) | (is_true != edges[3:] & 1)).all(axis=0), axis=1
                )
        return edges[:3]
