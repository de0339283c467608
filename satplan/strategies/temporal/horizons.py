"""Plans from the model of copies, with one copy of each action, then two, and so on.

It allows no further occurrences and puts events on ticks, so it proves nothing. In return it finds
plans early, and CP-SAT can multiply its durations.
"""

from collections.abc import Iterator
from contextlib import suppress

from satplan.runtime.scheduler import Work
from satplan.solvers.solver import BeyondSolver
from satplan.strategies.temporal.copy_search import (
    MOST_COPIES,
    STRETCH,
    TIMED_QUESTIONS,
    CopySearch,
    analyse,
)
from satplan.strategies.temporal.job import TimedJob
from satplan.task.features import supports

# Tuned
HORIZON_ACTIONS = 700  # With more, even one copy of each takes too long to write down.
HORIZON_STALLS = 2  # Searches that find nothing, after which an incumbent is left to the others.


@supports(TIMED_QUESTIONS)
def horizons(job: TimedJob) -> Iterator[None]:
    if len(job.shared.events.actions) > HORIZON_ACTIONS or not (
        analysis := (yield from analyse(job))
    ):
        return
    actions = analysis.counts.actions
    most = [analysis.counts.most.get(action, MOST_COPIES // len(actions)) for action in actions]
    with suppress(BeyondSolver):
        for horizon in range(1, max(most, default=1) + 1):
            before = job.gap.incumbent
            search = CopySearch(
                job, analysis, dict.fromkeys(actions, horizon), STRETCH * horizon**2, True
            )
            yield from search.build()
            yield from _exhaust(job, search)
            if job.gap.is_settled or (
                before is not None and job.gap.incumbent is before and horizon > 1
            ):
                return


def _exhaust(job: TimedJob, search: CopySearch) -> Work[None]:
    gap, stalls = job.gap, 0
    while not (
        gap.is_settled or search.is_outdated or (gap.incumbent and stalls >= HORIZON_STALLS)
    ):
        before = gap.incumbent
        if (found := (yield from search.improve(stalls, plans_only=True))) is None:
            stalls += 1
        elif not found or (
            (yield from search.offer()) and (search.is_best or gap.incumbent is before)
        ):
            return
