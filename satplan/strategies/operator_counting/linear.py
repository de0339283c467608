"""The linear relaxation of the counting problem, solved by GLOP.

Nothing rests on floating point: the solver's prices are rounded, and the bound that they give is
worked out anew in integers.
"""

from collections import deque
from collections.abc import Generator, Iterable
from math import inf
from typing import NamedTuple

import numpy as np

from satplan.rows import Bools, Ints
from satplan.strategies.operator_counting.counts import Cut, Floats

SCALE = 72_072_000
"""Prices are multiples of its inverse. Every number up to 16 divides it."""

DISCOUNT = 5040 / SCALE
"""The solver's weights fall short of the true ones by small multiples of this, to break ties."""

MAX_ENTRIES = 3_000_000
_WORK_PER_TURN = 20_000_000


class Prices(NamedTuple):
    """A plan's value times `SCALE` is at least `base` plus its waste.

    It wastes the `extras` of its actions, and a cut's price for each use more than the cut demands.
    """

    base: int
    extras: Ints
    """None is negative."""
    cuts: list[tuple[Cut, int]]

    @property
    def bound(self) -> int:
        return -(-self.base // SCALE)

    def room(self, value: int) -> int:
        """How much a plan of at most this value can waste."""
        return min(value * SCALE - self.base, 2**62)

    def among(self, kept: Bools) -> "Prices":
        """For plans of the kept actions alone, numbered anew."""
        numbers = np.cumsum(kept) - 1
        cuts = [(cut.among(kept, numbers), price) for cut, price in self.cuts]
        return Prices(self.base, self.extras[kept], cuts)


def verified_prices(cuts: list[Cut], duals: Floats, weights: Ints) -> Prices:
    """Weak duality: any non-negative multiples of the cuts give a bound, if no action overpays."""
    nothing = Prices(0, weights * SCALE, [])
    if not np.abs(duals).sum() * SCALE < 2**61:
        return nothing
    multiples = np.rint(duals * SCALE).astype(np.int64)
    paid = np.zeros(len(weights), np.int64)
    priced = [(cuts[i], int(multiples[i])) for i in np.flatnonzero(multiples > 0)]
    for cut, price in priced:
        paid[cut.plus] += price
        paid[cut.minus] -= price
    base = sum(price * cut.least for cut, price in priced)
    extras = weights * SCALE - paid
    over = extras < 0
    if base <= 0 or (weights[over] == 0).any():
        return nothing
    # Rounding may make an action overpay a little. Then all prices are cut by that share.
    kept = SCALE + int((-(extras[over] // weights[over])).max(initial=0))
    if kept == SCALE:
        return Prices(base, extras, priced)
    extras = (weights.astype(object) * kept - paid) * SCALE // kept
    priced = [(cut, price * SCALE // kept) for cut, price in priced]
    return Prices(base * SCALE // kept, extras.astype(np.int64), priced)


class Relaxation:
    def __init__(self, weights: Ints) -> None:
        from ortools.linear_solver import linear_solver_pb2, pywraplp

        self.cuts: list[Cut] = []
        self._known: set[tuple[bytes, bytes, int]] = set()
        self._weights = weights
        self._entries = 0
        model = linear_solver_pb2.MPModelProto()
        for weight in weights.tolist():
            model.variable.add(lower_bound=0, objective_coefficient=weight)
        self._solver = pywraplp.Solver.CreateSolver("GLOP")
        self._solver.LoadModelFromProto(model)
        self._variables = self._solver.variables()
        self._response = linear_solver_pb2.MPSolutionResponse()

    def add(self, cuts: Iterable[Cut]) -> list[Cut]:
        """Returns those of the cuts that are new, until the program is full."""
        before = len(self.cuts)
        for cut in cuts:
            if self._entries < MAX_ENTRIES and (key := cut.key) not in self._known:
                self._entries += len(cut.plus) + len(cut.minus)
                self._known.add(key)
                self.cuts.append(cut)
                put = self._solver.Constraint(cut.least, self._solver.infinity()).SetCoefficient
                for sign, actions in ((1, cut.plus), (-1, cut.minus)):
                    for action in actions.tolist():
                        put(self._variables[action], sign)
        return self.cuts[before:]

    def confine(self, action: int, least: float = 0, most: float = inf) -> None:
        self._variables[action].SetBounds(least, most)

    def favour(self, favour: Ints) -> None:
        """Among equally good counts, lean to the actions with more favour, from 0 to 16."""
        put = self._solver.Objective().SetCoefficient
        weights = self._weights - DISCOUNT * favour * (self._weights > 0)
        deque(map(put, self._variables, weights.tolist()), maxlen=0)

    def solve(self) -> Generator[None, None, Floats | None]:
        """The best counts; None if the solver finds none, which proves nothing."""
        pivots = max(300, _WORK_PER_TURN // (len(self._weights) + self._entries // 10 + 1))
        while True:
            self._solver.SetSolverSpecificParametersAsString(
                "use_preprocessing:false use_dual_simplex:true use_scaling:false "
                f"max_number_of_iterations:{pivots}"
            )
            status = self._solver.Solve()
            yield
            if status == self._solver.OPTIMAL:
                break
            if status == self._solver.INFEASIBLE or self._solver.iterations() < pivots:
                return None
            pivots += pivots // 4
        self._solver.FillSolutionResponseProto(self._response)
        counts: Floats = np.maximum(np.array(self._response.variable_value), 0)
        return counts

    def prices(self) -> Prices:
        """From the last solution."""
        return verified_prices(self.cuts, np.array(self._response.dual_value), self._weights)


def are_contradictory(cuts: list[Cut], num_actions: int) -> Generator[None, None, bool]:
    """Whether no counts meet the cuts. Then an extra action that meets them all is needed."""
    relaxation = Relaxation(np.append(np.zeros(num_actions, np.int64), 1))
    relaxation.add(
        cut._replace(plus=np.append(cut.plus, num_actions)) if cut.least > 0 else cut
        for cut in cuts
    )
    return (yield from relaxation.solve()) is not None and relaxation.prices().base > 0
