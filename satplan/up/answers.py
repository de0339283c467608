"""Solving a translated problem, and what each result proves under the library's meaning."""

import threading
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from math import ceil, inf
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any, NamedTuple

from unified_planning.engines import PlanGenerationResultStatus as UpStatus

from satplan import tuning
from satplan.commands.solve import solve
from satplan.errors import InputError
from satplan.model.schemas import Model
from satplan.options import Objective, parse_cost
from satplan.problem import Problem
from satplan.results import Result, Status, as_written
from satplan.runtime.workers import cancelled_when
from satplan.up.metrics import measured, priced
from satplan.up.relaxation import without_time
from satplan.up.restriction import Restriction
from satplan.up.translation import Translation

_ROUNDED = "the costs have no common unit of which each is at most 10^12, so they were rounded"
_ONLY_FIRST = "only the first metric is optimised"
_ONLY_APART = "the proof covers only plans in which events that interfere are {} apart"
_EPSILON_UNITS = 10**6


class Answer(NamedTuple):
    result: Result
    status: Any
    notes: Sequence[str] = ()
    scale: Fraction = Fraction(1)
    """The factor on the result's costs."""


def answers(
    translation: Translation, options: dict[str, Any], is_patient: bool
) -> Iterator[Answer]:
    """Each better plan, then the final answer. The best schedule may never be proved, so without a
    time limit only a patient caller waits for that."""
    first, *others = translation.source.quality_metrics or [None]
    doubts = [_ONLY_FIRST] * any(metric != first for metric in others)
    if not translation.is_timed:
        return _sequences(translation, first, options, doubts)
    patience = None if is_patient or options.get("time_limit") else tuning.UP_IMPROVING_SECONDS
    return _schedules(translation, first, options, doubts, patience)


def _sequences(
    translation: Translation, metric: Any, options: dict[str, Any], doubts: list[str]
) -> Iterator[Answer]:
    model, scale, is_exact = priced(translation, metric)
    for bound in ("max_cost", "exact_cost"):
        if options.get(bound) is not None and scale != 1:
            if not is_exact:
                raise InputError(f"{bound} cannot be kept: {_ROUNDED}", model.path)
            options[bound] = as_written(Fraction(parse_cost(options[bound])) * scale)
    doubts = [_ROUNDED] * (not is_exact) + doubts
    for result, is_final in _improvements(translation.with_ranges(model), options):
        status = _status(result, not doubts) if is_final else UpStatus.INTERMEDIATE
        yield Answer(result, status, doubts, scale)


def _schedules(
    translation: Translation,
    metric: Any,
    options: dict[str, Any],
    doubts: list[str],
    patience: float | None,
) -> Iterator[Answer]:
    model, began = measured(translation, metric, is_timed=True), monotonic()
    is_time = metric is not None and metric.is_minimize_makespan()
    floor = translation.least_makespan if is_time else -inf
    best: Result | None = None
    least: Fraction | float = inf
    for result in _well_spaced(translation, model, options, patience):
        if result.cost is not None:
            value = max(floor, Fraction(result.cost) * (-1 if model.maximises else 1))
            if value < least:
                yield Answer(result, UpStatus.INTERMEDIATE, doubts)
            if value <= least:
                best, least = result, value
            if value == floor:
                break
    result, is_proved = best or result, least == floor
    seconds = min(
        tuning.UP_RELAXATION_SECONDS, float(options.get("time_limit") or inf) + began - monotonic()
    )
    if (best is None or model.metric is not None) and seconds > 0:
        is_proved = _relaxation_agrees(translation, model, result, seconds)
    if is_proved:
        proved = replace(result, status=Status.OPTIMAL if best else Status.UNSOLVABLE)
        yield Answer(result, _status(proved, not doubts, is_time), doubts)
    elif result.status in (Status.OPTIMAL, Status.UNSOLVABLE):
        status = UpStatus.SOLVED_SATISFICING if best else UpStatus.UNSOLVABLE_INCOMPLETELY
        yield Answer(result, status, [*doubts, _ONLY_APART.format(result.query.epsilon)])
    else:
        yield Answer(result, _status(result, False), doubts)


