"""Depth-first branch and bound, which keeps only the steps that a contradiction rests on."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from math import floor, gcd, prod
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.runtime.scheduler import Work
from satplan.solvers.solver import Floats
from satplan.verify.checker.branching import Disjunction, Inequality, System, cases, combine
from satplan.verify.provers.branching.derivation import Branching, Derivation, Node, Sum
from satplan.verify.provers.branching.relaxation import BUDGET, TOLERANCE, Point, Relaxation

Separator = Callable[[Mapping[int, float], bool], System]
"""Gives further constraints, or none, for the counts of a solution that are not 0.

The flag says that the solution is whole and meets all constraints so far, so that the search fails
without new ones. Otherwise it is the solution of the root's linear program.
"""


def find_tree(
    system: System, budget: Inequality | None = None, separate: Separator | None = None
) -> Work[Derivation | None]:
    """None if the system has a solution, or if the search is beyond floating point or too deep.

    `budget` is a row of the system without positive weights, such as the bound on the cost.
    """
    try:
        search = _Search(system, budget, separate)
        root, needs = yield from search.refute(0)
    except (_Stuck, OverflowError):
        return None
    return Derivation(root, search.lp.pool, needs)


class _Stuck(Exception):
    pass


class _Refuted(NamedTuple):
    node: Node
    needs: set[int]


class _Choice(NamedTuple):
    name: Hashable
    disjunction: Disjunction
    is_split: bool


class _Search:
    def __init__(
        self, system: System, budget: Inequality | None, separate: Separator | None
    ) -> None:
        is_budget = budget and budget.least <= 0 >= max(budget.weights.values(), default=0)
        self.lp = Relaxation(budget if budget and is_budget else Inequality({}, 0))
        self._separate = separate
        self._disjunctions = _Disjunctions(self.lp)
        self._rounded: list[Sum] = []
        """Rows of the system that were divided by the common divisor of their weights."""
        self._scores = defaultdict[Hashable, list[float]](list)
        self._extend(system)

    def _extend(self, system: System) -> bool:
        for row in system.rows:
            if row == self.lp.pool[BUDGET]:
                continue
            place, divisor = self.lp.add(row), gcd(*row.weights.values())
            if divisor > 1 and row.least % divisor:
                self.lp.drop([place])
                result = self.lp.add(combine([(row, 1)], divisor))
                self._rounded.append(Sum({place: 1}, divisor, result))
        self._disjunctions.extend(system.disjunctions)
        return bool(system.rows or system.disjunctions)

    def refute(self, depth: int) -> Work[_Refuted]:
        """The case that the rows in force describe."""
        while True:
            point = yield from self.lp.solve()
            if point is None or depth > tuning.TREE_DEPTH:
                raise _Stuck
            if refuted := self._leaf(point):
                break
            if depth == 0 and self._separated(point, False):
                continue
            if choices := list(self._choices(point)):
                choice = yield from self._best(choices, point)
                refuted = yield from self._branch(choice, depth)
                break
            if not self._separated(point, True):
                raise _Stuck
        for step in self._rounded if depth == 0 else ():
            refuted = self._after(step, refuted)
        return refuted

    def _after(self, step: Sum, refuted: _Refuted) -> _Refuted:
        if step.result not in refuted.needs:
            return refuted
        if self.lp.pool[step.result].is_absurd:
            return _Refuted(Sum(step.factors, step.divisor), set(step.factors))
        needs = refuted.needs.union(step.factors) - {step.result}
        return _Refuted(step._replace(then=refuted.node), needs)

    def _leaf(self, point: Point) -> _Refuted | None:
        factors = self.lp.contradiction() if self.lp.is_too_dear(point) else None
        return _Refuted(Sum(factors), set(factors)) if factors else None

    def _separated(self, point: Point, is_whole: bool) -> bool:
        if self._separate is None:
            return False
        values = np.rint(point.values) if is_whole else point.values
        pairs = zip(self.lp.columns, values.tolist(), strict=True)
        return self._extend(self._separate({c: x for c, x in pairs if x > TOLERANCE}, is_whole))

    def _choices(self, point: Point) -> Iterator[_Choice]:
        for index in self._disjunctions.violated(point.values):
            yield _Choice(("or", index), self._disjunctions.each[index], False)
        counts, distances = list(self.lp.columns), np.abs(point.values - np.rint(point.values))
        for column in np.argsort(-distances)[: (distances > TOLERANCE).sum()].tolist():
            up = Inequality({counts[column]: 1}, floor(point.values[column]) + 1)
            yield _Choice(counts[column], [[up], []], True)

    def _best(self, choices: list[_Choice], point: Point) -> Work[_Choice]:
        """Strong branching, on those that are untried or did best before."""

        def promise(choice: _Choice) -> float:
            scores = self._scores[choice.name]
            return sum(scores) / len(scores) if scores else 2

        best, best_score = choices[0], -1.0
        room = self.lp.limit - point.cost + TOLERANCE
        for choice in sorted(choices, key=promise, reverse=True)[: tuning.TREE_TRIALS]:
            gains = []
            for rows in cases(choice.disjunction):
                assumed = list(map(self.lp.add, rows))
                below = yield from self.lp.solve()
                self.lp.drop(assumed)
                if below is None or not self.lp.is_too_dear(below):
                    gains.append(max(below.cost - point.cost if below else 0, 0) / room + 1e-3)
            if len(gains) <= 1:
                self._scores[choice.name].append(1)
                return choice
            self._scores[choice.name].append(score := prod(gains))
            if score > best_score:
                best, best_score = choice, score
        return best

    def _branch(self, choice: _Choice, depth: int) -> Work[_Refuted]:
        assumed, children, needs = [], [], set[int]()
        for rows in cases(choice.disjunction):
            assumed.append(own := list(map(self.lp.add, rows)))
            below = yield from self.refute(depth + 1)
            self.lp.drop(own)
            if below.needs.isdisjoint(own):
                return below
            children.append(below.node)
            needs |= below.needs.difference(own)
        return _Refuted(Branching(choice.disjunction, choice.is_split, assumed, children), needs)


class _Disjunctions:
    """All their rows as one sparse matrix, to see at once which of them a point violates."""

    def __init__(self, lp: Relaxation) -> None:
        self.each: list[Disjunction] = []
        self._lp = lp
        self._entries = np.zeros((3, 0))
        """Row, column and weight."""
        self._rows = np.zeros((2, 0))
        """Alternative and least."""
        self._owners = np.zeros(0, np.int64)

    def extend(self, disjunctions: Sequence[Disjunction]) -> None:
        entries, rows, owners = [], [], []
        for disjunction in disjunctions:
            for alternative in disjunction:
                for weights, least in alternative:
                    row = self._rows.shape[1] + len(rows)
                    entries += [(row, self._lp.column(c), w) for c, w in weights.items()]
                    rows.append((len(self._owners) + len(owners), least))
                owners.append(len(self.each))
            self.each.append(disjunction)
        self._entries = np.hstack([self._entries, np.array(entries, float).reshape(-1, 3).T])
        self._rows = np.hstack([self._rows, np.array(rows, float).reshape(-1, 2).T])
        self._owners = np.append(self._owners, np.array(owners, np.int64))

    def violated(self, values: Floats) -> list[int]:
        (rows, columns, weights), (alternatives, least) = self._entries, self._rows
        sums = np.bincount(rows.astype(int), weights * values[columns.astype(int)], len(least))
        misses = np.bincount(alternatives.astype(int), sums < least - TOLERANCE, len(self._owners))
        met = np.bincount(self._owners, misses == 0, len(self.each))
        violated: list[int] = np.flatnonzero(met == 0).tolist()
        return violated
