"""The order of a pattern, from the asymptotic relaxed planning graph (Scala et al. 2016).

Facts are never lost there, and a variable that can rise once can rise as far as its range allows.
"""

from math import inf

from satplan.encoding.numeric_actions import NumericActions
from satplan.task import State
from satplan.task.numbers import COST, values_in
from satplan.task.ranges import Interval, range_of


class PlanningGraph:
    def __init__(self, actions: NumericActions, state: State) -> None:
        self._actions, task = actions, actions.task
        self._box = [Interval(value, value) for value in values_in(state)]
        self.reached = {2 * fact + (fact not in state): 0 for fact in range(task.num_facts)}
        """The first layer of each literal that has one."""
        self.layers: list[list[int]] = []
        """The actions that first apply in each."""
        waiting = dict(enumerate(task.preconditions.lists()))
        active: list[int] = []
        has_grown = True
        while has_grown:
            layer = [
                a for a, needs in waiting.items() if all(map(self.reached.__contains__, needs))
            ]
            for action in layer:
                del waiting[action]
            self.layers.append(sorted(layer, key=self._precedence))
            before = len(self.reached), list(self._box)
            active = [action for action in active + layer if self._apply(action, before[1])]
            self._derive({v for v, old in enumerate(before[1]) if old != self._box[v]})
            has_grown = before != (len(self.reached), self._box)

    def pattern(self) -> list[int]:
        """Every action that may ever apply."""
        return [action for layer in self.layers for action in layer]

    def _precedence(self, number: int) -> tuple[bool, bool]:
        """Within a layer, those that use up a fact come last, lest they disable the others."""
        action = self._actions.action(number)
        is_steady = all(not e.amount.variables for each in action.changes.values() for e in each)
        return any(lit ^ 1 in action.needs for lit, _ in action.effects), not is_steady

    def _apply(self, number: int, box: list[Interval]) -> bool:
        """Returns whether the action may do more in a later layer."""
        action, may_do_more = self._actions.action(number), False
        for lit, condition in action.effects:
            if all(map(self.reached.__contains__, condition)):
                self.reached.setdefault(lit, len(self.layers))
            else:
                may_do_more = True
        for variable, effects in action.changes.items():
            for effect in effects if variable != COST else ():
                may_do_more |= not effect.is_constant
                if all(map(self.reached.__contains__, effect.condition)):
                    change = range_of(effect.amount, box)
                    if effect.divisor.variables:
                        change = change.times(range_of(effect.divisor, box).inverse())
                    (low, high), limits = self._box[variable], self._actions.ranges[variable]
                    self._box[variable] = Interval(
                        limits.low if change.low < 0 else low,
                        limits.high if change.high > 0 else high,
                    )
        return may_do_more

    def _derive(self, widened: set[int]) -> None:
        reached, layer = self.reached, len(self.layers)
        for fact, polynomial, is_strict in self._actions.task.numbers.conditions:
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
            for head, bodies in self._actions.bodies.items():
                if any(all(map(reached.__contains__, body)) for body in bodies):
                    reached.setdefault(2 * head, layer)
                if any(lit ^ 1 in reached for body in bodies for lit in body):
                    reached.setdefault(2 * head + 1, layer)
