"""Which strategies run for which question, on which core, and with what share of its time.

Strategies are named by path, so that a run imports only those that get a turn.
"""

from collections.abc import Iterator
from functools import partial
from pkgutil import resolve_name
from typing import Any

from satplan.engines.job import Job, Strategy
from satplan.engines.lanes import Turn
from satplan.query import Encoding, Engine, Objective


def _lazy(path: str, **options: Any) -> Strategy:
    def run(job: Job) -> Iterator[None]:
        yield from resolve_name(f"satplan.engines.{path}")(job, **options)

    return run


def _horizons(job: Job, backend: str = "sat") -> Iterator[None]:
    from satplan.engines.horizons import horizon_strategy

    yield from horizon_strategy(backend)(job)


def _any_plan_part(job: Job, part: int) -> Iterator[None]:
    from satplan.engines.any_plan import any_plan_strategies

    yield from any_plan_strategies(job)[part](job)


_ASTAR = _lazy("searches:optimal_search")
_GREEDY = _lazy("searches:greedy_search", looks_ahead=False)
_LOOKAHEAD = _lazy("searches:greedy_search", looks_ahead=True)
_COUNTING = _lazy("optimal.strategies:by_counting")
_DEEPENING = _lazy("optimal.strategies:by_deepening")


def lineup(engine: Engine, lanes: int, job: Job, lane: int) -> list[Turn]:
    """The first lane is complete by itself. With one core, it takes in the second."""
    first, second = _two_lanes(engine, job)
    if lanes > 1:
        return second if lane else first
    return first + [turn._replace(share=turn.share / 3, delay=turn.delay + 0.3) for turn in second]


def _two_lanes(engine: Engine, job: Job) -> tuple[list[Turn], list[Turn]]:
    question = job.question
    if engine is Engine.CPSAT or (engine is not Engine.ASTAR and job.encoding is not Encoding.AUTO):
        return [
            Turn(partial(_horizons, backend="cpsat" if engine is Engine.CPSAT else "sat"), 1)
        ], []
    if not question.is_monotone or question.objective is Objective.STEPS:
        search, sat = [Turn(_ASTAR, 1)], [Turn(_horizons, 3)]
    elif question.objective is Objective.NONE:
        search = [Turn(_GREEDY, 1), Turn(_LOOKAHEAD, 1, 0.02)]
        sat = [
            Turn(partial(_any_plan_part, part=0), 3),
            Turn(partial(_any_plan_part, part=1), 3, 0.05),
        ]
    else:
        search = [Turn(_ASTAR, 10)]
        sat = [Turn(_COUNTING, 10), Turn(_DEEPENING, 8, 0.5), Turn(_horizons, 2, 0.5)]
        if engine is Engine.SAT:
            return [Turn(_horizons, 4), Turn(_COUNTING, 6, 0.03)], [Turn(_DEEPENING, 20)]
        # Some plan to show if a limit comes first.
        (sat if engine is Engine.AUTO else search).append(Turn(_LOOKAHEAD, 2, 0.3))
    if engine is Engine.SAT:
        return sat[-1:], sat[:-1]
    return search, sat if engine is Engine.AUTO else []
