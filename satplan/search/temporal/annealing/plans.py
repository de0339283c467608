"""A plan under annealing: how it grows, what each step is for, and how long it takes."""

from typing import NamedTuple

from satplan import tuning
from satplan.rows import Ints, Rows
from satplan.runtime.native import Kernel, copy, fill, jitable
from satplan.search.packed_numbers import Floats
from satplan.search.space import StateSpace, apply, derive, holds, is_applicable, matches
from satplan.search.temporal.annealing.timestamps import (
    CLOSES,
    OPENS,
    TIMED,
    WHOLE,
    Timing,
    duration_in,
    place,
    restart,
)

MAKESPAN, COST, LATENESS, BUSY, FINISHES = range(5)
"""Totals. The last two are the sum of the durations, and of the squared times of the goals."""


class PlanSteps(NamedTuple):
    """By step, after `size`."""

    size: Ints
    actions: Ints
    purposes: Ints
    """The literal that is needed for longest of those that it makes, or -1."""
    consumers: Ints
    """The first step that needs its purpose or, if it may wait, anything that it makes. `size`
    stands for the goal."""
    may_wait: Ints
    """Whether what it needs and leaves alone still holds at its consumer."""
    starts: Floats
    durations: Floats
    floors: Floats
    states: Ints
    """The working state before it."""
    totals: Floats


class Script(NamedTuple):
    """What a plan is to be made of: first the path, then the entries up to the stop."""

    path: Ints
    pending: Ints
    """Actions to take as soon as they apply."""
    actions: Ints
    """By entry, as are the next two. -1 is none."""
    purposes: Ints
    insists: Ints
    """Whether to ask for the purpose if the action does not apply. -1 if the entry is left out."""
    registers: Ints
    limit: Floats
    """On the makespan."""


class Atoms(NamedTuple):
    needs: Rows
    makes: Rows
    """Both by action."""
    made_by: Rows
    goal: Ints
    """Its fluent literals."""
    literals: int
    """How many the fluents have."""


PATH, PENDING, CURSOR, STOP = range(4)
"""Registers of a script. The first two are lengths."""
AT_GOAL, STOPPED, TOO_LONG = -1, -2, -3


@Kernel
def follow(
    space: StateSpace,
    timing: Timing,
    atoms: Atoms,
    script: Script,
    steps: PlanSteps,
    since: Floats,
    state: Ints,
) -> int:
    """Extend the plan, which a size of -1 starts anew. Returns a missing purpose, if any."""
    registers, words, pending = script.registers, len(state), script.pending
    if steps.size[0] < 0:
        steps.size[0] = steps.totals[MAKESPAN] = 0
        restart(timing)
        fill(since, 0)
        copy(space.start, state)
        derive(space, state)
        copy(state, steps.states)
    length, taken, tried = registers[PATH], 0, 0
    registers[PATH] = 0
    while steps.totals[MAKESPAN] <= script.limit[0] and steps.size[0] + 1 < len(steps.actions):
        entry, waits = -1, False
        if taken < length:
            action, taken = script.path[taken], taken + 1
        elif tried < registers[PENDING]:
            action, tried, waits = pending[tried], tried + 1, True
        elif registers[CURSOR] < registers[STOP]:
            entry, tried = registers[CURSOR], 0
            registers[CURSOR] += 1
            action, purpose = script.actions[entry], script.purposes[entry]
            if script.insists[entry] < 0 or (purpose >= 0 and holds(state, purpose)):
                continue
        else:
            return AT_GOAL if matches(space.goal, 0, state) else STOPPED
        wanted = script.purposes[entry] if entry >= 0 and script.insists[entry] else -1
        if action >= 0 and not is_applicable(space, action, state):
            action = _stand_in(space, timing, atoms, action, wanted, state) if wanted >= 0 else -1
        if action < 0:
            if wanted >= 0:
                return int(wanted)
            continue
        if waits:
            pending[tried - 1] = -1
        step = steps.size[0]
        steps.actions[step], steps.size[0] = action, step + 1
        steps.durations[step] = duration_in(timing, action, state, steps.states)
        after = steps.states[(step + 1) * words :][:words]
        apply(space, action, state, after)
        derive(space, after)
        copy(after, state)
        span = steps.durations[step] * (timing.kinds[action] == WHOLE)
        end = place(timing, action, span, timing.floors[action]) + span
        if timing.kinds[action] != TIMED:
            steps.totals[MAKESPAN] = max(steps.totals[MAKESPAN], end)
        for atom in atoms.needs.row(action):
            since[atom] = max(since[atom], end)
        for atom in atoms.makes.row(action):
            since[atom] = end
    return TOO_LONG


@jitable
def _stand_in(
    space: StateSpace, timing: Timing, atoms: Atoms, action: int, purpose: int, state: Ints
) -> int:
    """An action for the same purpose that applies and is no slower, or -1. It saves a search."""
    for other in atoms.made_by.row(purpose):
        if timing.durations[other] <= timing.durations[action] and is_applicable(
            space, other, state
        ):
            return int(other)
    return -1


