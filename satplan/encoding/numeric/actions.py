"""A numeric task's actions and rules in the form that pattern steps read, and which may repeat."""

from functools import cache
from typing import NamedTuple

from satplan import tuning
from satplan.encoding.graphs import components, finishing_order
from satplan.rows import Rows
from satplan.task import Task
from satplan.task.features import CLASSICAL, NUMERIC, supports
from satplan.task.numbers import COST, NumericEffect
from satplan.task.polynomials import ZERO, Polynomial
from satplan.task.ranges import Interval


class NumericTest(NamedTuple):
    """The polynomial is at least 0, or strictly more."""

    polynomial: Polynomial
    is_strict: bool
    drift: Polynomial = ZERO
    """What each repeat of the action adds to the polynomial."""


class PatternAction(NamedTuple):
    needs: list[int]
    """The preconditions that are no comparisons."""
    comparisons: list[NumericTest]
    effects: list[tuple[int, list[int]]]
    """Each literal with its condition. Deletes come first, since an add wins."""
    changes: dict[int, list[NumericEffect]]
    """By variable, `COST` among them."""
    may_repeat: bool
    """Every repeat adds the same, and all apply if the first and the last do."""


class NumericActions:
    """Each part is worked out when first asked for, so share this between formulas."""

    @supports(CLASSICAL | NUMERIC)
    def __init__(self, task: Task, ranges: list[Interval]) -> None:
        self.task = task
        self.ranges = [
            known.meet(
                Interval(each.initial - tuning.LARGEST_VALUE, each.initial + tuning.LARGEST_VALUE)
            )
            for known, each in zip(ranges, task.numbers.variables, strict=True)
        ]
        """Cut off by a guess, so they can prove nothing."""
        self.action = cache(self._action)
        self.derivation = cache(self._derivation)
        heads, bodies, _ = task.rules
        self.bodies: dict[int, list[list[int]]] = {}
        """Of the rules of each head."""
        for head, body in zip(heads.tolist(), bodies.lists(), strict=True):
            self.bodies.setdefault(head, []).append(body)
        if task.rules:
            reads = Rows.grouped(heads[bodies.owners], bodies.items >> 1, task.num_facts)
            self._component = components(reads).tolist()
            self._rank = finishing_order(reads).argsort().tolist()

    def comparison(self, literal: int) -> NumericTest | None:
        if (condition := self.task.numbers.by_fact.get(literal >> 1)) is None:
            return None
        if literal & 1:
            return NumericTest(-condition.polynomial, not condition.is_strict)
        return NumericTest(condition.polynomial, condition.is_strict)

    def _derivation(self, fact: int) -> list[list[int]]:
        """The facts behind this one and itself, each group after those that it reads.

        The facts of a group read each other.
        """
        if fact not in self.bodies:
            return [[fact]]
        found, pending = {fact}, [fact]
        while pending:
            fresh = {lit >> 1 for body in self.bodies.get(pending.pop(), ()) for lit in body}
            pending += fresh - found
            found |= fresh
        groups: dict[int, list[int]] = {}
        for each in sorted(found, key=self._rank.__getitem__, reverse=True):
            groups.setdefault(self._component[each], []).append(each)
        return list(groups.values())[::-1]

    def _action(self, action: int) -> PatternAction:
        task = self.task
        preconditions = task.preconditions.row(action).tolist()
        needs = [lit for lit in preconditions if lit >> 1 not in task.numbers.by_fact]
        comparisons = [each for each in map(self.comparison, preconditions) if each]
        effects: list[tuple[int, list[int]]] = [
            (lit, []) for lit in task.effects.row(action).tolist()
        ]
        for i in task.conditional_by_action.row(action).tolist():
            effects.append(
                (int(task.conditional.literals[i]), task.conditional.conditions.row(i).tolist())
            )
        effects.sort(key=lambda effect: not effect[0] & 1)
        changes: dict[int, list[NumericEffect]] = {}
        for effect in task.numbers.effects_of(action):
            changes.setdefault(effect.variable, []).append(effect)
        once = PatternAction(needs, comparisons, effects, changes, False)
        if not self._may_repeat(once):
            return once

        def moved(variable: int) -> Polynomial:
            return sum((e.amount for e in changes.get(variable, ())), Polynomial.variable(variable))

        drifting = [
            each._replace(drift=each.polynomial.substituted(moved) - each.polynomial)
            if not each.polynomial.variables.isdisjoint(changes)
            else each
            for each in comparisons
        ]
        return once._replace(comparisons=drifting, may_repeat=True)

    def _may_repeat(self, action: PatternAction) -> bool:
        changed, written = action.changes.keys() - {COST}, {lit for lit, _ in action.effects}
        if not changed or any(lit ^ 1 in written for lit in action.needs):
            return False
        changes = [effect for each in action.changes.values() for effect in each]
        if any(e.divisor.variables or e.amount.variables & changed for e in changes):
            return False
        for polynomial, _, _ in action.comparisons:
            if any(sum(v in changed for v in monomial) > 1 for monomial, _ in polynomial.terms):
                return False
        steady = [lit for lit in action.needs if lit >> 1 >= self.task.num_fluents]
        steady += [lit for _, condition in action.effects for lit in condition]
        steady += [lit for effect in changes for lit in effect.condition]
        compared = self.task.numbers.by_fact
        return not any(
            compared[fact].polynomial.variables & changed
            if fact in compared
            else {2 * fact, 2 * fact + 1} & written
            for lit in steady
            for group in self.derivation(lit >> 1)
            for fact in group
        ) and not any(e.condition for e in changes if self._is_compared(e.variable, action))

    @staticmethod
    def _is_compared(variable: int, action: PatternAction) -> bool:
        return any(variable in each.polynomial.variables for each in action.comparisons)
