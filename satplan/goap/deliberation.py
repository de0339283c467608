"""Choosing among goals a little at a time, and remembering which searches failed."""

from collections.abc import Callable, Iterable
from itertools import groupby
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.goap.answers import PlanResult, PlanSearch
from satplan.goap.search.goals import AT_RISK, NEEDED
from satplan.goap.world import Goal
from satplan.runtime.bits import pack


class Wish(NamedTuple):
    goal: Goal
    record: bytes


class Failure:
    """What must change for the search to be worth another try: a subgoal that it needed gains, or
    an action that would serve one is switched on. Nothing else can make a plan possible."""

    def __init__(self, search: PlanSearch) -> None:
        self.result: PlanResult = search.result
        self.was_rushed = False
        marks, domain = np.frombuffer(search.marks, np.int8), search.catalog.workspaces.domain
        literals, self._start = 2 * search.catalog.task.num_fluents, search.start
        is_needed = marks & NEEDED > 0
        self._true, self._false = (_bits(pack(is_needed[i:literals:2]).tobytes()) for i in (0, 1))
        resources = np.flatnonzero(is_needed[literals:]) + 2 * domain.search.space.first_value
        self._signs = [(resource >> 1, 1 - 2 * (resource & 1)) for resource in resources.tolist()]
        serving = domain.search.pruning.data.served_by.take(
            np.flatnonzero(marks == NEEDED | AT_RISK)
        )
        self.blocked: list[int] = [n for n in set(serving.items.tolist()) if search.prices[n] < 0]

    def is_outdated_by(self, start: bytes) -> bool:
        old, new = _bits(self._start), _bits(start)
        if self.was_rushed or new & ~old & self._true or old & ~new & self._false:
            return True
        before, now = memoryview(self._start).cast("q"), memoryview(start).cast("q")
        return any(sign * (now[word] - before[word]) > 0 for word, sign in self._signs)


def _bits(words: bytes) -> int:
    return int.from_bytes(words, "little")


class Deliberation:
    """The searches for some goals that are not met, the most urgent first."""

    def __init__(self) -> None:
        self.wishes: list[Wish] = []
        self.searches: dict[bytes, PlanSearch] = {}
        self.failures: dict[bytes, Failure] = {}
        self.doubts: dict[bytes, Failure] = {}
        """Of the searches that have had a turn and found no plan."""

    def consider(self, wishes: Iterable[Wish]) -> None:
        """These, unless they have failed, in place of those so far."""
        self.wishes = [wish for wish in wishes if wish.record not in self.failures]
        for record in self.searches.keys() - {wish.record for wish in self.wishes}:
            self.drop(record)

    def drop(self, record: bytes) -> PlanSearch:
        self.doubts.pop(record, None)
        (search := self.searches.pop(record)).stop()
        return search

    def next_up(
        self, begin: Callable[[Wish], PlanSearch], is_pressed: bool
    ) -> tuple[Wish, bool] | None:
        """A wish whose plan is to be taken, with True, or else one whose search is to go on.

        Of equally urgent goals the cheapest wins. When time presses, any plan will do, and a search
        that has had one turn makes way for less urgent ones.
        """
        deferred = None
        for _, equals in groupby(self.wishes, lambda wish: wish.goal.priority):
            best = None
            for wish in equals:
                if (search := self.searches.get(wish.record)) is None:
                    search = self.searches[wish.record] = begin(wish)
                has_plan = search.cost_so_far < np.inf
                if search.is_done and not has_plan:
                    self._remember(wish, search)
                    return self.next_up(begin, is_pressed)
                if (
                    not has_plan
                    and search.steps >= tuning.GOAP_TURN
                    and wish.record not in self.doubts
                ):
                    self.doubts[wish.record] = Failure(search)
                if not (
                    search.is_done
                    or (is_pressed and (has_plan or search.steps >= tuning.GOAP_TURN))
                ):
                    return wish, False
                if has_plan and (best is None or search.cost_so_far < best[0]):
                    best = search.cost_so_far, wish
                deferred = deferred or wish
            if best:
                return best[1], True
        return deferred and (deferred, False)

    def _remember(self, wish: Wish, search: PlanSearch) -> None:
        if len(self.failures) >= len(self.wishes) + tuning.GOAP_FAILURES:
            del self.failures[next(iter(self.failures))]
        self.failures[wish.record] = Failure(search)
        self.consider(self.wishes)
