"""A unified-planning problem as a `Model`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import product, takewhile
from math import prod
from typing import Any

from unified_planning.model import DurativeAction
from unified_planning.plans import ActionInstance, SequentialPlan, TimeTriggeredPlan

from satplan.errors import InputError
from satplan.model import expressions as ex
from satplan.model.calls import join_call, split_call
from satplan.model.editing import extended
from satplan.model.schemas import (
    MAX_CONSTRAINTS,
    TOO_MANY_CONSTRAINTS,
    Constraint,
    Durative,
    Effect,
    Model,
    Schema,
)
from satplan.results import Result
from satplan.up.formulas import Formulas, Lookups, Scope, named
from satplan.up.timing import Window, absolute_time, duration_limits, is_end, timed_goals

TEMPORAL_FEATURES = (
    "CONTINUOUS_TIME",
    "DURATION_INEQUALITIES",
    "INT_TYPE_DURATIONS",
    "REAL_TYPE_DURATIONS",
    "STATIC_FLUENTS_IN_DURATIONS",
    "FLUENTS_IN_DURATIONS",
    "SELF_OVERLAPPING",
    "TIMED_EFFECTS",
    "TIMED_GOALS",
    "MAKESPAN",
)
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
    "FLUENTS_IN_ACTIONS_COST",
    "FINAL_VALUE",
    "SIMPLE_NUMERIC_PLANNING",
    "GENERAL_NUMERIC_PLANNING",
    "INT_FLUENTS",
    "REAL_FLUENTS",
    "BOUNDED_TYPES",
    "INCREASE_EFFECTS",
    "DECREASE_EFFECTS",
    "STATIC_FLUENTS_IN_NUMERIC_ASSIGNMENTS",
    "FLUENTS_IN_NUMERIC_ASSIGNMENTS",
    "OBJECT_FLUENTS",
    "STATIC_FLUENTS_IN_OBJECT_ASSIGNMENTS",
    "FLUENTS_IN_OBJECT_ASSIGNMENTS",
    "BOOL_FLUENT_PARAMETERS",
    "BOUNDED_INT_FLUENT_PARAMETERS",
    "BOOL_ACTION_PARAMETERS",
    "BOUNDED_INT_ACTION_PARAMETERS",
    "STATE_INVARIANTS",
    "TRAJECTORY_CONSTRAINTS",
    *TEMPORAL_FEATURES,
)
_CONSTRAINTS = ("sometime", "at-most-once", "sometime-before", "sometime-after")


class Translation:
    """Raises `InputError` for what satplan cannot read.

    `model` has no costs and no timed goals. With time, it has no invariants either.
    """

    def __init__(self, source: Any) -> None:
        # An engine that is asked for by name gets any problem, after a mere warning.
        features = source.kind.features
        if unsupported := features - set(FEATURES):
            raise InputError(f"not supported: {', '.join(sorted(unsupported))}", str(source.name))
        self.is_timed = not features.isdisjoint({"CONTINUOUS_TIME", "MAKESPAN"})
        self.source, self._actions = source, named(source.actions)
        self.model = model = Model(str(source.name), path=str(source.name))
        self.formulas = formulas = Formulas(source, model)
        self._fluents = {name: fluent for fluent, name in formulas.fluents.items()}
        self._scopes: dict[Any, Scope] = {}
        self._watched: dict[str, None] = {}
        """The fluents that are kept within their types by an invariant."""
        self._read_start()
        try:
            model.schemas = {name: self._schema(name, a) for a, name in self._actions.items()}
            model.goal = ex.junction(True, [formulas.condition(goal, {}) for goal in source.goals])
            self.invariants: list[ex.Formula] = []
            for constraint in source.trajectory_constraints:
                self._read_constraint(constraint, {}, {})
            self.timed_goals = timed_goals(source, formulas)
            self._read_timed_effects()
        except RecursionError:
            raise InputError("a condition is nested too deeply", model.path) from None
        self.invariants += [part for name in self._watched for part in self._type_invariants(name)]
        if not self.is_timed:
            model.constraints += [Constraint("always", each) for each in self.invariants]

    def _read_constraint(self, node: Any, variables: ex.Variables, scope: Scope) -> None:
        """Under a `Forall` of these variables."""
        formulas, model = self.formulas, self.model
        if node.is_and():
            for part in node.args:
                self._read_constraint(part, variables, scope)
        elif node.is_forall():
            inner, scope = formulas.bind(node.variables(), scope)
            self._read_constraint(node.arg(0), variables | inner, scope)
        elif node.is_always() or node.is_bool_constant():
            body = formulas.condition(node.arg(0) if node.args else node, scope)
            self.invariants.append(ex.Quantified(True, variables, body) if variables else body)
        elif (kind := node.node_type.name.lower().replace("_", "-")) in _CONSTRAINTS:
            members = [model.members[variables[name]] for name in scope.values()]
            if len(model.constraints) + prod(map(len, members)) > MAX_CONSTRAINTS:
                raise InputError(TOO_MANY_CONSTRAINTS, model.path)
            for row in product(*members):
                first, *others = (
                    formulas.condition(part, dict(zip(scope, row, strict=True)))
                    for part in node.args
                )
                model.constraints.append(Constraint(kind, first, others[0] if others else ex.TRUE))
        else:
            raise InputError(f"the trajectory constraint {node} is not supported", model.path)

    def with_ranges(self, model: Model) -> Model:
        """With numeric invariants as preconditions, from which the grounder bounds the costs."""
        ranges = [each for each in self.invariants if ex.fluents_in(each)]
        return replace(
            model, schemas={n: extended(s, ranges, []) for n, s in model.schemas.items()}
        )

    @property
    def windows(self) -> list[Window]:
        """The timed goals, and the invariants."""
        return self.timed_goals + [Window(each, 0, None, True) for each in self.invariants]

    @property
    def least_makespan(self) -> ex.Number:
        """The library counts timed effects and timed goals towards a plan's makespan."""
        times = [time for time, _ in self.model.timed]
        return max([0, *times, *(goal.end or goal.start for goal in self.timed_goals)])

    def action_costs(self, metric: Any) -> dict[str, tuple[ex.Expression, Lookups]]:
        """By schema. An action without a cost is free."""
        costs = {}
        for action, name in self._actions.items():
            theirs, lookups, scope = metric.get_action_cost(action), Lookups(), self._scopes[action]
            cost = 0 if theirs is None else self.formulas.expression(theirs, scope, lookups)
            costs[name] = cost, lookups
        return costs

    def plan_from(self, result: Result) -> Any:
        if not self.is_timed:
            return SequentialPlan(self._steps(result.plan or ()), self.source.environment)
        schedule = result.schedule or []
        timed = [
            (Fraction(each.start), step, Fraction(each.duration) if _lasts(step.action) else None)
            for each, step in zip(schedule, self._steps(s.action for s in schedule), strict=True)
        ]
        return TimeTriggeredPlan(timed, self.source.environment)

    def _steps(self, actions: Iterable[str]) -> list[Any]:
        names = self._actions, self.formulas.objects
        theirs, objects = ({name: item for item, name in each.items()} for each in names)
        calls = map(split_call, actions)
        return [ActionInstance(theirs[name], [objects[o] for o in rest]) for name, *rest in calls]

    def foreign(self, step: Any) -> str | None:
        """What the step names that the problem does not have."""
        if step.action not in self._actions:
            return f"the problem has no such action as '{step.action.name}'"
        for argument in step.actual_parameters:
            if self._object(argument) is None:
                return f"the problem has no such object as '{argument}'"
        return None

    def actions_of(self, steps: Sequence[Any]) -> list[str]:
        """Up to the first step that is foreign."""
        return [
            join_call([self._actions[step.action], *map(self._object, step.actual_parameters)])
            for step in takewhile(lambda step: not self.foreign(step), steps)
        ]

    def _object(self, node: Any) -> Any:
        return self.formulas.objects.get(node.object() if node.is_object_exp() else node)

    def _rows(self, fluent: Any) -> Iterator[ex.Objects]:
        return product(*(self.model.members[self.formulas.type(p.type)] for p in fluent.signature))

    def _read_start(self) -> None:
        model, formulas = self.model, self.formulas
        for name, fluent in self._fluents.items():
            if fluent.type.is_bool_type() or fluent.type.is_user_type():
                model.arities[name] = fluent.arity + fluent.type.is_user_type()
                model.init[name] = set()
        start: dict[ex.Fluent, Any] = {}
        for fluent, default in self.source.fluents_defaults.items():
            if not default.is_false():
                start |= {
                    ex.Fluent(formulas.fluents[fluent], r): default for r in self._rows(fluent)
                }
        for call, value in self.source.explicit_initial_values.items():
            start[formulas.call(call, {}, Lookups())] = value
        for (name, row), value in start.items():
            if value.is_object_exp():
                model.init[name].add((*row, formulas.term(value, value.type, {}, Lookups())))
            elif name not in model.init:
                model.values[ex.Fluent(name, row)] = value.constant_value()
            elif value.is_true():
                model.init[name].add(row)

    def _read_timed_effects(self) -> None:
        timed: dict[ex.Number, list[Effect]] = {}
        for timing, theirs in self.source.timed_effects.items():
            effects = self._effects(theirs, {})
            timed.setdefault(absolute_time(self.source, timing), []).extend(effects)
            if self._guards(effects):  # these effects happen whatever a guard says
                self._watched |= {a.fluent.function: None for e in effects for a in e.assignments}
        self.model.timed = sorted(timed.items())

    def _schema(self, name: str, action: Any) -> Schema:
        parameters, scope = self.formulas.bind(action.parameters, {})
        self._scopes[action] = scope

        def event(conditions: list[Any], theirs: list[Any]) -> Schema:
            effects = self._effects(theirs, scope)
            needs = [self.formulas.condition(part, scope) for part in conditions]
            needs += self._guards(effects)
            return Schema(name, parameters, ex.junction(True, needs), effects)

        if not _lasts(action):
            return event(action.preconditions, action.effects)
        start, end = list[Any](), list[Any]()
        first, last, over_all = list[Any](), list[Any](), list[Any]()
        for timing, effects in action.effects.items():
            (end if is_end(self.source, timing) else start).extend(effects)
        # The state before the end lies within the interval, whether that end is open or closed.
        for span, conditions in action.conditions.items():
            from_end, to_end = is_end(self.source, span.lower), is_end(self.source, span.upper)
            (last if from_end else first).extend(() if span.is_left_open() else conditions)
            over_all.extend(conditions if to_end and not from_end else ())
        limits = duration_limits(action.duration, self.formulas, scope, lookups := Lookups())
        if lookups.variables:
            cause = f"the duration of '{action.name}' has a computed argument"
            raise InputError(f"{cause}, which is not supported", self.model.path)
        invariant = event(over_all, []).precondition
        self.model.durative[name] = Durative(limits, invariant, event(last, end))
        return event(first, start)

    def _effects(self, theirs: list[Any], scope: Scope) -> list[Effect]:
        return [part for each in theirs for part in self.formulas.effects(each, scope)]

    def _guards(self, effects: list[Effect]) -> list[ex.Formula]:
        """What keeps each new value within its type. Where effects may meet on one fluent, only the
        next state tells, and the fluent is watched instead."""
        writes = [(e, atom[:2]) for e in effects for atom in e.literals if atom.positive]
        writes += [(e, change.fluent) for e in effects for change in e.assignments]
        guards: list[ex.Formula] = []
        for effect, (name, terms) in writes:
            if (kind := self._fluents[name].type).is_bool_type():
                continue
            arguments = terms[: self._fluents[name].arity]
            rivals = [row for _, (f, row) in writes if f == name and _may_meet(arguments, row)]
            is_alone = len(rivals) == 1 and effect.variables.keys() <= set(arguments)
            if not is_alone and (kind.is_user_type() or effect.assignments[0].operator == "+="):
                self._watched[name] = None
            elif not kind.is_user_type():
                guards += self._bound_guard(effect, effect.assignments[0])
        return guards

    def _bound_guard(self, effect: Effect, change: ex.Assignment) -> list[ex.Formula]:
        fluent, value = change.fluent, change.expression
        value = ex.Arithmetic("+", (fluent, value)) if change.operator == "+=" else value
        if not (bounds := self._within(fluent.function, value)):
            return []
        guard = ex.junction(False, [ex.negated(effect.condition), ex.junction(True, bounds)])
        return [ex.Quantified(True, effect.variables, guard) if effect.variables else guard]

    def _within(self, name: str, value: ex.Expression) -> list[ex.Formula]:
        kind = self._fluents[name].type
        ends = {">=": kind.lower_bound, "<=": kind.upper_bound}
        return [ex.Relation(value, sign, end) for sign, end in ends.items() if end is not None]

    def _type_invariants(self, name: str) -> list[ex.Formula]:
        """A number is within its bounds, and an object fluent has no two values."""
        fluent, formulas = self._fluents[name], self.formulas
        variables, _ = formulas.bind(fluent.signature, {})
        terms = tuple(variables)
        if fluent.type.is_user_type():
            pair = formulas.variable(), formulas.variable()
            variables |= dict.fromkeys(pair, formulas.type(fluent.type))
            lacks = [ex.Atom(name, (*terms, value), False) for value in pair]
            parts = [ex.junction(False, [*lacks, ex.Atom(ex.EQUALS, pair)])]
        else:
            parts = self._within(name, ex.Fluent(name, terms))
            if parts and any((name, row) not in self.model.values for row in self._rows(fluent)):
                cause = f"one action changes the bounded '{fluent.name}' several times"
                raise InputError(f"{cause}, so it needs all its initial values", self.model.path)
        return [ex.Quantified(True, variables, part) if variables else part for part in parts]


def _lasts(action: Any) -> bool:
    return isinstance(action, DurativeAction)


def _may_meet(one: ex.Objects, two: ex.Objects) -> bool:
    return all(a == b or "?" in (a[0], b[0]) for a, b in zip(one, two, strict=False))
