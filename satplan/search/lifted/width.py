"""Best-first width search (Lipovetzky and Geffner 2017; lifted by Corrêa and Seipp 2022).

A node holds only its action and the facts that this changed. Nodes are ordered by their novelty,
then by the goals that are left, and then by their parent's relaxed plan, if those are made.
"""

from typing import NamedTuple

from satplan.rows import Ints
from satplan.runtime.heap import pop, push, top_payload
from satplan.runtime.native import Kernel, copy, fill, jitable
from satplan.search.lifted import machine as op
from satplan.search.lifted.database import (
    FACT,
    FEATURE,
    NEXT,
    OBJECTS,
    PREDICATE,
    STAMP,
    TRUTH,
    find_twins,
    first_link,
    toggle,
)
from satplan.search.lifted.relaxation import RelaxedCode, relaxed_plan_length
from satplan.search.lifted.store import HEADER, SIZE, Store, add, find, key_of, mix, room

PARENT, DEPTH, IS_CLOSED, ACTION, ARGUMENTS = range(HEADER, HEADER + 5)
"""A node. `ACTION` is the place of a YIELD, and the changed facts follow the arguments."""

(
    PAUSE,  # at this much work
    LONGEST,  # plan of interest
    EXPANDED,
    CURRENT,  # the node whose state the database holds
    IS_EXPANDING,
    IS_LOOKING_AHEAD,
    SUCCESSORS,  # of the current node, so far
    LAST_CHILD,
    PREFERRED_CHILD,  # the first that achieves the most facts of the relaxed plan
    MOST_HELP,  # how many those are
    ESTIMATE,
    EVALUATIONS,
    HAS_PRUNED,
    FEWEST_LEFT,  # goals, of any node
    PROGRESS_AT,  # the work when that last fell
    DERIVED,  # how many facts are
    VIOLATIONS,  # of the goals that are no literals
    NUM_REGISTERS,
) = range(18)

MAX_HELP = 15


class Frontier(NamedTuple):
    machine: op.Machine
    actions: int
    """Where their code starts."""
    strata: Ints
    """Likewise for the axioms of each stratum. The last lists the violations of goals."""
    watched: int
    """The index of the facts that novelty pairs with new ones."""
    goals: Ints
    goal_values: Ints
    targets: Ints
    """The goals in the relaxation."""
    in_order: int
    """Whether progress is how many goals hold from the first on, rather than in all."""
    relaxation: RelaxedCode
    nodes: Store
    open: Ints
    roles: Ints
    """The signatures at the start. A fact is not novel just for being about another twin."""
    seen: Ints
    """A bit for each fact and pair of facts, hashed with the progress at which it was seen."""
    derived: Ints
    achieved: Ints
    """The preferred child's facts of the relaxed plan, and then those of the child at hand."""
    changes: Ints
    features: Ints
    registers: Ints


@Kernel
def search(frontier: Frontier) -> int:
    """A goal node, or what the machine returns when it has no solution."""
    machine, registers, nodes = frontier.machine, frontier.registers, frontier.nodes.items
    while machine.counters[op.WORK] <= registers[PAUSE]:
        at = op.RESUME
        if not registers[IS_EXPANDING]:
            node = _choose(frontier)
            if not node:
                return op.EXHAUSTED
            if nodes[node + DEPTH] > registers[LONGEST]:
                registers[HAS_PRUNED] = 1
                continue
            if not _go_to(frontier, node):
                return op.FULL
            first, unmet = _unmet_goals(frontier)
            if unmet == 0:
                return int(node)
            registers[EXPANDED] += 1
            if len(frontier.relaxation.entries) and not registers[IS_LOOKING_AHEAD]:
                registers[EVALUATIONS] += 1
                last = min(first + 1, len(frontier.goals))
                targets = frontier.targets[:last] if frontier.in_order else frontier.targets
                registers[ESTIMATE] = relaxed_plan_length(
                    machine, frontier.relaxation, targets, registers[EVALUATIONS]
                )
            if registers[ESTIMATE] < 0:  # a dead end, or the relaxation was too much work
                registers[HAS_PRUNED] = 1
                continue
            find_twins(machine.database)
            at, registers[IS_EXPANDING] = frontier.actions, 1
        at = op.run(machine, at, 0, registers[PAUSE])
        if at < 0:
            return at
        if at == op.EXHAUSTED:
            registers[IS_EXPANDING] = 0
        elif not _generate(frontier, at):
            return op.FULL
    return op.PAUSED


