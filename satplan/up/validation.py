"""Replaying the library's plans under the library's meaning."""

from collections import defaultdict
from fractions import Fraction
from typing import Any, NamedTuple

from satplan.model import expressions as ex
from satplan.model.calls import Notation
from satplan.model.constraints import Tracker
from satplan.model.expressions import show
from satplan.model.replay import bind_action, judged
from satplan.model.schemas import Model, Schema
from satplan.model.world import Binding, Changes, Inapplicable, World
from satplan.problem import Problem
from satplan.results import as_written
from satplan.up.timing import Window
from satplan.up.translation import Translation


class LibraryVerdict(NamedTuple):
    step: int | None
    """The one at fault, counted from 1."""
    reason: str | None
    """None if the plan is valid."""
    value: Fraction = Fraction(0)


def replay_sequence(translation: Translation, model: Model, plan: Any) -> LibraryVerdict:
    actions = translation.actions_of(plan.actions)
    replayed = Problem(model).replay(actions)
    step, reason = replayed.failed_step, replayed.reason
    if step is None and len(actions) < len(plan.actions):
        step, reason = len(actions) + 1, translation.foreign(plan.actions[len(actions)])
    return LibraryVerdict(step, reason, Fraction(replayed.cost or 0))


class _Part(NamedTuple):
    """A step of the plan, or as step 0 the problem itself."""

    step: int
    name: str
    binding: Binding


def replay_schedule(translation: Translation, model: Model, plan: Any) -> LibraryVerdict:
    """Unlike in PDDL, an event may read what another changes at the same time, and sees the old
    value. Only increases may then meet on one fluent."""
    steps = [step for _, step, _ in plan.timed_actions]
    actions, problem = translation.actions_of(steps), _Part(0, "the problem", {})
    if len(actions) < len(steps):
        return LibraryVerdict(len(actions) + 1, translation.foreign(steps[len(actions)]))
    events: defaultdict[ex.Number, list[tuple[_Part, Schema]]] = defaultdict(list)
    for time, effects in model.timed:
        events[time].append((problem, Schema("", {}, ex.TRUE, effects)))
    windows = [(problem, window) for window in translation.windows]
    for step, (start, _, duration) in enumerate(plan.timed_actions, 1):
        schema, binding = bind_action(model, Notation(), actions[step - 1])
        part, durative = _Part(step, actions[step - 1], binding), model.durative.get(schema.name)
        if start < 0 or (durative and (duration is None or duration < 0)):
            return LibraryVerdict(step, f"{part.name} needs a start and a duration from 0 up")
        if durative:
            limits = [limit._replace(left=duration) for limit in durative.duration]
            schema = schema._replace(precondition=ex.junction(True, [*limits, schema.precondition]))
            events[start + duration].append((part, durative.end))
            windows.append((part, Window(durative.invariant, start, start + duration, False)))
        events[start].append((part, schema))

    world, opened = World(model), list[tuple[_Part, Window]]()
    if broken := (tracker := Tracker(model)).observe(world):
        return LibraryVerdict(0, f"the start breaks {broken}")
    ends = {time for _, w in windows for time in (w.start, w.end) if time is not None}
    windows.sort(key=lambda pair: -pair[1].start)
    for now in sorted({*events, *ends}):
        needs = [(part, schema.precondition) for part, schema in events[now]]
        needs += [(part, window.condition) for part, window in opened]
        while windows and windows[-1][1].start == now:
            opened.append(windows.pop())
            needs += [(part, w.condition) for part, w in opened[-1:] if w.is_closed]
        if fault := _unmet(world, needs) or _happen(world, events[now]):
            return fault._replace(reason=f"at time {as_written(now)}, {fault.reason}")
        if broken := tracker.observe(world):
            return LibraryVerdict(0, f"at time {as_written(now)}, the plan breaks {broken}")
        opened = [(part, w) for part, w in opened if w.end is None or w.end > now]
    makespan = max([translation.least_makespan, *events])
    value = Fraction(makespan if model.metric is None else world.metric(makespan))
    fault = _unmet(world, [(part, window.condition) for part, window in opened])
    return fault or LibraryVerdict(None, judged(world, tracker, actions, value).reason, value)


def _unmet(world: World, needs: list[tuple[_Part, ex.Formula]]) -> LibraryVerdict | None:
    for (step, name, binding), formula in needs:
        for condition in ex.conjuncts(formula):
            if not world.holds(condition, binding):
                return LibraryVerdict(step, f"{name} needs {show(condition, binding)}")
    return None


def _happen(world: World, events: list[tuple[_Part, Schema]]) -> LibraryVerdict | None:
    after: Changes = {}
    assigned: set[ex.Fact] = set()
    for (step, name, binding), schema in events:
        try:
            changes: dict[ex.Fact, Any] = world.changes(schema, binding)
        except Inapplicable as fault:
            return LibraryVerdict(step, f"{name} {fault}")
        assigned |= {fact for fact, operator, _ in world.writes(schema, binding) if operator == "="}
        for fact in sorted(changes.keys() & after.keys()):
            if fact in assigned:
                return LibraryVerdict(step, f"{name} and another event both change {fact[0]}")
            changes[fact] += after[fact]
            changes[fact] -= world.number(ex.Fluent(*fact), {})
        after |= changes
    world.update(after)
    return None
