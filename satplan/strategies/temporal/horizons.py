"""Plans from the model of copies, with one copy of each action, then two, and so on.

It allows no further occurrences and puts events on ticks, so it proves nothing. In return it finds
plans early, and CP-SAT can multiply its durations.
"""

from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import count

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
HORIZON_ACTIONS = 600  # With more, even one copy of each takes too long to write down.


@supports(TIMED_QUESTIONS)
def horizons(job: TimedJob) -> Iterator[None]:
    """It ends when another strategy has the best plan, since `intervals` then does better."""
    gap = job.gap
    if len(job.shared.events.actions) <= HORIZON_ACTIONS:
        with suppress(BeyondSolver), closing(_grow(job)) as work:
            while not (gap.is_settled or (gap.incumbent and gap.incumbent.by != gap.working)):
                if next(work, True):
                    return
                yield


def _grow(job: TimedJob) -> Work[None]:
    if (analysis := (yield from analyse(job))) is None:
        return
    actions = analysis.counts.actions
    most = [analysis.counts.most.get(action, MOST_COPIES // len(actions)) for action in actions]
    for horizon in range(1, max(most, default=1) + 1):
        before, copies = job.gap.incumbent, dict.fromkeys(actions, horizon)
        search = CopySearch(job, analysis, copies, STRETCH * horizon**2, is_closed=True)
        yield from search.build()
        yield from _exhaust(job, search)
        if before is not None and job.gap.incumbent is before:
            return


def _exhaust(job: TimedJob, search: CopySearch) -> Work[None]:
    for stalls in count():
        before = job.gap.incumbent
        found = yield from search.improve(stalls, plans_only=True)
        is_offered = found and (yield from search.offer())
        if found is False or (is_offered and (search.is_best or job.gap.incumbent is before)):
            return
