"""Agents that share the time of a frame."""

from collections import deque
from collections.abc import Iterable, Iterator
from math import inf
from time import perf_counter

from satplan import tuning
from satplan.errors import InputError
from satplan.goap.agent import Agent
from satplan.goap.answers import PlanSearch, checked_steps, deadline_in
from satplan.goap.mind import Mind


class Crowd:
    """Its agents take turns to think, and a search that is cut short goes on in the next frame.

    Only a few long searches keep their memory between turns. The others wait for one of those
    seats, but every search has its first turn without one, and most need no more.
    """

    def __init__(self, agents: Iterable[Agent] = ()) -> None:
        self._minds: dict[Mind, None] = {}
        self._rota: deque[Mind] = deque()
        """Who senses next, where there is no time for all."""
        self._queues: tuple[dict[Mind, None], ...] = {}, {}
        """Those who wait for their first turn, and for a further one."""
        self._thinker: Mind | None = None
        self._turn_left = self._lead = 0
        """The lead is by how many steps the first turns are ahead of their share, three in four."""
        self._seated: list[PlanSearch] = []
        self._acting = self._slowest = 0.0
        """The most seconds that the hooks of an update, and a slice of search, took of late."""
        for agent in agents:
            self.add(agent)

    def __len__(self) -> int:
        return len(self._minds)

    def __iter__(self) -> Iterator[Agent]:
        return iter([mind.agent for mind in self._minds])

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_seated": []}

    def add(self, agent: Agent) -> None:
        if not isinstance(agent, Agent):
            raise InputError(f"expected an Agent, not {agent!r}")
        if (mind := agent._mind).crowd is None:
            agent.planner.aimed([])[0].workspaces.prepare(tuning.GOAP_SEATS + 2)
            mind.crowd, self._minds[mind] = self, None
            self._rota.append(mind)
            mind.stop_thinking()  # so that it asks for a turn
            mind.is_checked = not agent.actions  # if it is idle, its first review may wait
        elif mind.crowd is not self:
            raise InputError("an agent can be in only one crowd; remove it from the other first")

    def remove(self, agent: Agent) -> None:
        """It keeps its plan. Removing an agent that is not here changes nothing."""
        if (mind := agent._mind).crowd is self:
            mind.crowd = None
            mind.stop_thinking()
            del self._minds[mind]
            self._rota.remove(mind)

    def update(self, ms: float | None = None, *, steps: int | None = None) -> None:
        """One frame: `think` for what the agents' hooks leave of `ms`, then update every agent."""
        deadline_in(ms, "ms", 1000)
        self.think(ms and max(ms - 1000 * self._acting, ms / 2), steps=steps)
        began = perf_counter()
        for mind in [*self._minds]:
            if mind.crowd is self:
                mind.agent.update()
        self._acting = max(perf_counter() - began, 0.9 * self._acting)

    def think(self, ms: float | None = None, *, steps: int | None = None) -> None:
        """Sense and search for about `ms` milliseconds, or `steps` steps, or else to the end."""
        began, deadline = perf_counter(), deadline_in(ms, "ms", 1000)
        steps, span = checked_steps(steps), (deadline - began) * tuning.GOAP_USED_SHARE
        fewest = max(tuning.GOAP_SENSED, len(self) // tuning.GOAP_SENSING_FRAMES + 1)
        for mind in [*self._minds]:
            mind.tick += 1
            if mind.is_due():
                mind.review()
        self._sense(len(self) if ms is None else fewest, inf)
        end = began + span - min(self._slowest, span / 4)
        self._search(steps, max(end, perf_counter() + span / 4))
        self._sense(0 if ms is None else len(self) - fewest, end)

    def _search(self, steps: int, deadline: float) -> None:
        passes, allowed, now = 0, steps, perf_counter()
        self._slowest *= 0.99
        while steps > 0 and passes <= 2 * sum(map(len, self._queues)):
            if (mind := self._thinker or self._next_thinker()) is None:
                break
            search = mind.next_search() if mind.crowd is self else None
            if search and self._turn_left > 0 and self._may_run(search):
                before, most = search.steps, steps if deadline == inf else tuning.GOAP_TIMED_SLICE
                search.advance(min(steps, most, self._turn_left))
                passes, steps = 0, steps - (search.steps - before)
                self._turn_left -= search.steps - before
                self._lead += (search.steps - before) * (1 if before < tuning.GOAP_TURN else -3)
                if search.steps >= tuning.GOAP_TURN and not self._may_run(search):
                    search.rewind()
            else:
                self._thinker, passes = None, passes + 1
                self._lead -= tuning.GOAP_TIMED_SLICE if search and self._turn_left > 0 else 0
                if search:
                    self._queues[search.steps >= tuning.GOAP_TURN][mind] = None
            last, now = now, perf_counter()
            self._slowest = max(self._slowest, now - last)
            if now > deadline and (steps < allowed or passes > tuning.GOAP_SEATS):
                break
        if self._thinker and self._thinker.crowd is self:
            self._thinker.next_search()  # its plan may be ready

    def _sense(self, count: int, deadline: float) -> None:
        """The next agents in turn, while there is time."""
        for _ in range(min(count, len(self._rota))):
            if not self._rota or perf_counter() > deadline:
                break
            self._rota.rotate(-1)
            if (mind := self._rota[-1]).reviewed_at != mind.tick:
                mind.review()

    def enqueue(self, mind: Mind) -> None:
        """For an agent that has something to think about."""
        if mind not in self._queues[1] and mind is not self._thinker:
            self._queues[0][mind] = None

    def _next_thinker(self) -> Mind | None:
        first, further = self._queues
        self._lead = self._lead if first and further else 0
        queue = further if not first or (self._lead > 0 and further) else first
        self._thinker, self._turn_left = next(iter(queue), None), tuning.GOAP_TURN
        if self._thinker:
            del queue[self._thinker]
        return self._thinker

    def _may_run(self, search: PlanSearch) -> bool:
        """Seat it if it needs a seat and one is free."""
        if search.steps < tuning.GOAP_TURN or search in self._seated:
            return True
        self._seated = [each for each in self._seated if not each.is_done]
        self._seated += [search] * (len(self._seated) < tuning.GOAP_SEATS)
        return search in self._seated
