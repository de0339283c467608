"""Find the best counts that no constraint rules out, and try to sequence them.

Sequencing is by SAT (Davies et al. 2015), and its plan costs no more than the counts.
"""

from collections.abc import Iterator
from itertools import count
from math import inf
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.analysis.relaxation import earliest_steps
from satplan.encoding.literals import constants
from satplan.encoding.parallel import disabling_order
from satplan.encoding.pattern import add_pattern, derived_supports
from satplan.rows import Ints, Rows
from satplan.runtime.choices import chosen
from satplan.runtime.scheduler import Work
from satplan.solvers.formula import FALSE, TRUE
from satplan.strategies.job import Job
from satplan.strategies.operator_counting.cutting_planes import CuttingPlanes, with_cutting_planes
from satplan.strategies.operator_counting.program import MAX_USES, TOLERANCE, VIOLATION
from satplan.strategies.operator_counting.steps import invariants, solver_for_steps
from satplan.task.features import CLASSICAL, Feature, supports
from satplan.transforms import Transformed
from satplan.transforms.strips import Strips


class _Candidate(NamedTuple):
    counts: Ints
    is_feasible: bool


@supports(CLASSICAL | Feature.UPPER_BOUNDS)
def operator_counting(job: Job) -> Iterator[None]:
    """Best where the counting bound is exact, however long the plan."""
    return with_cutting_planes(job, lambda planes: CountingSearch(planes).run())


