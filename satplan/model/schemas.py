"""The typed, lifted model that every front end builds."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, cast

from satplan.errors import InputError
from satplan.model import expressions as ex
from satplan.model.calls import join_call

MAX_CONSTRAINTS = 100_000
TOO_MANY_CONSTRAINTS = f"the instances of the constraints are over the limit of {MAX_CONSTRAINTS:,}"


class Boolean:
    """Like `Integer` and `Enum`, a kind of state variable."""


class Integer(NamedTuple):
    min: int
    max: int
    clamps: bool = False
    """Whether an effect that would leave the range stops at its end, and so always applies."""


class Enum(NamedTuple):
    names: tuple[str | int, ...]


Kind = Boolean | Integer | Enum


class Effect(NamedTuple):
    """For every value of `variables` under which `condition` held before the action."""

    variables: ex.Variables
    condition: ex.Formula
    literals: list[ex.Atom]
    costs: list[ex.Expression]
    assignments: Sequence[ex.Assignment] = ()


class Schema(NamedTuple):
    name: str
    parameters: ex.Variables
    precondition: ex.Formula
    effects: list[Effect]
    outcome: ex.Term | None = None
    """In place of `effects`, for a model file's action with expressions: its cost and its updates.
    The first conjuncts of its precondition then say that each parameter is `in` its list."""

    @property
    def assignments(self) -> list[ex.Assignment]:
        return [assignment for effect in self.effects for assignment in effect.assignments]

    def substituted(self, meanings: Mapping[ex.Fluent, ex.Expression]) -> "Schema":
        """With these expressions wherever it reads those fluents."""
        effects = [
            effect._replace(
                condition=ex.substituted(effect.condition, meanings),
                costs=[ex.substituted(cost, meanings) for cost in effect.costs],
                assignments=[
                    change._replace(value=ex.substituted(change.expression, meanings))
                    for change in effect.assignments
                ],
            )
            for effect in self.effects
        ]
        return self._replace(
            precondition=ex.substituted(self.precondition, meanings), effects=effects
        )


class Durative(NamedTuple):
    """The rest of a durative action, whose schema is its start. Any part may read `DURATION`."""

    duration: tuple[ex.Relation, ...]
    """Each has `DURATION` on its left, and reads the state before the start."""
    invariant: ex.Formula
    end: Schema
    memory: tuple[Effect, ...] = ()
    """Set hidden facts at the start, for conditional effects of the end. Where an action overlaps
    itself, each occurrence has its own."""


class Axiom(NamedTuple):
    head: ex.Atom
    parameters: ex.Variables
    body: ex.Formula


class Constraint(NamedTuple):
    """On the states of a plan, the start included. `model.constraints` says what it means."""

    kind: str
    """`always`, `never`, `sometime`, `at-most-once`, `sometime-before` or `sometime-after`."""
    condition: ex.Formula
    other: ex.Formula = ex.TRUE
    """What must hold before the condition, or after it."""
    text: str | None = None
    """The condition as it was typed, if it is the question's and not the problem's."""

    def __str__(self) -> str:
        if self.text is not None:
            return f"{self.kind} {self.text}"
        parts = [self.condition, self.other][: 1 + self.kind.startswith("sometime-")]
        return join_call([self.kind, *(ex.show(part, {}) for part in parts)])


@dataclass(eq=False)
class Model:
    name: str
    schemas: dict[str, Schema] = field(default_factory=dict)
    goal: ex.Formula = ex.TRUE
    objects: list[str] = field(default_factory=list)
    members: dict[ex.Types, dict[str, None]] = field(default_factory=dict)
    """The objects of each type that some variable has, as an ordered set."""
    arities: dict[str, int] = field(default_factory=dict)
    init: dict[str, set[ex.Objects]] = field(default_factory=dict)
    """The true facts of each predicate."""
    timeless: set[ex.Fact] = field(default_factory=set)
    """Facts of `init` that stay true whatever an effect says."""
    axioms: list[Axiom] = field(default_factory=list)
    strata: dict[str, int] = field(default_factory=dict)
    """For each derived predicate."""
    kinds: dict[str, Kind] = field(default_factory=dict)
    """The state variables: functions with a declared, finite set of values."""
    values: dict[ex.Fluent, ex.Value] = field(default_factory=dict)
    """Of all functions, at the start."""
    has_metric: bool = False
    """Whether a plan costs the sum of its effects' `costs`. If not, every action costs 1."""
    metric: ex.Expression | None = None
    """If given, a plan's cost is this in its last state instead. It is linear. A timed plan with
    neither kind of metric costs its makespan."""
    maximises: bool = False
    durative: dict[str, Durative] = field(default_factory=dict)
    """By the name of the schema."""
    timed: list[tuple[ex.Number, list[Effect]]] = field(default_factory=list)
    """Timed initial literals and values: each time once, in order, with what happens then."""
    constraints: list[Constraint] = field(default_factory=list)
    is_pruned: bool = True
    """Whether the task leaves out what cannot apply or change. If not, conditions must be
    conjunctions, and no action may name a fact twice in its precondition or in its effects. Only
    effects, and preconditions that are positive, may then name a timeless fact."""
    path: str | None = None
    init_line: int | None = None
    """The place for errors that only show once an action is instantiated."""
    locate: Callable[[str, Sequence[str]], InputError] | None = None
    """For a model file: makes such an error, from its cause and the keys that lead to its line."""

    @cached_property
    def changing(self) -> set[str]:
        """The predicates that are derived or that some effect sets. The others are static."""
        return {atom.predicate for each in self.effects() for atom in each.literals} | {
            *self.strata
        }

    @cached_property
    def assigned(self) -> set[str]:
        """The functions that some effect changes. The others are static."""
        return {change.fluent.function for each in self.effects() for change in each.assignments}

    def effects(self) -> Iterator[Effect]:
        for schema in self.schemas.values():
            yield from schema.effects
        for durative in self.durative.values():
            yield from (*durative.end.effects, *durative.memory)
        for _, effects in self.timed:
            yield from effects

    def is_static(self, part: ex.Formula | ex.Expression) -> bool:
        """Whether it has one value in all states."""
        if any(f == ex.DURATION or f.function in self.assigned for f in ex.fluents_in(part)):
            return False
        return not any(atom.predicate in self.changing for atom in ex.atoms_in(part))

    def fixed_duration(self, name: str) -> ex.Expression | None:
        """Of a durative action, unless it is chosen or depends on the state."""
        limits = self.durative[name].duration
        return next((e for _, sign, e in limits if sign == "=" and self.is_static(e)), None)

    @property
    def is_temporal(self) -> bool:
        return bool(self.durative or self.timed)

    @property
    def is_numeric(self) -> bool:
        return not self.kinds and (bool(self.assigned) or self.metric is not None)

    def number(self, fluent: ex.Fluent) -> ex.Number:
        """Its value at the start, or 0 if it has none."""
        return cast("ex.Number", self.values.get(fluent, 0))

    @cached_property
    def needs(self) -> dict[str, list[ex.Formula]]:
        """By schema: its precondition's conjuncts, and what keeps its increments within range."""
        needs = {name: list(ex.conjuncts(s.precondition)) for name, s in self.schemas.items()}
        for name, schema in self.schemas.items():
            needs[name] += [schema.outcome] if schema.outcome else []
            for change in schema.assignments:
                kind = self.kinds.get(change.fluent.function)
                if change.operator == "+=" and isinstance(kind, Integer):
                    step = int(change.constant)
                    sign, end = ("<=", kind.max) if step > 0 else (">=", kind.min)
                    needs[name].append(ex.Comparison(change.fluent, sign, end - step))
        return needs
