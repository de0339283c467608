"""Which strategies run for which question, on which core, and with what share of its time.

Strategies are named by path, so that a run imports only those that get a turn.
"""

from collections.abc import Iterator
from functools import partial
from pkgutil import resolve_name
from typing import Any

from satplan.options import Encoding, Engine, Objective
from satplan.portfolio.workers import Turn
from satplan.strategies.job import Job, Strategy
from satplan.task.question import Question


def _lazy(path: str, **options: Any) -> Strategy:
    def run(job: Job) -> Iterator[None]:
        yield from resolve_name(f"satplan.strategies.{path}")(job, **options)

    return run


def _horizons(job: Job, backend: str = "sat") -> Iterator[None]:
    from satplan.strategies.horizons import horizon_strategy

    yield from horizon_strategy(backend)(job)


def _any_plan_part(job: Job, part: int) -> Iterator[None]:
    from satplan.strategies.any_plan import any_plan_strategies

    yield from any_plan_strategies(job)[part](job)


_ASTAR = _lazy("search:optimal_search")
_GREEDY = _lazy("search:greedy_search", looks_ahead=False)
_LOOKAHEAD = _lazy("search:greedy_search", looks_ahead=True)
_COUNTING = _lazy("operator_counting.strategies:by_counting")
_DEEPENING = _lazy("operator_counting.strategies:by_deepening")
_ANY_PLAN = _lazy("any_plan:find_any_plan")
_GOAL_BY_GOAL = partial(_any_plan_part, part=0)
_ALL_GOALS = partial(_any_plan_part, part=1)

_ANY = Question(objective=Objective.NONE)
_Lanes = tuple[list[Turn], list[Turn]]


def lineup(engine: Engine, lanes: int, job: Job, lane: int) -> list[Turn]:
    """The first lane is complete by itself. With one core, it takes in the second."""
    first, second = _two_lanes(engine, job)
    if lanes > 1:
        return second if lane else first
    first = [turn for turn in first if all(turn.strategy is not other.strategy for other in second)]
    return first + [turn._replace(share=turn.share / 3, delay=turn.delay + 0.3) for turn in second]


def _two_lanes(engine: Engine, job: Job) -> _Lanes:
    if engine is Engine.CPSAT:
        return [Turn(partial(_horizons, backend="cpsat"), 1)], []
    if engine is not Engine.ASTAR and job.encoding is not Encoding.AUTO:
        return [Turn(_ANY_PLAN if job.question == _ANY else _horizons, 1)], []
    if not job.question.is_monotone or job.question.objective is Objective.STEPS:
        return _for_general_questions(engine)
    if job.question.objective is Objective.NONE:
        return _for_any_plan(engine)
    return _for_optima(engine)


def _for_general_questions(engine: Engine) -> _Lanes:
    if engine is Engine.SAT:
        return [Turn(_horizons, 1)], []
    return [Turn(_ASTAR, 1)], [Turn(_horizons, 3)] if engine is Engine.AUTO else []


def _for_any_plan(engine: Engine) -> _Lanes:
    if engine is Engine.SAT:
        return [Turn(_GOAL_BY_GOAL, 1), Turn(_ALL_GOALS, 0.05, 1)], [Turn(_ALL_GOALS, 3)]
    greedy = [Turn(_GREEDY, 1), Turn(_LOOKAHEAD, 1, 0.02)]
    return greedy, [Turn(_ANY_PLAN, 6)] if engine is Engine.AUTO else []


def _for_optima(engine: Engine) -> _Lanes:
    """Each includes a quick way to some plan, for loose bounds and in case a limit comes first."""
    if engine is Engine.SAT:
        first = [Turn(_horizons, 4), Turn(_COUNTING, 6, 0.03), Turn(_ANY_PLAN, 1, 0.3)]
        return first, [Turn(_DEEPENING, 20)]
    if engine is Engine.ASTAR:
        return [Turn(_ASTAR, 10), Turn(_LOOKAHEAD, 1, 0.3)], []
    second = [Turn(_COUNTING, 10), Turn(_DEEPENING, 8, 0.5), Turn(_horizons, 2, 0.5)]
    return [Turn(_ASTAR, 10)], [*second, Turn(_LOOKAHEAD, 2, 0.3)]
