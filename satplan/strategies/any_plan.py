"""Some plan, fast, by SAT alone."""

from collections.abc import Callable, Generator, Iterator
from functools import partial

from satplan.encoding.revisits import is_free_of_revisits
from satplan.options import Encoding
from satplan.portfolio.workers import Turn, take_turns
from satplan.search.shorten import shorten, without_loops
from satplan.strategies.geometric_horizons import leap_through_horizons
from satplan.strategies.goal_agenda.strategy import goal_by_goal
from satplan.strategies.job import Job, Strategy
from satplan.strategies.pdr import direct_by_property

Finder = Callable[[Job], Generator[None, None, list[int] | None]]
"""Returns a plan that ignores the question's bounds, or None if it gives up."""

_HEAD_START = 0.05


def find_any_plan(job: Job) -> Iterator[None]:
    """Ends once there is a plan, which the gap ignores if it breaks the question's bounds."""
    return _race(job, _finders(job), refute=True)


def any_plan_strategies(job: Job) -> list[Strategy]:
    """`find_any_plan` in parts for separate cores, the more valuable first."""
    finders = _finders(job)
    return [partial(_race, finders=[finder], refute=finder is finders[-1]) for finder in finders]


def _finders(job: Job) -> list[Finder]:
    if job.encoding is Encoding.AUTO:
        return [goal_by_goal, leap_through_horizons]
    return [leap_through_horizons]


def _race(job: Job, finders: list[Finder], refute: bool) -> Iterator[None]:
    plans: list[list[int]] = []

    def find(job: Job, finder: Finder) -> Iterator[None]:
        if (plan := (yield from finder(job))) is not None:
            plans.append(plan)

    turns = [Turn(partial(find, finder=f), 1, i * _HEAD_START) for i, f in enumerate(finders)]
    if refute:
        turns.append(Turn(partial(direct_by_property, backend="sat"), 0.1, 4 * _HEAD_START))
    for _ in take_turns(job, turns):
        if plans or job.gap.incumbent:
            break
        yield
    if plans:
        plan = without_loops(job.task, shorten(job.task, plans[0]))
        if not job.question.no_revisit or is_free_of_revisits(job.task, plan):
            job.gap.offer_plan(plan, "sat")
