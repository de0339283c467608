"""The linear relaxation, tightened by whichever cuts its solutions break."""

from collections.abc import Generator

import numpy as np

from satplan.analysis.lmcut import landmarks
from satplan.options import Objective
from satplan.strategies.gap import INFINITY, Gap
from satplan.strategies.operator_counting import flow
from satplan.strategies.operator_counting.counts import VIOLATION, Cut, Floats
from satplan.strategies.operator_counting.deadlocks import Deadlocks
from satplan.strategies.operator_counting.landmarks import LandmarkFinder
from satplan.strategies.operator_counting.linear import SCALE, Prices, Relaxation, are_contradictory
from satplan.transforms.strips import Strips

_GAIN = SCALE // 50
_MOST_OTHER_PRICES = 6


class CuttingPlanes:
    """`bound` and `prices` are the best so far. Bounds are posted to the gap."""

    def __init__(self, strips: Strips, gap: Gap) -> None:
        self.strips = strips
        self.gap = gap
        self.relaxation = Relaxation(strips.weights)
        self.prices = Prices(0, strips.weights * SCALE, [])
        self.bound = 0
        self.unit = max(1, int(np.gcd.reduce(strips.weights)))
        """Divides the value of every plan."""
        self._ceiling = _ceiling(gap)
        self._landmarks = LandmarkFinder(strips)
        self._deadlocks = Deadlocks(strips)
        self._absences = flow.absence_equation(strips)
        self.relaxation.add(flow.state_equation(strips))
        first = landmarks(strips.as_task(), strips.weights)
        if first is None:
            gap.declare_unsolvable()
        else:
            self.relaxation.add(map(Cut, map(first.actions.row, range(first.actions.height))))
            self.raise_bound(int(first.shares.sum()))

    def raise_bound(self, value: int) -> None:
        self.bound = max(self.bound, -(-value // self.unit) * self.unit)
        if self.bound > self._ceiling:
            self.gap.rule_out_better()
        else:
            self.gap.raise_bound(min(self.bound, self.gap.upper_bound))

    def tighten(self, patience: int) -> Generator[None, None, bool]:
        """Add cuts until `patience` rounds in a row gain nothing. False if the solver failed."""
        stalled, centre = 0, None
        while (counts := (yield from self.relaxation.solve())) is not None:
            prices = self.relaxation.prices()
            stalled = 0 if prices.base > self.prices.base + _GAIN else stalled + 1
            if prices.base >= self.prices.base:
                self.prices = prices
            self.raise_bound(prices.bound)
            yield
            # On a plateau the solver hops between corners. Cuts against their average go deeper.
            centre = counts if centre is None else 0.75 * centre + 0.25 * counts
            cuts = self.separate(centre, thorough=True) if stalled > 1 else []
            if stalled % 4 == 3:
                cuts += self.relaxation.add(self._landmarks.by_pairs(counts, self.prices.extras))
            moved = any(cut.shortfall(counts) > VIOLATION for cut in cuts)
            if stalled > patience or not (moved or self.separate(counts, thorough=stalled > 1)):
                return True
        if (yield from are_contradictory(self.relaxation.cuts, self.strips.num_actions)):
            self.gap.declare_unsolvable()
        return False

    def prices_for(self, value: int) -> Generator[None, None, Prices]:
        """The best prices, with all that other good prices rule out at this value made too dear.

        The program has many optimal prices. Demanding a little of each action that still fits
        draws out those under which it is dearest.
        """
        best, relaxation = self.prices, self.relaxation
        too_dear = best.room(value) + 1
        extras = best.extras.copy()
        cuts = {id(cut): (cut, price) for cut, price in best.cuts}
        random = np.random.default_rng(0)
        for _ in range(_MOST_OTHER_PRICES):
            fitting = np.flatnonzero(extras < too_dear).tolist()
            for action in fitting:
                relaxation.confine(action, random.random() * 0.1 / len(fitting))
            other = best if (yield from relaxation.solve()) is None else relaxation.prices()
            for action in fitting:
                relaxation.confine(action)
            room = other.room(value)
            extras[other.extras > room] = too_dear
            cuts |= {id(cut): (cut, too_dear) for cut, price in other.cuts if price > room}
            if (extras < too_dear).sum() > 0.98 * len(fitting):
                break
        return Prices(best.base, extras, list(cuts.values()))

    def separate(self, counts: Floats, thorough: bool) -> list[Cut]:
        """Add cuts that the counts break, from the cheapest kinds that have any."""
        add, extras = self.relaxation.add, self.prices.extras
        added = add(cut for cut in self._absences if cut.shortfall(counts) > VIOLATION)
        added += add(self._landmarks.ignoring_deletes(counts, extras))
        added += add(self._deadlocks.broken(counts))
        if thorough or not added:
            added += add(flow.broken_pair_equations(self.strips, counts))
        return added or add(self._landmarks.by_pairs(counts, extras))


def _ceiling(gap: Gap) -> int:
    """The highest value that the question's bound in the other unit leaves possible."""
    question, costs = gap.question, gap.task.costs
    if question.objective is Objective.COST and question.max_length is not None:
        return question.max_length * int(costs.max(initial=0))
    if question.objective is Objective.LENGTH and question.max_cost is not None and costs.all():
        return question.max_cost // int(costs.min(initial=INFINITY))
    return INFINITY
