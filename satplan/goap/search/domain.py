"""The tables that every search over one set of actions shares."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from satplan.goap.search.heuristic import CONSTRAINTS, ENTRY_SIZE, Flows
from satplan.grounding.bits import Change, IntegerField
from satplan.grounding.instances import Instance
from satplan.model.expressions import Comparison, fluents_in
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
    actions: Sequence[Instance], task: Task, numbers: list[IntegerField], never: int, in_range: int
) -> Domain:
    places = {field.name: place for place, field in enumerate(numbers)}
    flows: list[list[_Flow]] = [[] for _ in range(2 * len(numbers))]
    wanted: list[list[int]] = [[] for _ in actions]
    links, owner = link(task), np.full(task.num_facts, -1)
    for place, field in enumerate(numbers):
        owner[field.first : field.first + field.size] = place
    for action, (schema, _, needs, changes, *_) in enumerate(actions):
        tests = [test for test in needs if isinstance(test, Comparison)]
        changes = [change for change in changes if change.operator != "clear"]
        names = [*(test.left.function for test in tests), *(change.name for change in changes)]
        is_simple = len(tests) == len(needs) and all(
            not change.when and isinstance(change.value, int | str) for change in changes
        )
        if not is_simple:  # it may need any integer that it reads to be higher, or lower
            read = links.relies_on.row(action).tolist()
            wanted[action] = [lit for lit in read if owner[lit >> 1] < 0]
            names += [numbers[owner[lit >> 1]].name for lit in read if owner[lit >> 1] >= 0]
        for name in (name for name in dict.fromkeys(names) if name in places):
            own = [test for test in tests if test.left.function == name]
            moves = [change for change in changes if change.name == name]
            # Making room for an action that only moves an integer by one never pays: where there
            # is none, the action is not needed either.
            is_stated = schema.outcome or (name, ()) in fluents_in(schema.precondition)
            only_steps = not is_stated and [c[1:] for c in changes] in (
                [(name, "+=", 1)],
                [(name, "+=", -1)],
            )
            wants_both = not is_simple or any(test.operator == "!=" for test in own)
            sides = _sides(action, numbers[places[name]], own, moves, is_simple)
            for resource, flow in enumerate(sides, 2 * places[name]):
                flows[resource].append(flow)
                if wants_both or (flow.need and not only_steps):
                    wanted[action].append(2 * task.num_fluents + resource)

    is_plain = (np.arange(task.num_facts) < task.num_fluents) & (owner < 0)
    plain = task.preconditions.where(is_plain[task.preconditions.items >> 1])
    producers = Rows.of([flow.action for flow in row if flow.gain] for row in flows)
    links = links._replace(set_by=Rows.stacked(links.set_by, producers))
    wants = plain.beside(Rows.of(wanted))
    integers = [item for f in numbers for item in (f.first, f.first + f.size, f.span)]
    return Domain(task, never, in_range, np.array(integers, np.int64), links, wants, _packed(flows))


def _sides(
    action: int, field: IntegerField, tests: list[Comparison], changes: list[Change], is_sure: bool
) -> list[_Flow]:
    """For an integer's level and for its headroom; nothing if the action never applies."""
    low, high = field.levels(tests)
    steps = [] if is_sure and changes else [0]
    for _, _, operator, value in changes:
        if not isinstance(value, int):
            steps += [-high, field.span - low]
        else:
            steps += [value] if operator == "+=" else [value - field.min - n for n in (high, low)]
    least, most = min(steps), max(steps)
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
