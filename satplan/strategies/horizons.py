"""The textbook SAT planner, which tries one horizon after another, under two schedules."""

import time
from collections.abc import Iterator

from satplan import tuning
from satplan.analysis.structure import count_states
from satplan.encoding.bounded import BoundedPlans
from satplan.encoding.unrolling import Unrolling
from satplan.options import Encoding, Objective
from satplan.runtime.scheduler import Turn, Work, take_turns
from satplan.search.simulation import without_loops
from satplan.solvers import new_solver
from satplan.solvers.cadical import Cadical
from satplan.strategies.gap import INFINITY
from satplan.strategies.job import Job
from satplan.task.features import ANY_QUESTION, CLASSICAL, MONOTONE, supports


@supports(CLASSICAL | ANY_QUESTION)
def horizons(job: Job) -> Iterator[None]:
    """Each horizon is decided in turn, so it can settle every question."""
    first, *others = (_Ascent(job, encoding).run() for encoding in _encodings(job))
    return take_turns(
        [Turn(first, 3), *(Turn(other, 2, tuning.FIRST_ENCODING_SECONDS) for other in others)]
    )


def _encodings(job: Job) -> list[Encoding]:
    """The encoding that was asked for if it can express the question, else those that suit it."""
    if _must_watch_states(job):
        return [Encoding.SEQUENTIAL]
    if job.question.objective is Objective.STEPS:
        return [Encoding.FORALL]
    if job.encoding is not Encoding.AUTO:
        return [job.encoding]
    if job.question.min_length:
        return [Encoding.SEQUENTIAL]
    if job.question.objective is Objective.NONE:
        return [Encoding.EXISTS] + [Encoding.SEQUENTIAL] * job.question.is_bounded
    return [Encoding.SEQUENTIAL, Encoding.EXISTS]


def _must_watch_states(job: Job) -> bool:
    """Otherwise cutting the loops out of a plan leaves one that is as good and revisits nothing."""
    return job.question.no_revisit and bool(job.question.min_length or job.task.num_monitors)


class _Ascent:
    """Every plan that would improve on the gap needs at least the current number of steps."""

    def __init__(self, job: Job, encoding: Encoding) -> None:
        self._job = job
        self._solver = new_solver(job.engine)
        self._sequential = encoding is Encoding.SEQUENTIAL
        self._cheapest = int(job.task.costs.min(initial=INFINITY))
        self._dearest = int(job.task.costs.max(initial=0))
        self._most_states = count_states(job.structure)
        self._plans = BoundedPlans(self._solver, job.task, job.structure, job.question, encoding)

    def run(self) -> Work[None]:
        while (yield from self._finish_horizon()):
            self._plans.extend()
            yield
        self._job.gap.rule_out_better()

    def _finish_horizon(self) -> Work[bool]:
        """Find the best plan of this many steps, and say whether more steps might do better."""
        gap, question, unrolling = self._job.gap, self._job.question, self._plans.unrolling
        horizon = unrolling.horizon
        length = max(horizon, question.min_length)
        if not question.admits(length, length * self._cheapest):
            return False
        if length >= self._most_states and (question.no_revisit or not question.min_length):
            return False
        gap.raise_bound(min(self._least_value(length), gap.upper_bound))
        if gap.is_settled:
            return False

        if not self._is_too_short():
            started, answer = time.perf_counter(), "unsat"
            while not gap.is_settled and (yield from self._improve(whole_plan=True)):
                plan = unrolling.plan(self._solver.values)
                if question.no_revisit:
                    plan = without_loops(self._job.task, plan)
                gap.offer_plan(plan)
                answer = "sat"
            gap.note_attempt(horizon, answer, time.perf_counter() - started)

        # Now and then, see whether any run is this long at all.
        may_run_out = _must_watch_states(self._job) or 2 * horizon < question.min_length
        if may_run_out and horizon >= 8 and horizon.bit_count() == 1:
            return (yield from self._improve(whole_plan=False))
        return True

    def _least_value(self, length: int) -> int:
        """Of any plan with at least the current number of steps and this many actions."""
        horizon = self._plans.unrolling.horizon
        return {
            Objective.COST: length * self._cheapest,
            Objective.LENGTH: length,
            Objective.STEPS: min(length, 1) if self._sequential else horizon,
            Objective.NONE: 0,
        }[self._job.question.objective]

    def _is_too_short(self) -> bool:
        """Whether the question or the gap already rules this horizon out."""
        question, horizon = self._job.question, self._plans.unrolling.horizon
        if not self._sequential:
            return question.objective is Objective.STEPS and horizon < self._job.gap.lower_bound
        most = horizon * (self._dearest if question.objective is Objective.COST else 1)
        return horizon < question.min_length or most < self._job.gap.lower_bound

    def _improve(self, whole_plan: bool) -> Work[bool]:
        """Look for a plan, or only its prefix, that stays below the gap's upper bound."""
        plans, solver, gap = self._plans, self._solver, self._job.gap
        while True:
            below = int(gap.incumbent.value) if gap.incumbent else None
            assumptions = plans.is_plan(below) if whole_plan else plans.within_bounds(below)
            answer = solver.solve(assumptions, solver.turn)
            if answer and _must_watch_states(self._job) and plans.refine(solver):
                answer = None
            if answer is not None:
                return answer
            yield


@supports(CLASSICAL | MONOTONE)
def geometric_horizons(job: Job) -> Iterator[None]:
    """A horizon is left for a longer one as soon as it proves hard.

    Refuting the last horizon without a plan costs far more than finding a plan a little beyond it
    (Rintanen, Heljanko and Niemelä 2006).
    """
    return job.offer_first_plan(_sweep_horizons(job))


def _sweep_horizons(job: Job) -> Work[list[int]]:
    """Each sweep starts afresh from the first open horizon, with more patience and reach."""
    encoding = Encoding.EXISTS if job.encoding is Encoding.AUTO else job.encoding
    first_open, conflicts, reach = 0, tuning.SWEEP_CONFLICTS, tuning.SWEEP_REACH
    while True:
        solver = Cadical.for_finding_models()
        unrolling = Unrolling(solver, job.task, job.structure, encoding, along_plans=True)
        horizon, left_open = first_open, 0
        while left_open < reach and not (left_open and solver.num_clauses > tuning.SWEEP_CLAUSES):
            while unrolling.horizon < horizon:
                unrolling.extend()
                yield
            started = time.perf_counter()
            answer = yield from solver.attempt(unrolling.goal(), conflicts)
            outcome = {True: "sat", False: "unsat", None: "open"}[answer]
            job.gap.note_attempt(horizon, outcome, time.perf_counter() - started)
            if answer:
                return unrolling.plan(solver.values)
            if answer is None:
                left_open += 1
            else:
                first_open, left_open = horizon + 1, 0
            horizon = max(horizon + 1, int(horizon * (1.4 if answer is None else 1.2)))
        conflicts, reach = 4 * conflicts, reach + 1
