"""Lower bounds and proofs: the critical path, and then a model of every plan on CP-SAT.

The model has a few copies of each action. Where its best solution leans on further occurrences,
those actions get more copies, until that solution is a plan or none beats the incumbent.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import count

from satplan import tuning
from satplan.encoding.temporal.activities import Activity
from satplan.encoding.temporal.copies import Analysis
from satplan.options import Objective
from satplan.runtime.scheduler import Work
from satplan.solvers.solver import BeyondSolver
from satplan.strategies.temporal.copy_search import CopySearch, analyse
from satplan.strategies.temporal.job import ANY_TIMED_QUESTION, TimedJob
from satplan.task.features import Feature, supports
from satplan.task.polynomials import Number


@supports(ANY_TIMED_QUESTION)
def intervals(job: TimedJob) -> Iterator[None]:
    if (analysis := (yield from analyse(job))) is not None:
        with suppress(BeyondSolver):
            yield from _Refinement(job, analysis).run()


def _rule_out(job: TimedJob, below: Number) -> None:
    """No plan within the question's bounds has a lower value."""
    is_bounded = job.features & (Feature.UPPER_BOUNDS | Feature.EXACT_LENGTH)
    if job.gap.incumbent is None and not is_bounded:
        job.gap.declare_unsolvable()
    else:
        job.gap.raise_bound(below)


class _Refinement:
    def __init__(self, job: TimedJob, analysis: Analysis) -> None:
        self._job, self._analysis = job, analysis
        self._stretch, self._stalls = tuning.STRETCH, 0

    def run(self) -> Work[None]:
        copies: dict[Activity, int] = {}
        for rounds in count(1):
            search = CopySearch(self._job, self._analysis, copies, self._stretch)
            yield from search.build()
            if (unseen := (yield from self._solve(search, bool(copies)))) is None:
                return
            self._stalls *= bool(copies)  # a model without copies is hard in another way
            unseen = {a: 1 for a in self._due(rounds) if a not in copies} | unseen
            for action, more in unseen.items():
                copies[action] = copies.get(action, 0) + min(more, copies.get(action, 0) + 1)
            if sum(copies.values()) > tuning.MOST_COPIES:
                return

    def _due(self, rounds: int) -> list[Activity]:
        """The actions that now get a copy, used or not. Distances stand in well for mere travel."""
        counts = self._analysis.counts
        due = [action for action in counts.actions if action.invariant or action in counts.most]
        if rounds >= tuning.LAZY_ROUNDS or 3 * len(due) > 2 * len(counts.actions):
            due = counts.actions if len(counts.actions) <= tuning.ALL_COPIED else due
        return due if 2 * rounds >= tuning.LAZY_ROUNDS and len(due) <= tuning.ALL_COPIED else []

    def _solve(self, search: CopySearch, has_copies: bool) -> Work[dict[Activity, int] | None]:
        """The further occurrences that a solution leans on, or None if no more can be done."""
        gap = self._job.gap
        while not gap.is_settled:
            if search.is_outdated:
                return {}
            below, known = gap.upper_bound, gap.lower_bound
            if (found := (yield from search.improve(self._stalls))) is None:
                self._stalls += gap.upper_bound == below
                continue
            if not found:
                _rule_out(self._job, below)
                break
            if self._job.question.objective is not Objective.NONE:
                gap.raise_bound(min(below, search.bound()))
            is_best = search.is_best
            if search.is_in_doubt and not gap.is_settled:
                yield from search.tidy(self._stalls)
            if not (yield from search.offer()):
                continue
            if unseen := search.model.unseen():
                # A bound that stays put may be the optimum, and lack only its plan.
                is_needed = has_copies and (
                    gap.incumbent is None or (is_best and gap.lower_bound == known)
                )
                if is_needed and (yield from search.improve(self._stalls, plans_only=True)):
                    yield from search.offer()
                return unseen
            if gap.upper_bound == below:
                self._stretch *= tuning.STRETCH
                return {} if search.is_in_doubt and self._stretch <= tuning.MOST_STRETCH else None
            if is_best and not search.is_attained:
                break
        return None
