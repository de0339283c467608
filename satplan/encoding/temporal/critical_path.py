"""The earliest time of each event when nothing is ever undone: h-max with durations.

An invariant delays only what an action's end does, since starts at one time may give each other
their invariants.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from heapq import heapify, heappop, heappush
from math import lcm

from satplan.encoding.temporal.activities import Activities, Activity, Snap
from satplan.runtime.scheduler import Work
from satplan.task.polynomials import Number, exact

_ORIGIN, _GOAL = "origin", "goal"
_Rule = tuple[Hashable, Sequence[tuple[Hashable, Number]]]
"""A node is reached once each of some others has been, a delay earlier."""


class Earliest:
    """Times from some origin. None stands for never."""

    def __init__(self, times: dict[Hashable, int], scale: int, goal: Sequence[int]) -> None:
        self._times, self._scale, self._goal = times, scale, goal

    def of(self, snap: Snap) -> Number | None:
        is_start = isinstance(snap.owner, Activity) and snap is snap.owner.snaps[0]
        invariant = snap.owner.invariant if isinstance(snap.owner, Activity) and is_start else ()
        return self._latest([snap, *invariant])

    def makespan(self) -> Number | None:
        return None if self._latest(self._goal) is None else self._latest([_GOAL])

    def _latest(self, nodes: Iterable[Hashable]) -> Number | None:
        times = [self._times.get(node) for node in nodes]
        return (
            None if None in times else exact(Fraction(max([0, *filter(None, times)]), self._scale))
        )


class CriticalPaths:
    """The nodes are snaps, literals, variables with the sign of a change, and actions that are due
    to end. Knuth's (1977) form of Dijkstra's algorithm finds their times."""

    def __init__(self, source: Activities, actions: Sequence[Activity]) -> None:
        self._source, self._actions, self._goal = source, actions, source.task.goal.tolist()
        lengths = [source.epsilon, *(a.shortest for a in actions), *(t for t, _ in source.timed)]
        self._scale = lcm(*(length.denominator for length in lengths))
        self._heads: list[Hashable] = []
        self._sizes: list[int] = []
        self._waiting: defaultdict[Hashable, list[tuple[int, int]]] = defaultdict(list)

    def build(self) -> Work[None]:
        for index, (head, body) in enumerate(self._rules()):
            self._heads.append(head)
            self._sizes.append(len(body))
            for node, delay in body:
                self._waiting[node].append((index, self._scaled(delay)))
            if not index % 4000:
                yield
        self._literals = {node for node in self._waiting if isinstance(node, int)} | {*self._goal}

    def _scaled(self, time: Number) -> int:
        return time.numerator * self._scale // time.denominator

    def _rules(self) -> Iterator[_Rule]:
        source, goal = self._source, set(self._goal)
        for action in self._actions:
            start, end = action.snaps[0], action.snaps[-1]
            yield start, [(node, source.epsilon) for node in (_ORIGIN, *start.needs)]
            if end is not start:
                yield action, [(node, action.shortest) for node in (start, *action.invariant)]
                yield end, [(action, 0), *((lit, source.epsilon) for lit in end.needs)]
            for lit in goal & (start.sets.keys() | end.sets.keys()):
                yield (_GOAL, lit), [(end, 0)]
        for snap in (*(s for _, s in source.timed), *(s for a in self._actions for s in a.snaps)):
            changes = [(e.variable, sign) for e in snap.changes for sign in source.signs(e)]
            for node in (*snap.sets, *changes):
                yield node, [(snap, 0)]
        for head, bodies in source.rules.items():
            for body in bodies:
                yield 2 * head, [(node, 0) for node in (_ORIGIN, *body)]
        for lit in (2 * fact + sign for fact in source.task.numbers.by_fact for sign in (0, 1)):
            for change in source.inputs(lit)[1]:
                yield lit, [(change, 0)]
        # Timed literals may come after the last action, so what they may give takes no makespan.
        given = {lit for _, snap in source.timed for lit in snap.sets}
        ends = [(_GOAL, lit) for lit in goal - given if source.is_fluent(lit)]
        derived = [lit for lit in goal if not (source.is_fluent(lit) or source.timed)]
        yield _GOAL, [(node, 0) for node in (_ORIGIN, *ends, *derived)]

    def from_start(self) -> Work[Earliest]:
        return self._spread(self._is_free_at_first, [], self._source.timed)

    def _is_free_at_first(self, lit: int) -> bool:
        source = self._source
        if (condition := source.task.numbers.by_fact.get(lit >> 1)) is not None:
            is_private = source.events.duration_variable in condition.polynomial.variables
        else:
            is_private = not source.is_fluent(lit) and (lit & 1 == 1 or lit >> 1 in source.memory)
        return is_private or source.holds_at_first(lit)

    def from_state(self, may_hold: Callable[[int | Activity], bool]) -> Work[Earliest]:
        """From any state in which only these literals hold, and only these actions run."""
        running = list(filter(may_hold, self._actions))
        return self._spread(may_hold, running, [(0, snap) for _, snap in self._source.timed])

    def _spread(
        self,
        is_free: Callable[[int], bool],
        running: Sequence[Activity],
        timed: Sequence[tuple[Number, Snap]],
    ) -> Work[Earliest]:
        free, early = list(filter(is_free, self._literals)), -self._scaled(self._source.epsilon)
        known: list[tuple[int, Hashable]] = [(early, node) for node in (_ORIGIN, *free)]
        known += [(0, (_GOAL, lit)) for lit in free] + [(0, action) for action in running]
        known += [(self._scaled(time), snap) for time, snap in timed]
        heads, missing = [*self._heads, *(node for _, node in known)], list(self._sizes)
        latest = [early] * len(missing)
        queue = [(time, index) for index, (time, _) in enumerate(known, len(missing))]
        heapify(queue)
        times: dict[Hashable, int] = {}
        while queue:
            time, rule = heappop(queue)
            if (node := heads[rule]) not in times:
                times[node] = time
                for index, delay in self._waiting.get(node, ()):
                    latest[index] = max(latest[index], time + delay)
                    missing[index] -= 1
                    if not missing[index]:
                        heappush(queue, (latest[index], index))
                if not len(times) % 4000:
                    yield
        return Earliest(times, self._scale, self._goal)
