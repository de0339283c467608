"""The ground planning task that every front end produces and every engine consumes.

Facts are numbered from 0: first the fluents, which actions change, then the derived facts, which
rules compute from them. A literal is `2 * fact` (true) or `2 * fact + 1` (false), so `literal ^ 1`
is its opposite. Every condition is a conjunction of literals. A disjunction or an existential
becomes a derived fact, so that one action as written is always one action here. So does a
comparison of numbers: see `numbers`.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import MISSING, dataclass, field, fields, replace
from fractions import Fraction
from functools import cache, cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from satplan.results import Cost, as_written
from satplan.rows import Bools, Ints, Rows
from satplan.task.constraints import GroundConstraint
from satplan.task.features import Feature
from satplan.task.numbers import COST, Metric, Numbers, NumericEffect, NumericState, values_in
from satplan.task.polynomials import Number, exact

State = frozenset[int]
"""The facts that are true, derived ones included. With numbers, it is a `NumericState`."""

MAX_TOTAL = 2**61
"""Kernels add in 64 bits. A question that needs a total this high is refused, never denied."""


def literal(fact: int, value: bool = True) -> int:
    return 2 * fact + (not value)


def holds(condition: Iterable[int], state: State) -> bool:
    return all((lit >> 1 in state) != lit & 1 for lit in condition)


class ConditionalEffects(NamedTuple):
    """Effect i of action `actions[i]` sets `literals[i]` if row i of `conditions` held before.

    Sorted by action. All arrays are int32.
    """

    actions: Ints = np.zeros(0, np.int32)
    conditions: Rows = Rows.of([])
    literals: Ints = np.zeros(0, np.int32)

    @staticmethod
    def of(
        effects: Sequence[tuple[int, list[int], int]], rows: Callable[[list[list[int]]], Rows]
    ) -> "ConditionalEffects":
        """From each one's action, condition and literal. `rows` converts the conditions."""
        return ConditionalEffects(
            np.array([action for action, _, _ in effects], np.int32),
            rows([when for _, when, _ in effects]),
            np.array([lit for _, _, lit in effects], np.int32),
        )

    def __bool__(self) -> bool:
        return len(self.actions) > 0


class Rules(NamedTuple):
    """Rule i derives fact `heads[i]` when row i of `bodies` holds; what is not derived is false.

    Sorted by stratum, and the rules of one head share theirs. A body may use the heads of its own
    stratum only positively, and each stratum takes its least fixpoint. All arrays are int32.
    """

    heads: Ints = np.zeros(0, np.int32)
    bodies: Rows = Rows.of([])
    strata: Ints = np.zeros(0, np.int32)

    def __bool__(self) -> bool:
        return len(self.heads) > 0


def _optional(default: object, feature: Feature) -> Any:
    """A field that is false while unused. Once used, it gives the task this feature."""
    return field(default_factory=lambda: default, metadata={"feature": feature})


