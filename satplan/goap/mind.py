"""What an agent knows between ticks: whether its plan still works, and what it is thinking of."""

from array import array
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from functools import reduce
from itertools import compress
from math import inf
from operator import not_, or_
from time import perf_counter
from typing import Any

from satplan import tuning
from satplan.frontends.goap import Written
from satplan.goap.action import Action
from satplan.goap.answers import (
    DEFAULT_BUDGET,
    PlanResult,
    PlanSearch,
    deadline_in,
    least_certain,
    limits_of,
)
from satplan.goap.catalog import Catalog
from satplan.goap.deliberation import Deliberation, Wish
from satplan.goap.reasons import why_no_plan
from satplan.goap.world import Goal, by_urgency

_SIMPLE = frozenset([bool, int, str])


class Mind:
    def __init__(
        self, agent: Any, clock: Callable[[], float] | None, weight: float, patience: int | None
    ) -> None:
        self._weight, self._patience = weight, patience
        self.agent, self._clock = agent, clock
        self.crowd: Any = None
        self.tick = 0
        self.deliberation = Deliberation()
        self.running: Action | None = None
        self.start = self.origin = b""
        """The state as it was last sensed, and as it was when the running action started."""
        self.is_checked = False
        """Whether it has been reviewed since its last action ended."""
        self.waits = False
        """Its own actions have spoilt a plan while it was being made, so it starts no more."""
        self._catalog: Any = None
        self._goals: Any = ()
        """A copy of them as the agent gave them, or () if their records depend on the state."""
        self._wishes: list[Wish] = []
        self._records, self._pursued = b"", b""
        self._steps = array("i")
        """The numbers of the plan's actions, unless the plan has been changed."""
        self._fresh: set[bytes] = set()
        """The goals whose searches began since the last review."""
        self._is_lasting = False
        """Whether the records outlast a change of targets."""
        self._tested = self._watched = 0
        """The bits of a state that the goals read, and those that the plan or the goals read."""
        self._seen: object = None
        """While these bits, the actions on offer and the plan stay, so does the verdict."""
        self.reviewed_at = self._thinking_since = 0
        self._allowance: object = None
        """The budget and time limit of its last search."""
        self._cooling: dict[Action, float] = {}

    def __getstate__(self) -> dict[str, Any]:
        """Without tables and searches, which are made again."""
        forgotten = {"_catalog": None, "_goals": (), "_seen": None, "deliberation": Deliberation()}
        return vars(self) | forgotten | {"is_checked": False}

    def is_due(self) -> bool:
        """Whether a review cannot wait: its plan has ended, or the action may be gone."""
        if self.running is None:
            return not (self.is_checked or self.agent.actions)
        catalog = self.agent.planner.catalog_if_built
        return catalog is not self._catalog and not (catalog and self.running in catalog.numbers)

    def review(self) -> None:
        """Sense, drop the plan if it no longer serves, and note which goals need thought."""
        agent, deliberation = self.agent, self.deliberation
        state, goals, catalog = agent.world_state(), agent.goal(), agent.planner.catalog_if_built
        goals = goals if type(goals) is list else _listed(goals)
        if goals != self._goals or catalog is not self._catalog:
            self._aim(goals, state)
        catalog, actions, running = self._catalog, agent.actions, self.running
        self.start = catalog.codec.state(state)
        self.is_checked, self.reviewed_at = True, self.tick
        self._fresh.clear()
        if deliberation.failures or deliberation.doubts:
            self._forget_failures()
        if self._is_held():
            self._seen = None
            return
        code, plan = int.from_bytes(self.start, "little"), [*actions]
        if (code & self._watched, catalog.edition, plan) == self._seen and self._are_valid():
            return
        is_kept = running is None or (bool(plan) and plan[0] is running)
        met, works = self._check(plan, self._pursued)
        self._watched = reduce(or_, map(catalog.reads.__getitem__, self._steps), self._tested)
        self._seen = code & self._watched, catalog.edition, plan
        unmet = [*compress(self._wishes, map(not_, met))]
        kept = [wish.goal for wish in unmet if wish.record == self._pursued]
        if kept and works and is_kept:
            agent.pursuing = kept[0]
            unmet = [wish for wish in unmet if wish.goal.priority > kept[0].priority]
        elif self._pursued or actions or running:
            self.take_plan(None, ())
        if unmet or deliberation.wishes:
            self._consider(unmet)

    def _is_held(self) -> bool:
        """By an action that is not interruptible."""
        if (running := self.running) is None or running.interruptible:
            return False
        actions = self.agent.actions
        return bool(actions) and actions[0] is running and running in self._catalog.numbers

    def _consider(self, wishes: list[Wish]) -> None:
        before = self.deliberation.wishes
        self.deliberation.consider(wishes)
        self._thinking_since = self._thinking_since if before else self.tick
        self.waits &= bool(self.deliberation.wishes)
        if self.deliberation.wishes and self.crowd is not None:
            self.crowd.enqueue(self)

    def _aim(self, goals: list[Any], state: Written) -> None:
        catalog, old = self.agent.planner.catalog_if_built, self._catalog
        if (
            self._is_lasting
            and goals == self._goals
            and catalog
            and catalog.workspaces is old.workspaces
        ):
            self._catalog = catalog  # only the targets have changed
            self._seen = None
            return
        ranked = by_urgency(goals)
        catalog, wanted = self.agent.planner.aimed([goal.conditions for goal in ranked])
        records = [catalog.codec.goal(each, state) for each in wanted]
        if self._catalog is None or catalog.workspaces is not self._catalog.workspaces:
            self.stop_thinking()
            self.deliberation.failures.clear()
            self.origin = catalog.codec.state(state) if self._catalog else self.origin
        pursuing = self.agent.pursuing
        for goal, record in zip(ranked, records, strict=True):
            if pursuing and goal.conditions == pursuing.conditions:
                self._pursued = record
        self._goals = [*map(_snapshot, goals)] if all(map(catalog.codec.is_fixed, wanted)) else ()
        self._wishes, self._records = [*map(Wish, ranked, records)], b"".join(records)
        self._catalog, self._seen = catalog, None
        self._is_lasting = all(map(catalog.codec.is_lasting, wanted))
        self._tested = reduce(or_, map(catalog.codec.tested_by, records), 0)

    def _check(self, plan: Sequence[Action], record: bytes) -> tuple[list[int], bool]:
        """Which goals are met, and whether a plan works. If it begins with the running action,
        what that changes is taken as it was at its start, since it may be partly done."""
        catalog: Catalog = self._catalog
        steps, start, goal = self._steps, self.start, -1
        del steps[: len(steps) - len(plan)]
        try:
            is_same = -1 not in steps and [*map(catalog.actions.__getitem__, steps)] == [*plan]
        except IndexError:
            is_same = False
        if not is_same:
            steps = self._steps = array("i", [catalog.numbers.get(action, -1) for action in plan])
        if steps and min(map(catalog.prices.__getitem__, steps)) >= 0:
            goal = next((i for i, wish in enumerate(self._wishes) if wish.record == record), -1)
            if plan[0] is self.running and start != self.origin and len(start) == len(self.origin):
                now, then = int.from_bytes(start, "little"), int.from_bytes(self.origin, "little")
                start = (now ^ (now ^ then) & catalog.writes[steps[0]]).to_bytes(
                    len(start), "little"
                )
        met, works = catalog.workspaces.check(self.start + start, self._records, steps, goal)
        return met, works and self._are_valid()

    def _are_valid(self) -> bool:
        """Of the steps last checked."""
        catalog = self._catalog
        asked = catalog.validated and catalog.validated.intersection(self._steps)
        return not asked or all(
            catalog.actions[n].call("validate", self.agent) for n in sorted(asked)
        )

    def _forget_failures(self) -> None:
        """A search that is getting nowhere also begins again, if an action has become available."""
        deliberation = self.deliberation
        if self._allowance != (self._budget(), self.agent.time_limit):
            deliberation.failures.clear()
            self._seen = None
        for _, record in self._wishes:
            if failure := deliberation.failures.get(record):
                if failure.is_outdated_by(self.start) or self._is_freed(failure.blocked):
                    del deliberation.failures[record]
                    self._seen = None
            elif (doubt := deliberation.doubts.get(record)) and self._is_freed(doubt.blocked):
                deliberation.drop(record)

    def _is_freed(self, blocked: list[int]) -> bool:
        always = self._catalog.prices
        maybe = [number for number in blocked if always[number] >= 0]
        return bool(maybe) and max(map(self._prices(maybe).__getitem__, maybe)) >= 0

    def _prices(self, only: list[int] | None = None) -> memoryview:
        catalog: Catalog = self._catalog
        costs = self.agent.action_costs()
        if not self._cooling:
            return catalog.prices_now(costs, self.agent, only)
        prices, now = catalog.prices_now(costs or {}, self.agent, only), self._now()
        self._cooling = {action: end for action, end in self._cooling.items() if now <= end}
        for action in self._cooling.keys() & catalog.numbers.keys():
            prices[catalog.numbers[action]] = -1
        return prices

    def _now(self) -> float:
        return self.tick if self._clock is None else self._clock()

    def cool_down(self, action: Action) -> None:
        self.stop_thinking()  # its searches may count on the action
        if action.cooldown:
            self._cooling[action] = self._now() + action.cooldown

    def take_plan(self, wish: Wish | None, plan: Sequence[Action]) -> None:
        """The running action goes on if the plan begins with it, and is aborted otherwise."""
        agent, running = self.agent, self.running
        agent.pursuing, self._pursued = wish or (None, b"")
        agent.actions, self._seen = deque(plan), None
        if running is not None and plan and plan[0] == running:
            agent.actions[0] = running
        elif running is not None:
            self.running = None
            running.call("on_abort", agent)

    def next_search(self, may_press: bool = True) -> PlanSearch | None:
        """Take a plan if one is ready, and give the search that is to go on, if any."""
        if self.reviewed_at != self.tick or not self.is_checked:
            self.review()
        patience, deliberation = self._patience, self.deliberation
        is_pressed = (
            may_press and patience is not None and self.tick >= self._thinking_since + patience
        )
        while found := deliberation.next_up(self._begin, is_pressed):
            wish, is_ready = found
            if not is_ready:
                return deliberation.searches[wish.record]
            if self._is_held():
                return None
            self.waits = not self._adopt(wish, deliberation.drop(wish.record))
            if not self.waits:
                priority = wish.goal.priority
                self._consider([w for w in deliberation.wishes if w.goal.priority > priority])
        self.waits = False
        return None

    def _begin(self, wish: Wish) -> PlanSearch:
        limits = limits_of(self._budget(), self._weight)
        self._allowance = self._budget(), self.agent.time_limit
        self._fresh.add(wish.record)
        return PlanSearch(self._catalog, self.start, wish.record, self._prices(), limits)

    def _budget(self) -> int:
        return self.agent.budget or (
            tuning.GOAP_CROWD_BUDGET if self.crowd is not None else DEFAULT_BUDGET
        )

    def _adopt(self, wish: Wish, search: PlanSearch) -> bool:
        """The world has moved on during a long search, so a part of its plan may be done."""
        result = search.result
        plan, is_fresh = result.plan or [], wish.record in self._fresh
        self._seen = None
        for done in range(min(len(plan), tuning.GOAP_SKIPPED)):
            if is_fresh or self._check(plan[done:], wish.record)[1]:
                self.agent.last_result = result
                self.take_plan(wish, plan[done:])
                self.origin = self.start if is_fresh else self.origin
                return True
        return False

    def think_through(self) -> None:
        """Without a pause, until there is a plan or the agent's time limit ends."""
        deadline, later, is_first = deadline_in(self.agent.time_limit), [], True
        while search := self.next_search(may_press=False):
            search.finish(deadline)
            if not is_first and search.cost_so_far == inf and perf_counter() > deadline:
                later.append(search.goal)
            is_first = False
        for record in later:  # an earlier search used some of its time, so it gets another try
            if failure := self.deliberation.failures.get(record):
                failure.was_rushed = failure.result.status == "unknown"

    def stop_thinking(self) -> None:
        self._consider([])
        self._seen = None

    def verdict(self) -> PlanResult:
        """The result of its plan, or else the least certain of its failures."""
        failures = self.deliberation.failures
        results = [failures[wish.record].result for wish in self._wishes if wish.record in failures]
        return self.agent.last_result if self.agent.actions else least_certain(results)

    def reasons(self) -> Iterator[str]:
        """It senses, but changes nothing of what the agent does."""
        agent, deliberation = self.agent, self.deliberation
        state = agent.world_state()
        self._aim(_listed(agent.goal()), state)
        catalog, prices = self._catalog, self._prices()
        start, cooling = catalog.codec.state(state), self._cooling.keys()
        if not self._wishes:
            yield "It has no goal."
        for goal, record in self._wishes:
            if agent.actions and record == self._pursued:
                yield f"{goal.name}: it has a plan."
                return
            failure, limits = deliberation.failures.get(record), limits_of(self._budget(), inf)
            search = PlanSearch(catalog, start, record, prices, limits)
            is_known = (
                failure and failure.result.status == "unknown" and not failure.is_outdated_by(start)
            )
            if record in deliberation.searches:
                yield f"{goal.name}: it is still thinking."
            else:
                result = failure.result if failure and is_known else search.finish(inf)
                yield f"{goal.name}: {why_no_plan(search, result, agent, cooling)}"


def _listed(wanted: Any) -> list[Any]:
    if isinstance(wanted, Mapping | str):
        return [Goal("goal", wanted)]
    is_one = isinstance(wanted, Goal) or not isinstance(wanted or (), Iterable)
    return [wanted] if is_one else list(wanted or ())


def _snapshot(goal: Goal) -> Goal:
    """So that an edit to its conditions is noticed."""
    name, conditions, priority = goal
    if isinstance(conditions, str):
        return goal
    is_simple = _SIMPLE.issuperset(map(type, conditions.values()))
    return Goal(name, dict(conditions) if is_simple else deepcopy(dict(conditions)), priority)