@jitable
def _choose(frontier: Frontier) -> int:
    """The node to expand, or 0.

    A relaxed plan is followed as far as it leads before the next one is made, as in YAHSP (Vidal
    2004). The nodes on that way stay open. An only successor is expanded at once.
    """
    registers, nodes = frontier.registers, frontier.nodes.items
    node = registers[PREFERRED_CHILD]
    if not node and registers[IS_LOOKING_AHEAD]:
        node = registers[CURRENT]
    elif not node and registers[SUCCESSORS] == 1:
        node = registers[LAST_CHILD]
    registers[IS_LOOKING_AHEAD] = registers[PREFERRED_CHILD] != 0
    for fact in frontier.achieved[: registers[MOST_HELP]]:
        frontier.machine.database.store.items[fact + STAMP] = 0
    fill(registers[SUCCESSORS : MOST_HELP + 1], 0)
    while not node or nodes[node + IS_CLOSED]:
        if not frontier.open[0]:
            return 0
        node = top_payload(frontier.open)
        pop(frontier.open)
    nodes[node + IS_CLOSED] = 1 - registers[IS_LOOKING_AHEAD]
    return int(node)


@jitable
def _go_to(frontier: Frontier, node: int) -> bool:
    """By way of the common ancestor. Then derive facts to a fixpoint. False if there is no room."""
    machine, registers, nodes = frontier.machine, frontier.registers, frontier.nodes.items
    for fact in frontier.derived[: registers[DERIVED]]:
        toggle(machine.database, fact)
    other, registers[CURRENT], count = registers[CURRENT], node, 0
    while node != other:
        if nodes[node + DEPTH] < nodes[other + DEPTH]:
            node, other = other, node
        changes = node + ARGUMENTS + machine.code[nodes[node + ACTION] + op.COUNT]
        for fact in nodes[changes : node + nodes[node + SIZE]]:
            toggle(machine.database, fact)
        node = nodes[node + PARENT]
    for entry in frontier.strata:
        at, before, known = entry, count, count
        while True:
            at = op.run(machine, at, 0, op.NO_PAUSE)
            machine.counters[op.EMITTED] = 0
            if at == op.FULL or count == len(frontier.derived):
                return False
            if at > 0:
                if not machine.database.store.items[machine.effects[0] + TRUTH]:
                    frontier.derived[count], count = machine.effects[0], count + 1
                    toggle(machine.database, machine.effects[0])
                at = op.RESUME
            elif count > known:
                at, known = entry, count
            else:
                break
        registers[DERIVED], registers[VIOLATIONS] = count, count - before
    return True


@jitable
def _unmet_goals(frontier: Frontier) -> tuple[int, int]:
    """The first, and how many. A fact with a stamp counts as changed."""
    items, goals = frontier.machine.database.store.items, frontier.goals
    first, unmet = len(goals), frontier.registers[VIOLATIONS]
    for i in range(len(goals) - 1, -1, -1):
        if items[goals[i] + TRUTH] ^ (items[goals[i] + STAMP] & 1) != frontier.goal_values[i]:
            first, unmet = i, unmet + 1
    return first, int(unmet)


@jitable
def _generate(frontier: Frontier, action: int) -> bool:
    """Make a node of the effects that the machine has noted. False if there is no room."""
    machine, registers, nodes = frontier.machine, frontier.registers, frontier.nodes.items
    items, changes = machine.database.store.items, frontier.changes
    effects = machine.effects[: machine.counters[op.EMITTED]]
    key, count, helps = key_of(nodes, registers[CURRENT]), 0, 0
    achieved = frontier.achieved[MAX_HELP:]
    machine.counters[op.EMITTED] = 0
    registers[SUCCESSORS] += 1
    for i in range(0, len(effects), 2):
        if effects[i + 1] != op.HINT:
            items[effects[i] + STAMP] |= 2 << effects[i + 1]
        elif items[effects[i] + STAMP] == -registers[EVALUATIONS] and helps < MAX_HELP:
            achieved[helps], helps = effects[i], helps + 1
    for i in range(0, len(effects), 2):
        fact, stamp = effects[i], items[effects[i] + STAMP]
        if effects[i + 1] != op.HINT and stamp > 1:
            items[fact + STAMP] = (stamp >> 2) ^ items[fact + TRUTH]  # an add wins over a delete
            if items[fact + STAMP]:
                changes[count], count, key = fact, count + 1, key ^ key_of(items, fact)
    if room(frontier.nodes) < op.SPARE + count:
        return False
    is_preferred = helps > registers[MOST_HELP]
    if (is_preferred or not registers[IS_LOOKING_AHEAD]) and not find(frontier.nodes, key):
        registers[LAST_CHILD] = _add_node(frontier, key, action, changes[:count], helps)
        if is_preferred:
            registers[PREFERRED_CHILD], registers[MOST_HELP] = registers[LAST_CHILD], helps
            copy(achieved[:helps], frontier.achieved)
    for fact in changes[:count]:
        items[fact + STAMP] = 0
    return True


