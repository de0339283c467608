"""The conditions, expressions and effects of a unified-planning problem, in a `Model`'s terms.

An object fluent becomes a predicate whose last argument is the value. The values of a Boolean or
bounded integer parameter become objects.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from unified_planning.model import OperatorKind as Op

from satplan.errors import InputError
from satplan.model import expressions as ex
from satplan.model.schemas import Effect, Model

MAX_PARAMETER_VALUES = 100_000

_ARITHMETIC = {Op.PLUS: "+", Op.MINUS: "-", Op.TIMES: "*", Op.DIV: "/"}
_SIGNS = {Op.LE: (">", "<="), Op.LT: (">=", "<"), Op.EQUALS: ("!=", "=")}
"""Negated, and as written."""
_NUMBER_OF = "number:of"

Scope = dict[Any, str]
"""Our name for each of the library's parameters and variables."""


@dataclass
class Lookups:
    """Variables that stand for computed arguments, and the conditions that fix their values."""

    variables: ex.Variables = field(default_factory=dict)
    conditions: list[ex.Formula] = field(default_factory=list)

    def around(self, formula: ex.Formula) -> ex.Formula:
        body = ex.junction(True, [*self.conditions, formula])
        return ex.Quantified(False, self.variables, body) if self.variables else body

    def effect(
        self,
        variables: ex.Variables,
        condition: ex.Formula,
        literals: list[ex.Atom],
        assignments: Iterable[ex.Assignment] = (),
    ) -> Effect:
        condition = ex.junction(True, [condition, *self.conditions])
        return Effect(variables | self.variables, condition, literals, [], [*assignments])


