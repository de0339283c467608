"""The earliest time of each action when nothing is ever undone: h-max with durations.

An invariant delays only an action's end here, since starts at one time may give each other theirs.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from fractions import Fraction
from heapq import heappop, heappush
from math import lcm
from typing import NamedTuple

from satplan.encoding.temporal.activities import Activities, Activity, Snap
from satplan.runtime.scheduler import Work
from satplan.task.polynomials import Number, exact

_ORIGIN = "origin"
_Rule = tuple[Hashable, list[tuple[Hashable, Number]]]
"""A node is reached once each of some others has been, a delay earlier."""


class CriticalPath(NamedTuple):
    earliest: dict[Activity, Number]
    """The start of each action that can occur at all."""
    makespan: Number | None
    """None if the goal is out of reach."""


def critical_path(source: Activities) -> Work[CriticalPath]:
    scale = lcm(source.epsilon.denominator, *(a.shortest.denominator for a in source.actions))
    scale = lcm(scale, *(time.denominator for time, _ in source.timed))
    times = yield from _earliest(_rules(source), scale)
    earliest: dict[Activity, Number] = {}
    finished: defaultdict[int, list[int]] = defaultdict(list)
    for action in source.actions:
        if action.snaps[-1] in times:
            ready = [times.get(node, 0) for node in (action.snaps[0], *action.invariant)]
            if action.longest is not None:
                ready.append(times[action.snaps[-1]] - action.longest * scale)
            earliest[action] = exact(Fraction(max(ready), scale))
            for lit in (lit for snap in action.snaps for lit in snap.sets):
                finished[lit].append(times[action.snaps[-1]])
    # Timed literals may come after the last action.
    given = {lit for _, snap in source.timed for lit in snap.sets}
    ends = [0]
    for lit in (lit for lit in source.task.goal.tolist() if not _is_free(source, lit)):
        if lit not in times or (source.is_fluent(lit) and not (lit in given or finished[lit])):
            return CriticalPath(earliest, None)
        if source.is_fluent(lit) and lit not in given:
            ends.append(min(finished[lit]))
        elif not source.timed:
            ends.append(times[lit])
    return CriticalPath(earliest, exact(Fraction(max(ends), scale)))


def _is_free(source: Activities, lit: int) -> bool:
    """Whether it may hold before anything has happened."""
    if (condition := source.task.numbers.by_fact.get(lit >> 1)) is not None:
        is_private = source.events.duration_variable in condition.polynomial.variables
    else:
        is_private = not source.is_fluent(lit) and (lit & 1 == 1 or lit >> 1 in source.memory)
    return is_private or source.holds_at_first(lit)


def _rules(source: Activities) -> Iterator[_Rule]:
    """The nodes are snaps, literals, and variables with the sign of a change."""

    def after(literals: Iterator[int] | list[int], delay: Number) -> list[tuple[Hashable, Number]]:
        return [(lit, delay) for lit in literals if not _is_free(source, lit)]

    def needs(snap: Snap) -> list[tuple[Hashable, Number]]:
        return [(_ORIGIN, source.epsilon), *after(list(snap.needs), source.epsilon)]

    yield from ((snap, [(_ORIGIN, time + source.epsilon)]) for time, snap in source.timed)
    for action in source.actions:
        start = action.snaps[0]
        yield start, needs(start)
        for end in action.snaps[1:]:
            lasting = after(list(action.invariant), action.shortest)
            yield end, [(start, action.shortest), *needs(end), *lasting]
    for snap in source.snaps():
        yield from ((lit, [(snap, 0)]) for lit in snap.sets)
        yield from (((e.variable, s), [(snap, 0)]) for e in snap.changes for s in source.signs(e))
    for head, bodies in source.rules.items():
        yield from ((2 * head, [(_ORIGIN, 0), *after(body, 0)]) for body in bodies)
    for fact in source.task.numbers.by_fact:
        for lit in (2 * fact, 2 * fact + 1):
            yield from ((lit, [(change, 0)]) for change in source.inputs(lit)[1])
    yield _ORIGIN, [(None, -source.epsilon)]


def _earliest(rules: Iterator[_Rule], scale: int) -> Work[dict[Hashable, int]]:
    """By Knuth's (1977) form of Dijkstra's algorithm, from the node None at time 0."""
    heads: list[Hashable] = []
    missing: list[int] = []
    waiting: defaultdict[Hashable, list[tuple[int, int]]] = defaultdict(list)
    for index, (head, body) in enumerate(rules):
        heads.append(head)
        missing.append(len(body))
        for node, delay in body:
            waiting[node].append((index, delay.numerator * scale // delay.denominator))
        if not index % 4000:
            yield
    heads.append(None)
    times: dict[Hashable, int] = {}
    latest: dict[int, int] = {}
    queue = [(0, len(heads) - 1)]
    while queue:
        time, rule = heappop(queue)
        if heads[rule] not in times:
            times[heads[rule]] = time
            for index, delay in waiting.get(heads[rule], ()):
                latest[index] = max(latest.get(index, time + delay), time + delay)
                missing[index] -= 1
                if not missing[index]:
                    heappush(queue, (latest[index], index))
            if not len(times) % 4000:
                yield
    return times
