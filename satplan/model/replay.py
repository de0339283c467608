"""Running a plan on the model as written, which checks the grounder independently."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import partial
from itertools import groupby

from satplan.errors import InputError, did_you_mean
from satplan.model import expressions as ex
from satplan.model.calls import Notation, join_call
from satplan.model.costs import cost_of
from satplan.model.schemas import Model, Schema
from satplan.model.world import Binding, Changes, Inapplicable, World
from satplan.results import Cost, Status, as_written
from satplan.results.words import number, plural

_Difference = frozenset[tuple[ex.Fact, ex.Value | None]]
"""A state, as what differs from the start."""
_Scope = dict[str, str | ex.Types]
_Pattern = tuple[str, tuple[str | ex.Types, ...]]
"""Facts that a condition reads. A type stands for each of its objects."""


@dataclass(frozen=True)
class Validation:
    valid: bool | None
    """None only if a limit came before the replay ended; `status` is then `unknown`."""
    plan: list[str] = field(default_factory=list)
    length: int = 0
    cost: Cost | None = None
    """Known once every step is legal, even if the goal is then unmet."""
    failed_step: int | None = None
    """The first step that cannot be taken, counted from 1."""
    reason: str | None = None
    """Why the plan is invalid, as a sentence without its full stop."""
    condition: str | None = None
    """The precondition that is false at `failed_step`."""
    caused_by: int | None = None
    """The earlier step that made `condition` false; None if it has been false from the start."""
    unmet_goals: list[str] = field(default_factory=list)
    best_status: Status | None = None
    """With `optimal=True`: how the search for the best plan ended."""
    optimal: bool | None = None
    """If asked and settled: whether no plan is cheaper."""
    best_cost: Cost | None = None
    """The cost of the cheapest plan known; the optimum if `best_status` is `optimal`."""
    best_plan: list[str] | None = None
    lower_bound: Cost | None = None
    gap: Cost | None = None
    """`cost` minus `best_cost`."""
    message: str | None = None
    """The limit that stopped the replay, or the search for the best plan."""
    status: Status | None = None
    values: dict[str, Cost | None] = field(default_factory=dict)
    """The numbers that `condition` or `unmet_goals` read there. None is for one without a value."""


def replay(
    model: Model, notation: Notation, plan: Sequence[str], starts: Sequence[Decimal] | None
) -> Validation:
    steps = [join_call(notation.words(action)) for action in plan]
    world = World(model)
    history: list[Changes] = []  # what each step overwrote
    cost: ex.Number = 0
    invalid = partial(Validation, False, steps, len(steps))

    def blocked(step: int, schema: Schema, binding: Binding) -> Validation | None:
        for part, instance in _false_parts(world, model.needs[schema.name], binding):
            values = world.values_read(part, instance)
            culprit = _step_that_undid(world, history, part, instance)
            condition, since = ex.show(part, instance), "has been false from the start"
            if culprit:
                since = f"step {culprit}, {steps[culprit - 1]}, made false"
            reason = f"{steps[step - 1]} needs {condition}, which {since}{_where(values)}"
            failure = invalid(failed_step=step, reason=reason, condition=condition)
            return replace(failure, caused_by=culprit, values=values)
        try:
            if model.is_numeric:
                world.changes(schema, binding)
        except Inapplicable as fault:
            return invalid(failed_step=step, reason=f"{steps[step - 1]} {fault}")
        return None

    numbered = range(1, len(steps) + 1)
    for start, group in groupby(numbered, lambda step: starts[step - 1] if starts else step):
        together, actions = list(group), []
        happening = _Happening(world) if len(together) > 1 else None
        for step in together:
            try:
                action = bind_action(model, notation, steps[step - 1])
            except InputError as error:
                return invalid(failed_step=step, reason=error.cause)
            if happening:
                try:
                    clash = happening.add(step, *action)
                except Inapplicable:
                    clash = None  # `blocked` says why
                if clash:
                    other = f"step {clash[0]}, {steps[clash[0] - 1]}"
                    reason = f"{steps[step - 1]} is simultaneous with {other}, at time {start}"
                    return invalid(failed_step=step, reason=f"{reason}, but {clash[1]}")
                if failure := blocked(step, *action):
                    return failure
            actions.append(action)
        # Any order now gives the same state, but increments that add up may still leave a range.
        for step, action in zip(together, actions, strict=True):
            if failure := blocked(step, *action):
                return failure
            try:
                cost += cost_of(world, *action)
            except InputError as error:
                error.cause = f"step {step} cannot be judged: {error.cause}"
                raise
            history.append(world.update(world.changes(*action)))
    cost = cost if model.metric is None else world.metric(len(steps))
    false_parts = list(_false_parts(world, ex.conjuncts(model.goal), {}))
    unmet = [ex.show(*false) for false in false_parts]
    if not unmet:
        return Validation(True, steps, len(steps), as_written(cost))
    shown = ", ".join(unmet[:10]) + (", ..." if len(unmet) > 10 else "")
    values = {name: v for part in false_parts for name, v in world.values_read(*part).items()}
    reason = f"the plan ends without reaching the goal; unmet: {shown}{_where(values)}"
    return invalid(cost=as_written(cost), reason=reason, unmet_goals=unmet, values=values)


def _where(values: dict[str, Cost | None]) -> str:
    said = [f"{n} has no value" if v is None else f"{n} is {number(v)}" for n, v in values.items()]
    return "; " + ", ".join(said[:10]) + (", ..." if len(said) > 10 else "") if said else ""


def bind_action(model: Model, notation: Notation, text: str) -> tuple[Schema, Binding]:
    name, *objects = words = notation.words(text)
    if fault := notation.fault(words):
        raise InputError(fault)
    if (schema := model.schemas.get(name)) is None:
        raise InputError(f"unknown action '{name}'{did_you_mean(name, model.schemas)}")
    if len(objects) != len(schema.parameters):
        wanted = plural(len(schema.parameters), "argument")
        raise InputError(f"'{name}' takes {wanted}, not {len(objects)}")
    binding = dict(zip(schema.parameters, objects, strict=True))
    for place, (parameter, types) in enumerate(schema.parameters.items(), 1):
        if (value := binding[parameter]) not in model.members[types]:
            if value not in model.objects:
                raise InputError(f"unknown object '{value}'{did_you_mean(value, model.objects)}")
            wanted = f"argument {place} of '{name}' must have type {ex.show_types(types)}"
            raise InputError(f"{wanted}, which '{value}' has not")
    return schema, binding


def _false_parts(
    world: World, parts: Iterable[ex.Formula], binding: Binding
) -> Iterator[tuple[ex.Formula, Binding]]:
    """The smallest parts that must hold and do not, looking inside `forall`."""
    for part in parts:
        if isinstance(part, ex.Quantified) and part.needs_all:
            found = world.deciding_instances(part, binding)
            for instance in sorted(found, key=lambda values: sorted(values.items())):
                yield from _false_parts(world, ex.conjuncts(part.body), instance)
        elif not world.holds(part, binding):
            yield part, binding


def _step_that_undid(
    world: World, history: list[Changes], condition: ex.Formula, binding: Binding
) -> int | None:
    """Rewind `world` to the last state in which the condition held."""
    for step in range(len(history), 0, -1):
        world.update(history[step - 1])
        if world.holds(condition, binding):
            return step
    return None


class _Happening:
    """Actions at one time, under the mutex rule of PDDL 2.1 (Fox and Long 2003): none writes what
    another reads, and no two write one thing differently."""

    def __init__(self, world: World) -> None:
        self._world, self._model = world, world.model
        self._readers: dict[_Pattern, int] = {}
        self._open: list[_Pattern] = []
        """The patterns read that hold a type, and so cannot be looked up."""
        self._writers: defaultdict[ex.Fact, dict[object, int]] = defaultdict(dict)
        """By what is written: increments agree with each other, and so do equal truth values."""

    def add(self, step: int, schema: Schema, binding: Binding) -> tuple[int, str] | None:
        """An earlier step with which this one interferes, and how."""
        conditions: list[tuple[ex.Formula, _Scope]] = [
            (part, binding | effect.variables)
            for effect in schema.effects
            for part in (effect.condition, *map(_value_read, effect.assignments))
        ]
        reads = dict.fromkeys(self._reads([(schema.precondition, {**binding}), *conditions]))
        writes = [
            (
                fact,
                operator
                if operator == "+="
                else ((value,) if isinstance(value, bool | str) else step),
            )
            for fact, operator, value in self._world.writes(schema, binding)
        ]
        for pattern in reads:
            for fact in self._writers if _is_open(pattern) else self._writers.keys() & {pattern}:
                if self._matches(pattern, fact):
                    return min(self._writers[fact].values()), f"reads {self._which(fact)} sets"
        for fact, way in writes:
            for pattern in (fact, *self._open):
                if pattern in self._readers and self._matches(pattern, fact):
                    return self._readers[pattern], f"sets {self._which(fact)} reads"
            for other_way, other in self._writers.get(fact, {}).items():
                if other_way != way:
                    return other, f"sets {self._which(fact)} also sets"
        for fact, way in writes:
            self._writers[fact].setdefault(way, step)
        self._open += [p for p in reads if _is_open(p) and p not in self._readers]
        self._readers.update(dict.fromkeys(reads, step))
        return None

    def _reads(self, pending: list[tuple[ex.Formula, _Scope]]) -> Iterator[_Pattern]:
        """A derived predicate reads whatever its rules read."""
        seen: set[_Pattern] = set()
        for formula, scope in pending:
            if isinstance(formula, ex.Comparison):
                yield formula.left
            elif isinstance(formula, ex.Relation):
                for function, terms in ex.fluents_in(formula):
                    yield function, tuple(scope.get(term, term) for term in terms)
            elif isinstance(formula, ex.Junction):
                pending += [(part, scope) for part in formula.parts]
            elif not isinstance(formula, ex.Atom):
                pending.append((formula.body, {**scope, **formula.variables}))
            elif (read := (formula[0], tuple(scope.get(t, t) for t in formula.terms))) not in seen:
                seen.add(read)
                yield read
                for head, parameters, body in self._model.axioms:
                    if head.predicate == formula.predicate:
                        pending.append((body, dict(zip(parameters, read[1], strict=True))))

    def _matches(self, pattern: _Pattern, fact: ex.Fact) -> bool:
        return pattern[0] == fact[0] and all(
            term == name if isinstance(term, str) else name in self._model.members[term]
            for term, name in zip(pattern[1], fact[1], strict=True)
        )

    def _which(self, fact: ex.Fact) -> str:
        name = fact[0] if fact[0] in self._model.kinds else ex.show_expression(ex.Fluent(*fact), {})
        return f"{name}, which that step"


def _value_read(change: ex.Assignment) -> ex.Formula:
    """A formula that reads what the new value does."""
    return ex.Relation(change.expression, "=", 0)


def _is_open(pattern: _Pattern) -> bool:
    return not all(isinstance(term, str) for term in pattern[1])


class Replayer:
    """Replays many similar plans. It works out each action in each state only once."""

    _MOST_STATES = 100_000

    def __init__(self, model: Model, notation: Notation) -> None:
        self._model, self._notation, self._world = model, notation, World(model)
        self._start: Changes = {}
        """The first value of all that has changed so far."""
        self._current: _Difference = frozenset()
        self._states: dict[_Difference, _Difference] = {}
        self._steps: dict[tuple[_Difference, str], tuple[_Difference, ex.Number]] = {}

    def __call__(self, plan: Sequence[str]) -> Cost | None:
        """The plan's cost, or None if it is invalid."""
        if len(self._states) > self._MOST_STATES:
            self._states.clear()
            self._steps.clear()
        state: _Difference = frozenset()
        cost: ex.Number = 0
        for action in plan:
            step = self._steps.get((state, action)) or self._take(state, action)
            if step is None:
                return None
            state = step[0]
            cost += step[1]
        if not (world := self._at(state)).holds(self._model.goal, {}):
            return None
        return as_written(cost if self._model.metric is None else world.metric(len(plan)))

    def _take(self, state: _Difference, action: str) -> tuple[_Difference, ex.Number] | None:
        schema, binding = bind_action(self._model, self._notation, action)
        if not (world := self._at(state)).allows(schema, binding):
            return None
        try:
            changes, cost = world.changes(schema, binding), cost_of(world, schema, binding)
        except Inapplicable:
            return None
        old = world.update(changes)
        fresh = [(f, changes[f]) for f in old if changes[f] != self._start.setdefault(f, old[f])]
        after = state.difference(old.items()).union(fresh)
        self._current = self._states.setdefault(after, after)  # one object makes lookups quick
        self._steps[state, action] = step = self._current, cost
        return step

    def _at(self, state: _Difference) -> World:
        undone = {fact: self._start[fact] for fact, _ in self._current - state}
        self._world.update(undone | dict(state - self._current))
        self._current = state
        return self._world