@Kernel
def link(
    space: StateSpace,
    atoms: Atoms,
    steps: PlanSteps,
    first: Ints,
    last: Ints,
    state: Ints,
    scratch: Ints,
) -> int:
    """Find what each step of a plan is for. Those not needed become -1; returns their number.

    `first` and `last` are scratch: by atom, the steps that need it.
    """
    size, words, dropped = steps.size[0], len(state), 0
    fill(first, -1)
    fill(last, -1)
    for atom in atoms.goal:
        first[atom] = last[atom] = size
    for step in range(size - 1, -1, -1):
        action, purpose, longest, consumer, nearest = steps.actions[step], -1, -1, size, size
        before, after = steps.states[step * words :], steps.states[(step + 1) * words :]
        for lit in atoms.makes.row(action):
            if last[lit] >= 0 and not holds(before, lit) and holds(after, lit):
                if last[lit] > longest:
                    purpose, longest, consumer = lit, last[lit], first[lit]
                nearest = min(nearest, first[lit])
                first[lit] = last[lit] = -1
        if purpose < 0:  # numbers and derived facts may still need it
            copy(before[:words], state)
            if _is_plan(space, steps.actions[step + 1 : size], state, scratch):
                steps.actions[step] = -1
                dropped += 1
                continue
        may_wait = 0 <= longest < size
        for atom in atoms.needs.row(action):
            first[atom], last[atom] = step, max(last[atom], step)
            if may_wait and atom < atoms.literals and holds(after, atom):
                may_wait = holds(steps.states[nearest * words :], atom) != 0
        steps.purposes[step], steps.may_wait[step] = purpose, may_wait
        steps.consumers[step] = nearest if may_wait else size if longest == size else consumer
    return dropped


@jitable
def _is_plan(space: StateSpace, actions: Ints, state: Ints, scratch: Ints) -> bool:
    for action in actions:
        if action >= 0:
            if not is_applicable(space, action, state):
                return False
            apply(space, action, state, scratch)
            derive(space, scratch)
            copy(scratch, state)
    return matches(space.goal, 0, state)


@Kernel
def list_wanted(atoms: Atoms, script: Script, marks: Ints, listed: Ints, are_needs: int) -> int:
    """List what the entries from the cursor on make, or else what they need of the state."""
    fill(marks, 0)
    for entry in range(script.registers[STOP] - 1, script.registers[CURSOR] - 1, -1):
        action, purpose = script.actions[entry], script.purposes[entry]
        if script.insists[entry] >= 0 and action >= 0:
            for atom in atoms.makes.row(action):
                marks[atom] = 1 - are_needs
            for atom in atoms.needs.row(action):
                marks[atom] |= are_needs
        elif script.insists[entry] > 0 and purpose >= 0:
            marks[purpose] = are_needs
    count = 0
    for atom in range(atoms.literals):
        listed[count] = atom
        count += marks[atom]
    return count


@Kernel
def measure(timing: Timing, steps: PlanSteps, timed: Ints, opened: Ints) -> int:
    """`timed` has the actions of the timed literals. `opened` is scratch, by partner."""
    totals, size = steps.totals, steps.size[0]
    fill(steps.floors[:size], 0)
    for _ in range(tuning.ENVELOPE_PASSES):
        restart(timing)
        fill(totals, 0)
        passed, is_stable = 0, True
        for step in range(size):
            action, duration = steps.actions[step], steps.durations[step]
            kind, floor = timing.kinds[action], max(steps.floors[step], timing.floors[action])
            opener = opened[timing.partners[action]]
            if kind == CLOSES:
                floor = steps.starts[opener] + steps.durations[opener]
            span = duration * (kind == WHOLE)
            start = steps.starts[step] = place(timing, action, span, floor)
            if kind == OPENS:
                opened[timing.partners[action]] = step
            elif kind != WHOLE and start > floor * (1 + 1e-12):
                totals[LATENESS] += start - floor
                if kind == CLOSES:
                    steps.floors[opener], is_stable = start - steps.durations[opener], False
            passed += kind == TIMED
            if kind != TIMED:
                totals[MAKESPAN] = max(totals[MAKESPAN], start + span)
                totals[BUSY] += span
                totals[COST] += timing.costs[action]
                if steps.consumers[step] == size and steps.purposes[step] >= 0:
                    totals[FINISHES] += (start + span) * (start + span)
        for action in timed[passed:]:
            floor = timing.floors[action]
            totals[LATENESS] += max(0.0, place(timing, action, 0.0, floor) - floor * (1 + 1e-12))
        if is_stable:
            break
    return 0


@Kernel
def sort_by_time(timing: Timing, steps: PlanSteps, actions: Ints) -> int:
    """List the actions by the time of their middle, but those that interfere in their order."""
    restart(timing)
    keys = steps.floors
    for step in range(steps.size[0]):
        action, at = steps.actions[step], step
        key = place(
            timing,
            action,
            0.0,
            steps.starts[step] + 0.5 * steps.durations[step] * (timing.kinds[action] == WHOLE),
        )
        while at and keys[at - 1] > key:
            keys[at], actions[at] = keys[at - 1], actions[at - 1]
            at -= 1
        keys[at], actions[at] = key, action
    return 0
