"""Solving and grading, of exactly the texts given. What goes wrong is returned as a message."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache
from importlib import import_module
from pkgutil import walk_packages
from typing import Any, NamedTuple

from satplan.batch.columns import AS_LABEL
from satplan.batch.entry import Entry, Reply
from satplan.batch.sources import InputFile, read_input, read_sources, recent
from satplan.commands import Request
from satplan.commands.solve import solve_request
from satplan.commands.validate import JudgedPlan
from satplan.errors import InputError, InternalError
from satplan.frontends.load import SourceText, load_problem
from satplan.frontends.phrases import load_phrases
from satplan.frontends.plan_text import UnreadablePlan, parse_plan
from satplan.frontends.sentences import Phrases
from satplan.options import CONDITIONS, Engine, Limits, Query, Settings
from satplan.problem import Problem
from satplan.results import Result, Status
from satplan.runtime.workers import WorkerDied, is_cancelled
from satplan.runtime.workers.supervise import run_limited

BUG = "a bug in satplan: "
_SOLVING = (
    *("frontends", "model", "grounding", "task", "analysis", "transforms", "solvers", "encoding"),
    *("search", "strategies", "portfolio", "enumeration", "verify", "timed_solving"),
)
_SAMPLE = {"kind": "blocks", "initial": ["on(a, b)", "on(b, table)"], "goal": ["on(b, a)"]}


def solve(files: Sequence[InputFile], **options: Any) -> Result | str:
    try:
        request = Request.of(_texts(files), options | {"jobs": 1})
        _start_worker(request.limits, request.settings.engine)
        outcome = solve_request(request)
    except (InputError, InternalError) as error:
        return _message(error)
    result: Result = replace(outcome.value, seconds=outcome.net_seconds or outcome.seconds)
    has_crashed = isinstance(outcome.stop, WorkerDied) and result.plan is None
    return replace(result, status=Status.ERROR) if has_crashed else result


def _start_worker(limits: Limits, engine: Engine | None = None) -> None:
    """Outside the time limit. A timeout ends its worker, and must not bring on the next."""
    run_limited(f"{__name__}:_warm_up", (engine,), replace(limits, time_limit=None))


def _warm_up(engine: Engine | None, report: object) -> None:
    if engine is not None:
        _solve_sample(engine)


@cache
def _solve_sample(engine: Engine) -> None:
    """With the imports that any problem may need, so that no row's time has them."""
    from satplan.solving import solve_problem

    for name in _SOLVING:
        package = import_module(f"satplan.{name}")
        for module in walk_packages(getattr(package, "__path__", ()), f"{package.__name__}."):
            import_module(module.name)
    for name in ("ortools.linear_solver.pywraplp", "numpy.ma"):
        import_module(name)
    solve_problem(load_problem(_SAMPLE), Query(), Settings(engine=engine))


class Submission(NamedTuple):
    """A plan, with all that it takes to grade it."""

    files: tuple[InputFile, ...]
    plan: InputFile | Reply
    phrases: InputFile | None
    query: Query

    @staticmethod
    def of(entry: Entry, files: Sequence[InputFile] | None = None) -> "Submission":
        """With the problem's files as they were read for solving, or else as they are now."""
        assert entry.plan is not None
        plan = read_input(entry.plan) if isinstance(entry.plan, str) else entry.plan
        phrases = recent(entry.phrases) if entry.phrases else None
        return Submission(tuple(files or read_sources(entry)), plan, phrases, entry.query)


class FaultyProblem(str):
    """Why there is no grade, if the problem itself is to blame."""


Graded = JudgedPlan | str
"""`valid` is None for a blank plan, for "no plan exists" and, with a reason, for an unreadable one.
A text says why there is no grade."""


def grade(submissions: Sequence[Submission], limits: Limits) -> list[Graded]:
    """Many at once, to spare round trips. If that fails, each gets the limits to itself."""
    try:
        if limits.time_limit:
            _start_worker(limits)
        outcome = run_limited(f"{__name__}:_grade", (submissions,), limits)
        if outcome.stop is None:
            return list(outcome.value)
        failure = str(outcome.message)
    except (InputError, InternalError) as error:
        failure = _message(error)
    if len(submissions) == 1 or is_cancelled.get()():
        return [failure] * len(submissions)
    return [graded for one in submissions for graded in grade([one], limits)]


def _grade(submissions: Sequence[Submission], report: object) -> list[Graded]:
    return [_judge(*submission) for submission in submissions]


def _judge(
    files: tuple[InputFile, ...], plan: InputFile | Reply, phrases: InputFile | None, query: Query
) -> Graded:
    if isinstance(plan, InputFile) and plan.error:
        return JudgedPlan(None, reason=str(plan.error))
    if plan.is_blank if isinstance(plan, Reply) else not plan.text.strip():
        return JudgedPlan(None)
    try:
        problem = _problem(files, query)
    except InputError as error:
        return FaultyProblem(_message(error))
    try:
        source = str(plan) if isinstance(plan, Reply) else plan.path
        wording = phrases and _phrases(phrases, problem)
        written = parse_plan(plan.text, source, problem.model, wording)
        return replace(JudgedPlan.of(written, problem, query.epsilon), plan=[])
    except UnreadablePlan as error:
        if isinstance(plan, Reply):  # `manifest:6:3` would read as a line and a column
            place = f"line {error.line or 1} of the reply"
            if len(plan.text.split()) == 1:
                place = "no file has this name, and as a reply"
            error.cause, error.line, error.column = f"{place}: {error.cause}", None, None
        return JudgedPlan(None, reason=str(error))
    except InputError as error:
        return _message(error)


@lru_cache(maxsize=1)  # the plans for one problem come one after another
def _problem(files: tuple[InputFile, ...], query: Query) -> Problem:
    return load_problem(_texts(files)).under(query)


@lru_cache(maxsize=4)
def _phrases(file: InputFile, problem: Problem) -> Phrases:
    return load_phrases(_texts([file])[0], problem.model)


def _texts(files: Sequence[InputFile]) -> tuple[SourceText, ...]:
    for error in filter(None, (file.error for file in files)):
        raise error
    return tuple(SourceText(file.path, file.text) for file in files)


def _message(error: Exception) -> str:
    if isinstance(error, InternalError):
        return f"{BUG}{error}"
    kinds = (kind for kind in CONDITIONS if str(error).startswith((f"{kind} '", f'{kind} "')))
    return "; ".join([str(error), *map(AS_LABEL.format, kinds)])
