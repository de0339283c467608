"""An integer program whose variables need no upper limit, though those of CP-SAT do."""

from collections.abc import Iterable, Sequence
from math import inf
from typing import Any, NamedTuple

import numpy as np

from satplan.rows import Ints, Rows
from satplan.runtime.scheduler import Work
from satplan.solvers.formula import TRUE

_LARGEST = 2**36
"""A row with a larger weight is left out, which only weakens the program."""

Sum = dict[int, int]
"""The weight of each variable."""


class LinearRow(NamedTuple):
    """If the literal `when` holds, the sum is at least `least`."""

    weights: Sum
    least: int
    when: int = TRUE

    @property
    def arrays(self) -> tuple[Ints, Ints]:
        return _arrays(self.weights)


class Optimum(NamedTuple):
    values: list[int] | None
    """The best solution found."""
    bound: float
    """No solution within the limits is better. Infinite if there is none."""


def negated(weights: Sum) -> Sum:
    return {variable: -weight for variable, weight in weights.items()}


def _arrays(weights: Sum) -> tuple[Ints, Ints]:
    return np.array([*weights], np.int32), np.array([*weights.values()], np.int64)


class IntegerProgram:
    """No variable is negative. They are numbered as in a `Formula`, so a flag is a literal."""

    def __init__(self) -> None:
        self.most: list[float] = [0, 1]
        self.rows: list[LinearRow] = []
        self.clauses: list[list[int]] = []
        self._thresholds: dict[tuple[int, int], int] = {}

    def new(self, most: float = inf) -> int:
        self.most.append(most)
        return len(self.most) - 1

    def add(self, weights: Sum, least: int, when: int = TRUE) -> None:
        is_trivial = least <= 0 and min(weights.values(), default=0) >= 0
        if not is_trivial and max(map(abs, weights.values()), default=0) <= _LARGEST:
            self.rows.append(LinearRow(weights, least, when))

    def add_equation(self, weights: Sum, total: int = 0) -> None:
        self.add(weights, total)
        self.add(negated(weights), -total)

    def unless(self, when: int, excuses: Sequence[int]) -> int:
        """A literal that holds if `when` does and none of the excuses."""
        if not excuses:
            return when
        self.clauses.append([-when, *excuses, flag := self.new(1)])
        return flag

    def at_least(self, variable: int, threshold: int = 1) -> int:
        if (variable, threshold) not in self._thresholds:
            flag = self._thresholds[variable, threshold] = self.new(1)
            self.add({variable: 1, flag: -threshold}, 0)
            self.add({variable: -1}, 1 - threshold, -flag)
        return self._thresholds[variable, threshold]

    def limits(self, extra: Iterable[LinearRow]) -> list[float]:
        """For each variable, an upper limit that follows from the rows, or infinity."""
        most = list(self.most)
        pending, before = [row for row in (*extra, *self.rows) if row.when == TRUE], -1
        while len(pending) != before:
            before, waiting = len(pending), []
            for row in pending:
                gains = [(w, most[v]) for v, w in row.weights.items() if w > 0]
                if any(limit == inf for _, limit in gains):
                    waiting.append(row)
                    continue
                room = max(0, sum(weight * limit for weight, limit in gains) - row.least)
                for variable, weight in row.weights.items():
                    if weight < 0:
                        most[variable] = min(most[variable], room // -weight)
            pending = waiting
        return most

    def minimise(
        self,
        objective: Sum,
        extra: Sequence[LinearRow],
        most: Sequence[float],
        saturating: Iterable[int] = (),
        follows_lp: bool = False,
        **options: Any,
    ) -> Work[Optimum]:
        """With each variable at most `most`. For the `saturating` ones that value means "or more".

        It then excuses each row in which more would help, so their limits lose no solution.
        """
        from ortools.sat.python.cp_model_helper import SatParameters

        from satplan.solvers.cpsat import CpSat

        if follows_lp:
            options["search_branching"] = SatParameters.LP_SEARCH
        solver = CpSat(**_OPTIONS | options)
        solver.new_integers([0] * (len(most) - 2), most[2:])
        full = {variable: solver.new_var() for variable in saturating}
        rows = [LinearRow({variable: 1}, int(most[variable]), full[variable]) for variable in full]
        clauses = list(self.clauses)
        for row in (*self.rows, *extra):
            excuses = [full[v] for v, w in row.weights.items() if w > 0 and v in full]
            if excuses:
                clauses.append([-row.when, *excuses, when := solver.new_var()])
            rows.append(row._replace(when=when) if excuses else row)
        solver.add_clauses(Rows.of(clauses))
        for index, row in enumerate(rows):
            solver.add_sum([*row.weights], [*row.weights.values()], row.least, inf, row.when)
            if index % 2000 == 1999:
                yield
        solver.minimise(*_arrays(objective))
        values = yield from solver.optimise()
        return Optimum(None if values is None else values.tolist(), solver.proved_bound())


_OPTIONS: dict[str, float] = {
    "cp_model_presolve": True,
    "symmetry_level": 2,
    "add_lp_constraints_lazily": False,
}
