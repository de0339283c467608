"""Greedy search that only follows paths which fit in time (Coles et al. 2010).

One temporal network follows the search from node to node. A path must also leave room for the ends
of its running actions, and for the timed literals to come. Under deadlines, the relaxed plan is
made of the actions that can still be in time, and a state is opened again if it is reached sooner.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.analysis.relaxation import list_true_atoms
from satplan.analysis.temporal.network import (
    CELLS_PER_WORD,
    STARTED,
    TOP,
    WRITTEN,
    Network,
    Scripts,
    append,
    time_of,
    undo,
)
from satplan.rows import Ints
from satplan.runtime.heap import pop, push, top_key, top_payload
from satplan.runtime.native import Kernel, fill, jitable
from satplan.search.driver import BUDGET, EXHAUSTED, EXPANDED, FULL, PAUSED, Ending
from satplan.search.greedy import (
    NOTES_USED,
    Greedy,
    GreedyDriver,
    Moves,
    Queues,
    enqueue,
    is_met,
    look_ahead,
    new_search,
    next_edge,
    room_for_notes,
    take,
)
from satplan.search.heuristics.ff import RelaxedPlanner, relaxed_plan
from satplan.search.nodes import add_if_new, add_node, room
from satplan.search.space import apply, derive, matches, state_space
from satplan.task import Task
from satplan.task.features import CLASSICAL, NUMERIC, supports

NEVER, LONGEST = 2**61, 2**44
"""Longer times are cut down to the latter, so that no sum overflows. That only misleads."""
FIRST, SECOND, HOLDING, CLOSING, OWN, FIELDS = range(6)
"""What is known of an action: the scripts of its one or two events; and if it leaves an end to
come, that end's without and with its uses, and its record. All are 0 until they are written."""

_STAGE, _PARENT, _ACTION, _LENGTH, _DEPTH, _BASE, _WANTED, _IS_FULL = range(8)
_CHOOSE, _VISIT, _LOOK = range(3)


class Deadlines(NamedTuple):
    """The arrays are empty if there are none."""

    durations: Ints = np.zeros(0, np.int64)
    earliest_ends: Ints = np.zeros(0, np.int64)
    latest_starts: Ints = np.zeros(0, np.int64)
    """All three by operator of the relaxation."""
    items: Ints = np.zeros(0, np.int64)
    """By fluent: its record, or 0."""
    is_hasty: bool = False
    """Whether relaxed plans use only the operators that are the first to make something."""
    looks_ahead: bool = True


class _Clock(NamedTuple):
    network: Network
    known: Ints
    """`FIELDS` items for each action."""
    timed: Ints
    """For each timed literal, its script and its record."""
    deadlines: Deadlines
    fresh: Ints
    """The planner's, when no operator is too late."""
    times: Ints
    """By atom."""
    registers: Ints
    wanted: Ints
    """Actions whose scripts the driver is to write."""
    path: Ints
    """The actions in the network. `marks` has the size of the trail before each."""
    marks: Ints
    reversed_path: Ints


