"""Greedy search with numbers, on the queues and the lookahead of the classical one.

Actions jump: in a lookahead they are repeated until their purpose is met, and elsewhere also for
as long as they apply. Further queues go by the distance of the numbers from the goal, and values
count toward novelty (Chen and Thiebaux 2024). The last two take turns among the estimates, as a way
out of local minima (Xie et al. 2014). Where the estimate stalls, random walks cross the plateau
(Nakhost and Mueller 2009).
"""

from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.rows import Bools, Ints
from satplan.runtime.heap import new_heap, push
from satplan.runtime.native import Kernel, copy, fill, jitable
from satplan.search import greedy
from satplan.search.driver import BUDGET, EXHAUSTED, EXPANDED, FULL, PAUSED
from satplan.search.greedy import NOTES_USED, Greedy, GreedyDriver, Moves
from satplan.search.heuristics.novelty import note_values, novelty_of, value_words
from satplan.search.nodes import Nodes, add_if_new, hash_state, new_nodes, room, state_of
from satplan.search.numeric.ff import (
    NumericPlanner,
    new_numeric_planner,
    numeric_plan,
    plan_for_one_goal,
    slack_in,
)
from satplan.search.numeric.rivals import Resources, compare, list_of, new_resources
from satplan.search.randomness import random
from satplan.search.space import (
    StateSpace,
    actions_read_derived,
    apply,
    derive,
    holds,
    is_applicable,
    list_applicable,
    matches,
    state_space,
)
from satplan.task import Task
from satplan.task.features import CLASSICAL, NUMERIC, supports

_TYPES = 4093
_PROBE_FROM, _PROBE_NOTES, _JUMP_FROM, _JUMP_ACTION, _PATIENCE, _PROBES, _STALLED = range(7)
"""A probe is a chain of lookaheads. While `_PROBE_FROM` is a node, `successor` holds its next."""


class _NumericQueues(NamedTuple):
    preferred: Ints
    everything: Ints
    novel_preferred: Ints
    novel: Ints
    near_preferred: Ints
    near: Ints
    rare_preferred: Ints
    rare: Ints


class _Numbers(NamedTuple):
    planner: NumericPlanner
    resources: Resources
    derives: bool
    is_limited: Bools
    """By action: whether it uses up something that it needs."""
    features: Ints
    type_sizes: Ints
    """How many nodes have had each pair of estimate and unmet goals, hashed."""
    origin: Ints
    """The working state of `_JUMP_FROM`."""
    applicable: Ints
    registers: Ints
    at_first: Ints
    """The search's registers and then these, as they begin."""


class NumericGreedySearch(GreedyDriver):
    """Exhaustion is a proof, and a path is a plan, only if the space is still exact."""

    @supports(CLASSICAL | NUMERIC)
    def __init__(self, task: Task, serves_all_goals: bool, weights: Ints) -> None:
        """A lookahead serves all goals, or else one, and then stocks are minded too.

        The estimate adds up the `weights` of actions.
        """
        space = state_space(task)
        planner = new_numeric_planner(task, space, weights, minds_stocks=not serves_all_goals)
        search = new_numeric_greedy(task, space, planner)
        self.steps_of_work = 100
        work = self.steps_of_work * len(search.planner.relaxation.needs.items)
        super().__init__(_ADVANCE, search, search.registers, work)


def new_numeric_greedy(task: Task, space: StateSpace, planner: NumericPlanner) -> Greedy:
    relaxation, gains, losses = planner.subgoaling[:3]
    limited = relaxation.action_of[losses.atoms.owners]
    numbers = _Numbers(
        planner,
        new_resources(task, space),
        actions_read_derived(task, space),
        np.bincount(limited, minlength=task.num_actions + 1) > 0,
        np.zeros(space.first_value + value_words(len(task.numbers.variables)), np.int64),
        np.zeros(_TYPES, np.int32),
        space.start.copy(),
        np.zeros(task.num_actions + 1, np.int32),
        np.array([-1, 0, -1, 0, 0, 0, 0], np.int64),
        np.zeros(0, np.int64),
    )
    moves = Moves(planner.actions, _is_met, _take, numbers)
    makes = relaxation.makes.beside(gains.atoms)
    search = greedy.new_search(task, space, planner.base, makes, _NumericQueues, moves)
    numbers = numbers._replace(at_first=np.append(search.registers, numbers.registers))
    goal = relaxation.needs.row(relaxation.needs.height - 1)
    return search._replace(goal=goal, moves=moves._replace(data=numbers))


