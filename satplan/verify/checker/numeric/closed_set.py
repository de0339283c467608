"""Checks that no plan within the bounds can leave a set of states, and that none ends in it."""

from enum import IntEnum
from math import inf
from typing import NamedTuple

import numpy as np

from satplan.rows import Ints, Rows
from satplan.runtime.native import Kernel, jitable
from satplan.task import Task
from satplan.task.features import Feature
from satplan.verify.checker.audit import Audit, Rejected, require, require_within
from satplan.verify.checker.bounds import Bounds, Measure
from satplan.verify.checker.denial import NUMERIC_TASKS, Denial, require_tree
from satplan.verify.checker.numeric import machine as mc
from satplan.verify.checker.numeric import members as mb
from satplan.verify.checker.numeric import tables as tb
from satplan.verify.checker.numeric.induction import NumericInvariants
from satplan.verify.checker.numeric.repetitions import Repetitions, farthest, repetitions_of
from satplan.verify.checker.numeric.resources import require_resources
from satplan.verify.checker.numeric.views import Projector, whole_view

_FAULTS = (
    "a state in the set is a goal",
    "a plan may leave the set of states",
    "a state is no better off than one that it covers",
)


class Clock(IntEnum):
    """What the number of moves so far means to a state."""

    IGNORED = 0
    BOUNDED = 1
    """Fewer is as good, so a least length is ignored."""
    EXACT = 2


class Limits(NamedTuple):
    ends: mc.Numbers
    """The least and the most moves, and the most cost."""
    is_strict: int
    may_fall: int
    weighs_cost: int
    """Whether the lower bounds are on the cost to come. If not, they are on the moves."""
    repetitions: Repetitions
    traps: Rows = Rows.of([])
    """No plan goes on from a state in which all the literals of a row hold."""


class NumericClosedSet(NamedTuple):
    """Reachable states, none a goal, that a plan cannot leave without breaking a bound."""

    measure: int
    clock: int
    parents: Ints
    actions: Ints
    """State 0 is the start, and `actions[i]` leads from state `parents[i]` to state i + 1."""
    covers: Ints
    """By state: itself, or one that is better off in the resources and so stands in for it."""
    resources: Ints
    invariants: NumericInvariants = NumericInvariants()
    """The tables and the traps may rest on them."""
    tables: tb.Tables = tb.Tables()
    traps: Rows = Rows.of([])
    """Literals that stay false once they all are, which rules out the goal."""

    @property
    def supports(self) -> Feature:
        return NUMERIC_TASKS

    def verify(self, denial: Denial, audit: Audit) -> None:
        task, bounds, count = denial.task, denial.bounds, len(self.parents) + 1
        require(self.clock in list(Clock), "the kind of clock is unknown")
        require_tree(task, self.parents, self.actions)
        require_within(self.covers, 0, count, "a covering state")
        is_flat = len(self.covers) == count and (self.covers[self.covers] == self.covers).all()
        require(is_flat, "a state is not covered by one that stands for itself")
        require_resources(task, self.resources, bounds.max_cost is not None)
        weights = bounds.budget(task, self.measure)[0]
        reachable = self.invariants.proved(task, audit)
        require_within(self.traps.items, 0, 2 * task.num_facts, "a literal of a trap")
        require(all(map(reachable.is_trap, self.traps.lists())), "a plan may get out of a trap")
        audit.passed("traps proved by induction", self.traps.height)
        projector = Projector(denial.known, reachable.ranges, sees_prices(task, self.measure))
        try:
            machine, limits, members = self._rebuilt(task, bounds)
            lookup = tb.verified(self.tables, projector, weights, machine, audit)
        except mc.TooLarge:
            raise Rejected("a number is over the limit of its size") from None
        signs, covers = signs_of(machine, self.clock, self.resources), self.covers.astype(np.int32)
        limits = limits._replace(traps=self.traps.with_items(self.traps.items ^ 1))
        work = count * (100 + 20 * task.num_actions)
        moves = machine.run(_is_closed, limits, lookup, members, signs, covers, work=work)
        require(moves >= 0, _FAULTS[~min(moves, -1)])
        covered = int((covers != np.arange(count)).sum())
        audit.passed("states, the start among them, in which no plan ends", count - covered)
        audit.passed("states that one of these outdoes in its resources", covered)
        audit.passed("moves that stay in the set or break a bound", moves)

    def _rebuilt(
        self, task: Task, bounds: Bounds, is_exact: bool = False
    ) -> tuple[mc.Machine, Limits, mb.Members]:
        try:
            machine, limits = bounded(task, bounds, self.measure, self.clock, is_exact)
            signs = signs_of(machine, self.clock, 0 * self.resources)
            return machine, limits, mb.rebuilt(machine, signs, self.parents, self.actions)
        except mc.TooLarge:
            if is_exact:
                raise
        return self._rebuilt(task, bounds, is_exact=True)