class TimedSearch(GreedyDriver):
    """It may go on after a plan. Scripts are written on demand, as most actions are never tried."""

    @supports(CLASSICAL | NUMERIC)
    def __init__(
        self,
        task: Task,
        planner: RelaxedPlanner,
        scripts: Scripts,
        describe: Callable[[int], list[int]],
        timed: list[int],
        deadlines: Deadlines,
    ) -> None:
        """`describe` writes an action's scripts, and returns what is then known of it."""
        self._scripts, self._describe, self._copied = scripts, describe, 0
        relaxation, empty = planner.relaxation, np.zeros(1, np.int64)
        clock = _Clock(
            Network(empty, empty, empty, scripts.epsilon),
            np.zeros(FIELDS * task.num_actions, np.int64),
            np.array(timed, np.int64),
            deadlines,
            planner.fresh.copy(),
            np.zeros(relaxation.goal + 1, np.int64),
            np.array([_VISIT, -1, 0, 0, 0, 0, 0, 0], np.int64),
            np.zeros(len(planner.plan) + 1, np.int64),
            *[empty] * 3,
        )
        moves = Moves(relaxation.action_of, is_met, _take, self._renewed(clock))
        search = new_search(task, state_space(task), planner, relaxation.makes, Queues, moves)
        search = search._replace(rivals=np.zeros(len(search.tried), np.int64))
        super().__init__(_advance, search, search.registers, 10 * len(relaxation.needs.items))

    def run(self, budget: int) -> None:
        depth = int(self.data.moves.data.registers[_DEPTH])  # each step follows a whole path
        self.step_seconds = max(self.step_seconds, tuning.PATH_STEP_SECONDS * depth)
        super().run(budget)

    def run_for(self, seconds: float) -> None:
        if self.ending is Ending.FOUND:  # a slice that a plan cut short says nothing of the pace
            self.ending, self._budget = None, tuning.FIRST_BUDGET
        super().run_for(seconds)

    def _grow(self) -> None:
        clock, scripts = self.data.moves.data, self._scripts
        for action in clock.wanted[: clock.registers[_WANTED]].tolist():
            clock.known[FIELDS * action :][:FIELDS] = self._describe(action)
        clock.registers[_WANTED] = 0
        words = clock.network.scripts
        if _is_full(clock) or scripts.size > self._records or len(scripts.words) > len(words):
            self._rebind(moves=self.data.moves._replace(data=self._renewed(clock)))
        else:
            words[self._copied : len(scripts.words)] = _clipped(scripts.words[self._copied :])
            self._copied = len(scripts.words)
        if min(self.rooms().values()) <= 0:
            super()._grow()

    def _renewed(self, clock: _Clock) -> _Clock:
        """With an empty network, and more room."""
        scripts, old = self._scripts, clock.network
        self._records, self._copied = 2 * scripts.size, len(scripts.words)
        words = np.resize(_clipped(scripts.words), 2 * len(scripts.words))
        size = max(len(old.trail) * (1 + _is_full(clock)), 64 * len(words))
        cells, trail = np.zeros(self._records + size, np.int64), np.zeros(size, np.int64)
        cells[TOP], clock.registers[_DEPTH] = self._records, 0
        clock.registers[_IS_FULL] = 0
        path, marks, backward = np.zeros((3, size // 8), np.int64)  # 8: the least trail per action
        network = Network(cells, trail, words, old.epsilon)
        return clock._replace(network=network, path=path, marks=marks, reversed_path=backward)


def _clipped(words: list[int]) -> Ints:
    return np.array([min(word, LONGEST) for word in words], np.int64)


@Kernel
def _advance(search: Greedy) -> int:
    """It returns `FULL` to ask for scripts too, and then takes up the same stage again."""
    clock, registers = search.moves.data, search.registers
    own, outcome = clock.registers, PAUSED
    while outcome == PAUSED and registers[BUDGET] > 0:
        if not room(search.nodes) or room_for_notes(search) <= 0 or own[_WANTED] or _is_full(clock):
            return FULL
        if own[_STAGE] == _CHOOSE:
            own[_PARENT], own[_ACTION] = next_edge(search)
            if own[_PARENT] < 0:
                return EXHAUSTED
            apply(search.space, own[_ACTION], search.state, search.successor)
            _want(clock, own[_ACTION])
            own[_STAGE] = _VISIT
            continue
        fits = _follow(search, own[_PARENT], own[_ACTION])
        if _is_full(clock):
            return FULL
        registers[BUDGET] -= 1
        stage, own[_STAGE] = own[_STAGE], _CHOOSE
        if fits and stage == _VISIT:
            outcome = _visit(search)
        elif fits:
            own[_PARENT], own[_ACTION] = search.nodes.count_[0] - 1, -registers[NOTES_USED]
            own[_BASE] = own[_DEPTH] - registers[NOTES_USED]
            if look_ahead(search, own[_LENGTH]) > 1:
                own[_STAGE] = _VISIT
    return outcome


@jitable
def _visit(search: Greedy) -> int:
    """Make a node of `successor`, and return it if it is a goal."""
    clock, nodes, state = search.moves.data, search.nodes, search.successor
    own, lateness = clock.registers, _note_times(search)
    node, is_new = add_if_new(nodes, state, own[_PARENT], own[_ACTION])
    if not is_new and search.rivals[node] <= lateness:
        return PAUSED
    search.rivals[node] = lateness
    if not is_new:
        node = add_node(nodes, state, own[_PARENT], own[_ACTION])
    derive(search.space, state)
    if matches(search.space.goal, 0, state):
        return node
    if len(clock.deadlines.durations):
        _rule_out_late_operators(search)
    length = relaxed_plan(search.planner, state)
    if length >= 0:
        search.registers[EXPANDED] += 1
        is_promising = enqueue(search, node, length)
        if clock.deadlines.looks_ahead and (is_promising or own[_ACTION] >= 0):
            own[_STAGE], own[_LENGTH] = _LOOK, length
            for step in search.planner.plan[:length]:
                _want(clock, search.moves.actions[step])
    return PAUSED


@jitable
def _want(clock: _Clock, action: int) -> None:
    if not clock.known[FIELDS * action + FIRST]:
        clock.wanted[clock.registers[_WANTED]] = action
        clock.registers[_WANTED] += 1


@jitable
def _is_full(clock: _Clock) -> bool:
    return bool(clock.registers[_IS_FULL] or clock.network.trail[0] >= len(clock.network.trail))


@jitable
def _take(search: Greedy, action: int, purpose: int, used: int) -> int:
    """In the lookahead, an action that does not fit is passed over."""
    clock = search.moves.data
    if _is_full(clock) or not clock.known[FIELDS * action + FIRST]:
        return used
    _cut(clock, clock.registers[_BASE] + used)
    if _extend(clock, action) and _leaves_room(clock):
        return take(search, action, purpose, used)
    return used


@jitable
def _follow(search: Greedy, node: int, action: int) -> bool:
    """Make the network that of the path to a node and one more edge."""
    clock, notes, nodes = search.moves.data, search.notes, search.nodes
    wanted, size, depth = clock.reversed_path, 0, 0
    while node >= 0:
        last = -action
        while action < 0 and notes[last] >= 0:
            last += 1
        for place in range(1 if action >= 0 else last + action):
            wanted[min(size, len(wanted) - 1)] = action if action >= 0 else notes[last - 1 - place]
            size += 1
        action, node = nodes.actions[node], nodes.parents[node]
    if size >= len(wanted):
        clock.registers[_IS_FULL] = 1
        return False
    while (
        depth < min(size, clock.registers[_DEPTH]) and clock.path[depth] == wanted[size - 1 - depth]
    ):
        depth += 1
    _cut(clock, depth)
    while depth < size and _extend(clock, wanted[size - 1 - depth]):
        depth += 1
    return depth == size and _leaves_room(clock)


@jitable
def _cut(clock: _Clock, depth: int) -> None:
    if depth < clock.registers[_DEPTH]:
        _undo(clock, clock.marks[depth])
        clock.registers[_DEPTH] = depth


@jitable
def _undo(clock: _Clock, mark: int) -> None:
    if not _is_full(clock):
        undo(clock.network, mark)


@jitable
def _append(clock: _Clock, script: int) -> bool:
    network = clock.network
    if network.cells[TOP] + CELLS_PER_WORD * len(network.scripts) > len(network.cells):
        clock.registers[_IS_FULL] = 1
    return not _is_full(clock) and append(network, script)


@jitable
def _extend(clock: _Clock, action: int) -> bool:
    depth, mark = clock.registers[_DEPTH], clock.network.trail[0]
    known = clock.known[FIELDS * action :]
    if not (_append(clock, known[FIRST]) and _append(clock, known[SECOND])) or _is_full(clock):
        _undo(clock, mark)
        return False
    clock.path[depth], clock.marks[depth] = action, mark
    clock.registers[_DEPTH] += 1
    return True


@jitable
def _leaves_room(clock: _Clock) -> bool:
    """Whatever is to come follows the ends that hold what it changes. Else their order is open."""
    network, fits = clock.network, True
    first = network.trail[0]
    for field in range(HOLDING, CLOSING + 1):
        for action in clock.path[: clock.registers[_DEPTH]]:
            known, mark = clock.known[FIELDS * action :], network.trail[0]
            if fits and known[OWN] and network.cells[known[OWN] + STARTED]:
                fits = _append(clock, known[field])
                if field == CLOSING:
                    _undo(clock, mark)
    for at in range(0, len(clock.timed), 2):
        if fits and not network.cells[clock.timed[at + 1] + STARTED]:
            fits = _append(clock, clock.timed[at])
    _undo(clock, first)
    return fits


@jitable
def _note_times(search: Greedy) -> int:
    """Since when each atom of `successor` has held, as a heap. Returns the sum."""
    clock, planner, total = search.moves.data, search.planner, 0
    network, items = clock.network, clock.deadlines.items
    if not len(items):
        return 0
    fill(clock.times, NEVER)
    planner.heap[0] = 0
    for atom in planner.stack[
        : list_true_atoms(planner.relaxation, search.successor, planner.stack)
    ]:
        item = items[atom >> 1] if atom >> 1 < len(items) else 0
        time = time_of(network, network.cells[item + WRITTEN] if item else 0)
        clock.times[atom] = time
        push(planner.heap, time, atom)
        total += time
    return total


@jitable
def _rule_out_late_operators(search: Greedy) -> None:
    """The temporal relaxed planning graph. What it does not reach in time waits for ever."""
    clock, planner = search.moves.data, search.planner
    relaxation, heap, waiting = planner.relaxation, planner.heap, planner.progress
    for operator in range(len(waiting)):
        waiting[operator] = len(relaxation.needs.row(operator))
        planner.fresh[operator] = clock.fresh[operator] + 1
    while heap[0]:
        time, atom = top_key(heap), top_payload(heap)
        pop(heap)
        if time > clock.times[atom]:
            continue
        for operator in relaxation.needed_by.row(atom):
            waiting[operator] -= 1
            if waiting[operator] or time > clock.deadlines.latest_starts[operator]:
                continue
            if not clock.deadlines.is_hasty:
                planner.fresh[operator] = clock.fresh[operator]
            end = time + clock.deadlines.durations[operator]
            end = max(end, clock.deadlines.earliest_ends[operator])
            for made in relaxation.makes.row(operator):
                if end < clock.times[made]:
                    clock.times[made] = end
                    planner.fresh[operator] = clock.fresh[operator]
                    push(heap, end, made)
