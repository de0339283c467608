"""The order of a pattern, from the asymptotic relaxed planning graph (Scala et al. 2016).

Facts are never lost there, and a variable that can rise once can rise as far as its range allows.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import cycle, islice
from math import inf

from satplan.encoding.numeric.actions import NumericActions, PatternAction
from satplan.task import State
from satplan.task.numbers import COST, NumericEffect, values_in
from satplan.task.ranges import Interval, range_of


class PlanningGraph:
    def __init__(self, actions: NumericActions, state: State) -> None:
        self.actions, self.start, task = actions, state, actions.task
        self._box = [Interval(value, value) for value in values_in(state)]
        self.reached = {2 * fact + (fact not in state): 0 for fact in range(task.num_facts)}
        """The first layer of each literal that has one."""
        self.layers: list[list[int]] = []
        """The actions that first apply in each."""
        waiting = dict(enumerate(task.preconditions.lists()))
        active: list[int] = []
        has_grown = True
        while has_grown:
            layer = [a for a, needs in waiting.items() if self.reaches(needs)]
            for action in layer:
                del waiting[action]
            self.layers.append(sorted(layer, key=self._precedence))
            before = len(self.reached), list(self._box)
            active = [action for action in active + layer if self._apply(action, before[1])]
            self._derive({v for v, old in enumerate(before[1]) if old != self._box[v]})
            has_grown = before != (len(self.reached), self._box)

    def reaches(self, literals: Iterable[int]) -> bool:
        return all(map(self.reached.__contains__, literals))

    def pattern(self) -> list[int]:
        """Every action that may ever apply."""
        return [action for layer in self.layers for action in layer]

    def steps(self, pattern: list[int], count: int) -> list[int]:
        """The pattern this many times: by layers, then as tours that lead back and forth.

        A tour stops at each fluent that can be used up. It takes the actions that reach the fluent,
        then those that need it and leave it alone, such as driving to a depot and loading there.
        """
        actions = [self.actions.action(number) for number in pattern]
        users = Counter(lit for action in actions for lit in _used_up(action))
        stops = defaultdict[int, tuple[list[int], list[int]]](lambda: ([], []))
        anywhere = []
        for number, action in zip(pattern, actions, strict=True):
            used_up = _used_up(action)
            kept = [lit for lit in action.needs if lit in users and lit not in used_up]
            added = [lit for lit, _ in action.effects if used_up and lit in self.reached]
            if places := kept or [lit for lit in added if not lit & 1]:
                stops[max(places, key=users.__getitem__)][bool(kept)].append(number)
            else:
                anywhere.append(number)
        order = sorted(stops, key=lambda lit: (self.reached[lit], lit))
        back, forth = (
            anywhere + [a for lit in tour for part in stops[lit] for a in part]
            for tour in (order[::-1], order)
        )
        return [a for step in islice(cycle([pattern, back, forth, back]), count) for a in step]

    def _precedence(self, number: int) -> tuple[bool, bool]:
        """Within a layer, those that use up a fact come last, lest they disable the others."""
        action = self.actions.action(number)
        is_steady = all(not e.amount.variables for each in action.changes.values() for e in each)
        return bool(_used_up(action)), not is_steady

    def _apply(self, number: int, box: list[Interval]) -> bool:
        """Returns whether the action may do more in a later layer."""
        action, may_do_more = self.actions.action(number), False
        for lit, condition in action.effects:
            if self.reaches(condition):
                self.reached.setdefault(lit, len(self.layers))
            else:
                may_do_more = True
        for variable, effects in action.changes.items():
            for effect in effects if variable != COST else ():
                may_do_more |= not effect.is_constant
                if self.reaches(effect.condition):
                    change = range_of(effect.amount, box)
                    if effect.divisor.variables:
                        change = change.times(range_of(effect.divisor, box).inverse())
                    (low, high), limits = self._box[variable], self.actions.ranges[variable]
                    self._box[variable] = Interval(
                        limits.low if change.low < 0 else low,
                        limits.high if change.high > 0 else high,
                    )
        return may_do_more

    def _derive(self, widened: set[int]) -> None:
        reached, layer = self.reached, len(self.layers)
        for fact, polynomial, is_strict in self.actions.task.numbers.conditions:
            is_open = 2 * fact not in reached or 2 * fact + 1 not in reached
            if is_open and not widened.isdisjoint(polynomial.variables):
                low, high = range_of(polynomial, self._box)
                if high > 0 or (high == 0 and not is_strict):
                    reached.setdefault(2 * fact, layer)
                if low < 0 or (low == 0 and is_strict):
                    reached.setdefault(2 * fact + 1, layer)
        known = -inf
        while known < len(reached):
            known = len(reached)
            for head, bodies in self.actions.bodies.items():
                if any(self.reaches(body) for body in bodies):
                    reached.setdefault(2 * head, layer)
                if any(lit ^ 1 in reached for body in bodies for lit in body):
                    reached.setdefault(2 * head + 1, layer)


def _used_up(action: PatternAction) -> list[int]:
    return [lit ^ 1 for lit, _ in action.effects if lit ^ 1 in action.needs]


class Relevance:
    """Picks the few actions that look useful for some goals, by chaining back from them."""

    def __init__(self, actions: NumericActions) -> None:
        self._actions, task = actions, actions.task
        self._made_by = task.possible_effects.transposed(2 * task.num_facts).lists()
        self._needs = task.preconditions.beside(task.effect_conditions).lists()
        self._changed_by = defaultdict[int, list[tuple[int, NumericEffect]]](list)
        for action, effects in enumerate(task.numbers.effects):
            for effect in effects:
                self._changed_by[effect.variable].append((action, effect))
                self._needs[action] += effect.condition
        self._achievers = cache(self._find_achievers)

    def _find_achievers(self, literal: int) -> list[int]:
        if (comparison := self._actions.comparison(literal)) is None:
            return self._made_by[literal]
        polynomial, found = comparison.polynomial, set()
        slopes = polynomial.coefficients if polynomial.degree == 1 else {}
        pending = [(variable, slopes.get(variable, 0)) for variable in polynomial.variables]
        rates: set[int] = set()  # a change to what an amount reads may help in either direction
        while pending:
            variable, slope = pending.pop()
            for action, effect in self._changed_by[variable]:
                read = effect.amount.variables | effect.divisor.variables
                if read or slope * effect.amount.constant >= 0:
                    found.add(action)
                    pending += [(each, 0) for each in read - rates]
                    rates |= read
        return sorted(found)

    def pattern(self, graph: PlanningGraph, goals: Iterable[int], width: int) -> list[int]:
        """Each subgoal gets its `width` earliest achievers, and any that need no further fluent.

        One that holds already gets fewer, and only once a chosen action may undo it.
        """
        reached, first_derived = graph.reached, 2 * self._actions.task.num_fluents
        layer_of = {a: depth for depth, layer in enumerate(graph.layers) for a in layer}
        wanted, served, chosen = set(goals), set[int](), set[int]()

        def is_due(lit: int) -> bool:
            is_derived = lit >> 1 in self._actions.bodies
            return reached[lit] > 0 or is_derived or not chosen.isdisjoint(self._achievers(lit ^ 1))

        def missing(action: int) -> list[int]:
            return [lit for lit in self._needs[action] if lit not in wanted and reached.get(lit)]

        def choose(actions: Iterable[int]) -> None:
            for action in actions:
                chosen.add(action)
                wanted.update(filter(reached.__contains__, self._needs[action]))

        known = -1
        while known < len(served) + len(chosen):
            known = len(served) + len(chosen)
            while due := sorted(filter(is_due, wanted - served)):
                served.update(due)
                for lit in due:
                    parts = (p for body in self._actions.bodies.get(lit >> 1, ()) for p in body)
                    wanted.update(filter(reached.__contains__, (p ^ lit & 1 for p in parts)))
                    achievers = [a for a in self._achievers(lit) if a in layer_of]
                    achievers.sort(
                        key=lambda a: (layer_of[a], sum(map(reached.__getitem__, missing(a))))
                    )
                    choose(achievers[: width if reached[lit] else width // 4])
            others = {a for lit in served for a in self._achievers(lit) if a in layer_of} - chosen
            choose([a for a in others if all(lit >= first_derived for lit in missing(a))])
        return [action for action in graph.pattern() if action in chosen]
