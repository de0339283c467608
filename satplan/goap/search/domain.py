"""The tables that every search over one set of actions shares."""

from typing import NamedTuple

import numpy as np

from satplan.frontends.goap.fields import Number
from satplan.frontends.goap.model import Model, Operator
from satplan.goap.search.stocks import ACCOUNTS, ENTRY_SIZE, Flows
from satplan.rows import Ints, Rows
from satplan.search.stubborn import Links, link
from satplan.task import Task


class Domain(NamedTuple):
    task: Task
    """Its last action is idle. Its start, goal and costs do not count."""
    never: int
    in_range: int
    """The two spare fluents."""
    integers: Ints
    links: Links
    """In `set_by`, two wishes for each integer follow the literals: to be higher, and lower."""
    wants: Rows
    """By action: its preconditions, with those wishes in place of an integer's own literals."""
    flows: Flows


class _Flow(NamedTuple):
    """What an action does to a stock: the most it gains, and the least it uses up and needs."""

    action: int
    gain: int
    use: int
    need: int


def new_domain(
    model: Model, task: Task, numbers: list[Number], never: int, in_range: int
) -> Domain:
    places = {field.name: place for place, field in enumerate(numbers)}
    flows: list[list[_Flow]] = [[] for _ in range(2 * len(numbers))]
    wanted_stocks: list[list[int]] = [[] for _ in model.operators]
    for action, operator in enumerate(model.operators):
        for name in (name for name in operator.requires | operator.effects if name in places):
            sides = _sides(model, action, numbers[places[name]])
            must_differ = name in operator.requires and operator.requires[name].negated
            for stock, flow in enumerate(sides, 2 * places[name]):
                flows[stock].append(flow)
                if must_differ or (flow.need and not _only_steps(operator, name)):
                    wanted_stocks[action].append(2 * task.num_fluents + stock)

    is_plain = np.arange(task.num_facts) < task.num_fluents
    for field in numbers:
        is_plain[field.first : field.first + field.size] = False
    plain = task.preconditions.where(is_plain[task.preconditions.items >> 1])
    producers = Rows.of([flow.action for flow in row if flow.gain] for row in flows)
    links = link(task)
    links = links._replace(set_by=Rows.stacked(links.set_by, producers))
    wants = plain.beside(Rows.of(wanted_stocks))
    integers = [item for f in numbers for item in (f.first, f.first + f.size, f.span)]
    return Domain(task, never, in_range, np.array(integers, np.int64), links, wants, _packed(flows))


def _sides(model: Model, action: int, field: Number) -> list[_Flow]:
    """For an integer's level and for its headroom; nothing if the action never applies."""
    operator = model.operators[action]
    low, high = field.levels([test for name, test in model.needs(operator) if name == field.name])
    change = operator.effects.get(field.name)
    least = most = int(change.value) if change else 0
    if change and not change.is_increment:
        least, most = least - field.min - high, most - field.min - low
    sides = [(most, low), (-least, field.span - high)] if low <= high else []
    return [_Flow(action, max(gain, 0), max(-gain, 0), need) for gain, need in sides]


def _only_steps(operator: Operator, name: str) -> bool:
    """Whether all that it does is to move an integer by one.

    Making room for such an action never pays: where there is none, it is not needed either.
    """
    is_alone = operator.effects.keys() == {name} and name not in operator.requires
    return is_alone and operator.effects[name] in ((1, True), (-1, True))


def _packed(flows: list[list[_Flow]]) -> Flows:
    used: dict[int, set[int]] = {flow.action: set() for row in flows for flow in row}
    for stock, row in enumerate(flows):
        for flow in row:
            used[flow.action] |= {stock} if flow.use else set()
    recipes = [[used[flow.action] for flow in row if flow.gain] for row in flows]
    feeds = [(s, i) for s, each in enumerate(recipes) if each for i in set.intersection(*each)]
    depth = [0] * len(flows)
    for stock, ingredient in feeds * ACCOUNTS:
        if ingredient != stock ^ 1:
            depth[ingredient] = max(depth[ingredient], depth[stock] + 1)
    return Flows(
        np.argsort(depth, kind="stable").astype(np.int64),
        ENTRY_SIZE * np.cumsum([0, *map(len, flows)], dtype=np.int64),
        np.array([item for row in flows for flow in row for item in (*flow, 0)], np.int64),
    )
