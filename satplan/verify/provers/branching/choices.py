"""What to branch on: a violated disjunction or a fractional sum, chosen by strong branching."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from math import floor, prod
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.runtime.scheduler import Work
from satplan.solvers.solver import Floats
from satplan.verify.checker.branching import Disjunction, Inequality, cases
from satplan.verify.provers.branching.derivation import Branching, Refuted
from satplan.verify.provers.branching.relaxation import TOLERANCE, Point, Relaxation


class Choice(NamedTuple):
    name: Hashable
    disjunction: Disjunction
    is_split: bool


class Trial(NamedTuple):
    """A choice, with the rows of each case and its refutation, once there is one."""

    choice: Choice
    assumed: list[list[int]]
    refuted: list[Refuted | None]
    gains: list[float]
    """For each case that its linear program left open, how far that came towards the budget."""

    def joined(self) -> Refuted:
        children = [each for each in self.refuted if each]
        needs = set[int]().union(*(each.needs for each in children)).difference(*self.assumed)
        nodes = [each.node for each in children]
        return Refuted(Branching(*self.choice[1:], self.assumed, nodes), needs)


class Chooser:
    def __init__(self, lp: Relaxation) -> None:
        self.disjunctions = _Disjunctions(lp)
        self._lp = lp
        self._scores = defaultdict[Hashable, list[float]](list)

    def choices(self, point: Point) -> Iterator[Choice]:
        """Each cuts the point off. There are none just if it is a solution."""
        for index in self.disjunctions.violated(point.values):
            yield Choice(("or", index), self.disjunctions.each[index], False)
        counts, distances = list(self._lp.columns), np.abs(point.values - np.rint(point.values))
        for column in np.argsort(-distances)[: (distances > TOLERANCE).sum()].tolist():
            up = Inequality({counts[column]: 1}, floor(point.values[column]) + 1)
            yield Choice(counts[column], [[up], []], True)

    def best(self, choices: list[Choice], point: Point) -> Work[Trial]:
        """Among those that are untried or did best before, by the product of their gains."""

        def promise(choice: Choice) -> float:
            scores = self._scores[choice.name]
            return sum(scores) / len(scores) if scores else 2

        tried = []
        for choice in sorted(choices, key=promise, reverse=True)[: tuning.TREE_TRIALS]:
            tried.append(trial := (yield from self._try(choice, point)))
            is_forced = len(trial.gains) <= 1
            self._scores[choice.name].append(1 if is_forced else prod(trial.gains))
            if is_forced:
                return trial
        return max(tried, key=lambda trial: prod(trial.gains))

    def _try(self, choice: Choice, point: Point) -> Work[Trial]:
        lp, trial = self._lp, Trial(choice, [], [], [])
        for rows in cases(choice.disjunction):
            trial.assumed.append(assumed := [*map(lp.name, rows)])
            lp.enforce(assumed)
            below = yield from lp.solve()
            trial.refuted.append(lp.refutation(below) if below else None)
            lp.drop(assumed)
            if not trial.refuted[-1]:
                trial.gains.append((lp.progress(point, below) if below else 0) + 1e-3)
        return trial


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
        entries: list[tuple[int, int, int]] = []
        rows: list[tuple[int, int]] = []
        owners: list[int] = []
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