def sees_prices(task: Task, measure: int) -> bool:
    return measure == Measure.COST and Feature.FRACTIONS not in task.features


def bounded(
    task: Task, bounds: Bounds, measure: int, clock: int, is_exact: bool
) -> tuple[mc.Machine, Limits]:
    """Raises `TooLarge` if they have to be exact, and are not."""
    repetitions, polynomials = repetitions_of(task, bounds.budget(task, measure)[0])
    longest, dearest = bounds.max_length, bounds.max_cost
    if not is_exact and (dearest or 0) % 1:
        raise mc.TooLarge
    counts = clock != Clock.IGNORED, dearest is not None
    machine = mc.make_machine(task, whole_view(task), is_exact, counts, polynomials)
    shortest = bounds.min_length * (clock == Clock.EXACT)
    ends = machine.numbers(inf if end is None else end for end in (shortest, longest, dearest))
    flags = bounds.is_strict, task.numbers.cost_may_fall, measure == Measure.COST
    return machine, Limits(ends, *flags, repetitions)


def signs_of(machine: mc.Machine, clock: int, resources: Ints) -> Ints:
    fluents = np.zeros(len(machine.start) - len(resources) - 2, np.int64)
    return np.concatenate([fluents, resources, [0 if clock == Clock.EXACT else -1, -1]])


@jitable
def _costs_too_much(limits: Limits, cost: int) -> bool:
    return bool(cost > limits.ends[2] or (limits.is_strict and cost == limits.ends[2]))


@jitable
def may_end(machine: mc.Machine, limits: Limits, state: mc.Numbers) -> bool:
    """In `state`, which is the current one."""
    clock, cost = state[len(state) - 2], state[len(state) - 1]
    is_within = limits.ends[0] <= clock <= limits.ends[1] and not _costs_too_much(limits, cost)
    return is_within and mc.holds(machine, machine.goal)


@jitable
def is_trapped(machine: mc.Machine, limits: Limits) -> bool:
    """Of the current state."""
    trap = len(limits.traps.starts) - 2
    while trap >= 0 and not mc.holds(machine, limits.traps.row(trap)):
        trap -= 1
    return trap >= 0


@jitable
def _is_too_far(limits: Limits, state: mc.Numbers, weight: int) -> bool:
    clock = state[len(state) - 2] + weight * (1 - limits.weighs_cost)
    cost = state[len(state) - 1] + weight * limits.weighs_cost
    is_too_dear = not limits.may_fall and _costs_too_much(limits, cost)
    return bool(weight >= tb.DEAD_END or clock > limits.ends[1] or is_too_dear)


@jitable
def is_out_of_bounds(
    machine: mc.Machine, limits: Limits, lookup: tb.Lookup, state: mc.Numbers
) -> bool:
    """Whether no plan within the bounds goes on from this state."""
    if _is_too_far(limits, state, 0) or _is_too_far(
        limits, state, tb.best_sum(machine, lookup, state)
    ):
        return True
    return mc.fits(machine, state) and _is_too_far(
        limits, state, farthest(machine, limits.repetitions, state)
    )


@Kernel
def _is_closed(
    machine: mc.Machine,
    limits: Limits,
    lookup: tb.Lookup,
    members: mb.Members,
    signs: Ints,
    covers: Ints,
) -> int:
    """The number of moves, or else the complement of the number of a fault."""
    successor, moves = mb.state_of(members, len(covers)), 0
    for member in range(len(covers)):
        state = mb.state_of(members, member)
        if covers[member] != member:
            if not mb.is_as_good(signs, mb.state_of(members, covers[member]), state):
                return ~2
            continue
        mc.inspect(machine, state)
        if may_end(machine, limits, state):
            return ~0
        for action in range(0 if is_trapped(machine, limits) else len(machine.costs)):
            if mc.holds(machine, machine.needs.row(action)):
                mc.take(machine, state, action, successor)
                moves += 1
                is_new = mb.find(machine.arithmetic, members, successor) < 0
                if is_new and not is_out_of_bounds(machine, limits, lookup, successor):
                    return ~1
    return moves