def with_room_for(search: Greedy, capacity: int) -> Greedy:
    """For runs that `restart` and never grow. Its tables are small, so that clearing is quick."""
    numbers, rows = search.moves.data, max(1, capacity // search.novelty.width).bit_length()
    numbers = numbers._replace(
        resources=numbers.resources._replace(latest=np.zeros(0, np.int32)),
        type_sizes=np.empty(min(_TYPES, capacity - 1), np.int32),
    )
    seen = np.empty(search.novelty.width << rows, np.int64)
    return search._replace(
        novelty=search.novelty._replace(rows=1 << rows, seen=seen),
        moves=search.moves._replace(data=numbers),
        queues=_NumericQueues(*(new_heap(capacity) for _ in search.queues)),
        nodes=new_nodes(search.space.width, capacity),
        notes=np.append(search.notes, np.empty(16 * capacity, np.int32)),
        next_preferred=np.empty(capacity, np.int32),
        tried=np.empty(capacity, np.int32),
    )


@jitable
def aim(search: Greedy, atoms: Ints) -> None:
    """Follow the relaxation to a new goal, which is no longer than its first."""
    fill(search.goal, search.planner.relaxation.always)
    copy(atoms, search.goal)
    fill(search.is_goal, False)
    for atom in atoms:
        search.is_goal[atom] = True


@jitable
def restart(search: Greedy, seed: int) -> None:
    """From the state in `successor`."""
    numbers, count = search.moves.data, len(search.registers)
    copy(numbers.at_first[:count], search.registers)
    copy(numbers.at_first[count:], numbers.registers)
    numbers.planner.seed[0] = seed
    forget(search.nodes)
    for queue in range(len(search.queues)):
        search.queues[queue][0] = search.turns[queue] = 0
    fill(search.novelty.seen, 0)
    fill(numbers.type_sizes, 0)


@jitable
def forget(nodes: Nodes) -> None:
    """Where few nodes are in the hash table, only their runs are cleared."""
    table, is_sparse = nodes.table, 64 * nodes.count_[0] < len(nodes.table)
    for node in range(nodes.count_[0] if is_sparse else 0):
        slot = hash_state(state_of(nodes, node), nodes.width, 0) & (len(table) - 1)
        while table[slot]:
            table[slot] = 0
            slot = (slot + 1) & (len(table) - 1)
    fill(table[: 0 if is_sparse else len(table)], 0)
    nodes.count_[0] = 0


@jitable
def advance(search: Greedy) -> int:
    space, nodes, registers = search.space, search.nodes, search.registers
    numbers, successor = search.moves.data, search.successor
    own = numbers.registers
    while True:
        if not room(nodes) or greedy.room_for_notes(search) <= 0:
            return FULL
        if registers[BUDGET] <= 0:
            return PAUSED
        registers[BUDGET] -= 1
        parent, action = own[_PROBE_FROM], own[_PROBE_NOTES]
        own[_PROBE_FROM] = -1
        if parent < 0 and nodes.count_[0]:
            parent, action = _next_edge_or_jump(search)
            if parent < 0:
                return EXHAUSTED
            own[_PROBES] += 1  # most probes are short, and a few very long (Luby et al. 1993)
            own[_PATIENCE] = own[_PROBES] & -own[_PROBES]
        node, is_new = add_if_new(nodes, successor, parent, action)
        if not is_new or _is_dominated(search, node):
            if action < 0:
                registers[NOTES_USED] = -action
            continue
        derive(space, successor)
        if matches(space.goal, 0, successor):
            return node
        length = numeric_plan(numbers.planner, space, successor)
        if length < 0:
            continue
        registers[EXPANDED] += 1
        own[_STALLED] += 1
        if _enqueue(search, node, length):
            own[_STALLED] = 0
            own[_PATIENCE] = max(own[_PATIENCE], tuning.PROBE_PATIENCE)
        own[_PATIENCE] -= 1
        if own[_PATIENCE] >= 0:
            if numbers.planner.minds_stocks:
                choice = random(numbers.planner.seed) if node > tuning.STEADY_NODES else 0
                length = plan_for_one_goal(numbers.planner, 0 if choice & 3 else choice)
            own[_PROBE_FROM], own[_PROBE_NOTES] = node, -registers[NOTES_USED]
            greedy.look_ahead(search, length)


_ADVANCE = Kernel(advance)


@jitable
def _next_edge_or_jump(search: Greedy) -> tuple[int, int]:
    """Write the next state to `successor`. An action that uses something up is followed by the
    jump that repeats it for as long as it applies. Any may be followed by a random walk."""
    numbers, used = search.moves.data, search.registers[NOTES_USED]
    own = numbers.registers
    parent, action = own[_JUMP_FROM], own[_JUMP_ACTION]
    most, own[_JUMP_FROM] = tuning.LONGEST_JUMP, -1
    if parent < 0:
        parent, action = greedy.next_edge(search)
        if parent < 0:
            return -1, 0
        most = 1
        copy(search.state, numbers.origin)
        if numbers.is_limited[action]:
            own[_JUMP_FROM], own[_JUMP_ACTION] = parent, action
        if own[_STALLED] > tuning.STALLED_NODES and own[_PROBES] % tuning.EDGES_PER_WALK == 0:
            own[_JUMP_FROM], own[_JUMP_ACTION] = parent, -1
    copy(numbers.origin, search.successor)
    end = _walk(search, used) if action < 0 else _take(search, action, -most, used)
    if action >= 0 and end == used + 1:
        return parent, action
    search.notes[end] = -1
    search.registers[NOTES_USED] = end + 1
    return parent, -used


@jitable
def _walk(search: Greedy, used: int) -> int:
    """Take random actions on `successor` and note them. Returns the notes' new end."""
    space, numbers, state = search.space, search.moves.data, search.successor
    seed = numbers.planner.seed
    for _ in range(
        min(1 + (random(seed) >> 8) % tuning.LONGEST_WALK, greedy.room_for_notes(search) - 1)
    ):
        count = list_applicable(space, state, numbers.applicable)
        if not count or matches(space.goal, 0, state):
            break
        used = _take(search, int(numbers.applicable[(random(seed) >> 8) % count]), -1, used)
        if not numbers.derives:
            derive(space, state)
    return used


@jitable
def _is_dominated(search: Greedy, node: int) -> bool:
    """If not, the node joins its list, and those that it dominates leave the search."""
    resources, rivals = search.moves.data.resources, search.rivals
    if not len(resources.latest):
        return False
    index = list_of(resources, search.successor)
    last, rivals[node] = node, resources.latest[index]
    for _ in range(tuning.GREEDY_RIVALS):
        rival = rivals[last] - 1
        if rival < 0:
            break
        verdict = compare(resources, search.successor, state_of(search.nodes, rival))
        if verdict < 0:
            resources.latest[index] = rivals[node]
            return True
        if verdict > 0:
            search.next_preferred[rival], search.tried[rival] = 0, len(search.applicable)
            rivals[last] = rivals[rival]
        else:
            last = rival
    resources.latest[index] = node + 1
    return False


@jitable
def _enqueue(search: Greedy, node: int, length: int) -> bool:
    numbers, first, width = search.moves.data, search.space.first_value, search.space.width
    planner, state = numbers.planner, search.successor
    unmet, error = 0, 0.0
    for atom in search.goal:
        if planner.base.distance[atom]:
            unmet += 1
            error += -planner.slack[atom] if planner.rows[atom >> 1] >= 0 else 1.0
    estimate = planner.counts[len(planner.counts) - 1]
    note_values(state[:first], state[first:width], search.space.start[first:], numbers.features)
    novelty = novelty_of(search.novelty, (estimate << 10) + unmet, numbers.features)
    near = novelty_of(search.novelty, 2**31 + unmet, numbers.features) << 50
    near += int(error) if error < 2**49 else 2**49
    push(search.queues.near_preferred, near, node)
    push(search.queues.near, near, node)
    kind = (estimate + 61 * unmet) % len(numbers.type_sizes)
    numbers.type_sizes[kind] += 1
    push(search.queues.rare_preferred, numbers.type_sizes[kind] << 25 | estimate, node)
    push(search.queues.rare, numbers.type_sizes[kind] << 25 | estimate, node)
    greedy.note_preferred(search, node, length)
    return greedy.queue_node(search, node, estimate, unmet, novelty)


@jitable
def _is_met(search: Greedy, atom: int) -> bool:
    planner = search.moves.data.planner
    if planner.rows[atom >> 1] < 0:
        return bool(holds(search.successor, atom))
    return bool(slack_in(planner, atom, search.successor) >= planner.surplus[atom])


@jitable
def _take(search: Greedy, action: int, purpose: int, used: int) -> int:
    """Repeat the action while it applies and helps its purpose. A purpose -n means n times."""
    space, numbers, state = search.space, search.moves.data, search.successor
    planner = numbers.planner
    is_measured = purpose >= 0 and planner.rows[purpose >> 1] >= 0
    most = tuning.RELAXED_REPEATS if is_measured else max(1, -purpose)
    if (
        is_measured
        and search.nodes.count_[0] > tuning.STEADY_NODES
        and random(planner.seed) >> 21 == 0
    ):
        most = 1 + random(planner.seed) % planner.repeats[purpose]
    count, slack = 0, slack_in(planner, purpose, state) if is_measured else 0.0
    while count < most and (count == 0 or is_applicable(space, action, state)):
        apply(space, action, state, planner.scratch)
        if is_measured:
            before, slack = slack, slack_in(planner, purpose, planner.scratch)
            if count and not slack > before:
                break
            most *= slack < planner.surplus[purpose]
        copy(planner.scratch[: space.width], state)
        if numbers.derives:
            derive(space, state)
        count += 1
    search.notes[used], search.notes[used + 1] = action, -count
    return used + 1 + (count > 1)
