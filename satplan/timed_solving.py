"""Answering a query about durative actions. Each schedule is replayed on the problem as written."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

from satplan import tuning
from satplan.errors import InputError, InternalError
from satplan.model import expressions as ex
from satplan.model.replay import bind_action
from satplan.model.schemas import Effect, Model
from satplan.options import Objective, Query, Settings
from satplan.portfolio.temporal import settle_timed
from satplan.problem import Problem
from satplan.results import Cost, CrossCheck, Result, Statistics, Status, as_written, without_plan
from satplan.runtime import counters
from satplan.runtime.native import one_job
from satplan.strategies.gap import INFINITY, Incumbent, News
from satplan.strategies.temporal.job import TimedJob, TimedQuestion
from satplan.task.polynomials import exact


def solve_timed(
    problem: Problem, query: Query, settings: Settings, report: Callable[[Result], None]
) -> Result:
    _refuse_what_has_no_meaning(query, settings)
    counters.clear()
    job = TimedJob.of(_with_named_actions(problem, query), _question(problem.model, query))
    if query.objective is Objective.COST and problem.model.metric is None:
        query = query if problem.model.has_metric else replace(query, objective=Objective.MAKESPAN)
    gap, result = (
        job.gap,
        Result(Status.UNKNOWN, query=query, kind=problem.kind, maximises=problem.model.maximises),
    )

    def update(news: News) -> None:
        nonlocal result
        if isinstance(news, Incumbent):
            result = _with_schedule(result, problem, news)
        result = replace(
            result,
            lower_bound=_lower_bound(job),
            attempts=gap.attempts[-tuning.ATTEMPTS_KEPT :],
            statistics=Statistics(**counters),
        )
        if not gap.is_settled:
            report(result)

    gap.announce = update
    with one_job(lambda _: None):
        settle_timed(job, settings)
    result = replace(result, statistics=Statistics(**counters))
    if gap.settled_by is None:
        return replace(result, message="every strategy ended without settling the question")
    result = replace(result, cross_check=CrossCheck.GAVE_UP, **gap.settled_by._asdict())
    if settings.certificate is not None:
        result = replace(result, message="there is no certificate: no kind of proof covers time")
    if gap.incumbent is None:
        return replace(result, status=without_plan(query), lower_bound=None)
    return result if query.objective is Objective.NONE else replace(result, status=Status.OPTIMAL)


def _refuse_what_has_no_meaning(query: Query, settings: Settings) -> None:
    asked = {
        "--objective steps": query.objective is Objective.STEPS,
        "--no-revisit": query.no_revisit,
        "--unique": settings.unique,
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


def _with_named_actions(problem: Problem, query: Query) -> Model:
    """A required action adds a fact that the goal needs. A forbidden one loses its precondition."""
    model = problem.model
    model = replace(
        model, schemas=dict(model.schemas), arities=dict(model.arities), init=dict(model.init)
    )
    for index, text in enumerate([*query.require, *query.forbid]):
        schema, binding = bind_action(model, problem.notation, text)
        is_required = index < len(query.require)
        same: list[ex.Formula] = [ex.Atom(ex.EQUALS, pair, is_required) for pair in binding.items()]
        if is_required:
            used = ex.Atom(f"used;{index}", ())
            model.arities[used.predicate], model.init[used.predicate] = 0, set()
            model.goal = ex.junction(True, [model.goal, used])
            effect = Effect({}, ex.junction(True, same), [used], [])
            schema = schema._replace(effects=[*schema.effects, effect])
        else:
            needs = ex.junction(True, [schema.precondition, ex.junction(False, same)])
            schema = schema._replace(precondition=needs)
        model.schemas[schema.name] = schema
    return model


def _lower_bound(job: TimedJob) -> Cost | None:
    bound, objective = job.gap.lower_bound, job.question.objective
    if objective is Objective.NONE or bound in (INFINITY, -INFINITY):
        return None
    return as_written(-bound if objective is Objective.COST and job.model.maximises else bound)


def _with_schedule(result: Result, problem: Problem, found: Incumbent) -> Result:
    query, schedule = result.query, found.schedule
    replayed = problem.replay_timed(schedule, query.epsilon, exactly=True)
    names = set(replayed.plan)
    required, forbidden = ({*map(problem.resolve_action, a)} for a in (query.require, query.forbid))
    if not (replayed.valid and required <= names and forbidden.isdisjoint(names)):
        fault = replayed.reason or "it lacks a required action or has a forbidden one"
        raise InternalError(f"a plan found by {found.by.strategy} fails replay: {fault}")
    return replace(
        result,
        status=Status.FEASIBLE,
        plan=replayed.plan,
        cost=replayed.cost,
        length=replayed.length,
        makespan=replayed.makespan,
        schedule=[each.written() for each in schedule],
        engine=found.by.engine,
        strategy=found.by.strategy,
    )
