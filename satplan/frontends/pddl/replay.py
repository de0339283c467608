"""Running a plan on the problem as written, which checks the grounder independently."""

from collections.abc import Iterator, Sequence

from satplan.errors import InputError, did_you_mean
from satplan.frontends.pddl.costs import Prices, as_written
from satplan.frontends.pddl.model import (
    Definition,
    Formula,
    Number,
    Quantified,
    Schema,
    conjuncts,
    show,
    show_types,
)
from satplan.frontends.pddl.world import Binding, Fact, World
from satplan.model.calls import join_call, split_call
from satplan.model.plans import Validation
from satplan.results import Cost
from satplan.results.words import plural


def replay(definition: Definition, plan: Sequence[str]) -> Validation:
    steps = [join_call(split_call(action.lower())) for action in plan]
    world, prices = World(definition), Prices(definition)
    history: list[list[Fact]] = []
    cost: Number = 0
    for step, action in enumerate(steps, 1):
        try:
            schema, binding = bind_action(definition, action)
        except InputError as error:
            return Validation.bad_step(steps, step, error.cause)
        for part, instance in _false_parts(world, schema.precondition, binding):
            culprit = _step_that_undid(world, history, part, instance)
            return Validation.blocked(steps, step, show(part, instance), culprit)
        cost += prices.of(schema, binding)
        history.append(_changes(world, schema, binding))
        world.flip(history[-1])
    unmet = [show(*false) for false in _false_parts(world, definition.goal, {})]
    return Validation.finished(steps, as_written(cost), unmet)


def bind_action(definition: Definition, text: str) -> tuple[Schema, Binding]:
    name, *objects = split_call(text.lower()) or [""]
    schema = definition.schemas.get(name)
    if schema is None:
        raise InputError(f"unknown action '{name}'{did_you_mean(name, definition.schemas)}")
    if len(objects) != len(schema.parameters):
        wanted = plural(len(schema.parameters), "argument")
        raise InputError(f"'{name}' takes {wanted}, not {len(objects)}")
    for place, (value, types) in enumerate(
        zip(objects, schema.parameters.values(), strict=True), 1
    ):
        if value not in definition.members[types]:
            if value not in definition.objects:
                raise InputError(
                    f"unknown object '{value}'{did_you_mean(value, definition.objects)}"
                )
            wanted = f"argument {place} of '{name}' must have type {show_types(types)}"
            raise InputError(f"{wanted}, which '{value}' has not")
    return schema, dict(zip(schema.parameters, objects, strict=True))


def _changes(world: World, schema: Schema, binding: Binding) -> list[Fact]:
    """The facts that the action flips. Conditions read the state before it, and an add wins."""
    after: dict[Fact, bool] = {}
    for effect in schema.effects:
        if effect.literals:
            for instance in world.instances(effect.variables, effect.condition, binding):
                for predicate, terms, positive in effect.literals:
                    fact = predicate, tuple([instance.get(term, term) for term in terms])
                    after[fact] = positive or after.get(fact, False)
    return [fact for fact, value in after.items() if world.is_stored(fact) != value]


def _false_parts(
    world: World, formula: Formula, binding: Binding
) -> Iterator[tuple[Formula, Binding]]:
    """The smallest parts that must hold and do not, looking inside `and` and `forall`."""
    for part in conjuncts(formula):
        if isinstance(part, Quantified) and part.needs_all:
            found = world.deciding_instances(part, binding)
            for instance in sorted(found, key=lambda values: sorted(values.items())):
                yield from _false_parts(world, part.body, instance)
        elif not world.holds(part, binding):
            yield part, binding


def _step_that_undid(
    world: World, history: list[list[Fact]], condition: Formula, binding: Binding
) -> int | None:
    """Rewind `world` to the last state in which the condition held."""
    for step in range(len(history), 0, -1):
        world.flip(history[step - 1])
        if world.holds(condition, binding):
            return step
    return None


class Replayer:
    """Replays many similar plans. It works out each action in each state only once."""

    _MOST_STATES = 100_000

    def __init__(self, definition: Definition) -> None:
        self._definition = definition
        self._world, self._prices = World(definition), Prices(definition)
        self._current: frozenset[Fact] = frozenset()
        """A state is the set of facts that differ from the start."""
        self._states: dict[frozenset[Fact], frozenset[Fact]] = {}
        self._steps: dict[tuple[frozenset[Fact], str], tuple[frozenset[Fact], Number]] = {}

    def __call__(self, plan: Sequence[str]) -> Cost | None:
        """The plan's cost, or None if it is invalid."""
        if len(self._states) > self._MOST_STATES:
            self._states.clear()
            self._steps.clear()
        state: frozenset[Fact] = frozenset()
        cost: Number = 0
        for action in plan:
            step = self._steps.get((state, action)) or self._take(state, action)
            if step is None:
                return None
            state = step[0]
            cost += step[1]
        return as_written(cost) if self._at(state).holds(self._definition.goal, {}) else None

    def _take(self, state: frozenset[Fact], action: str) -> tuple[frozenset[Fact], Number] | None:
        schema, binding = bind_action(self._definition, action)
        if not self._at(state).holds(schema.precondition, binding):
            return None
        after = state.symmetric_difference(_changes(self._world, schema, binding))
        after = self._states.setdefault(after, after)  # one object a state makes lookups quick
        self._steps[state, action] = step = after, self._prices.of(schema, binding)
        return step

    def _at(self, state: frozenset[Fact]) -> World:
        self._world.flip(list(self._current ^ state))
        self._current = state
        return self._world