class Formulas:
    """It adds to the model each type that it meets."""

    def __init__(self, source: Any, model: Model) -> None:
        self._source, self._model, self._fresh = source, model, count()
        self.objects, self.fluents = named(source.all_objects), named(source.fluents)
        model.objects = list(self.objects.values())
        self.compares = False
        """Whether some condition so far compares numbers."""

    def condition(self, node: Any, scope: Scope, positive: bool = True) -> ex.Formula:
        kind, parts = node.node_type, list(node.args)
        match kind:
            case Op.AND | Op.OR:
                for part in parts:  # a loop that writes `goal &= part` nests very deeply
                    parts += part.args if part.node_type is kind else ()
                flat = [self.condition(p, scope, positive) for p in parts if p.node_type != kind]
                return ex.junction((kind is Op.AND) == positive, flat)
            case Op.NOT:
                return self.condition(parts[0], scope, not positive)
            case Op.IMPLIES:
                premise = self.condition(parts[0], scope, not positive)
                return ex.junction(
                    not positive, [premise, self.condition(parts[1], scope, positive)]
                )
            case Op.IFF:
                sides = [[(parts[0], sign), (parts[1], sign == positive)] for sign in (True, False)]
                cases = [[self.condition(p, scope, sign) for p, sign in side] for side in sides]
                return ex.junction(False, [ex.junction(True, case) for case in cases])
            case Op.EXISTS | Op.FORALL:
                variables, inner = self.bind(node.variables(), scope)
                body = self.condition(parts[0], inner, positive)
                return ex.Quantified((kind is Op.FORALL) == positive, variables, body)
        if node.is_bool_constant():
            return ex.junction(node.is_true() == positive, [])
        lookups = Lookups()
        if kind is Op.FLUENT_EXP:
            return lookups.around(ex.Atom(*self.call(node, scope, lookups), positive))
        if kind is Op.EQUALS and parts[0].type.is_user_type():
            terms = tuple(self.term(part, part.type, scope, lookups) for part in parts)
            return lookups.around(ex.Atom(ex.EQUALS, terms, positive))
        if kind in _SIGNS:
            self.compares = True
            left, right = (self.expression(part, scope, lookups) for part in parts)
            return lookups.around(ex.Relation(left, _SIGNS[kind][positive], right))
        if node.is_parameter_exp() or node.is_variable_exp():
            terms = self.term(node, node.type, scope, lookups), _constant(True)
            return ex.Atom(ex.EQUALS, terms, positive)
        raise InputError(f"the condition {node} is not supported", self._model.path)

    def expression(self, node: Any, scope: Scope, lookups: Lookups) -> ex.Expression:
        if node.is_fluent_exp():
            return self.call(node, scope, lookups)
        if node.node_type in _ARITHMETIC:
            operands = tuple(self.expression(part, scope, lookups) for part in node.args)
            return ex.Arithmetic(_ARITHMETIC[node.node_type], operands)
        if node.is_parameter_exp() or node.is_variable_exp():
            return ex.Fluent(_NUMBER_OF, (self.term(node, node.type, scope, lookups),))
        number: ex.Number = node.constant_value()
        return number

    def effects(self, effect: Any, scope: Scope) -> list[Effect]:
        variables, scope = self.bind(effect.forall, scope)
        condition, lookups = self.condition(effect.condition, scope), Lookups()
        target, kind = self.call(effect.fluent, scope, lookups), effect.fluent.type
        if kind.is_bool_type():
            cases = [
                (ex.junction(True, [condition, self.condition(effect.value, scope, sign)]), sign)
                for sign in (True, False)
                if not effect.value.is_bool_constant() or effect.value.is_true() == sign
            ]
            return [lookups.effect(variables, when, [ex.Atom(*target, on)]) for when, on in cases]
        if kind.is_user_type():
            new, old = self.term(effect.value, kind, scope, lookups), self.variable()
            gains, loses = (ex.Atom(target.function, (*target.terms, v)) for v in (new, old))
            with_old = variables | {old: self.type(kind)}
            return [  # an add wins over a delete
                lookups.effect(variables, condition, [gains]),
                lookups.effect(with_old, condition, [loses._replace(positive=False)]),
            ]
        value = self.expression(effect.value, scope, lookups)
        value = ex.Arithmetic("-", (0, value)) if effect.is_decrease() else value
        change = ex.Assignment(target, "=" if effect.is_assignment() else "+=", value)
        return [lookups.effect(variables, condition, [], [change])]

    def call(self, node: Any, scope: Scope, lookups: Lookups) -> ex.Fluent:
        name, pairs = (
            self._name(self.fluents, node.fluent()),
            zip(node.args, node.fluent().signature, strict=True),
        )
        return ex.Fluent(name, tuple(self.term(a, p.type, scope, lookups) for a, p in pairs))

    def term(self, node: Any, kind: Any, scope: Scope, lookups: Lookups) -> str:
        """For an argument of this type."""
        if node.is_object_exp():
            return self._name(self.objects, node.object())
        if node.is_parameter_exp() or node.is_variable_exp():
            return self._name(
                scope, node.parameter() if node.is_parameter_exp() else node.variable()
            )
        if node.is_constant():
            self.type(kind)
            return _constant(node.constant_value())
        if kind.is_bool_type():
            raise InputError(f"the argument {node} is not supported", self._model.path)
        value = self.variable()
        if kind.is_user_type():
            function, terms = self.call(node, scope, lookups)
            lookups.conditions.append(ex.Atom(function, (*terms, value)))
        else:
            self.compares, number = True, self.expression(node, scope, lookups)
            lookups.conditions.append(ex.Relation(ex.Fluent(_NUMBER_OF, (value,)), "=", number))
        lookups.variables[value] = self.type(kind)
        return value

    def variable(self, name: str = "value") -> str:
        return f"?{name};{next(self._fresh)}"

    def bind(self, theirs: Iterable[Any], scope: Scope) -> tuple[ex.Variables, Scope]:
        names = {variable: self.variable(variable.name) for variable in theirs}
        return {name: self.type(variable.type) for variable, name in names.items()}, scope | names

    def type(self, theirs: Any) -> ex.Types:
        members, key = (
            self._model.members,
            (theirs.name if theirs.is_user_type() else f":{theirs}",),
        )
        if key not in members:
            values = self._source.objects(theirs) if theirs.is_user_type() else self._values(theirs)
            members[key] = dict.fromkeys(map(self.objects.__getitem__, values))
        return key

    def _values(self, theirs: Any) -> list[Any]:
        """Each becomes an object."""
        values: Iterable[int] = (False, True)
        if not theirs.is_bool_type():
            low, high = theirs.lower_bound, theirs.upper_bound
            if theirs.is_real_type() or None in (low, high) or high - low >= MAX_PARAMETER_VALUES:
                limit = f"more than {MAX_PARAMETER_VALUES:,} values"
                raise InputError(f"a parameter of type {theirs} has {limit}", self._model.path)
            values = range(low, high + 1)
        nodes: list[Any] = self._source.environment.expression_manager.auto_promote(list(values))
        for node, value in zip(nodes, values, strict=True):
            if node not in self.objects:
                self.objects[node] = name = _constant(value)
                self._model.objects.append(name)
                self._model.values[ex.Fluent(_NUMBER_OF, (name,))] = int(value)
        return nodes

    def _name(self, names: dict[Any, str], item: Any) -> str:
        if item not in names:
            raise InputError(f"'{item.name}' is used but not declared", self._model.path)
        return names[item]


def _constant(value: int) -> str:
    """No name from `named` has a full stop."""
    return f"value.{value}".lower()


def named(items: Iterable[Any]) -> dict[Any, str]:
    """Distinct names that a plan can spell. The library's may hold anything, and case counts."""
    taken: dict[str, Any] = {}
    for item in items:
        name = re.sub(r"[^\w-]", "_", item.name.lower()) or "_"
        while name in taken:
            name += f"_{len(taken)}"
        taken[name] = item
    return {item: name for name, item in taken.items()}
