"""A numeric task as seen through a pattern: a set of its fluents and variables.

Variable v is numbered `task.num_facts + v` in a pattern. What the pattern cannot see of a condition
is given its most helpful value, so the projection can follow every plan of the task.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import permutations
from math import floor, inf
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.rows import Rows
from satplan.task import ConditionalEffects, Task
from satplan.task.features import CLASSICAL, LINEAR, Feature, supports
from satplan.task.numbers import COST, Numbers, NumericCondition, NumericEffect
from satplan.task.polynomials import ONE, Polynomial
from satplan.task.ranges import Interval, range_of

PROJECTABLE = CLASSICAL | LINEAR | Feature.NONLINEAR

Literals = tuple[int, ...]


class _Label(NamedTuple):
    """What an action is to a pattern, in the numbering of the whole task."""

    needs: Literals
    comparisons: frozenset[Polynomial]
    sets: Literals
    may_set: tuple[tuple[Literals, int], ...]
    changes: tuple[NumericEffect, ...]
    price: tuple[NumericEffect, ...]
    """Its effects on the cost, if the pattern sees all that they read."""


class NumericProjection(NamedTuple):
    task: Task
    """Its actions are labels, each free but for its effects on the cost."""
    actions: list[list[int]]
    """By label."""
    prices: list[tuple[NumericEffect, ...]]
    """By label, in the numbering of the whole task."""
    masks: dict[int, int]
    """The pattern's fluents, by word. They keep their bits, and the other words are left out."""
    fluents: list[int]
    variables: list[int]
    windows: list[Interval]
    """By variable. A value beyond an end behaves like that end."""


class NumericProjector:
    @supports(PROJECTABLE)
    def __init__(self, task: Task, ranges: list[Interval]) -> None:
        self.task, self.ranges = task, ranges
        self.needs, self.sets = task.preconditions.lists(), task.effects.lists()
        self.may_set: dict[int, list[tuple[Literals, int]]] = defaultdict(list)
        self._writers: dict[int, list[int]] = defaultdict(list)
        self._inputs: dict[int, set[int]] = defaultdict(set)
        actions, conditions, literals = task.conditional
        for action, row, lit in zip(
            actions.tolist(), conditions.lists(), literals.tolist(), strict=True
        ):
            self.may_set[action].append((tuple(row), lit))
            self._inputs[lit >> 1] |= self.read_by(row)
        for action, row in enumerate(task.possible_effects.lists()):
            for lit in row:
                self._writers[lit >> 1].append(action)
            for effect in task.numbers.effects_of(action):
                if effect.variable != COST:
                    self._writers[task.num_facts + effect.variable].append(action)
                    self._inputs[task.num_facts + effect.variable] |= self.inputs_of(effect)

    def read_by(self, literals: Iterable[int]) -> set[int]:
        """A fact that rules derive stands for itself, and no pattern may have it."""
        known, first = self.task.numbers.by_fact, self.task.num_facts
        read = {lit >> 1 for lit in literals}
        compared = read & known.keys()
        return read - compared | {
            first + v for f in compared for v in known[f].polynomial.variables
        }

    def inputs_of(self, effect: NumericEffect) -> set[int]:
        variables = {self.task.num_facts + v for v in effect.amount.variables}
        return variables | self.read_by(effect.condition)

    def closed(self, items: Iterable[int]) -> frozenset[int] | None:
        """The least pattern that has these and all that the effects on it read, if there is one."""
        pattern, pending = set[int](), set(items)
        while pending:
            pattern.add(item := pending.pop())
            if self.task.num_fluents <= item < self.task.num_facts:
                return None
            pending |= self._inputs[item] - pattern
        return frozenset(pattern)

    def project(self, pattern: frozenset[int]) -> NumericProjection:
        """Onto a pattern that is `closed`."""
        task, known = self.task, self.task.numbers.by_fact
        seen = frozenset(item - task.num_facts for item in pattern if item >= task.num_facts)

        @cache
        def relaxed(literals: Literals) -> frozenset[Polynomial]:
            return _implied(comparisons(task, literals), seen, self.ranges)

        def condition(literals: list[int]) -> tuple[Literals, frozenset[Polynomial]]:
            compared = tuple(lit for lit in literals if lit >> 1 in known)
            return tuple(lit for lit in literals if lit >> 1 in pattern), relaxed(compared)

        labels: dict[_Label, list[int]] = defaultdict(list)
        for action in sorted({action for item in pattern for action in self._writers[item]}):
            effects = task.numbers.effects_of(action)
            price = tuple(effect for effect in effects if effect.variable == COST)
            label = _Label(
                *condition(self.needs[action]),
                tuple(lit for lit in self.sets[action] if lit >> 1 in pattern),
                tuple(each for each in self.may_set.get(action, ()) if each[1] >> 1 in pattern),
                tuple(effect for effect in effects if effect.variable in seen),
                price if all(self.inputs_of(effect) <= pattern for effect in price) else (),
            )
            labels[label].append(action)
        masks: dict[int, int] = defaultdict(int)
        for fluent in (fluents := sorted(item for item in pattern if item < task.num_facts)):
            masks[fluent >> 6] |= 1 << (fluent & 63)
        masks = dict(masks) or {0: 0}
        small = self._as_task(list(labels), condition(task.goal.tolist()), masks, sorted(seen))
        prices = [label.price for label in labels]
        return NumericProjection(
            small,
            list(labels.values()),
            prices,
            masks,
            fluents,
            sorted(seen),
            _windows(small.numbers),
        )

    def _as_task(
        self,
        labels: list[_Label],
        goal: tuple[Literals, frozenset[Polynomial]],
        masks: dict[int, int],
        variables: list[int],
    ) -> Task:
        task, known = self.task, self.task.numbers.by_fact
        rank, fluents = {word: i for i, word in enumerate(masks)}, 64 * len(masks)
        facts: dict[Polynomial, int] = {}

        def compared(polynomial: Polynomial) -> int:
            return 2 * facts.setdefault(polynomial, fluents + len(facts))

        def moved(literals: Iterable[int], polynomials: Iterable[Polynomial] = ()) -> list[int]:
            return [
                compared(known[lit >> 1].polynomial) + (lit & 1)
                if lit >> 1 in known
                else 128 * rank[lit >> 7] + (lit & 127)
                for lit in literals
            ] + [*map(compared, polynomials)]

        may_set = [(i, *each) for i, label in enumerate(labels) for each in label.may_set]
        conditional = ConditionalEffects(
            np.array([i for i, _, _ in may_set], np.int32),
            Rows.of(moved(row) for _, row, _ in may_set),
            np.array(moved(lit for _, _, lit in may_set), np.int32),
        )
        effects = [
            tuple(
                e._replace(condition=tuple(moved(e.condition))) for e in each.changes + each.price
            )
            for each in labels
        ]
        preconditions = Rows.of(moved(label.needs, label.comparisons) for label in labels)
        wanted = np.array(moved(*goal), np.int32)
        conditions = [NumericCondition(fact, polynomial) for polynomial, fact in facts.items()]
        true = set(np.flatnonzero(task.initial).tolist())
        start = [m >> i & 1 and 64 * w + i in true for w, m in masks.items() for i in range(64)]
        return Task(
            [""] * (fluents + len(facts)),
            [""] * len(labels),
            np.array(start, bool),
            wanted,
            preconditions,
            Rows.of(moved(label.sets) for label in labels),
            np.zeros(len(labels), np.int64),
            conditional=conditional,
            numbers=Numbers(task.numbers.variables, conditions, effects).with_variables(variables),
        )


