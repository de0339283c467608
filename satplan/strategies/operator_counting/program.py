"""The operator-counting program (Pommerening et al. 2014): how often a plan uses each action."""

from collections.abc import Iterable
from math import inf
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.rows import Bools, Ints
from satplan.runtime.scheduler import Work
from satplan.solvers.glop import Duals, Glop, Inequality
from satplan.solvers.solver import Floats

TOLERANCE = 1e-5
"""Smaller fractions of a count are the LP solver's rounding."""
VIOLATION = 0.01
"""Counts must violate a constraint by this much for it to be worth adding."""
MAX_USES = 10**9
"""Of one action, in whole counts. CP-SAT needs a limit, but no proof may assume this one."""


class Constraint(NamedTuple):
    """Every plan uses the `plus` actions at least `least` times more often than the `minus` ones.

    No action occurs twice. With only `plus` given, this is a landmark.
    """

    plus: Ints
    minus: Ints = np.zeros(0, np.int32)
    least: int = 1
    balanced: tuple[list[int], ...] = ()
    """Of a flow constraint: the condition that `plus` may make true and `minus` makes false.

    It is a conjunction of clauses over literals of atoms.
    """
    links: tuple[int, ...] = ()
    """Of a cyclic landmark: the initial atom and the goal of each shortcut, end to end."""

    def violation(self, counts: Floats | Ints) -> float:
        return float(self.least - counts[self.plus].sum() + counts[self.minus].sum())

    def is_owed(self, initial: Bools) -> bool:
        """Whether the constraint counts on its condition holding at the end of a plan."""
        met = (any(initial[lit >> 1] != lit & 1 for lit in clause) for clause in self.balanced)
        return self.least + (bool(self.balanced) and all(met)) > 0

    def among(self, kept: Bools, numbers: Ints) -> "Constraint":
        """For plans of the kept actions alone, which get the given new numbers."""
        plus, minus = (numbers[side[kept[side]]] for side in (self.plus, self.minus))
        return self._replace(plus=plus, minus=minus)

    @property
    def key(self) -> tuple[bytes, bytes, int]:
        plus, minus = (np.sort(side).astype(np.int32).tobytes() for side in self[:2])
        return plus, minus, self.least

    @property
    def inequality(self) -> Inequality:
        signs = np.repeat(np.array([1, -1], np.int8), [len(self.plus), len(self.minus)])
        return np.concatenate([self.plus, self.minus]), signs, self.least


class Support(NamedTuple):
    """The constraints on which a bound rests, for a certificate."""

    bound: float
    constraints: list[Constraint]
    duals: list[int]
    """One for each constraint, or none if the bound is not that of the linear program."""


class Point(NamedTuple):
    """Counts to cut off, with what helps to choose among the constraints that do."""

    counts: Floats
    reduced_costs: Ints
    random: "np.random.Generator"  # a certificate needs this module, but not that import


class Program:
    """In `relaxation`, variable i counts action i, and row i is `constraints[i]`."""

    def __init__(self, weights: Ints) -> None:
        self.constraints: list[Constraint] = []
        self._known: set[tuple[bytes, bytes, int]] = set()
        self._weights = weights
        self.relaxation = lp = Glop()
        lp.minimise(lp.new_integers([0] * len(weights), [inf] * len(weights)), weights)

    def add(self, constraints: Iterable[Constraint]) -> list[Constraint]:
        """Returns those of the constraints that are new, until the program is full."""
        before = len(self.constraints)
        for new in constraints:
            has_room = self.relaxation.num_entries < tuning.LP_ENTRIES
            if has_room and (key := new.key) not in self._known:
                self._known.add(key)
                self.constraints.append(new)
                self.relaxation.add_linear(*new.inequality)
        return self.constraints[before:]

    def solve_in_integers(
        self, duals: Duals, least: int, most: int, effort: float, seed: int
    ) -> Work[tuple[int, Ints | None, bool]]:
        """Among counts of a value from `least` to `most`: a proved bound, the best ones found, and
        whether more `effort`, in CP-SAT's deterministic seconds, could change either.
        """
        from satplan.solvers.cpsat import CpSat

        solver = CpSat(
            linearization_level=2,
            max_deterministic_time=effort,
            random_seed=seed,
            cp_model_presolve=True,
            add_lp_constraints_lazily=False,
        )
        uses = np.full(len(self._weights), MAX_USES)
        for total, sizes in ((duals.slack(most), duals.reduced_costs), (most, self._weights)):
            fitting = max(total, 0) // sizes[sizes > 0].astype(object)
            uses[sizes > 0] = np.minimum(uses[sizes > 0], fitting)
        kept, variables = uses > 0, np.zeros(len(uses), np.int32)
        variables[kept] = solver.new_integers([0] * int(kept.sum()), uses[kept].tolist())
        for constraint in self.constraints:
            solver.add_linear(*constraint.among(kept, variables).inequality)
        paid = kept & (self._weights > 0)
        solver.add_linear(variables[paid], self._weights[paid], least, most)
        solver.minimise(variables[paid], self._weights[paid])
        values = yield from solver.optimise()
        counts = None if values is None else values[variables] * kept
        bound = int(min(max(solver.proved_bound(), least), most + 1))
        is_open = bound <= most and (counts is None or counts @ self._weights > bound)
        is_proved = bound > least and (yield from self._limits_the_rest(uses))
        return bound if is_proved else least, counts, bool(is_open)

    def _limits_the_rest(self, uses: Ints) -> Work[bool]:
        """Whether the constraints keep the actions without a known limit under `MAX_USES`."""
        known, lp = uses < MAX_USES, Glop()
        if known.all():
            return True
        actions = lp.new_integers([0] * len(uses), [inf] * len(uses))
        for terms, signs, least in self.relaxation.rows:
            lp.add_linear(terms, signs, min(least, 0))  # weaker, but its duals are rounder
        lp.add_linear(actions[known], np.ones(known.sum(), int), -inf, int(uses[known].sum()))
        lp.add_linear(actions[~known], np.ones((~known).sum(), int), MAX_USES)
        return (yield from lp.refute())
