"""Finding plans with pattern steps on CP-SAT. The steps rest on guesses, so refute nothing."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import count
from math import inf

from satplan import tuning
from satplan.analysis.numeric.induction import goal_is_out_of_reach
from satplan.encoding.numeric.actions import NumericActions
from satplan.encoding.numeric.pattern import PatternRun
from satplan.encoding.numeric.terms import Linear, constant, indicator, plus, weighted_sum
from satplan.runtime.clock import process_time
from satplan.runtime.scheduler import Work, within
from satplan.solvers.cpsat import CpSat
from satplan.solvers.solver import BeyondSolver
from satplan.strategies.attempts import recorded
from satplan.strategies.job import Job
from satplan.strategies.numeric.operator_counting.constraints import CountingProgram
from satplan.strategies.numeric.operator_counting.refutation import refute
from satplan.strategies.numeric.pattern_order import PlanningGraph, Relevance
from satplan.task import State, holds
from satplan.task.features import CLASSICAL, MONOTONE, NUMERIC, supports
from satplan.task.numbers import values_in


@supports(CLASSICAL | NUMERIC | MONOTONE)
def geometric_horizons(job: Job) -> Iterator[None]:
    """The whole goal, in ever more pattern steps. A hard horizon is left for a longer one."""
    if goal_is_out_of_reach(job.task, job.structure.ranges) or (yield from _no_counts_fit(job)):
        job.gap.declare_unsolvable()
    else:
        yield from job.offer_first_plan(_within_limits(_sweep_horizons(job)))


@supports(CLASSICAL | NUMERIC | MONOTONE)
def goal_agenda(job: Job) -> Iterator[None]:
    """Move to a state nearer the goal, order the actions afresh, and go on from there."""
    return job.offer_first_plan(_within_limits(_NumericAgenda(job).find_plan()))


def _no_counts_fit(job: Job) -> Work[bool | None]:
    """Operator counting starts late, but its first refutation is too quick to wait for."""
    if job.task.num_actions > tuning.REFUTED_ACTIONS:
        return False
    with suppress(BeyondSolver):
        program = CountingProgram(job.structure)
        return (yield from within(tuning.REFUTING_SECONDS, refute(program, program.goal_clauses)))
    return False


def _within_limits(finder: Work[list[int] | None]) -> Work[list[int] | None]:
    try:
        return (yield from finder)
    except BeyondSolver:
        return None


def _linearization(failures: int) -> int:
    return tuning.LINEARIZATIONS[failures % len(tuning.LINEARIZATIONS)]


def _new_run(
    graph: PlanningGraph, pattern: list[int], steps: int, boldness: int
) -> Work[tuple[CpSat, PatternRun]]:
    """An action may repeat about as often as it takes to close the widest gap in a comparison."""
    if (len(pattern) + 1) * steps > tuning.NUMERIC_PATTERN_PLACES:
        raise BeyondSolver("the pattern is too long")
    values, conditions = values_in(graph.start), graph.actions.task.numbers.conditions
    widest = max((abs(int(each.polynomial.value(values))) for each in conditions), default=0)
    most = min(
        max(tuning.FEWEST_PATTERN_REPEATS, 2 * widest) << boldness, tuning.MOST_PATTERN_REPEATS
    )
    solver = CpSat(cp_model_presolve=True)
    run = PatternRun(solver, graph.actions, graph.start)
    for place, action in enumerate(graph.steps(pattern, steps)):
        if place % tuning.PLACES_PER_TURN == 0:
            yield
        run.append(action, most)
    return solver, run


def _decide(solver: CpSat, seconds: float) -> Work[bool | None]:
    if (yield from solver.optimise(seconds)) is not None:
        return True
    return None if solver.proved_bound() < inf else False


def _sweep_horizons(job: Job) -> Work[list[int] | None]:
    """Each sweep starts from the first open horizon, with more time and more repeats."""
    task, question = job.task, job.question
    graph = PlanningGraph(NumericActions(task, job.structure.ranges), task.initial_state())
    if not graph.reaches(task.goal.tolist()):
        return None
    pattern, first_open = graph.pattern(), 1
    for sweep in count():
        steps, left_open = first_open, 0
        while left_open < 2 + sweep:
            started = process_time()
            solver, run = yield from _new_run(graph, pattern, steps, sweep)
            solver.options.update(linearization_level=_linearization(sweep))
            run.require(task.goal.tolist())
            if question.max_length is not None:
                run.at_most(run.length, question.max_length)
            if question.max_cost is not None:
                run.at_most(run.cost, question.max_cost)
            seconds = (tuning.PATTERN_SECONDS + 5 * (process_time() - started)) * 3**sweep
            work, bound = _decide(solver, seconds), partial(job.gap.describe_bounds, False)
            if found := (yield from recorded(work, solver, steps, "pattern", job.gap, bound)):
                solver.hint_last_model()
                solver.options.update(linearization_level=2)
                run.arithmetic.minimise(run.length)
                yield from solver.optimise(tuning.PATTERN_PATIENCE, tuning.PATTERN_PATIENCE)
                return run.plan()
            steps += (steps + 1) // 2
            left_open += found is None
            first_open = first_open if left_open else steps
    return None


class _NumericAgenda:
    """Goals that hold stay so after each subplan. Those that fail come first in the next run."""

    def __init__(self, job: Job) -> None:
        self._task = job.task
        self._actions = NumericActions(job.task, job.structure.ranges)
        self._relevance = Relevance(self._actions)
        self._goal: list[int] = job.task.goal.tolist()
        self._failures = Counter[int]()
        self._timeouts = 0

    def find_plan(self) -> Work[list[int] | None]:
        start = PlanningGraph(self._actions, self._task.initial_state())
        for restarts in count() if start.reaches(self._goal) else ():
            if (plan := (yield from self._run(start, restarts))) is not None:
                return plan
        return None

    def _run(self, graph: PlanningGraph, restarts: int) -> Work[list[int] | None]:
        """The batch of aims grows while subplans come quickly, and effort while there is none."""
        plan: list[int] = []
        batch, least = 2 << restarts, restarts // 2
        effort, most = least, restarts + tuning.AGENDA_EFFORTS
        while unmet := [lit for lit in self._goal if not holds([lit], graph.start)]:
            yield
            unmet.sort(key=lambda lit: (-self._failures[lit], graph.reached[lit]))
            aims, started, timeouts = unmet[:batch], process_time(), self._timeouts
            run = yield from self._subplan(graph, aims, effort)
            is_quick = process_time() - started < tuning.QUICK_SUBPLAN * (1 + restarts)
            batch = batch if is_quick else max(2, len(aims) // 2)
            if run is not None:
                onward = PlanningGraph(self._actions, run.end())
                if onward.reaches(self._goal):
                    plan += run.plan()
                    gained = [holds([aim], onward.start) for aim in aims]
                    graph, most = onward, max(most, effort + 2)
                    batch = 2 * len(aims) if is_quick and all(gained) else batch
                    effort = max(least, effort - any(gained))
                    continue
                self._failures.update(lit for lit in unmet if lit not in onward.reached)
            # A formula that was too hard is mostly tried again with other parameters.
            effort += self._timeouts == timeouts or self._timeouts % len(tuning.LINEARIZATIONS) == 0
            if effort > most and plan:
                self._failures.update(aims)
                return None
        return plan

    def _subplan(
        self, graph: PlanningGraph, aims: list[int], effort: int
    ) -> Work[PatternRun | None]:
        """A short run that reaches some aims. Once no wider pattern is left, nearer will do."""
        kept = [lit for lit in self._goal if holds([lit], graph.start)]
        select = partial(self._relevance.pattern, graph, kept + aims)
        pattern = select(3**effort)
        in_parts = effort > 1 and pattern == select(3 ** (effort - 1))
        started = process_time()
        solver, run = yield from _new_run(graph, pattern, int(2 * 1.5**effort), effort // 4)
        solver.options.update(linearization_level=_linearization(self._timeouts))
        run.require(kept)
        progress = weighted_sum((self._progress(run, graph.start, a, in_parts), 1) for a in aims)
        run.arithmetic.require(progress, is_strict=True)
        length = run.length
        run.arithmetic.minimise(plus(length, progress, -run.arithmetic.bounds(length)[1] - 1))
        building = process_time() - started
        seconds = (tuning.PATTERN_SECONDS + 5 * building) * (1 + effort) / 2
        patience = (tuning.PATTERN_PATIENCE + building) * (1 + effort * in_parts)
        if (yield from solver.optimise(seconds, patience)) is not None:
            return run
        self._timeouts += solver.proved_bound() < inf
        return None

    def _progress(self, run: PatternRun, state: State, aim: int, in_parts: bool) -> Linear:
        """From 0 to `tuning.PROGRESS_LEVELS`, which it is only if the aim holds."""
        arithmetic, comparison = run.arithmetic, self._actions.comparison(aim)
        if comparison is None or comparison.is_strict or not in_parts:
            return plus({}, indicator(run.holds(aim)), tuning.PROGRESS_LEVELS)
        level: Linear = {arithmetic.solver.new_integer(0, tuning.PROGRESS_LEVELS): 1}
        before = comparison.polynomial.value(values_in(state))
        gain = plus(arithmetic.evaluated(comparison.polynomial, run.values), constant(-before))
        arithmetic.require(plus(gain, level, Fraction(before, tuning.PROGRESS_LEVELS)))
        return level
