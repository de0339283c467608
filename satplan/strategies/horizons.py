"""The textbook SAT planner, which tries one horizon after another, under two schedules."""

from collections.abc import Iterator

from satplan import tuning
from satplan.analysis.factoring import Factoring
from satplan.analysis.structure import count_states
from satplan.encoding.bounded import BoundedPlans
from satplan.encoding.unrolling import Unrolling
from satplan.options import Encoding, Objective
from satplan.runtime.clock import process_time
from satplan.runtime.scheduler import Turn, Work, take_turns, within
from satplan.search.simulation import without_loops
from satplan.solvers import new_solver, solver_for_models
from satplan.solvers.solver import Solver
from satplan.strategies.attempts import recorded
from satplan.strategies.gap import INFINITY
from satplan.strategies.job import Job
from satplan.task.features import ANY_QUESTION, CLASSICAL, MONOTONE, NUMERIC, Feature, supports


@supports(CLASSICAL | ANY_QUESTION)
def horizons(job: Job) -> Iterator[None]:
    """Each horizon is decided in turn, so it can settle every question."""
    states = count_states(job.structure)

    def ascend(encoding: Encoding) -> Work[None]:
        """A generator, so that an encoding that gets no turn is never built."""
        yield from Ascent(job, encoding, new_solver(job.engine), states).run()

    first, *others = map(ascend, encodings_for(job))
    return take_turns(
        [Turn(first, 3), *(Turn(other, 2, tuning.FIRST_ENCODING_SECONDS) for other in others)]
    )


def encodings_for(job: Job) -> list[Encoding]:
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


def factoring_for(job: Job) -> Factoring | None:
    """A factoring has fewer parallel steps, so it cannot count them or serve a named encoding."""
    is_free = job.encoding is Encoding.AUTO and job.question.objective is not Objective.STEPS
    return job.structure.factoring if is_free and not job.has_numbers else None


def _must_watch_states(job: Job) -> bool:
    """Otherwise cutting the loops out of a plan leaves one that is as good and revisits nothing."""
    return job.question.no_revisit and bool(_loops_may_help(job) or job.task.num_monitors)


def _loops_may_help(job: Job) -> bool:
    may_earn = job.task.numbers.cost_may_fall and job.question.counts_cost
    return bool(job.question.min_length) or may_earn


class Ascent:
    """Every plan that would improve on the gap needs at least the current number of steps."""

    @supports(CLASSICAL | NUMERIC | ANY_QUESTION)
    def __init__(self, job: Job, encoding: Encoding, solver: Solver, most_states: float) -> None:
        self._job = job
        self._solver, self._started = solver, process_time()
        self._encoding, self._sequential = encoding, encoding is Encoding.SEQUENTIAL
        self._cheapest = int(job.task.costs.min(initial=INFINITY))
        self._dearest = int(job.task.costs.max(initial=0))
        self._most_states = most_states
        self._avoids_loops = job.question.no_revisit or not _loops_may_help(job)
        """Whether some best plan visits no state twice."""
        self._plans = BoundedPlans(
            solver, job.task, job.structure, job.question, encoding, factoring_for(job)
        )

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
        if not question.admits(length, self._least_cost(length)):
            return False
        if length >= self._most_states and self._avoids_loops:
            return False
        gap.raise_bound(min(self._least_value(length), gap.upper_bound))
        if gap.is_settled:
            return False

        if not self._is_too_short():
            while not gap.is_settled and (yield from self._attempt(horizon)):
                plan = unrolling.plan(self._solver.values)
                if question.no_revisit:
                    plan = without_loops(self._job.task, plan)
                gap.offer_plan(plan)
                yield

        # Now and then, see whether any run is this long at all.
        if horizon < 8 or horizon.bit_count() > 1:
            return True
        if _must_watch_states(self._job) or 2 * horizon < question.min_length:
            return (yield from self._improve(whole_plan=False))
        if self._job.has_numbers:  # there may be no other end, but this one can be hard to prove
            seconds = tuning.SLICE + process_time() - self._started
            return (yield from within(seconds, self._improve(whole_plan=False))) is not False
        return True

    def _attempt(self, horizon: int) -> Work[bool | None]:
        work, gap = self._improve(whole_plan=True), self._job.gap
        return recorded(work, self._solver, horizon, self._encoding, gap, gap.describe_bounds)

    def _least_cost(self, length: int) -> int:
        return -INFINITY if self._job.task.numbers.cost_may_fall else length * self._cheapest

    def _least_value(self, length: int) -> int:
        """Of any plan with at least the current number of steps and this many actions."""
        horizon = self._plans.unrolling.horizon
        return {
            Objective.COST: self._least_cost(length),
            Objective.LENGTH: length,
            Objective.STEPS: min(length, 1) if self._sequential else horizon,
            Objective.NONE: 0,
        }[self._job.question.objective]

    def _is_too_short(self) -> bool:
        """Whether the question or the gap already rules this horizon out."""
        question, horizon = self._job.question, self._plans.unrolling.horizon
        if not self._sequential:
            return question.objective is Objective.STEPS and horizon < self._job.gap.lower_bound
        if question.objective is Objective.COST and Feature.VARIABLE_COSTS in self._job.features:
            return horizon < question.min_length
        most = horizon * (self._dearest if question.objective is Objective.COST else 1)
        return horizon < question.min_length or most < self._job.gap.lower_bound

    def _improve(self, whole_plan: bool) -> Work[bool]:
        """Look for a plan, or only its prefix, that stays below the gap's upper bound."""
        plans, solver, gap = self._plans, self._solver, self._job.gap
        is_simple = self._job.has_numbers and self._avoids_loops and not whole_plan
        is_simple |= _must_watch_states(self._job)
        while True:
            below = gap.incumbent.value if gap.incumbent else None
            assumptions = plans.is_plan(below) if whole_plan else plans.within_bounds(below)
            answer = solver.solve(assumptions, solver.turn)
            if answer and is_simple and plans.refine(solver):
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
    factoring = factoring_for(job)
    first_open, conflicts, reach = 0, tuning.SWEEP_CONFLICTS, tuning.SWEEP_REACH
    while True:
        # Run times are heavy-tailed, and the solver's two modes are lucky on different tasks.
        solver = solver_for_models(job.engine)
        if (reach - tuning.SWEEP_REACH) % 2:
            solver = new_solver(job.engine, phase=0, inprocessing=0, stabilize=0)
        unrolling = Unrolling(
            solver, job.task, job.structure, encoding, along_plans=True, factoring=factoring
        )
        horizon, left_open = first_open, 0
        while left_open < reach and not (left_open and solver.num_clauses > tuning.SWEEP_CLAUSES):
            while unrolling.horizon < horizon:
                unrolling.extend()
                yield
            work = solver.attempt(unrolling.goal(), conflicts)
            answer = yield from recorded(work, solver, horizon, encoding, job.gap)
            if answer:
                return unrolling.plan(solver.values)
            if answer is None:
                left_open += 1
            else:
                first_open, left_open = horizon + 1, 0
            horizon = max(horizon + 1, int(horizon * (1.4 if answer is None else 1.2)))
        conflicts, reach = 4 * conflicts, reach + 1