class CountingSearch:
    def __init__(self, planes: CuttingPlanes) -> None:
        self._planes = planes
        self._strips = planes.strips
        self._classes = _substitution_classes(planes.strips)
        self._random = np.random.default_rng(chosen().seed)
        self._tried: set[bytes] = set()
        self._effort = 0.5

    def run(self) -> Work[None]:
        planes, strips, program = self._planes, self._strips, self._planes.program
        # Actions that touch few atoms are the least likely to get in each other's way.
        footprint = strips.needs.sizes + strips.adds.sizes + strips.deletes.sizes
        program.relaxation.break_ties(np.clip(8 + int(np.median(footprint)) - footprint, 1, 16))
        failures = 0
        for round_ in count(1):
            bound, known = planes.bound, len(program.constraints)
            if failures == tuning.IDLE_ROUNDS or not (yield from planes.tighten(6)):
                return
            candidate = yield from _dive(planes, self._random)
            candidate = candidate or (yield from self._solve_in_integers(round_))
            if candidate and candidate.is_feasible:
                yield from self._sequence(candidate.counts, np.arange(strips.num_actions))
                yield from self._sequence(candidate.counts, self._classes)
                program.relaxation.break_ties(self._random.integers(1, 17, strips.num_actions))
            elif candidate and round_ > 1 and round_.bit_count() == 1:
                conflicts = tuning.SUBSTITUTION_CONFLICTS
                yield from self._sequence(candidate.counts, self._classes, conflicts)
            is_idle = known == len(program.constraints) or planes.bound < planes.gap.lower_bound
            failures = 0 if planes.bound > bound else failures + is_idle

    def _solve_in_integers(self, seed: int) -> Work[_Candidate | None]:
        """Only values a little above the bound are looked at, as few actions fit in those."""
        planes = self._planes
        most = min(int(planes.gap.upper_bound) - 1, planes.bound + planes.bound // 20)
        bound, counts, is_open = yield from planes.program.solve_in_integers(
            planes.duals, planes.bound, most, self._effort, seed
        )
        self._effort *= 1 + is_open
        planes.keep_support(bound)
        planes.raise_bound(bound)
        yield
        if counts is None:
            return None
        return _Candidate(counts, not planes.separate(counts.astype(float), thorough=True))

    def _sequence(
        self, counts: Ints, classes: Ints, conflicts: int = tuning.SEQUENCING_CONFLICTS
    ) -> Iterator[None]:
        planes, gap = self._planes, self._planes.gap
        key = np.bincount(classes, counts)[classes].tobytes()
        is_of_interest = gap.lower_bound <= int(counts @ self._strips.weights) < gap.upper_bound
        if is_of_interest and key not in self._tried:
            self._tried.add(key)
            plan = yield from sequence(self._strips, counts, classes, conflicts, planes.engine)
            if plan is not None:
                gap.offer_plan(plan)
            yield


class _Branch(NamedTuple):
    """The action is used at least `threshold` times or, on second thoughts, less often."""

    action: int
    threshold: int
    is_second: bool = False


def _dive(planes: CuttingPlanes, random: np.random.Generator) -> Work[_Candidate | None]:
    """The last whole counts of a value within the bound that a short depth-first dive meets.

    The constraints that they violate are added. This proves nothing, so floating point will do.
    """
    relaxation, weights, most = planes.program.relaxation, planes.strips.weights, planes.bound
    path: list[_Branch] = []

    def confine(action: int) -> None:
        branches = [branch for branch in path if branch.action == action]
        relaxation.confine(
            action,
            max((b.threshold for b in branches if not b.is_second), default=0),
            min((b.threshold - 1 for b in branches if b.is_second), default=inf),
        )

    candidate = None
    dead_ends = repairs = 0
    while (
        dead_ends < tuning.DIVE_DEAD_ENDS
        and repairs < tuning.DIVE_REPAIRS
        and len(path) < tuning.DIVE_DEPTH
    ):
        counts = yield from relaxation.optimise()
        if counts is None or counts @ weights > most + VIOLATION or counts.max() > MAX_USES:
            dead_ends += 1
            while path and path[-1].is_second:
                confine(path.pop().action)
            if not path:
                break
            path[-1] = path[-1]._replace(is_second=True)
            confine(path[-1].action)
        elif (fractions := counts - np.floor(counts + TOLERANCE)).max() >= TOLERANCE:
            jitter = random.uniform(0.9, 1, len(counts))
            action = int((fractions * jitter).argmax())
            path.append(_Branch(action, int(counts[action]) + 1))
            confine(action)
        else:
            violated = planes.separate(counts, thorough=True)
            candidate = _Candidate(np.rint(counts).astype(np.int64), not violated)
            if not violated:
                break
            repairs += 1
    for branch in path:
        relaxation.confine(branch.action)
    return candidate


def _substitution_classes(strips: Strips) -> Ints:
    """A label that just the actions with the same weight and the same adds share."""
    marks = np.random.default_rng(0).integers(2**40, size=strips.num_atoms)
    sums = np.bincount(strips.adds.owners, marks[strips.adds.items], strips.num_actions)
    weights = np.unique(strips.weights, return_inverse=True)[1]
    sums = np.unique(sums, return_inverse=True)[1]
    return np.unique(sums * strips.num_actions + weights, return_inverse=True)[1]


def sequence(
    strips: Strips, counts: Ints, classes: Ints, conflicts: int, engine: str
) -> Work[list[int] | None]:
    """Any action may be used in place of another of its class. Gives up after `conflicts`.

    Each pattern step offers all the actions, in the order in which they become possible.
    """
    totals = np.bincount(classes, counts).astype(np.int64)
    actions = np.flatnonzero(totals[classes])
    labels, classes = np.unique(classes[actions], return_inverse=True)
    totals = totals[labels]
    length = int(totals.sum())
    if length > tuning.SEQUENCED_LENGTH:
        return None
    strips, solver = strips.only(actions), solver_for_steps(engine)
    task, within_state = strips.as_task(), invariants(strips)
    order = np.lexsort((np.argsort(disabling_order(task)), earliest_steps(task)))
    members = Rows.grouped(classes[order], np.arange(len(actions)), len(labels))
    state, no_supports = constants(task.initial), derived_supports(task)
    steps: list[Ints] = []

    # A sequential counter (Sinz 2005) for each class: digit i says that it has had over i uses.
    counters = Rows.sized(totals, np.arange(length))
    digits = np.full(length, FALSE, np.int32)
    next_try, is_last = int(totals.max(initial=0)) * 3 // 2 + 1, False
    while length and not is_last:
        places, state = add_pattern(solver, task, no_supports, state, order)
        within_state.copy_into(solver, state)
        steps.append(places)
        choices = members.with_items(places[members.items])
        solver.add_at_most_one(choices)
        used = solver.any_of(choices)
        solver.add_columns(-used, -digits[counters.starts[1:] - 1])
        below = np.roll(digits, 1)
        below[counters.starts[:-1]] = TRUE
        raised = solver.new_vars(length)
        solver.add_columns(-digits, raised)
        solver.add_columns(-below, -used[counters.owners], raised)
        solver.add_columns(-raised, digits, used[counters.owners])
        solver.add_columns(-raised, below)
        digits = raised
        yield
        is_last = len(steps) == length or solver.num_clauses > tuning.SEQUENCING_CLAUSES
        if is_last or len(steps) == next_try:
            next_try *= 2
            if (yield from solver.attempt([*state[strips.goal], *digits], conflicts)):
                plan = np.tile(order, len(steps))[solver.values(np.concatenate(steps))]
                return Transformed(task, strips.origins).plan_back(plan)
    return None
