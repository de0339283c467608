"""The families of operator-counting constraint, and the loop that adds the violated ones."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum
from math import inf
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from satplan import tuning
from satplan.options import Objective
from satplan.runtime.scheduler import Work
from satplan.solvers.glop import MAX_SCALED, SCALE, Duals
from satplan.solvers.solver import BeyondSolver, Floats
from satplan.strategies.evidence import Evidence
from satplan.strategies.gap import Gap
from satplan.strategies.job import Job
from satplan.strategies.operator_counting import flow, landmarks
from satplan.strategies.operator_counting.cycles import CyclicLandmarks
from satplan.strategies.operator_counting.program import (
    VIOLATION,
    Constraint,
    Point,
    Program,
    Support,
)
from satplan.task import MAX_TOTAL
from satplan.transforms.strips import Strips, to_strips

_GAIN = SCALE // 50
"""A round that raises the relaxation's value by less than this has stalled."""

Stage = Enum("Stage", ["START", "EACH_ROUND", "STALLED", "LAST_RESORT"])
"""When a family of constraints is looked for. The dearer that is, the later."""


class Family(NamedTuple):
    stage: Stage
    prepare: Callable[[Strips], Callable[[Point], list[Constraint]]]
    reference: str
    """In full in docs/references.md."""


FAMILIES = {
    "state-equation": Family(Stage.START, flow.state_equation, "Bonet 2013"),
    "lm-cut": Family(Stage.START, landmarks.lm_cut, "Helmert and Domshlak 2009"),
    "absence-equation": Family(Stage.EACH_ROUND, flow.absence_equation, "Pommerening et al. 2014"),
    "relaxed-landmarks": Family(Stage.EACH_ROUND, landmarks.Relaxed, "Haslum et al. 2012"),
    "cyclic-landmarks": Family(Stage.EACH_ROUND, CyclicLandmarks, "Büchner et al. 2021"),
    "pair-equations": Family(Stage.STALLED, flow.pair_equations, "Bonet and van den Briel 2014"),
    "h2-landmarks": Family(Stage.LAST_RESORT, landmarks.ByPairs, "Haslum and Geffner 2000"),
}
"""Each is handed STRIPS only, so `to_strips` declares the features for all of them."""


