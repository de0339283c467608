"""Solving and grading, of exactly the texts given. What goes wrong is returned as a message."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any

from satplan.batch.manifest import AS_LABEL, Reply
from satplan.batch.sources import InputFile
from satplan.commands import Request
from satplan.commands.solve import solve_request
from satplan.commands.validate import JudgedPlan
from satplan.errors import InputError, InternalError
from satplan.frontends.load import SourceText, load_problem
from satplan.model.replay import Validation
from satplan.options import CONDITIONS, Limits, Objective, Query
from satplan.results import Cost, Result, Status, difference
from satplan.results.words import number
from satplan.runtime.workers import WorkerDied
from satplan.runtime.workers.supervise import run_limited

BUG = "a bug in satplan: "

_load = lru_cache(maxsize=1)(load_problem)
"""The plans for one problem come one after another."""


def solve(files: Sequence[InputFile], **options: Any) -> Result | str:
    try:
        outcome = solve_request(Request.of(_texts(files), options | {"jobs": 1}))
    except (InputError, InternalError) as error:
        return _message(error)
    result: Result = outcome.value
    has_crashed = isinstance(outcome.stop, WorkerDied) and result.plan is None
    return replace(result, status=Status.ERROR) if has_crashed else result


def grade(
    files: Sequence[InputFile], plan: InputFile | Reply, options: Mapping[str, Any]
) -> Validation | str:
    """`valid` is None for a blank plan and, with a reason, for an unreadable one."""
    if isinstance(plan, InputFile) and plan.error:
        return Validation(None, reason=str(plan.error))
    if plan.is_blank if isinstance(plan, Reply) else not plan.text.strip():
        return Validation(None)
    try:
        arguments = _texts(files), plan, Query.of(options)
        outcome = run_limited(f"{__name__}:_replay", arguments, Limits.of(options))
    except (InputError, InternalError) as error:
        return _message(error)
    return outcome.value or str(outcome.message)


def _texts(files: Sequence[InputFile]) -> tuple[SourceText, ...]:
    for error in filter(None, (file.error for file in files)):
        raise error
    return tuple(SourceText(file.path, file.text) for file in files)


def _message(error: Exception) -> str:
    if isinstance(error, InternalError):
        return f"{BUG}{error}"
    kinds = (kind for kind in CONDITIONS if str(error).startswith((f"{kind} '", f'{kind} "')))
    return "; ".join([str(error), *map(AS_LABEL.format, kinds)])


def _replay(
    texts: tuple[SourceText, ...], plan: InputFile | Reply, query: Query, report: object
) -> Validation:
    from satplan.frontends.plan_text import UnreadablePlan, parse_plan

    problem = _load(texts).under(query)
    try:
        source = str(plan) if isinstance(plan, Reply) else plan.path
        written = parse_plan(plan.text, source, problem.model)
    except UnreadablePlan as error:
        if isinstance(plan, Reply):  # `manifest:6:3` would read as a line and a column
            place = f"line {error.line or 1} of the reply"
            if len(plan.text.split()) == 1:
                place = "no file has this name, and as a reply"
            error.cause, error.line, error.column = f"{place}: {error.cause}", None, None
        return Validation(None, reason=str(error))
    return JudgedPlan.of(written, problem, query.epsilon)


def _gap(graded: Validation, best: Result) -> Cost | None:
    values = {
        Objective.COST: (graded.cost, best.cost),
        Objective.LENGTH: (graded.length, best.length),
        Objective.MAKESPAN: (graded.makespan, best.makespan),
    }
    value, optimum = values.get(best.query.objective, (None, None))
    if not graded.valid or best.status is not Status.OPTIMAL or value is None or optimum is None:
        return None
    if isinstance(graded, JudgedPlan) and best.query.objective is not Objective.LENGTH:
        maximises = graded.maximises and best.query.objective is Objective.COST
        return replace(graded, maximises=maximises).shortfall(value, optimum)
    return difference(value, optimum)


def unless_refuted(best: Result, graded: object) -> Result:
    """A valid plan that beats our proof shows a bug of ours, and then no answer is given."""
    if not isinstance(graded, Validation) or not graded.valid or best.query.is_narrowed:
        return best
    was_ruled_out = best.status is Status.UNSOLVABLE and not graded.is_rounded
    if was_ruled_out or (_gap(graded, best) or 0) < 0:
        message = f"{BUG}the search ruled out the graded plan, which replays as valid"
        return Result(Status.ERROR, query=best.query, message=message)
    return best


def grade_members(graded: Validation | str, best: Result) -> dict[str, object]:
    """The keys that grading adds to a row."""
    if isinstance(graded, str):
        return {"grade": None, "valid": None, "reason": graded}
    if graded.valid is None:
        grade = "unreadable" if graded.reason else "blank"
        return {"grade": grade, "valid": None, "reason": graded.reason}
    return {
        "grade": "valid" if graded.valid else "invalid",
        "valid": graded.valid,
        "failed_step": graded.failed_step,
        "reason": graded.reason,
        "graded_cost": graded.cost,
        "graded_length": graded.length,
        "graded_makespan": graded.makespan,
        "gap": _gap(graded, best),
    }


def expectation_members(expected: Decimal | Status, result: Result) -> dict[str, object]:
    """The keys that an expectation adds to a row. A stronger answer meets a weaker one."""
    if isinstance(expected, Decimal):
        cost, places = result.cost, -int(expected.as_tuple().exponent)
        if isinstance(cost, Fraction) and places > 1:  # nobody can write a third in full
            cost = round(cost, places)
        text, is_met = number(expected), cost == expected
    else:
        weaker = {Status.OPTIMAL: Status.FEASIBLE, Status.UNSOLVABLE: Status.NO_PLAN}
        text, is_met = expected, expected in (result.status, weaker.get(result.status))
    return {"expected": text, "expectation": "met" if is_met else "missed"}
