"""A task as seen through some of its fluents and variables. A view can follow every plan.

Facts and variables keep their numbers. What a view cannot see of a condition is left out, or is
given its most helpful value.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import combinations
from math import inf
from typing import NamedTuple

from satplan.task import Rules, Task
from satplan.task.numbers import COST, NumericCondition, NumericEffect
from satplan.task.polynomials import ONE, Polynomial
from satplan.verify.checker.audit import require
from satplan.verify.checker.invariants import Invariants, as_set
from satplan.verify.checker.numeric.regions import Range, Region, comparison

Literals = tuple[int, ...]

_MAX_PAIRED = 40


class Move(NamedTuple):
    needs: Literals
    sets: tuple[tuple[int, Literals], ...]
    """Each a literal and its condition. The deletes are first, so that an add wins."""
    changes: tuple[NumericEffect, ...]
    cost: int


class View(NamedTuple):
    fluents: Sequence[int]
    variables: Sequence[int]
    conditions: Sequence[NumericCondition]
    rules: Rules
    moves: list[Move]
    goal: Literals


def whole_view(task: Task) -> View:
    """Move i is action i."""
    sets = [[(lit, Literals()) for lit in row] for row in task.effects.lists()]
    actions, conditions, literals = task.conditional
    for action, lit, row in zip(actions, literals.tolist(), conditions.lists(), strict=True):
        sets[action].append((lit, tuple(row)))
    moves = [
        Move(
            tuple(needs),
            tuple(sorted(sets[action], key=lambda effect: ~effect[0] & 1)),
            task.numbers.effects_of(action),
            int(task.costs[action]),
        )
        for action, needs in enumerate(task.preconditions.lists())
    ]
    fluents, variables = range(task.num_fluents), range(len(task.numbers.variables))
    goal = tuple(task.goal.tolist())
    return View(fluents, variables, task.numbers.conditions, task.rules, moves, goal)


def consequences(task: Task, literals: Iterable[int]) -> list[Polynomial]:
    """Not negative where the literals hold: their own, and sums of two that cancel a variable."""
    given = [comparison(task, lit)[0] for lit in literals if lit >> 1 in task.numbers.by_fact]
    sums = [
        (two * c - one * two.coefficients[v]) * (1 if c > 0 else -1)
        for one, two in combinations(given[:_MAX_PAIRED], 2)
        for v, c in one.coefficients.items()
        if c * two.coefficients.get(v, 0) < 0
    ]
    return [each for each in dict.fromkeys(given + sums) if each.variables]


class Projector:
    def __init__(self, known: Invariants, ranges: Sequence[Range], sees_prices: bool) -> None:
        self.task, self._sees_prices = known.task, sees_prices
        self._whole, self._region = whole_view(self.task), Region(self.task, ranges, ())
        self._consequences = cache(lambda literals: consequences(self.task, literals))
        self._false_before = cache(lambda move: _false_before(known, move))

    def project(self, fluents: list[int], variables: list[int]) -> tuple[View, list[list[int]]]:
        """With the actions that each move stands for. A move costs only what the state adds."""
        task, seen = self.task, frozenset(variables)
        conditions = {c.fact: c for c in task.numbers.conditions if c.polynomial.variables <= seen}
        visible, new_facts = {*fluents, *conditions}, dict[Polynomial, int]()
        own_literals = [2 * fact + sign for fact in fluents for sign in (0, 1)]

        def sees(effect: NumericEffect) -> bool:
            is_plain = effect.divisor == ONE and effect.amount.variables <= seen
            return is_plain and all(lit >> 1 in visible for lit in effect.condition)

        @cache
        def relaxed(polynomial: Polynomial) -> list[int]:
            inside = Polynomial(tuple(t for t in polynomial.terms if seen.issuperset(t[0])))
            least = self._region.least(inside - polynomial) if inside.variables else -inf
            if isinstance(least, float):
                return []
            fact = task.num_facts + len(new_facts)
            return [2 * new_facts.setdefault(inside - Polynomial.number(least), fact)]

        def needs(move: Move) -> Literals:
            false, given = self._false_before(move), self._consequences(move.needs) if seen else ()
            compared = {lit for polynomial in given for lit in relaxed(polynomial)}
            return (*(lit ^ 1 for lit in own_literals if false >> lit & 1), *sorted(compared))

        actions = defaultdict[Move, list[int]](list)
        for action, move in enumerate(self._whole.moves):
            sets = tuple(effect for effect in move.sets if effect[0] >> 1 in visible)
            changes = [effect for effect in move.changes if effect.variable in seen]
            if sets or changes:
                is_closed = all(lit >> 1 in visible for _, row in sets for lit in row)
                require(is_closed and all(map(sees, changes)), "a table lacks what an effect reads")
                prices = [effect for effect in move.changes if effect.variable == COST]
                changes += prices if self._sees_prices and all(map(sees, prices)) else []
                actions[Move(needs(move), sets, tuple(changes), 0)].append(action)
        goal = needs(Move(self._whole.goal, (), (), 0))
        read = {lit >> 1 for move in actions for e in move.changes for lit in e.condition}
        read |= {lit >> 1 for move in actions for _, row in move.sets for lit in row}
        compared = [conditions[fact] for fact in sorted(read & conditions.keys())]
        compared += [NumericCondition(fact, polynomial) for polynomial, fact in new_facts.items()]
        return View(fluents, variables, compared, Rules(), [*actions], goal), [*actions.values()]


def _false_before(known: Invariants, move: Move) -> int:
    """Along a plan: the rivals of what it needs, and those of what it adds unless it ends them."""
    added = [lit for lit, condition in move.sets if not condition and not lit & 1]
    may_end = as_set(lit ^ 1 for lit, _ in move.sets)
    return known.false_given(move.needs) | known.false_given(added) & ~may_end


def windows(task: Task, view: View) -> dict[int, Range]:
    """By variable. A value beyond an end behaves like that end for ever.

    That is so if it moves one way only, no effect reads it, and it is only compared with constants.
    """
    ends = {v: [task.numbers.variables[v].initial] for v in view.variables}
    no_low, no_high = set[int](), set[int]()
    read = [c.polynomial for c in view.conditions]
    for polynomial in read:
        for variable, factor in polynomial.coefficients.items():
            root = -polynomial.constant // factor
            ends[variable] += [root - 1, root + 1]
    mixed = {v for each in read if each.degree * len(each.variables) > 1 for v in each.variables}
    for variable, amount, _, divisor in {e for move in view.moves for e in move.changes}:
        if amount.variables or divisor != ONE:
            mixed |= {variable, *amount.variables, *divisor.variables}
        (no_low if amount.constant > 0 else no_high).add(variable)
    no_low, no_high = no_low | mixed, no_high | mixed
    return {
        v: (-inf if v in no_low else min(own), inf if v in no_high else max(own))
        for v, own in ends.items()
    }
