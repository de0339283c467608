"""A unified-planning problem as a `Model`."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import count, product, takewhile
from math import gcd, lcm
from typing import Any

from unified_planning.model import OperatorKind as Op
from unified_planning.plans import ActionInstance, SequentialPlan

from satplan.errors import InputError
from satplan.model import expressions as ex
from satplan.model.calls import join_call, split_call
from satplan.model.costs import MAX_WHOLE_COST, decimals_of, is_decimal
from satplan.model.schemas import Effect, Model, Schema
from satplan.model.world import Inapplicable, World
from satplan.problem import Problem

FEATURES = (
    "ACTION_BASED",
    "FLAT_TYPING",
    "HIERARCHICAL_TYPING",
    "NEGATIVE_CONDITIONS",
    "DISJUNCTIVE_CONDITIONS",
    "EQUALITIES",
    "EXISTENTIAL_CONDITIONS",
    "UNIVERSAL_CONDITIONS",
    "CONDITIONAL_EFFECTS",
    "FORALL_EFFECTS",
    "STATIC_FLUENTS_IN_BOOLEAN_ASSIGNMENTS",
    "FLUENTS_IN_BOOLEAN_ASSIGNMENTS",
    "PLAN_LENGTH",
    "ACTIONS_COST",
    "INT_NUMBERS_IN_ACTIONS_COST",
    "REAL_NUMBERS_IN_ACTIONS_COST",
    "STATIC_FLUENTS_IN_ACTIONS_COST",
    "UNDEFINED_INITIAL_NUMERIC",
)

_ARITHMETIC = {Op.PLUS: "+", Op.MINUS: "-", Op.TIMES: "*", Op.DIV: "/"}

_Scope = dict[Any, str]
"""Our name for each of the library's parameters and variables."""


