"""The two things that a batch does with an entry. Whatever goes wrong becomes their result."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache
from typing import Any

from satplan.batch.entry import Entry
from satplan.commands import Request
from satplan.commands.solve import solve_request
from satplan.errors import InputError, InternalError
from satplan.model.plans import Validation
from satplan.model.problem import Problem
from satplan.options import Limits, Objective, Query
from satplan.render.text import number
from satplan.results import Cost, Result, Status
from satplan.runtime.workers import Stop, run_limited

BUG = "a bug in satplan: "


@dataclass(frozen=True)
class Failure:
    message: str


Task = Callable[[Entry], Result | Validation | Failure]


def check_options(options: dict[str, Any]) -> None:
    Request.of((), options)


def spell_question(options: dict[str, Any]) -> str:
    query = Query.of(options)
    bounds = {"--exactly": query.exactly, "--at-most": query.at_most, "--max-cost": query.max_cost}
    words = [f"{name} {number(bound)}" for name, bound in bounds.items() if bound is not None]
    words += ["--no-revisit"] * query.no_revisit
    words += [f"--require {shlex.quote(action)}" for action in query.require]
    words += [f"--forbid {shlex.quote(action)}" for action in query.forbid]
    words += [f"--objective {query.objective}"] * (query.objective is not Objective.COST)
    return " ".join(words)


def solve(entry: Entry) -> Result | Failure:
    try:
        outcome = solve_request(Request.of(entry.sources, entry.options | {"jobs": 1}))
    except (InputError, InternalError) as error:
        return _failure(error)
    result: Result = outcome.value
    if outcome.stop is Stop.CRASH and result.plan is None:
        return replace(result, status=Status.ERROR)
    return result


def grade(entry: Entry) -> Validation | Failure:
    try:
        outcome = run_limited(f"{__name__}:_replay", [entry], Limits.of(entry.options))
    except (InputError, InternalError) as error:
        return _failure(error)
    validation: Validation | None = outcome.value
    return validation or Failure(str(outcome.message))


def _failure(error: Exception) -> Failure:
    return Failure(f"{BUG if isinstance(error, InternalError) else ''}{error}")


def _replay(entry: Entry, report: object) -> Validation:
    from satplan.frontends.plan_text import parse_plan
    from satplan.runtime.files import read_text

    problem = _load(tuple(entry.sources), tuple(map(read_text, entry.sources)))
    text = read_text(entry.plan_path) if entry.plan_path else str(entry.plan_text)
    return problem.replay(*parse_plan(text, str(entry.graded_plan)))


@lru_cache(maxsize=1)
def _load(sources: tuple[str, ...], texts: tuple[str, ...]) -> Problem:
    """Plans for one problem come in a row. The texts tell whether it has changed meanwhile."""
    from satplan.frontends.load import load_problem

    return load_problem(sources)


def _gap(graded: Validation, best: Result) -> Cost | None:
    values = {
        Objective.COST: (graded.cost, best.cost),
        Objective.LENGTH: (graded.length, best.length),
    }
    value, optimum = values.get(best.query.objective, (None, None))
    if not graded.valid or best.status is not Status.OPTIMAL or value is None or optimum is None:
        return None
    return value - optimum


def unless_refuted(best: Result, graded: Validation | Failure | None) -> Result:
    """A valid plan that beats our proof shows a bug of ours, and then no answer is given."""
    if not isinstance(graded, Validation) or not graded.valid or best.query.is_narrowed:
        return best
    if best.status is Status.UNSOLVABLE or (_gap(graded, best) or 0) < 0:
        message = f"{BUG}the search ruled out the graded plan, which replays as valid"
        return Result(Status.ERROR, query=best.query, message=message)
    return best


def grade_members(graded: Validation | Failure, best: Result) -> dict[str, object]:
    """The keys that grading adds to a row."""
    if isinstance(graded, Failure):
        return {"valid": None, "reason": graded.message}
    return {
        "valid": graded.valid,
        "failed_step": graded.failed_step,
        "reason": graded.reason,
        "graded_cost": graded.cost,
        "graded_length": graded.length,
        "gap": _gap(graded, best),
    }


def expectation_members(expected: Decimal | Status, result: Result) -> dict[str, object]:
    """The keys that an expectation adds to a row. A stronger answer meets a weaker one."""
    if isinstance(expected, Decimal):
        text, is_met = number(expected), result.cost == expected
    else:
        weaker = {Status.OPTIMAL: Status.FEASIBLE, Status.UNSOLVABLE: Status.NO_PLAN}
        text, is_met = expected, expected in (result.status, weaker.get(result.status))
    return {"expected": text, "expectation": "met" if is_met else "missed"}
