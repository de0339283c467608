"""Answering a query about durative actions. Each schedule is replayed on the problem as written."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

from satplan import tuning
from satplan.errors import InputError, InternalError
from satplan.model import expressions as ex
from satplan.model.replay import bind_action
from satplan.model.schemas import Effect, Model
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
from satplan.task.polynomials import exact


def solve_timed(
    problem: Problem, query: Query, settings: Settings, report: Callable[[Result], None]
) -> Result:
    _refuse_what_has_no_meaning(query, settings)
    counters.clear()
    model, question = _with_named_actions(problem, query), _question(problem.model, query)
    job, query = TimedJob.of(model, question), replace(query, objective=question.objective)
    gap, maximises = job.gap, problem.model.maximises
    result = Result(Status.UNKNOWN, query=query, kind=problem.kind, maximises=maximises)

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
    with one_job(lambda is_on: report(replace(result, message=COMPILING if is_on else None))):
        settle_timed(job, settings)
    result = replace(result, statistics=Statistics(**counters))
    if gap.settled_by is None:
        return replace(result, message=_unsettled(result, settings))
    result, notes = replace(result, **gap.settled_by._asdict()), []
    if gap.incumbent is None or query.objective is not Objective.NONE:
        result = replace(result, status=Status.OPTIMAL, checked_by=None)
        result = replace(result, cross_check=CrossCheck.GAVE_UP)
        if settings.cross_check:
            notes.append("with durative actions no independent method checks this proof")
    if gap.incumbent is None:
        result = replace(result, status=without_plan(query), lower_bound=None)
    if settings.certificate is not None:
        notes.append("there is no certificate: no kind of proof covers durative actions")
    return replace(result, message="; ".join(notes) or None)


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
    replay = TimedReplay(problem.model, problem.notation, schedule, Fraction(query.epsilon), True)
    start, replayed = replay.state(), replay.run()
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
        initial_state=start,
        final_state=replay.state(),
        cross_check=CrossCheck.AGREES,
        checked_by="replay",
        engine=found.by.engine,
        strategy=found.by.strategy,
    )