@dataclass(frozen=True, eq=False)
class Task:
    """No row repeats a literal, and no row of `effects` holds a literal and its opposite."""

    fact_names: Sequence[str]
    """Such as `(on a b)`. Derived facts that the user did not write start with `<`."""
    action_names: Sequence[str]
    """As in a plan file, such as `(move e d table)`; all distinct."""
    initial: Bools
    """The value of each fluent at the start."""
    goal: Ints
    preconditions: Rows
    effects: Rows
    """The unconditional effects of each action."""
    costs: Ints
    """int64, from 0 to `model.costs.MAX_WHOLE_COST`, in units of `10 ** -cost_decimals`. Effects on
    `numbers.COST` add to them."""
    cost_decimals: int = _optional(0, Feature.DECIMAL_COSTS)
    conditional: ConditionalEffects = _optional(ConditionalEffects(), Feature.CONDITIONAL_EFFECTS)
    rules: Rules = _optional(Rules(), Feature.AXIOMS)
    num_monitors: int = _optional(0, Feature.MONITORS)
    """The last fluents may record the plan's history. They do not tell visited states apart."""
    numbers: Numbers = _optional(Numbers(), Feature.NUMBERS)
    metric: Metric = _optional(Metric(), Feature.METRIC)
    constraints: Sequence[GroundConstraint] = _optional((), Feature.CONSTRAINTS)
    """A plan must keep to these too. Posing a question compiles them away."""

    @cached_property
    def features(self) -> Feature:
        """A field with a default must name its feature, or this raises `KeyError`."""
        features = self.numbers.features
        for part in fields(self):
            if part.default is not MISSING or part.default_factory is not MISSING:
                feature = part.metadata["feature"]
                features |= feature if getattr(self, part.name) else Feature.NONE
        return features

    @property
    def unconstrained(self) -> "Task":
        return replace(self, constraints=()) if self.constraints else self

    @property
    def num_facts(self) -> int:
        return len(self.fact_names)

    @property
    def num_fluents(self) -> int:
        return len(self.initial)

    @property
    def num_actions(self) -> int:
        return len(self.costs)

    def written_cost(self, units: Number) -> Cost:
        """The metric's value after a plan of this cost, as the user would write it."""
        return as_written(self.metric.start + units * self._cost_unit)

    def written_change(self, units: Number) -> Cost:
        """What an action of this cost adds to the metric."""
        return as_written(units * self._cost_unit)

    def written_costs(self, plan: Sequence[int]) -> list[Cost]:
        """What each action of a legal plan adds to the metric."""
        units = self.costs[list(plan)].tolist()
        if Feature.VARIABLE_COSTS in self.features:
            units = list(map(self.step_cost, plan, self.trajectory(plan)))
        return list(map(cache(self.written_change), units))

    def cost_in_units(self, written: Cost) -> Number:
        """The inverse of `written_cost`."""
        return exact((Fraction(written) - self.metric.start) / self._cost_unit)

    @cached_property
    def _cost_unit(self) -> Number:
        return exact(Fraction(self.metric.factor, 10**self.cost_decimals))

    def plan_cost(self, plan: Sequence[int]) -> Number:
        """Of a legal plan."""
        if Feature.VARIABLE_COSTS in self.features:
            return exact(sum(map(self.step_cost, plan, self.trajectory(plan))))
        return sum(self.costs[list(plan)].tolist())

    # The meaning of an action, in its plainest form. Encodings and kernels are tested against it.

    def initial_state(self) -> State:
        values = [variable.initial for variable in self.numbers.variables]
        return self.derive(np.flatnonzero(self.initial).tolist(), values)

    def is_goal(self, state: State) -> bool:
        return holds(self.goal.tolist(), state)

    def is_applicable(self, action: int, state: State) -> bool:
        return holds(self.preconditions.row(action).tolist(), state)

    def fired_effects(self, action: int, state: State) -> list[int]:
        """The literals that the action sets. Conditions read the state before the action."""
        fired: list[int] = self.effects.row(action).tolist()
        for effect in self.conditional_by_action.row(action).tolist():
            if holds(self.conditional.conditions.row(effect).tolist(), state):
                fired.append(int(self.conditional.literals[effect]))
        return fired

    def fired_changes(self, action: int, state: State) -> list[NumericEffect]:
        return [e for e in self.numbers.effects_of(action) if holds(e.condition, state)]

    def step_cost(self, action: int, state: State) -> Number:
        priced = [e for e in self.fired_changes(action, state) if e.variable == COST]
        return int(self.costs[action]) + sum(e.change(values_in(state)) for e in priced)

    def successor(self, action: int, state: State) -> State:
        """The state after the action. When a fluent is both added and deleted, the add wins."""
        fired = self.fired_effects(action, state)
        deleted = {lit >> 1 for lit in fired if lit & 1}
        added = {lit >> 1 for lit in fired if not lit & 1}
        before = values_in(state)
        values = list(before)
        for effect in self.fired_changes(action, state):
            if (variable := effect.variable) != COST:
                total = values[variable] + effect.change(before)
                values[variable] = self.numbers.checked(variable, total)
        kept = state.difference(deleted, range(self.num_fluents, self.num_facts))
        return self.derive(chain(kept, added), values)

    def trajectory(self, plan: Iterable[int]) -> list[State]:
        """The states along a plan, the start included. Stops before an inapplicable action."""
        states = [self.initial_state()]
        for action in plan:
            if not self.is_applicable(action, states[-1]):
                break
            states.append(self.successor(action, states[-1]))
        return states

    def world(self, state: State) -> State:
        """The part of a state that counts when no state may be revisited."""
        first_monitor = self.num_fluents - self.num_monitors
        return _state((fact for fact in state if fact < first_monitor), values_in(state))

    def derive(self, fluents: Iterable[int], values: Sequence[Number] = ()) -> State:
        """The state in which just these fluents are true."""
        true = {*fluents, *(each.fact for each in self.numbers.conditions if each.holds(values))}
        for rules, waiting_on in self._strata:
            pending = list(rules)
            while pending:
                head, body = pending.pop()
                if head not in true and all((lit >> 1 in true) != lit & 1 for lit in body):
                    true.add(head)
                    pending += waiting_on.get(head, ())
        return _state(true, values)

    @cached_property
    def conditional_by_action(self) -> Rows:
        """For each action, the indices of its conditional effects."""
        actions = self.conditional.actions
        return Rows.grouped(actions, np.arange(len(actions)), self.num_actions)

    @cached_property
    def effect_conditions(self) -> Rows:
        """For each action, the literals that its effect conditions read."""
        actions, conditions, _ = self.conditional
        return Rows.grouped(actions[conditions.owners], conditions.items, self.num_actions)

    @cached_property
    def possible_effects(self) -> Rows:
        """For each action, every literal that it may set."""
        if not len(self.conditional.actions):
            return self.effects
        conditional = self.conditional_by_action.with_items(self.conditional.literals)
        return self.effects.beside(conditional).distinct()

    @cached_property
    def _strata(self) -> list[tuple[list["_Rule"], dict[int, list["_Rule"]]]]:
        strata: dict[int, tuple[list[_Rule], dict[int, list[_Rule]]]] = {}
        heads, bodies, levels = self.rules
        for head, body, level in zip(heads.tolist(), bodies.lists(), levels.tolist(), strict=True):
            rules, waiting_on = strata.setdefault(level, ([], {}))
            rules.append((head, body))
            for lit in body:
                waiting_on.setdefault(lit >> 1, []).append((head, body))
        return list(strata.values())


_Rule = tuple[int, list[int]]


def _state(facts: Iterable[int], values: Sequence[Number]) -> State:
    if not values:
        return frozenset(facts)
    state = NumericState(facts)
    state.values = tuple(values)
    return state
