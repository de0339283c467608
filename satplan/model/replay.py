"""Running a plan on the model as written, which checks the grounder independently."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import lru_cache
from itertools import chain, groupby
from typing import Any

from satplan.errors import InputError, did_you_mean
from satplan.model import expressions as ex
from satplan.model.calls import Notation, join_call
from satplan.model.constraints import Phase, Tracker
from satplan.model.costs import cost_of
from satplan.model.happening import Happening, access_of
from satplan.model.schemas import Constraint, Model, Schema
from satplan.model.world import Binding, Changes, Inapplicable, World
from satplan.results import Cost, Status, as_written
from satplan.results.mistakes import Mistake
from satplan.results.words import number, plural

_Difference = frozenset[tuple[ex.Fact, ex.Value | None]]
"""A state, as what differs from the start."""


@dataclass(frozen=True)
class Validation:
    valid: bool | None
    """None only if a limit came before the replay ended; `status` is then `unknown`."""
    plan: list[str] = field(default_factory=list)
    length: int = 0
    cost: Cost | None = None
    """Known once every step is legal, even if the goal is then unmet."""
    failed_step: int | None = None
    """The first step that cannot be taken, counted from 1. 0 if the start breaks a constraint."""
    reason: str | None = None
    """Why the plan is invalid, as a sentence without its full stop."""
    condition: str | None = None
    """The precondition that is false at `failed_step`, or the constraint that it breaks."""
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
    makespan: Cost | None = None
    """Of a timed plan, once every step is legal."""
    time: Cost | None = None
    """When a timed plan fails."""
    is_rounded: bool = False
    """Whether a timed plan gives a rounded number for a time that it could not write in full."""
    mistake: Mistake | None = None
    """The kind of `reason`. Every invalid answer has one."""


class MalformedAction(InputError):
    """A call that is no action of the problem, in any state."""

    mistake = Mistake.UNKNOWN_ACTION

    @staticmethod
    def of(mistake: Mistake, cause: str) -> "MalformedAction":
        error = MalformedAction(cause)
        error.mistake = mistake
        return error


def replay(
    model: Model, notation: Notation, plan: Sequence[str], starts: Sequence[Decimal] | None
) -> Validation:
    steps = [join_call(notation.words(action)) for action in plan]
    world, tracker = World(model), Tracker(model)
    history: list[Changes] = []  # what each step overwrote
    cost: ex.Number = 0

    def invalid(step: int, mistake: Mistake, reason: str, **details: Any) -> Validation:
        return Validation(False, steps, len(steps), None, step, reason, mistake=mistake, **details)

    def blocked(step: int, schema: Schema, binding: Binding) -> Validation | None:
        for part, instance in false_parts(world, model.needs[schema.name], binding):
            values = world.values_read(part, instance)
            culprit = _step_that_undid(world, history, part, instance)
            condition, since = ex.show(part, instance), "has been false from the start"
            if culprit:
                since = f"step {culprit}, {steps[culprit - 1]}, made false"
            reason = f"{steps[step - 1]} needs {condition}, which {since}{in_words(values)}"
            details = {"condition": condition, "caused_by": culprit, "values": values}
            return invalid(step, Mistake.PRECONDITION, reason, **details)
        try:
            if model.is_numeric:
                world.changes(schema, binding)
        except Inapplicable as fault:
            return invalid(step, Mistake.UNDEFINED_EFFECT, f"{steps[step - 1]} {fault}")
        return None

    def breach(step: int, constraint: Constraint) -> Validation:
        text, values = broken_in_words(world, constraint)
        reason = f"{steps[step - 1] if step else 'the start'} {text}{in_words(values)}"
        return invalid(step, Mistake.CONSTRAINT, reason, condition=str(constraint), values=values)

    if broken := tracker.observe(world):
        return breach(0, broken)
    numbered = range(1, len(steps) + 1)
    for start, group in groupby(numbered, lambda step: starts[step - 1] if starts else step):
        together, actions = list(group), []
        happening = Happening(model) if len(together) > 1 else None
        for step in together:
            try:
                action = bind_action(model, notation, steps[step - 1])
            except MalformedAction as error:
                return invalid(step, error.mistake, error.cause)
            if happening:
                try:
                    access = access_of(world, *action)
                except Inapplicable as fault:
                    return invalid(step, Mistake.UNDEFINED_EFFECT, f"{steps[step - 1]} {fault}")
                clash = happening.clash(access)
                happening.add(step, access)
                if clash:
                    other = f"step {clash[0]}, {steps[clash[0] - 1]}"
                    reason = f"{steps[step - 1]} is simultaneous with {other}, at time {start}"
                    return invalid(step, Mistake.TIMING, f"{reason}, but {clash[1]}")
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
        if broken := tracker.observe(world, chain(*history[together[0] - 1 :])):
            return breach(together[-1], broken)
    cost = cost if model.metric is None else world.metric(len(steps))
    return judged(world, tracker, steps, cost)


def broken_in_words(world: World, constraint: Constraint) -> tuple[str, dict[str, Cost | None]]:
    """Words that follow what led to this state, and the numbers that matter there."""
    text, part, binding = f"breaks {constraint}", constraint.condition, Binding()
    if constraint.kind == "always":
        part, binding = next(false_parts(world, ex.conjuncts(part), {}))
        text += f", since {ex.show(part, binding)} is false" * (part != constraint.condition)
    return text, world.values_read(part, binding)


def judged(
    world: World, tracker: Tracker, steps: list[str], cost: ex.Number, **timing: Any
) -> Validation:
    """The verdict on a plan whose every step was legal, and that ended in this state."""
    legal = Validation(True, steps, len(steps), as_written(cost), **timing)
    unmet_parts = list(false_parts(world, ex.conjuncts(world.model.goal), {}))
    if not (unmet := [*(ex.show(*part) for part in unmet_parts), *map(str, tracker.unmet())]):
        return legal
    shown = ", ".join(unmet[:10]) + (", ..." if len(unmet) > 10 else "")
    values = {name: v for part in unmet_parts for name, v in world.values_read(*part).items()}
    reason = f"the plan ends without reaching the goal; unmet: {shown}{in_words(values)}"
    failure = replace(legal, valid=False, reason=reason, unmet_goals=unmet, values=values)
    return replace(failure, mistake=Mistake.GOAL if unmet_parts else Mistake.CONSTRAINT)


def in_words(values: dict[str, Cost | None]) -> str:
    said = [f"{n} has no value" if v is None else f"{n} is {number(v)}" for n, v in values.items()]
    return "; " + ", ".join(said[:10]) + (", ..." if len(said) > 10 else "") if said else ""


def bind_action(model: Model, notation: Notation, text: str) -> tuple[Schema, Binding]:
    name, *objects = words = notation.words(text)
    fault = notation.fault(words)

    def malformed(mistake: Mistake, cause: str) -> MalformedAction:
        return MalformedAction.of(mistake, fault or cause)

    if (schema := model.schemas.get(name)) is None:
        cause = f"unknown action '{name}'{did_you_mean(name, model.schemas)}"
        raise malformed(Mistake.UNKNOWN_ACTION, cause)
    if len(objects) != len(schema.parameters):
        wanted = plural(len(schema.parameters), "argument")
        raise malformed(Mistake.WRONG_ARITY, f"'{name}' takes {wanted}, not {len(objects)}")
    binding = dict(zip(schema.parameters, objects, strict=True))
    for place, (parameter, types) in enumerate(schema.parameters.items(), 1):
        if (value := binding[parameter]) not in model.members[types]:
            if value not in model.objects:
                cause = f"unknown object '{value}'{did_you_mean(value, model.objects)}"
                raise malformed(Mistake.UNKNOWN_OBJECT, cause)
            wanted = f"argument {place} of '{name}' must have type {ex.show_types(types)}"
            raise malformed(Mistake.WRONG_TYPE, f"{wanted}, which '{value}' has not")
    if fault:
        raise malformed(Mistake.PRECONDITION, fault)
    return schema, binding


def false_parts(
    world: World, parts: Iterable[ex.Formula], binding: Binding
) -> Iterator[tuple[ex.Formula, Binding]]:
    """The smallest parts that must hold and do not, looking inside `forall`."""
    for part in parts:
        if isinstance(part, ex.Quantified) and part.needs_all:
            found = world.deciding_instances(part, binding)
            for instance in sorted(found, key=lambda values: sorted(values.items())):
                yield from false_parts(world, ex.conjuncts(part.body), instance)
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
        self._tracker = Tracker(model)
        self._first_phases = tuple(self._tracker.phases)
        self._observed = lru_cache(self._MOST_STATES)(self._observe)

    def __call__(self, plan: Sequence[str]) -> Cost | None:
        """The plan's cost, or None if it is invalid."""
        if len(self._states) > self._MOST_STATES:
            self._states.clear()
            self._steps.clear()
        state: _Difference = frozenset()
        cost: ex.Number = 0
        phases = self._first_phases and self._observed(self._first_phases, state)
        for action in plan:
            step = self._steps.get((state, action)) or self._take(state, action)
            if step is None:
                return None
            state = step[0]
            cost += step[1]
            phases = phases and self._observed(phases, state)
        if Phase.OWING in phases or Phase.BROKEN in phases:
            return None
        if not (world := self._at(state)).holds(self._model.goal, {}):
            return None
        return as_written(cost if self._model.metric is None else world.metric(len(plan)))

    def _observe(self, phases: tuple[Phase, ...], state: _Difference) -> tuple[Phase, ...]:
        self._tracker.phases = list(phases)
        self._tracker.observe(self._at(state))
        return tuple(self._tracker.phases)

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