class CuttingPlanes:
    """`bound` and `duals` are the best so far. Bounds are posted to the gap."""

    def __init__(
        self,
        strips: Strips,
        gap: Gap,
        engine: str = "sat",
        pool: list[Constraint] | None = None,
        evidence: Evidence | None = None,
    ) -> None:
        """Through the `pool`, programs on the same task get each other's constraints."""
        self._pool, self._drawn = [] if pool is None else pool, 0
        self._evidence, self._supported = evidence, 0.0
        self.strips = strips
        self.engine = engine
        self.gap = gap
        self.program = Program(strips.weights)
        self.duals = Duals(0, strips.weights * SCALE, {})
        self.bound = 0
        self.unit = max(1, int(np.gcd.reduce(strips.weights)))
        """Divides the value of every plan."""
        self._ceiling = _ceiling(gap)
        self._random = np.random.default_rng(0)
        self._separators = [(each.stage, each.prepare(strips)) for each in FAMILIES.values()]
        self._add(Stage.START, np.zeros(strips.num_actions))

    def keep_support(self, bound: float, by_row: dict[int, int] | None = None) -> None:
        """If a certificate may need them: the rows that have a dual, or else all the rows."""
        bound = bound if bound == inf else self._rounded(int(bound))
        if self._evidence and self._supported < bound >= self.gap.lower_bound:
            self._supported, rows = bound, self.program.constraints
            chosen = [*rows] if by_row is None else [rows[row] for row in by_row]
            self._evidence.keep(Support(bound, chosen, [*(by_row or {}).values()]))

    def _rounded(self, value: int) -> int:
        return -(-value // self.unit) * self.unit

    def raise_bound(self, value: int) -> None:
        self.bound = max(self.bound, self._rounded(value))
        if self.bound > self._ceiling:
            self.gap.rule_out_better()
        elif self.bound >= MAX_TOTAL:  # the gap would take a higher one to mean "no plan"
            raise BeyondSolver("every plan costs more than 61 bits can hold")
        else:
            self.gap.raise_bound(min(self.bound, self.gap.upper_bound))

    def tighten(self, patience: int) -> Work[bool]:
        """Add constraints until `patience` rounds in a row stall. False if the solver failed."""
        stalled, centre, relaxation = 0, None, self.program.relaxation
        patience = min(patience, 3 + tuning.STALLED_COLUMNS // (1 + self.strips.num_actions))
        while (counts := (yield from self._optimise())) is not None:
            duals = relaxation.duals()
            stalled = 0 if duals.base > self.duals.base + _GAIN else stalled + 1
            if duals.base >= self.duals.base:
                self.duals = duals
            self.keep_support(duals.bound, duals.by_row)
            self.raise_bound(duals.bound)
            yield
            # On a plateau the solver hops between corners. Cutting off their average goes deeper.
            centre = counts if centre is None else 0.75 * centre + 0.25 * counts
            added = self.separate(centre, thorough=True) if stalled > 1 else []
            if stalled % 4 == 3:
                added += self._add(Stage.LAST_RESORT, counts)
            moved = any(constraint.violation(counts) > VIOLATION for constraint in added)
            if stalled > patience or not (moved or self.separate(counts, thorough=stalled > 1)):
                return True
        if (yield from relaxation.refute()):
            self.keep_support(inf)
            self.gap.declare_unsolvable()
        return False

    def _optimise(self) -> Work[Floats | None]:
        self.program.add(self._pool[self._drawn :])
        self._drawn = len(self._pool)
        return self.program.relaxation.optimise()

    def duals_for(self, value: int) -> Work[Duals]:
        """The best duals, with all that other good duals rule out at this value made too dear.

        This is reduced-cost fixing. The program has many optimal duals, and demanding a little of
        each action that still fits draws out those under which it is dearest.
        """
        best, relaxation = self.duals, self.program.relaxation
        if (too_dear := best.slack(value) + 1) > MAX_SCALED:
            raise BeyondSolver("the slack needs more than 61 bits")
        reduced_costs, by_row = best.reduced_costs.copy(), dict(best.by_row)
        random = np.random.default_rng(0)
        for _ in range(tuning.OTHER_DUALS):
            fitting = np.flatnonzero(reduced_costs < too_dear).tolist()
            for action in fitting:
                relaxation.confine(action, random.random() * 0.1 / len(fitting))
            other = best if (yield from relaxation.optimise()) is None else relaxation.duals()
            for action in fitting:
                relaxation.confine(action)
            slack = other.slack(value)
            reduced_costs[other.reduced_costs > slack] = too_dear
            by_row |= {row: too_dear for row, dual in other.by_row.items() if dual > slack}
            if (reduced_costs < too_dear).sum() > 0.98 * len(fitting):
                break
        return Duals(best.base, reduced_costs, by_row)

    def separate(self, counts: Floats, thorough: bool) -> list[Constraint]:
        """Add constraints that the counts violate, from the cheapest families that have any."""
        added = self._add(Stage.EACH_ROUND, counts)
        if thorough or not added:
            added += self._add(Stage.STALLED, counts)
        return added or self._add(Stage.LAST_RESORT, counts)

    def _add(self, stage: Stage, counts: Floats) -> list[Constraint]:
        point = Point(counts, self.duals.reduced_costs, self._random)
        due = (separator for its_stage, separator in self._separators if its_stage is stage)
        added = self.program.add(found for separator in due for found in separator(point))
        self._pool += added
        return added


_SHARED: WeakKeyDictionary[Gap, tuple[Strips | None, list[Constraint]]] = WeakKeyDictionary()
"""The STRIPS form and the pool of the strategies that work on one gap in this process."""


def with_cutting_planes(
    job: Job, method: Callable[[CuttingPlanes], Iterator[None]]
) -> Iterator[None]:
    """Run a method on the job's STRIPS form. It may end without settling the question."""
    task = job.task
    if task.is_goal(task.initial_state()):
        job.gap.offer_plan([])
        return
    if job.gap not in _SHARED:
        weights = job.question.weights(task)
        _SHARED[job.gap] = to_strips(task, job.structure, weights, in_stages=True), []
    strips, pool = _SHARED[job.gap]
    if strips and strips.num_actions:
        with suppress(BeyondSolver):
            planes = CuttingPlanes(strips, job.gap, job.engine, pool, job.evidence)
            yield
            yield from method(planes)


def _ceiling(gap: Gap) -> float:
    """The highest value that the question's bound in the other unit leaves possible."""
    question, costs = gap.question, gap.task.costs
    if question.objective is Objective.COST and question.max_length is not None:
        return question.max_length * int(costs.max(initial=0))
    if question.objective is Objective.LENGTH and question.max_cost is not None and costs.all():
        return question.max_cost // min(costs.tolist(), default=1)
    return inf
