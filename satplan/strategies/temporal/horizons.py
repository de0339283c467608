"""Plans from the formula of timed steps, at rising horizons.

It proves only what the analysis before it does: the critical path, and the mutexes' "no".
"""

from collections.abc import Iterator
from contextlib import closing, suppress
from fractions import Fraction
from functools import partial

from satplan import tuning
from satplan.analysis.temporal.scheduling import Scheduler
from satplan.encoding.numeric.terms import Linear, constant, plus, weighted_sum
from satplan.encoding.temporal.steps import StepTask, TimedUnrolling
from satplan.options import Objective
from satplan.results import TimedAction, as_written
from satplan.results.words import number
from satplan.runtime.scheduler import Work
from satplan.solvers.scheduling import SchedulingSolver
from satplan.solvers.solver import BeyondSolver
from satplan.strategies.attempts import recorded
from satplan.strategies.gap import INFINITY
from satplan.strategies.temporal.copy_search import analyse
from satplan.strategies.temporal.job import ANY_TIMED_QUESTION, TimedJob
from satplan.task.features import supports
from satplan.task.polynomials import Number


@supports(ANY_TIMED_QUESTION)
def horizons(job: TimedJob) -> Iterator[None]:
    """It ends when another strategy has the best plan, since `intervals` then does better."""
    gap = job.gap
    if len(job.shared.events.actions) <= tuning.HORIZON_ACTIONS:
        with suppress(BeyondSolver), closing(_ascend(job)) as work:
            while not (gap.is_settled or (gap.incumbent and gap.incumbent.by != gap.working)):
                if next(work, True):
                    return
                yield


def _ascend(job: TimedJob) -> Work[None]:
    if (analysis := (yield from analyse(job))) is None:
        return
    question, gap = job.question, job.gap
    steps = StepTask(analysis, question.reads_metric)
    timed = len(job.model.timed)
    most = min(tuning.MOST_HAPPENINGS + timed, tuning.HORIZON_SIZE // (len(steps.actions) or 1))
    solver = SchedulingSolver(
        binary_search_num_conflicts=tuning.PROBING_CONFLICTS, cp_model_presolve=True
    )
    unrolling = TimedUnrolling(solver, steps, most)
    horizon, stalls, fruitless = timed + 2, 0, 0
    while (
        horizon <= most and stalls < tuning.OPEN_HORIZONS and fruitless < tuning.FRUITLESS_HORIZONS
    ):
        before = gap.incumbent
        while unrolling.horizon < horizon:
            unrolling.extend()
            yield
        is_over = solver.new_var()  # unlike an assumption, a variable's range helps the presolve
        _pose(job, unrolling, -is_over)
        work = solver.search(tuning.HORIZON_EFFORT * 2**stalls, {is_over: 0})
        bound = partial(_describe_bounds, job, gap.upper_bound)
        found = yield from recorded(work, solver, horizon, "timed", gap, bound)
        solver.add_clause([is_over])
        if found:
            _offer(job, unrolling.schedule(), steps.is_exact)
        stalls += found is None
        fruitless = fruitless + 1 if before and gap.incumbent is before else 0
        horizon += max(2, (horizon - timed) // 2)


def _describe_bounds(job: TimedJob, best: Number) -> str:
    question, is_metric = job.question, job.question.objective is Objective.COST
    limits = {
        f"{'exactly' if question.min_length else 'at most'} {{}} actions": question.max_length,
        "ends by {}": question.deadline,
        "cost {} or better": question.max_cost,
    }
    if best < INFINITY and question.objective is not Objective.NONE:
        sign = -1 if is_metric and job.model.maximises else 1
        limits[f"{question.objective} better than {{}}"] = sign * best
    return ", ".join(w.format(number(as_written(x))) for w, x in limits.items() if x is not None)


def _offer(job: TimedJob, schedule: list[TimedAction], is_exact: bool) -> None:
    """The exact scheduler closes needless gaps, and mends rounded times."""
    if is_exact:
        job.gap.offer_schedule(schedule)
    scheduler = Scheduler(job.model, job.shared.footprints, job.question.epsilon)
    if (earliest := scheduler.of_events(scheduler.events_of(schedule))) is not None:
        job.gap.offer_schedule(earliest)


def _pose(job: TimedJob, unrolling: TimedUnrolling, when: int) -> None:
    """While the literal holds, ask for the best plan of this horizon that beats the incumbent."""
    question, gap, arithmetic = job.question, job.gap, unrolling.arithmetic
    task, sign = unrolling.task, -1 if job.model.maximises else 1
    length, makespan = unrolling.length(), unrolling.makespan()
    unit = Fraction(task.metric.factor, 10**task.cost_decimals)
    parts = (unrolling.cost(), unit), (makespan, sign * job.shared.time_weight)
    metric = plus(constant(task.metric.start), weighted_sum(parts))
    for literal in unrolling.goal():
        arithmetic.solver.add_clause([-when, literal])
    arithmetic.require(plus(length, constant(-question.min_length)), when)
    limits = question.max_length, question.deadline, question.max_cost
    for value, most in zip((length, makespan, metric), limits, strict=True):
        if most is not None:
            arithmetic.require(plus(constant(most), value, -1), when)
    values: dict[Objective, Linear] = {
        Objective.MAKESPAN: makespan,
        Objective.COST: plus({}, metric, sign),
        Objective.LENGTH: length,
    }
    if (objective := values.get(question.objective)) is not None:
        if gap.upper_bound < INFINITY:
            arithmetic.require(plus(constant(gap.upper_bound), objective, -1), when, is_strict=True)
        arithmetic.minimise(objective)
