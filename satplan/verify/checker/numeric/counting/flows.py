"""A plan is a path through the joint values of a few variables: a projection of its states."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from heapq import heappop, heappush
from typing import NamedTuple

from satplan.errors import is_too_large
from satplan.task import literal
from satplan.task.numbers import NumericEffect
from satplan.task.polynomials import Number
from satplan.verify.checker.audit import require
from satplan.verify.checker.numeric.counting.equation import StateEquation, Values
from satplan.verify.checker.numeric.regions import Range

MAX_TRANSITIONS = 2**20
"""That are looked at for one projection. Each value that it stores counts as one too."""


class Move(NamedTuple):
    """What a projection sees of an action. One that reads a rate there is a move of its own."""

    needs: frozenset[int]
    sets: frozenset[int]
    changes: tuple[NumericEffect, ...]
    is_travel: bool
    reader: int | None


class Leg(NamedTuple):
    """From state `source`, travel of at least this weight to `stop`, and there one other move.

    The last leg of a plan has neither a move nor a target.
    """

    source: int
    weight: int
    stop: int
    move: Move | None = None
    target: int | None = None


class Projection:
    """State 0 is the start. Moves that are `travel` are not counted state by state."""

    def __init__(
        self,
        equation: StateEquation,
        fluents: set[int],
        numbers: Mapping[int, Range],
        travel: set[int],
    ) -> None:
        """Along each plan, the numeric variables stay within the given ranges."""
        self._equation, task = equation, equation.task
        inside = set(numbers)
        self._compared = [c for c in task.numbers.conditions if c.polynomial.variables <= inside]
        self._facts = fluents | {each.fact for each in self._compared}
        is_plain = fluents.isdisjoint((task.conditional.literals >> 1).tolist())
        self.actions = defaultdict[Move, list[int]](list)
        tables = zip(task.preconditions.lists(), task.effects.lists(), strict=True)
        for action, (needs, sets) in enumerate(tables):
            effects = task.numbers.effects_of(action)
            changes = tuple(effect for effect in effects if effect.variable in numbers)
            for _, amount, condition, divisor in changes:
                is_plain &= not (condition or divisor.variables) and amount.variables <= inside
            reads = any(not effect.amount.variables.isdisjoint(numbers) for effect in effects)
            seen = self._seen(needs), self._seen(sets), changes
            if any(seen) or reads:
                move = Move(*seen, action in travel, action if reads else None)
                self.actions[move].append(action)
        require(is_plain, "an effect on a projection depends on what lies outside it")
        self.values: list[Values] = []
        self._leaving: list[list[tuple[Move, int]]] = []
        self._is_goal: list[bool] = []
        self._work = 0
        self._explore(frozenset(literal(f, f in equation.start) for f in fluents), numbers)

    def _seen(self, literals: Sequence[int]) -> frozenset[int]:
        return frozenset(lit for lit in literals if lit >> 1 in self._facts)

    def _spend(self, transitions: int) -> None:
        self._work += transitions + 1
        require(self._work <= MAX_TRANSITIONS, "a projection is over the limit of size")

    def _explore(self, start: frozenset[int], numbers: Mapping[int, Range]) -> None:
        values: list[Number] = list(self._equation.values)
        goal = self._seen(self._equation.task.goal.tolist())
        states = [(start, tuple(values[variable] for variable in numbers))]
        index = {states[0]: 0}
        for literals, own in states:
            self._spend(len(self.actions) + len(numbers))
            require(not any(map(is_too_large, own)), "a value in a projection is too large")
            self.values.append(before := dict(zip(numbers, own, strict=True)))
            for variable, value in before.items():
                values[variable] = value
            true = literals | {literal(each.fact, each.holds(values)) for each in self._compared}
            self._is_goal.append(goal <= true)
            self._leaving.append(leaving := [])
            for move in (move for move in self.actions if move.needs <= true):
                after = dict(before)
                for effect in move.changes:
                    after[effect.variable] += effect.change(values)
                if all(numbers[v][0] <= value <= numbers[v][1] for v, value in after.items()):
                    kept = literals - {lit ^ 1 for lit in move.sets}
                    state = kept | move.sets, tuple(after.values())
                    if index.setdefault(state, len(states)) == len(states):
                        states.append(state)
                    leaving.append((move, index[state]))

    def legs(self, weights: Sequence[int]) -> Iterator[Leg]:
        """All that can follow the start or another leg. Weights are by action, and not negative."""
        least = {move: min(weights[a] for a in actions) for move, actions in self.actions.items()}
        sources, known = [0], {0}
        for source in sources:
            queue, closed, may_end = [(0, source)], set(), True
            while queue:  # Dijkstra's algorithm
                weight, stop = heappop(queue)
                if stop in closed:
                    continue
                closed.add(stop)
                self._spend(len(self._leaving[stop]))
                if may_end and self._is_goal[stop]:
                    may_end = False
                    yield Leg(source, weight, stop)
                for move, target in self._leaving[stop]:
                    if move.is_travel:
                        heappush(queue, (weight + least[move], target))
                        continue
                    yield Leg(source, weight, stop, move, target)
                    if target not in known:
                        known.add(target)
                        sources.append(target)
