"""The tables that every search over one set of actions shares."""

from typing import NamedTuple, cast

import numpy as np

from satplan.goap.search.heuristic import CONSTRAINTS, ENTRY_SIZE, Flows
from satplan.grounding.bits import IntegerField
from satplan.model.expressions import Assignment, Comparison, conjuncts
from satplan.model.schemas import Model
from satplan.rows import Ints, Rows
from satplan.search.pruning.stubborn import Links, link
from satplan.task import Task


class Domain(NamedTuple):
    task: Task
    """Its last action is idle. Its start, goal and costs do not count."""
    never: int
    in_range: int
    """The two spare fluents."""
    integers: Ints
    links: Links
    """In `set_by`, two subgoals for each integer follow the literals: to be higher, and lower."""
    wants: Rows
    """By action: its preconditions, with those subgoals in place of an integer's own literals."""
    flows: Flows


class _Flow(NamedTuple):
    """What an action does to a resource: the most it gains, and the least it uses up and needs."""

    action: int
    gain: int
    use: int
    need: int


def new_domain(
    model: Model, task: Task, numbers: list[IntegerField], never: int, in_range: int
) -> Domain:
    places = {field.name: place for place, field in enumerate(numbers)}
    flows: list[list[_Flow]] = [[] for _ in range(2 * len(numbers))]
    wanted: list[list[int]] = [[] for _ in model.schemas]
    for action, schema in enumerate(model.schemas.values()):
        needs = cast("list[Comparison]", model.needs[schema.name])
        stated = needs[: len(conjuncts(schema.precondition))]
        requires = {test.left.function: test.operator for test in stated}
        changes = {change.fluent.function: change for change in schema.assignments}
        for name in (name for name in requires | changes if name in places):
            tests = [test for test in needs if test.left.function == name]
            # Making room for an action that only moves an integer by one never pays: where there
            # is none, the action is not needed either.
            is_alone = len(changes) == 1 and name not in requires
            only_steps = is_alone and changes[name][1:] in (("+=", 1), ("+=", -1))
            sides = _sides(action, numbers[places[name]], tests, changes.get(name))
            for resource, flow in enumerate(sides, 2 * places[name]):
                flows[resource].append(flow)
                if requires.get(name) == "!=" or (flow.need and not only_steps):
                    wanted[action].append(2 * task.num_fluents + resource)

    is_plain = np.arange(task.num_facts) < task.num_fluents
    for field in numbers:
        is_plain[field.first : field.first + field.size] = False
    plain = task.preconditions.where(is_plain[task.preconditions.items >> 1])
    producers = Rows.of([flow.action for flow in row if flow.gain] for row in flows)
    links = link(task)
    links = links._replace(set_by=Rows.stacked(links.set_by, producers))
    wants = plain.beside(Rows.of(wanted))
    integers = [item for f in numbers for item in (f.first, f.first + f.size, f.span)]
    return Domain(task, never, in_range, np.array(integers, np.int64), links, wants, _packed(flows))


def _sides(
    action: int, field: IntegerField, tests: list[Comparison], change: Assignment | None
) -> list[_Flow]:
    """For an integer's level and for its headroom; nothing if the action never applies."""
    low, high = field.levels(tests)
    least = most = int(change.constant) if change else 0
    if change and change.operator == "=":
        least, most = least - field.min - high, most - field.min - low
    sides = [(most, low), (-least, field.span - high)] if low <= high else []
    return [_Flow(action, max(gain, 0), max(-gain, 0), need) for gain, need in sides]


def _packed(flows: list[list[_Flow]]) -> Flows:
    used: dict[int, set[int]] = {flow.action: set() for row in flows for flow in row}
    for resource, row in enumerate(flows):
        for flow in row:
            used[flow.action] |= {resource} if flow.use else set()
    recipes = [[used[flow.action] for flow in row if flow.gain] for row in flows]
    feeds = [(s, i) for s, each in enumerate(recipes) if each for i in set.intersection(*each)]
    depth = [0] * len(flows)
    for resource, ingredient in feeds * CONSTRAINTS:
        if ingredient != resource ^ 1:
            depth[ingredient] = max(depth[ingredient], depth[resource] + 1)
    return Flows(
        np.argsort(depth, kind="stable").astype(np.int64),
        ENTRY_SIZE * np.cumsum([0, *map(len, flows)], dtype=np.int64),
        np.array([item for row in flows for flow in row for item in (*flow, 0)], np.int64),
    )
