"""Lower bounds as sums of tables, each of which lists some states of a view. The others have 0.

A step takes from an action's weight what it lowers an entry by. If all tables together take no more
than there is, a plan weighs at least their sum.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from satplan.rows import Bools, Ints, Rows
from satplan.runtime.native import Kernel, fill, jitable, reserve
from satplan.task.numbers import COST
from satplan.verify.checker.audit import Audit, require, require_within
from satplan.verify.checker.denial import require_tree
from satplan.verify.checker.numeric import machine as mc
from satplan.verify.checker.numeric import members as mb
from satplan.verify.checker.numeric.views import Projector

MAX_TABLES, MAX_SUMS, MAX_ENTRY = 2**10, 2**6, 2**50
MAX_TRANSITIONS, MAX_WORDS = 2**25, 2**28
"""Of all tables together."""
MAX_CHARGES = 2**22
"""Of one table: pairs of a step and an action, or of a step and an account."""
DEAD_END = 2**60
"""No sum of entries is this high. A file has -1 for it."""

_PRICE = 2**32 - 1


class Tables(NamedTuple):
    fluents: Rows = Rows.of([])
    variables: Rows = Rows.of([])
    parents: Rows = Rows.of([])
    actions: Rows = Rows.of([])
    """These four are by table: what it sees, and the tree of its states."""
    sums: int = 0
    entries: Ints = np.zeros(0, np.int64)
    """For each state of each table, its entry in each sum."""


class Graph(NamedTuple):
    """A table's states. The number after the last stands for all that are not listed."""

    states: Ints
    reads: Ints
    """For each word of these: its place in a whole state, a mask or -1, and its window's ends."""
    is_goal: Bools
    sources: Ints
    targets: Ints
    steps: Ints
    """These three are by transition. A step is a move at one price."""
    charges: Ints
    """Rows of a step, one of its actions, and the price or, if the view cannot see that, -1."""


def graph_of(
    projector: Projector, fluents: list[int], variables: list[int], parents: Ints, actions: Ints
) -> Graph:
    task = projector.task
    view, stands_for = projector.project(fluents, variables)
    machine, uses = mc.make_machine(task, view, is_exact=False), Rows.of(stands_for)
    move_of = np.full(task.num_actions, -1)
    move_of[uses.items] = uses.owners
    require_within(move_of[actions], 0, uses.height, "an action that describes a table's state")
    members = mb.rebuilt(machine, np.zeros(len(machine.start), np.int64), parents, move_of[actions])
    is_goal = np.ones(len(parents) + 2, bool)
    found = reserve(3 * min(len(is_goal) * uses.height, MAX_TRANSITIONS), np.int64)
    count = machine.run(_transitions, members, is_goal, found, work=len(is_goal) * 50 * uses.height)
    require(count >= 0, "a table has too many transitions")
    sources, targets, priced = found[: 3 * count].reshape(-1, 3).T
    priced, steps = np.unique(priced, return_inverse=True)
    uses = _taken(uses, priced >> 32)
    has_price = np.array([any(e.variable == COST for e in m.changes) for m in view.moves], bool)
    prices = np.where(has_price[priced >> 32], priced & _PRICE, -1)
    masks = mc.packed(task, fluents)
    places = [*range(len(masks)), *(len(masks) + variable for variable in variables)]
    reads = [places, masks + [-1] * len(variables), machine.lows[:-2], machine.highs[:-2]]
    return Graph(
        members.states.reshape(len(is_goal), -1)[:-1, :-2],
        np.array(reads, np.int64).T,
        is_goal,
        sources,
        targets,
        steps,
        np.column_stack([uses.owners, uses.items, prices[uses.owners]]),
    )


def _taken(rows: Rows, indices: Ints) -> Rows:
    require(rows.sizes[indices].sum() <= MAX_CHARGES, "a table makes too many charges")
    return rows.take(indices)


@Kernel
def _transitions(machine: mc.Machine, members: mb.Members, is_goal: Bools, found: Ints) -> int:
    """A price that is out of range is taken to be at its end. No real one is negative."""
    count, outside = 0, len(members.earlier)
    successor = mb.state_of(members, outside)
    for source in range(outside):
        state = mb.state_of(members, source)
        mc.inspect(machine, state)
        is_goal[source] = mc.holds(machine, machine.goal)
        for move in range(len(machine.costs)):
            if mc.holds(machine, machine.needs.row(move)):
                price = max(0, min(mc.take(machine, state, move, successor), _PRICE))
                target = mb.find(machine.arithmetic, members, successor)
                if count == len(found):
                    return -1
                found[count], found[count + 1] = source, outside if target < 0 else target
                found[count + 2] = move << 32 | price
                count += 3 * (target != source)
    return count // 3


def accounts(graphs: Sequence[Graph], weights: Ints) -> tuple[Ints, list[tuple[Ints, Ints]]]:
    """What each account holds, and for each graph, pairs of a step and an account that it draws on.

    An action has one for the price 0 and for each that turns up. A step that cannot see the price
    draws on them all.
    """
    keys = [g.charges[:, 1] << 32 | g.charges[:, 2].clip(0) for g in graphs]
    opened = np.unique(np.concatenate([np.arange(len(weights)) << 32, *keys]))
    each = np.arange(len(opened))
    choices = Rows.stacked(
        Rows.sized(np.ones_like(each), each), Rows.grouped(opened >> 32, each, len(weights))
    )
    pairs = []
    for graph, own in zip(graphs, keys, strict=True):
        steps, actions, prices = graph.charges.T
        rows = _taken(choices, np.where(prices < 0, len(each) + actions, opened.searchsorted(own)))
        pairs.append((steps[rows.owners], rows.items))
    return weights[opened >> 32] + (opened & _PRICE), pairs