def _well_spaced(
    translation: Translation, model: Model, options: dict[str, Any], patience: float | None
) -> Iterator[Result]:
    """The library's epsilon lies between any two times, even of events that do not interfere. After
    a schedule that lacks this, the search starts again with all events interfering."""
    source, began = translation.source, monotonic()
    if source.epsilon:
        epsilon = Fraction(ceil(source.epsilon * _EPSILON_UNITS), _EPSILON_UNITS)
        options = {"epsilon": as_written(epsilon), **options}
    restriction = Restriction(translation, model)
    with closing(_improvements(restriction.model(), options, patience)) as results:
        for result, _ in results:
            if source.epsilon and result.plan is not None:
                closest = translation.plan_from(result).extract_epsilon(source)
                if closest is not None and closest < source.epsilon:
                    break
            yield result
        else:
            return
    if options.get("time_limit"):
        left = float(options["time_limit"]) + began - monotonic()
        options = {**options, "time_limit": max(left, 1e-9)}
    restriction.separate_all_events()
    yield from (result for result, _ in _improvements(restriction.model(), options, patience))


def _relaxation_agrees(
    translation: Translation, model: Model, result: Result, seconds: float
) -> bool:
    """Whether the same least cost, or the same lack of a plan, is proved without time."""
    if (relaxed := without_time(translation, model)) is None:
        return False
    objective = Objective.NONE if result.plan is None else Objective.COST
    try:
        bound = solve(Problem(relaxed), objective=objective, time_limit=seconds)
    except InputError:  # it passes a limit that the problem itself did not
        return False
    return bound.status in (Status.OPTIMAL, Status.UNSOLVABLE) and bound.cost == result.cost


def _improvements(
    model: Model, options: dict[str, Any], patience: float | None = None
) -> Generator[tuple[Result, bool], None, None]:
    """Results, and whether each is the last. The search ends when the iterator is closed, or
    `patience` seconds after the first plan."""
    reports: SimpleQueue[Result | None] = SimpleQueue()
    cancel = threading.Event()

    def search() -> Result:
        with cancelled_when(cancel.is_set):
            return solve(Problem(model), progress=reports.put, **options)

    with ThreadPoolExecutor(1) as thread:
        run = thread.submit(search)
        run.add_done_callback(lambda _: reports.put(None))
        best, sign, end = None, -1 if model.maximises else 1, None
        try:
            while (partial := reports.get(timeout=end and max(0, end - monotonic()))) is not None:
                if partial.cost is not None and (
                    best is None or sign * Fraction(partial.cost) < best
                ):
                    best = sign * Fraction(partial.cost)
                    end = end or (patience and monotonic() + patience)
                    yield partial, False
                if end and monotonic() > end:
                    return
        except Empty:
            return
        finally:
            cancel.set()
    yield run.result(), True


def _status(result: Result, is_their_metric: bool, is_time: bool = False) -> Any:
    """Optimal and unsolvable are claimed only of the problem itself, without extra bounds."""
    query = result.query
    objective = Objective.MAKESPAN if is_time else Objective.COST
    is_their_question = not query.is_narrowed and query.objective is objective
    match result.status:
        case Status.OPTIMAL if is_their_question and is_their_metric:
            return UpStatus.SOLVED_OPTIMALLY
        case Status.OPTIMAL | Status.FEASIBLE:
            return UpStatus.SOLVED_SATISFICING
        case Status.UNSOLVABLE:
            return UpStatus.UNSOLVABLE_PROVEN
        case Status.NO_PLAN:
            return UpStatus.UNSOLVABLE_INCOMPLETELY
    message = result.message or ""
    if "time limit" in message:
        return UpStatus.TIMEOUT
    if "without settling" in message:
        return UpStatus.UNSOLVABLE_INCOMPLETELY
    return UpStatus.MEMOUT if "memory" in message else UpStatus.INTERNAL_ERROR
