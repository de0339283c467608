"""Answering a query about durative actions. Each schedule is replayed on the problem as written."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

from satplan.errors import InputError, InternalError
from satplan.model.patterns import names_test
from satplan.model.schemas import Model
from satplan.model.timed_replay import TimedReplay
from satplan.options import Engine, Objective, Query, Settings, Strategy
from satplan.portfolio.temporal import settle_timed
from satplan.problem import Problem
from satplan.results import (
    COMPILING,
    Cost,
    CrossCheck,
    Result,
    Statistics,
    Status,
    as_written,
    without_plan,
)
from satplan.runtime import counters
from satplan.runtime.native import one_job
from satplan.strategies.gap import INFINITY, Incumbent, News
from satplan.strategies.temporal.job import TimedJob, TimedQuestion
from satplan.task.polynomials import Number, exact
from satplan.transforms.temporal.monitors import with_named_actions, without_constraints

_ONLY_APART = (
    "the search ended without settling the question, since it covers only plans in which the "
    "events that may change one condition are epsilon apart"
)


def solve_timed(
    problem: Problem, query: Query, settings: Settings, report: Callable[[Result], None]
) -> Result:
    _refuse_what_has_no_meaning(query, settings)
    result = _answer(problem, query, settings, report)
    if settings.certificate is None:
        return result
    from satplan.verify.certificates import with_plan_certified

    return with_plan_certified(result, settings, "no kind of proof covers durative actions")


def _answer(
    problem: Problem, query: Query, settings: Settings, report: Callable[[Result], None]
) -> Result:
    counters.clear()
    problem, question = problem.under(query), _question(problem.model, query)
    named = map(problem.patterns, (query.require, query.forbid))
    model, relaxed = without_constraints(with_named_actions(problem.model, *named))
    job, query = TimedJob.of(model, question), replace(query, objective=question.objective)
    gap, maximises = job.gap, problem.model.maximises
    result = Result(Status.UNKNOWN, query=query, kind=problem.kind, maximises=maximises)

    def update(news: News) -> None:
        nonlocal result
        if isinstance(news, Incumbent):
            result = _with_schedule(result, problem, news)
        result = replace(
            result,
            lower_bound=None if relaxed else _lower_bound(job),
            attempts=gap.attempts,
            statistics=Statistics(**counters),
        )
        gap.log(news, result)
        if not gap.is_settled:
            report(result)

    gap.announce = update
    with one_job(lambda is_on: report(replace(result, message=COMPILING if is_on else None))):
        settle_timed(job, settings)
    result = replace(result, statistics=Statistics(**counters))
    if gap.settled_by is None:
        return replace(result, message=_unsettled(result, settings))
    result, note = replace(result, **gap.settled_by._asdict()), None
    is_proof = gap.incumbent is None or query.objective is not Objective.NONE
    if is_proof and relaxed:
        report(result := replace(result, message=_ONLY_APART))
        result, is_proved = _with_relaxed_bound(result, problem, job, relaxed, settings)
        if not is_proved:
            return result
    if is_proof:
        result = replace(result, status=Status.OPTIMAL, checked_by=None)
        result = replace(result, cross_check=CrossCheck.GAVE_UP)
        if settings.cross_check:
            note = "with durative actions no independent method checks this proof"
    if result.plan is None:
        result = replace(result, status=without_plan(query), lower_bound=None)
    return replace(result, message=note)


def _with_relaxed_bound(
    result: Result, problem: Problem, strict: TimedJob, relaxed: Model, settings: Settings
) -> tuple[Result, bool]:
    """And whether the relaxed model proves it. Its best plan may even keep to the constraints."""
    job, known = TimedJob.of(relaxed, strict.question), strict.gap.incumbent
    if known is not None:
        job.gap.absorb(known)
    settle_timed(job, settings)
    best = job.gap.incumbent
    is_valid = best and problem.replay_timed(best.schedule, result.query.epsilon, True).valid
    if best and is_valid:
        result = _with_schedule(result, problem, best)
    is_proved = job.gap.is_settled and bool(best is None or is_valid)
    return replace(result, lower_bound=_lower_bound(job)), is_proved


def _unsettled(result: Result, settings: Settings) -> str:
    sought = "a plan" if result.plan is None else "a better plan"
    failure = f"ended without finding {sought} or ruling one out"
    if settings.strategy is not Strategy.AUTO:
        return f"{settings.strategy} {failure}; try without --strategy"
    hint = "a bound such as --at-most or --deadline may settle it"
    if settings.engine is not Engine.AUTO:
        hint = "try without --engine"
    return f"every strategy {failure}; {hint}"


def _refuse_what_has_no_meaning(query: Query, settings: Settings) -> None:
    asked = {
        "--objective steps": query.objective is Objective.STEPS,
        "--no-revisit": query.no_revisit,
        "--unique": settings.unique,
        "--exact-cost": query.exact_cost is not None,
    }
    for option in (option for option, is_asked in asked.items() if is_asked):
        raise InputError(f"{option} has no meaning with durative actions")


def _question(model: Model, query: Query) -> TimedQuestion:
    if model.maximises and query.max_cost is not None:
        raise InputError("max-cost has no meaning for a metric that is maximised")
    objective, is_time = query.objective, model.metric is None and not model.has_metric
    lengths = [bound for bound in (query.exactly, query.at_most) if bound is not None]
    max_cost = None if query.max_cost is None else exact(Fraction(query.max_cost))
    deadlines = [query.deadline, query.max_cost if is_time else None]
    return TimedQuestion(
        Fraction(query.epsilon),
        Objective.MAKESPAN if is_time and objective is Objective.COST else objective,
        min((exact(Fraction(time)) for time in deadlines if time is not None), default=None),
        query.exactly or 0,
        min(lengths, default=None),
        None if is_time else max_cost,
    )


def _lower_bound(job: TimedJob) -> Cost | None:
    bound, objective = job.gap.lower_bound, job.question.objective
    if objective is Objective.NONE or bound in (INFINITY, -INFINITY):
        return None
    return as_written(-bound if objective is Objective.COST and job.model.maximises else bound)


def _with_schedule(result: Result, problem: Problem, found: Incumbent) -> Result:
    query, schedule = result.query, found.schedule
    replay = TimedReplay(problem.model, problem.notation, schedule, Fraction(query.epsilon), True)
    costs: list[Number] = [0] * len(schedule)
    start, replayed = replay.state(), replay.run(costs)
    is_as_named = names_test(*map(problem.patterns, (query.require, query.forbid)))
    if not (replayed.valid and is_as_named(replayed.plan)):
        fault = replayed.reason or "it lacks a required action or has a forbidden one"
        raise InternalError(f"a plan found by {found.by.strategy} fails replay: {fault}")
    return replace(
        result,
        status=Status.FEASIBLE,
        plan=replayed.plan,
        cost=replayed.cost,
        costs=list(map(as_written, costs)) if any(costs) else None,
        length=replayed.length,
        makespan=replayed.makespan,
        schedule=[each.written() for each in schedule],
        initial_state=start,
        final_state=replay.state(),
        cross_check=CrossCheck.AGREES,
        checked_by="replay",
        engine=found.by.engine,
        strategy=found.by.strategy,
    )