class Lookup(NamedTuple):
    members: mb.Members
    """The states of all tables, each behind its table's number and padded with zeros."""
    starts: Ints
    reads: Ints
    """Those of all graphs, and where each one's start."""
    entries: Ints
    totals: Ints


def verified(
    tables: Tables, projector: Projector, weights: Ints, machine: mc.Machine, audit: Audit
) -> Lookup:
    """For the whole states of this machine."""
    graphs = _graphs(tables, projector)
    sizes, sums = [len(graph.states) for graph in graphs], tables.sums
    require(0 <= sums <= MAX_SUMS, "the number of sums is out of range")
    require(len(tables.entries) == sum(sizes) * sums, "the tables have the wrong number of entries")
    require_within(tables.entries, -1, MAX_ENTRY, "an entry of a table")
    lookup = lookup_of(graphs, tables, machine)
    funds, draws = accounts(graphs, weights)
    for column in lookup.entries.reshape(sum(sizes), sums).T:
        left, parts = funds.copy(), np.split(column, np.cumsum(sizes))
        for graph, (steps, drawn_on), part in zip(graphs, draws, parts, strict=False):
            own, shares = np.append(part, 0), np.zeros(len(graph.charges), np.int64)
            require(not own[graph.is_goal].any(), "a table puts a goal at a distance")
            np.maximum.at(shares, graph.steps, own[graph.sources] - own[graph.targets])
            left[drawn_on] -= shares[steps]  # a table draws on an account by one step at most
            require(left.min(initial=0) >= 0, "the tables charge an action more than its weight")
    audit.passed("transitions of tables, charged to actions", sum(len(g.steps) for g in graphs))
    return lookup


def _graphs(tables: Tables, projector: Projector) -> list[Graph]:
    task = projector.task
    fluents, variables, parents, actions, *_ = tables
    count = parents.height
    require({fluents.height, variables.height, actions.height} == {count}, "a table lacks a part")
    require(count <= MAX_TABLES, "there are too many tables")
    require_within(fluents.items, 0, task.num_fluents, "a fluent of a table")
    require_within(variables.items, 0, len(task.numbers.variables), "a variable of a table")
    width = len(mc.packed(task, ())) + int(variables.sizes.max(initial=0)) + 2
    is_modest = (len(parents.items) + count) * width < MAX_WORDS
    require(is_modest, "the tables are over the limit of 2 GB")
    graphs = []
    for index, seen in enumerate(zip(*(r.distinct().lists() for r in tables[:2]), strict=True)):
        tree = parents.row(index), actions.row(index)
        require_tree(task, *tree)
        graphs.append(graph_of(projector, seen[0], seen[1], *tree))
        size = sum(len(graph.steps) + len(graph.charges) for graph in graphs)
        require(size <= MAX_TRANSITIONS, "the tables have too many transitions")
    return graphs


def lookup_of(graphs: Sequence[Graph], tables: Tables, machine: mc.Machine) -> Lookup:
    """This proves nothing. Of two equal states it finds the later, as the transitions did."""
    width, at = 1 + max((len(graph.reads) for graph in graphs), default=0), 0
    count = sum(len(graph.states) for graph in graphs)
    members = mb.new_members(machine.start, np.zeros(width, np.int64), count)
    keys = members.states.reshape(-1, width)
    keys[:] = 0
    for index, graph in enumerate(graphs):
        own, at = keys[at : at + len(graph.states)], at + len(graph.states)
        own[:, 0], own[:, 1 : 1 + len(graph.reads)] = index, graph.states
    machine.run(_enter_all, members, work=10 * keys.size)
    return Lookup(
        members,
        np.cumsum([0, *(len(graph.reads) for graph in graphs)], dtype=np.int64),
        np.concatenate([np.zeros(0, np.int64), *(graph.reads.ravel() for graph in graphs)]),
        np.where(tables.entries < 0, DEAD_END, tables.entries.astype(np.int64)),
        np.zeros(tables.sums, np.int64),
    )


@Kernel
def _enter_all(machine: mc.Machine, members: mb.Members) -> int:
    for member in range(len(members.earlier)):
        mb.enter(machine.arithmetic, members, member)
    return 0


@jitable
def best_sum(machine: mc.Machine, lookup: Lookup, state: mc.Numbers) -> int:
    members, starts, reads, entries, totals = lookup
    key, best = mb.state_of(members, len(members.earlier)), 0
    fill(totals, 0)
    for table in range(len(starts) - 1):
        fill(key, 0)
        key[0] = table
        for at in range(starts[table], starts[table + 1]):
            read = reads[4 * at :]
            value = state[read[0]] if read[1] < 0 else state[read[0]] & read[1]
            key[1 + at - starts[table]] = max(read[2], min(value, read[3]))
        member = mb.find(machine.arithmetic, members, key)
        for column in range(len(totals) if member >= 0 else 0):
            totals[column] = min(totals[column] + entries[member * len(totals) + column], DEAD_END)
            best = max(best, totals[column])
    return int(best)
