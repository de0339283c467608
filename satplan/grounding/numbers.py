"""Ground comparisons and numeric effects, as facts that the rest of the grounder can prune.

A comparison is a fact that the start decides and that varies with its variables. A numeric effect
is a marker: a fact that its action adds and that nothing reads. A fluent without a value has a
flag, which `assign` sets and which every reader needs.
"""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property, reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np

from satplan.errors import InputError
from satplan.grounding.facts import ALWAYS, NEVER, Facts, Table
from satplan.model import expressions as ex
from satplan.model.schemas import Model
from satplan.model.world import Inapplicable, World
from satplan.rows import Bools, Ints, Rows
from satplan.task.numbers import COST, NumericCondition, NumericVariable, value_flag
from satplan.task.polynomials import ONE, ZERO, Polynomial

MAX_TERMS = 10_000
"""Of one expression, multiplied out."""

_Quotient = tuple[Polynomial, Polynomial]


class Change(NamedTuple):
    """What a marker stands for: `variable += amount / divisor`."""

    variable: int
    amount: Polynomial
    divisor: Polynomial
    assigns: bool
    guards: tuple[int, ...]
    """Literals without which it is undefined."""


class Guards(NamedTuple):
    """Literals that must be added to conditions, and the rules of the new facts among them."""

    by_action: list[tuple[int, int]]
    by_effect: list[tuple[int, int]]
    rules: list[tuple[int, list[int]]]


