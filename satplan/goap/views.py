"""A planner's actions as the model has them: traces, text, and a problem for the other commands."""

from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Any, NamedTuple

from satplan.errors import InputError
from satplan.frontends.goap import Written
from satplan.frontends.goap.rules import Rules
from satplan.goap.action import Action, from_units
from satplan.goap.catalog import Catalog, Costs
from satplan.goap.world import WorldState
from satplan.model.expressions import conjuncts, show
from satplan.problem import Problem
from satplan.results import Cost


class Step(NamedTuple):
    action: Action
    state: WorldState
    """After the action."""
    cost: Cost
    """Of the plan so far."""


def follow(
    catalog: Catalog,
    state: Written,
    plan: Iterable[Action],
    costs: Costs | None,
    agent: object,
) -> tuple[list[Step], dict[str, Any]]:
    values: dict[str, Any] = catalog.codec.sensed(state)
    world, prices = catalog.world(values), catalog.prices_now(costs, agent)
    outward, steps, spent = catalog.codec.roster.outward, [], 0
    shown = WorldState({outward(n): v for n, v in catalog.codec.flat("state", state).items()})
    for action in plan:
        if not isinstance(action, Action):
            raise InputError(f"a plan is a list of Actions, such as result.plan, not of {action!r}")
        if (number := catalog.numbers.get(action)) is None or prices[number] < 0:
            break
        if not world.allows(*(step := catalog.step(number))):
            break
        world.update(changes := world.changes(*step))
        shown = shown | {outward(name): outward(value) for (name, _), value in changes.items()}
        values |= {name: value for (name, _), value in changes.items()}
        spent += prices[number]
        steps.append(Step(action, shown, from_units(spent)))
    return steps, values


def describe(catalog: Catalog) -> str:
    lines = []
    for action, schema in zip(catalog.spans, catalog.model.schemas.values(), strict=True):
        note = "" if action.enabled else ", not enabled"
        cost = "by a function" if callable(action.cost) else action.cost
        lines.append(f"{action.name} (cost {cost}{note})")
        parts: dict[str, Any] = {
            "let": [f"{name} = {text}" for name, text in action.let.items()],
            "requires": [show(part, {}) for part in conjuncts(schema.precondition)],
            "effects": [action.effects] if schema.outcome else schema.assignments,
        }
        lines += [f"  {key}: {', '.join(map(str, v))}" for key, v in parts.items() if v]
    changed = {change.name for instance in catalog.instances for change in instance.changes}
    given = [n for n in catalog.rules.mentioned if n not in changed and "[" not in n]
    lines += [f"No action changes {', '.join(given)}."] if given else []
    return "\n".join(lines)


def snapshot(
    catalog: Catalog,
    declared: dict[str, Any],
    state: Written,
    goal: Written | str,
    prices: memoryview,
) -> Problem:
    codec, outward = catalog.codec, catalog.codec.roster.outward
    tables = dict(declared["tables"])
    actions: list[tuple[str, Written]] = []
    for action, numbers in catalog.spans.items():
        entry, table = action.as_written(), dict[Any, Any]()
        for number in (number for number in numbers if prices[number] >= 0):
            arguments: list[Any] = [*catalog.actions[number].arguments.values()]
            *path, last = "", *arguments
            if None in arguments:  # it sets out from a target that is gone
                continue
            inner = reduce(lambda outer, key: outer.setdefault(key, {}), path, table)
            entry["cost"] = inner[last] = from_units(prices[number])
        if table and action.parameters:  # each choice of arguments has its own cost, or none
            tables[name := f"_costs_{len(actions)}"] = table[""]
            entry["cost"] = f"{name}[{', '.join(action.parameters)}]"
        actions += [(action.name, entry)] if table else []
    start = {
        outward(n): outward(v) for n, v in codec.sensed(state).items() if n not in codec.vacant
    }
    start = {
        n: bool(state[n])
        for n in state
        if isinstance(goal, Mapping) and n in goal and n not in codec.words.families
    } | start
    declared = codec.roster.declare(declared, by_name=True) | {"tables": tables}
    return Rules(declared, actions, start).pose(start, goal)