class Translation:
    """Raises `InputError` for what satplan cannot read. `model` has no costs."""

    def __init__(self, source: Any) -> None:
        # An engine that is asked for by name gets any problem, after a mere warning.
        if unsupported := source.kind.features - set(FEATURES):
            raise InputError(f"not supported: {', '.join(sorted(unsupported))}", str(source.name))
        self.source, self._fresh = source, count()
        self._actions, self._objects = _named(source.actions), _named(source.all_objects)
        self._fluents = _named(source.fluents)
        self._scopes: dict[Any, _Scope] = {}
        self.model = model = Model(str(source.name), path=str(source.name))
        model.objects = list(self._objects.values())
        for fluent, name in self._fluents.items():
            if fluent.type.is_bool_type():
                model.arities[name], model.init[name] = fluent.arity, set()
        self._read_start()
        try:
            model.schemas = {name: self._schema(name, a) for a, name in self._actions.items()}
            model.goal = ex.junction(True, [self._condition(goal, {}) for goal in source.goals])
        except RecursionError:
            raise InputError("a condition is nested too deeply", model.path) from None

    def plan_from(self, actions: Sequence[str]) -> Any:
        theirs, objects = ({v: k for k, v in d.items()} for d in (self._actions, self._objects))
        calls = map(split_call, actions)
        steps = [ActionInstance(theirs[name], [objects[o] for o in rest]) for name, *rest in calls]
        return SequentialPlan(steps, self.source.environment)

    def foreign(self, step: Any) -> str | None:
        """What the step names that the problem does not have."""
        if step.action not in self._actions:
            return f"the problem has no such action as '{step.action.name}'"
        for argument in step.actual_parameters:
            if not argument.is_object_exp() or argument.object() not in self._objects:
                return f"the problem has no such object as '{argument}'"
        return None

    def actions_of(self, plan: Any) -> list[str]:
        """Up to the first step that is foreign."""
        return [
            join_call([self._actions[step.action], *self._terms(step.actual_parameters, {})])
            for step in takewhile(lambda step: not self.foreign(step), plan.actions)
        ]

    def priced(self, metric: Any) -> tuple[Problem, Fraction, bool]:
        """The problem under this metric, the factor on its costs, and whether they are exact."""
        if metric is None or metric.is_minimize_sequential_plan_length():
            return Problem(self.model), Fraction(1), True
        model = self.with_costs(metric)
        costs = {Fraction(cost) for cost in model.values.values()}
        if min(costs, default=0) < 0:
            raise InputError(f"an action's cost, {min(costs)}, is negative", model.path)
        largest = max(costs, default=Fraction(0))
        if all(map(is_decimal, costs)) and largest * 10 ** decimals_of(costs) <= MAX_WHOLE_COST:
            return Problem(model), Fraction(1), True
        exact = Fraction(lcm(*(c.denominator for c in costs)), gcd(*(c.numerator for c in costs)))
        scale = min(exact, MAX_WHOLE_COST / largest)
        model.values = {key: round(Fraction(cost) * scale) for key, cost in model.values.items()}
        return Problem(model), scale, scale == exact

    def with_costs(self, metric: Any) -> Model:
        """Each action's cost is a table, named as the action is, which are then all the `values`.

        An action without a cost is free. One whose cost is undefined does not apply.
        """
        base, world = self.model, World(self.model)
        model = replace(base, schemas={}, values={}, has_metric=True)
        model.arities, model.init = dict(base.arities), dict(base.init)
        for action, name in self._actions.items():
            schema, theirs = base.schemas[name], metric.get_action_cost(action)
            cost = 0 if theirs is None else self._expression(theirs, self._scopes[action])
            read = {p: types for p, types in schema.parameters.items() if p in ex.terms_in(cost)}
            static: list[ex.Formula] = [
                part
                for part in ex.conjuncts(schema.precondition)
                if isinstance(part, ex.Atom) and part.predicate not in base.changing
                if all(term in read or term[0] != "?" for term in part.terms)
            ]
            needs, defined = [schema.precondition], f"cost-of:{name}"
            rows, is_total = set(), True
            for binding in world.instances(read, ex.junction(True, static), {}):
                row = tuple(binding[parameter] for parameter in read)
                try:
                    model.values[ex.Fluent(name, row)] = world.number(cost, binding)
                    rows.add(row)
                except Inapplicable:
                    is_total = False
            if not is_total:
                model.arities[defined], model.init[defined] = len(read), rows
                needs.append(ex.Atom(defined, tuple(read)))
            effects = [*schema.effects, Effect({}, ex.TRUE, [], [ex.Fluent(name, tuple(read))])]
            model.schemas[name] = Schema(name, schema.parameters, ex.junction(True, needs), effects)
        return model

    def _read_start(self) -> None:
        start: dict[tuple[Any, ex.Objects], Any] = {}
        for fluent, default in self.source.fluents_defaults.items():
            if not default.is_false():
                members = [self.model.members[self._type(p.type)] for p in fluent.signature]
                start |= {(fluent, row): default for row in product(*members)}
        for call, value in self.source.explicit_initial_values.items():
            start[call.fluent(), self._terms(call.args, {})] = value
        for (fluent, row), value in start.items():
            name = self._name(self._fluents, fluent)
            if not fluent.type.is_bool_type():
                self.model.values[ex.Fluent(name, row)] = value.constant_value()
            elif value.is_true():
                self.model.init[name].add(row)

    def _schema(self, name: str, action: Any) -> Schema:
        parameters, scope = self._bind(action.parameters, {})
        self._scopes[action] = scope
        effects = []
        for effect in action.effects:
            variables, inner = self._bind(effect.forall, scope)
            condition = self._condition(effect.condition, inner)
            for value in (True, False):
                when = ex.junction(True, [condition, self._condition(effect.value, inner, value)])
                if not effect.value.is_bool_constant() or effect.value.is_true() == value:
                    atom = self._atom(effect.fluent, inner, value)
                    effects.append(Effect(variables, when, [atom], []))
        needs = [self._condition(part, scope) for part in action.preconditions]
        return Schema(name, parameters, ex.junction(True, needs), effects)

    def _condition(self, node: Any, scope: _Scope, positive: bool = True) -> ex.Formula:
        kind, parts = node.node_type, list(node.args)
        match kind:
            case Op.AND | Op.OR:
                for part in parts:  # a loop that writes `goal &= part` nests very deeply
                    parts += part.args if part.node_type is kind else ()
                flat = [self._condition(p, scope, positive) for p in parts if p.node_type != kind]
                return ex.junction((kind is Op.AND) == positive, flat)
            case Op.NOT:
                return self._condition(parts[0], scope, not positive)
            case Op.IMPLIES:
                premise = self._condition(parts[0], scope, not positive)
                return ex.junction(
                    not positive, [premise, self._condition(parts[1], scope, positive)]
                )
            case Op.IFF:
                sides = [[(parts[0], sign), (parts[1], sign == positive)] for sign in (True, False)]
                cases = [[self._condition(p, scope, sign) for p, sign in side] for side in sides]
                return ex.junction(False, [ex.junction(True, case) for case in cases])
            case Op.EXISTS | Op.FORALL:
                variables, inner = self._bind(node.variables(), scope)
                body = self._condition(parts[0], inner, positive)
                return ex.Quantified((kind is Op.FORALL) == positive, variables, body)
            case Op.FLUENT_EXP:
                return self._atom(node, scope, positive)
            case Op.EQUALS if parts[0].type.is_user_type():
                return ex.Atom(ex.EQUALS, self._terms(parts, scope), positive)
        if not (constant := node.simplify()).is_bool_constant():
            raise InputError(f"the condition {node} is not supported", self.model.path)
        return ex.junction(constant.is_true() == positive, [])

    def _expression(self, node: Any, scope: _Scope) -> ex.Expression:
        if node.is_fluent_exp():
            return ex.Fluent(
                self._name(self._fluents, node.fluent()), self._terms(node.args, scope)
            )
        if node.node_type in _ARITHMETIC:
            operands = tuple(self._expression(part, scope) for part in node.args)
            return ex.Arithmetic(_ARITHMETIC[node.node_type], operands)
        number: ex.Number = node.constant_value()
        return number

    def _atom(self, node: Any, scope: _Scope, positive: bool) -> ex.Atom:
        name = self._name(self._fluents, node.fluent())
        return ex.Atom(name, self._terms(node.args, scope), positive)

    def _terms(self, nodes: Iterable[Any], scope: _Scope) -> ex.Objects:
        return tuple(
            self._name(self._objects, node.object())
            if node.is_object_exp()
            else self._name(scope, node.parameter() if node.is_parameter_exp() else node.variable())
            for node in nodes
        )

    def _bind(self, theirs: Iterable[Any], scope: _Scope) -> tuple[ex.Variables, _Scope]:
        names = {variable: f"?{variable.name};{next(self._fresh)}" for variable in theirs}
        return {name: self._type(variable.type) for variable, name in names.items()}, scope | names

    def _type(self, theirs: Any) -> ex.Types:
        if not theirs.is_user_type():
            raise InputError(f"a variable of type {theirs} is not supported", self.model.path)
        if (theirs.name,) not in self.model.members:
            names = map(self._objects.__getitem__, self.source.objects(theirs))
            self.model.members[theirs.name,] = dict.fromkeys(names)
        return (theirs.name,)

    def _name(self, names: dict[Any, str], item: Any) -> str:
        if item not in names:
            raise InputError(f"'{item.name}' is used but not declared", self.model.path)
        return names[item]


def _named(items: Iterable[Any]) -> dict[Any, str]:
    """Distinct names that a plan can spell. The library's may hold anything, and case counts."""
    taken: dict[str, Any] = {}
    for item in items:
        name = re.sub(r"[^\w-]", "_", item.name.lower()) or "_"
        while name in taken:
            name += f"_{len(taken)}"
        taken[name] = item
    return {item: name for name, item in taken.items()}