class NumberFacts:
    def __init__(self, model: Model, facts: Facts) -> None:
        self._model, self._facts = model, facts
        self.variables: list[NumericVariable] = []
        self.conditions: dict[tuple[Polynomial, bool], NumericCondition] = {}
        self.changes: dict[int, Change] = {}
        """By marker."""
        self.negated: list[int] = []
        """The derived facts that guards negate."""
        self._numbers: dict[ex.Fact, int] = {}
        self._static: dict[int, tuple[ex.Expression, bool]] = {}
        """By id, for which the expression is kept alive."""
        self._flags: dict[int, int] = {}
        """The literal of each variable that starts without a value."""

    def comparisons(self, relation: ex.Relation, table: Table) -> Rows:
        """For each binding, the literals whose conjunction is the relation. It is not `!=`."""
        return Rows.of(self._literals(relation, binding) for binding in self._bindings(table))

    def markers(self, effect: ex.Assignment | ex.Expression, table: Table) -> tuple[Ints, Ints]:
        """For each binding, the literals of a new marker and of the flag that it sets, if any.

        An expression is a cost.
        """
        markers = self._facts.add_group("<change", table.values)
        changes = [self._change(effect, binding) for binding in self._bindings(table)]
        self.changes.update(zip(markers.tolist(), changes, strict=True))
        flags = [self._flags.get(c.variable, ALWAYS) if c.assigns else ALWAYS for c in changes]
        return 2 * markers, np.array(flags, np.int32)

    def metric(self) -> tuple[Polynomial, ex.Number]:
        """The metric without `total-time`, and the coefficient of that."""
        assert self._model.metric is not None
        guards: list[int] = []
        metric, _ = self._quotient(self._model.metric, {}, guards)
        return metric.substituted(_timeless), metric.coefficients.get(COST, 0)

    def true_at_start(self) -> list[int]:
        values = [variable.initial for variable in self.variables]
        return [each.fact for each in self.conditions.values() if each.holds(values)]

    def varying(self, is_written: Bools) -> list[int]:
        """The comparisons that may change, given which facts some action sets."""
        changed = {c.variable for marker, c in self.changes.items() if is_written[marker]}
        conditions = self.conditions.values()
        return [c.fact for c in conditions if not changed.isdisjoint(c.polynomial.variables)]

    def guards(self, actions: Ints, conditions: Rows, literals: Ints) -> Guards:
        """What keeps these conditional effects from being undefined or from clashing."""
        guards = Guards([], [], [])
        assigned = {change.variable for change in self.changes.values() if change.assigns}
        delicate = [2 * m for m, c in self.changes.items() if c.guards or c.variable in assigned]
        failures: dict[int, list[list[int]]] = defaultdict(list)
        rivals: dict[tuple[int, int], list[tuple[int, list[int], Change]]] = defaultdict(list)
        for effect in np.flatnonzero(np.isin(literals, delicate)).tolist():
            action, condition = int(actions[effect]), conditions.row(effect).tolist()
            change = self.changes[int(literals[effect]) >> 1]
            rivals[action, change.variable].append((effect, condition, change))
            for guard in change.guards:
                if condition:
                    failures[action].append([*condition, guard ^ 1])
                else:
                    guards.by_action.append((action, guard))

        def none_of(bodies: list[list[int]]) -> int:
            self.negated.append(head := self._new_fact(f"<or-{len(self._facts.groups)}"))
            guards.rules.extend((head, body) for body in bodies)
            return 2 * head + 1

        for (action, _), group in rivals.items():
            repeats: dict[int, list[list[int]]] = defaultdict(list)
            for (_, one, first), (later, two, second) in combinations(group, 2):
                failures[action] += [one + two + case for case in self._clashes(first, second)]
                repeats[later] += [one] * (first.assigns and second.assigns)
            guards.by_effect.extend((e, none_of(bodies)) for e, bodies in repeats.items() if bodies)
        guards.by_action.extend((a, none_of(bodies)) for a, bodies in failures.items() if bodies)
        return guards

    def _clashes(self, one: Change, two: Change) -> list[list[int]]:
        """The cases in which both may not happen. Assigning one value twice is no clash."""
        if not (one.assigns and two.assigns):
            return [[]] * (one.assigns or two.assigns)
        difference = one.amount * two.divisor - two.amount * one.divisor
        name = f"two values for {self.variables[one.variable].name} differ"
        return [[self._test(side, True, name)] for side in (difference, -difference)]

    def _bindings(self, table: Table) -> Iterator[dict[str, str]]:
        objects = self._model.objects
        for row in table.values.tolist():
            yield dict(zip(table.variables, map(objects.__getitem__, row), strict=True))

    def _literals(self, relation: ex.Relation, binding: dict[str, str]) -> list[int]:
        left, operator, right = relation
        literals: list[int] = []
        sides = (self._quotient(side, binding, literals) for side in (left, right))
        top, bottom = self._combined("-", *sides)
        difference = top * bottom if bottom.variables else top  # it has the quotient's sign
        for sign in (">=", "<=") if operator == "=" else (operator,):
            name = relation._replace(operator=sign), binding
            side = difference if sign[0] == ">" else -difference
            literals.append(self._test(side, "=" not in sign, name))
        return literals

    def _test(
        self, polynomial: Polynomial, is_strict: bool, name: str | tuple[ex.Formula, dict[str, str]]
    ) -> int:
        if not polynomial.variables:
            return ALWAYS if NumericCondition(0, polynomial, is_strict).holds(()) else NEVER
        if (key := (polynomial, is_strict)) not in self.conditions:
            fact = self._new_fact(f"<{name if isinstance(name, str) else ex.show(*name)}")
            self.conditions[key] = NumericCondition(fact, *key)
        return 2 * self.conditions[key].fact

    def _change(self, effect: ex.Assignment | ex.Expression, binding: dict[str, str]) -> Change:
        guards: list[int] = []
        if not isinstance(effect, ex.Assignment):
            return Change(COST, *self._quotient(effect, binding, guards), False, tuple(guards))
        amount, divisor = self._quotient(effect.expression, binding, guards)
        variable = self._variable(effect.fluent.bound(binding))
        if assigns := effect.operator == "=":
            amount -= Polynomial.variable(variable) * divisor
        elif variable in self._flags:
            guards.append(self._flags[variable])
        return Change(variable, amount, divisor, assigns, tuple(guards))

    def _quotient(
        self, expression: ex.Expression, binding: dict[str, str], guards: list[int]
    ) -> _Quotient:
        """Adds to `guards` the literals without which the expression has no value."""
        if isinstance(expression, ex.Fluent):
            return self._value(expression.bound(binding), guards), ONE
        if not isinstance(expression, ex.Arithmetic):
            return Polynomial.number(expression), ONE
        if self._is_static(expression):
            try:
                return Polynomial.number(self._start.number(expression, binding)), ONE
            except Inapplicable:
                guards.append(NEVER)
                return ZERO, ONE
        operands = [self._quotient(part, binding, guards) for part in expression.operands]
        if expression.operator == "/":
            for part, (top, _) in zip(expression.operands[1:], operands[1:], strict=True):
                name = ex.Relation(part, "!=", 0), binding
                if (guard := self._test(self._product(top, top), True, name)) != ALWAYS:
                    guards.append(guard)
        return reduce(lambda one, two: self._combined(expression.operator, one, two), operands)

    def _is_static(self, expression: ex.Expression) -> bool:
        if (known := self._static.get(id(expression))) is None:
            is_timeless = ex.TOTAL_TIME not in ex.fluents_in(expression)
            known = expression, is_timeless and self._model.is_static(expression)
            self._static[id(expression)] = known
        return known[1]

    @cached_property
    def _start(self) -> World:
        return World(self._model)

    def _combined(self, operator: str, one: _Quotient, two: _Quotient) -> _Quotient:
        (a, b), (c, d), times = one, two, self._product
        if operator in "+-":
            c = c if operator == "+" else -c
            return (a + c, b) if b is d else (times(a, d) + times(c, b), times(b, d))
        if operator == "/":
            c, d = d, c
        return lowest_terms(times(a, c), times(b, d))

    def _product(self, one: Polynomial, two: Polynomial) -> Polynomial:
        if len(one.terms) * len(two.terms) > MAX_TERMS:
            cause = f"an expression, multiplied out, is over the limit of {MAX_TERMS:,} terms"
            raise InputError(cause, self._model.path)
        return one if two is ONE else one * two

    def _value(self, fluent: ex.Fluent, guards: list[int]) -> Polynomial:
        if fluent == ex.TOTAL_TIME:
            return Polynomial.variable(COST)
        if fluent.function in self._model.assigned:
            variable = self._variable(fluent)
            guards += [self._flags[variable]] if variable in self._flags else []
            return Polynomial.variable(variable)
        if fluent not in self._model.values:
            guards.append(NEVER)
        return Polynomial.number(self._model.number(fluent))

    def _variable(self, fluent: ex.Fluent) -> int:
        if fluent not in self._numbers:
            self._numbers[fluent] = variable = len(self.variables)
            name = ex.show_expression(fluent, {})
            self.variables.append(NumericVariable(name, self._model.number(fluent)))
            if fluent not in self._model.values:
                self._flags[variable] = 2 * self._new_fact(value_flag(name)[:-1])
        return self._numbers[fluent]

    def _new_fact(self, head: str) -> int:
        return int(self._facts.add_group(head, Table().values)[0])

    @property
    def fluents(self) -> list[int]:
        """The facts that pruning must take for fluents, though their names start with `<`."""
        compared = [condition.fact for condition in self.conditions.values()]
        return [*compared, *self.changes, *(lit >> 1 for lit in self._flags.values())]


def lowest_terms(amount: Polynomial, divisor: Polynomial) -> _Quotient:
    """A constant divisor is divided out. If it is 0, a guard rules the quotient out."""
    if divisor is ONE or divisor.variables:
        return amount, divisor
    return amount * (1 / Fraction(divisor.constant)) if divisor else ZERO, ONE


def _timeless(variable: int) -> Polynomial:
    return ZERO if variable == COST else Polynomial.variable(variable)