@jitable
def _add_node(frontier: Frontier, key: int, action: int, changes: Ints, helps: int) -> int:
    """Or 0: once half the room is used, only novel nodes are kept."""
    machine, registers, nodes = frontier.machine, frontier.registers, frontier.nodes.items
    first, unmet = _unmet_goals(frontier)
    left = len(frontier.goals) - first + registers[VIOLATIONS] if frontier.in_order else unmet
    if left < registers[FEWEST_LEFT] or not registers[FEWEST_LEFT]:
        registers[PROGRESS_AT] = machine.counters[op.WORK] if registers[FEWEST_LEFT] else 0
        registers[FEWEST_LEFT] = left
    novelty = _novelty(frontier, changes, mix(mix(0, left), registers[ESTIMATE]))
    if novelty == 2 and unmet and 2 * room(frontier.nodes) < len(nodes):
        registers[HAS_PRUNED] = 1
        return 0
    arguments, parent = op.operands_at(machine.code, action), registers[CURRENT]
    node = add(frontier.nodes, key, ARGUMENTS + len(arguments) + len(changes))
    nodes[node + PARENT], nodes[node + DEPTH] = parent, nodes[parent + DEPTH] + 1
    nodes[node + ACTION] = action
    for i in range(len(arguments)):
        nodes[node + ARGUMENTS + i] = machine.registers[arguments[i]]
    copy(changes, nodes[node + ARGUMENTS + len(arguments) :])
    rank = (novelty << 20 | left) << 20 | (MAX_HELP + 1) * registers[ESTIMATE] + MAX_HELP - helps
    push(frontier.open, (rank << 20 | unmet) if unmet else 0, node)
    return node


@jitable
def _novelty(frontier: Frontier, changes: Ints, salt: int) -> int:
    """0 if a change is new at this progress, 1 if it is new beside some other fact, else 2."""
    store, features, seen = frontier.machine.database.store, frontier.features, frontier.seen
    items, count, novelty = store.items, 1, 2  # feature 0 is nothing
    for fact in changes:
        if not items[fact + FEATURE]:
            _name_feature(frontier, fact)
        if not items[fact + TRUTH] and count < len(features):
            features[count], count = items[fact + FEATURE], count + 1
    link = first_link(store, mix(0, frontier.watched))
    while link and count < len(features):
        fact, link = items[link + FACT], items[link + NEXT]
        if not items[fact + FEATURE]:
            _name_feature(frontier, fact)
        if not items[fact + STAMP]:
            features[count], count = items[fact + FEATURE], count + 1
    for fact in changes:
        is_deleted = items[fact + TRUTH]
        own = salt + items[fact + FEATURE] * (1 - 2 * is_deleted)
        for i in range(1 if is_deleted else count):
            place = (own + features[i]) & (16 * len(seen) - 1)
            if not seen[place >> 4] >> (place & 15) & 1:
                seen[place >> 4] |= 1 << (place & 15)
                novelty = min(novelty, min(i, 1))
    frontier.machine.counters[op.WORK] += len(changes) * count // 4
    return novelty


@jitable
def _name_feature(frontier: Frontier, fact: int) -> None:
    items = frontier.machine.database.store.items
    key = mix(0, items[fact + PREDICATE])
    for place in range(frontier.machine.database.arities[items[fact + PREDICATE]]):
        key = mix(key, frontier.roles[items[fact + OBJECTS + place]])
    items[fact + FEATURE] = key >> 31