def comparisons(task: Task, literals: Iterable[int]) -> list[Polynomial]:
    """In a task of whole numbers: polynomials that are not negative where the literals hold."""
    known = task.numbers.by_fact
    given = [(known[lit >> 1].polynomial, lit & 1) for lit in literals if lit >> 1 in known]
    return [-polynomial - ONE if is_negated else polynomial for polynomial, is_negated in given]


def cancellations(given: list[Polynomial], kept: frozenset[int]) -> list[Polynomial]:
    """Sums of two that cancel another variable (Fourier and Motzkin): y-x and y+x give 2y."""
    sums = (
        one * -two.coefficients[v] + two * one.coefficients[v]
        for one, two in permutations(given[: tuning.CANCELLED_COMPARISONS], 2)
        for v in (one.coefficients.keys() & two.coefficients.keys()) - kept
        if one.coefficients[v] > 0 > two.coefficients[v]
    )
    return [total for total in sums if total.variables]


def _implied(
    given: list[Polynomial], seen: frozenset[int], ranges: list[Interval]
) -> frozenset[Polynomial]:
    """Polynomials in the seen variables that are not negative if the given ones are not."""
    given = [p for p in given if not p.variables.isdisjoint(seen)]
    sums = cancellations([p for p in given if not p.variables <= seen], seen)
    implied = set()
    for polynomial in given + sums:
        inside = Polynomial(tuple(term for term in polynomial.terms if seen.issuperset(term[0])))
        if inside.variables and (most := range_of(polynomial - inside, ranges).high) != inf:
            implied.add(inside + Polynomial.number(floor(most)))
    return frozenset(implied)


def _windows(numbers: Numbers) -> list[Interval]:
    """A variable that moves one way only, and is only compared with constants, stops mattering
    once it has passed them all."""
    ends = [[variable.initial] for variable in numbers.variables]
    may_rise, may_fall, mixed = set[int](), set[int](), set[int]()
    for _, polynomial, _ in numbers.conditions:
        if len(polynomial.variables) > 1 or polynomial.degree > 1:
            mixed |= polynomial.variables
        for variable, coefficient in polynomial.coefficients.items():
            root = -polynomial.constant // coefficient
            ends[variable] += [root - 1, root + 1]
    for variable, amount, _, _ in (effect for each in numbers.effects for effect in each):
        mixed |= amount.variables | ({variable} if amount.variables else set())
        (may_rise if amount.constant > 0 else may_fall).add(variable)
    return [
        Interval(
            -inf if variable in mixed | may_rise else min(own),
            inf if variable in mixed | may_fall else max(own),
        )
        for variable, own in enumerate(ends)
    ]
