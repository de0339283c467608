"""The delete relaxation, in which a literal that has held once holds for ever.

Its atoms are the task's literals and two more, one always true and one for the goal. Its operators
are the actions, then the conditional effects, the rules and the goal. A negated derived fact is
taken to hold, which keeps every estimate admissible. `regress` goes backward, to what is relevant.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from satplan.errors import InputError
from satplan.rows import Bools, Ints, Rows
from satplan.runtime.bits import has_bit
from satplan.runtime.native import Kernel, jitable
from satplan.task import MAX_TOTAL, ConditionalEffects, Rules, Task
from satplan.task.features import CLASSICAL, NUMERIC, supports

DEAD_END = MAX_TOTAL
"""An estimate or a distance this high says that the goal is out of reach."""

SATURATED = DEAD_END - 1
"""Sums stop here, so that none wraps or passes for a dead end. It means "this much or more"."""

UNREACHED = 2**31 - 1
"""The layer of what the planning graph never reaches."""

MAX_ESTIMATE = 2**20
"""Additive estimates can grow exponentially. They only guide, so they may stop here."""


def total_too_high() -> InputError:
    """For an answer that depends on how much more than `SATURATED` a sum is."""
    return InputError(
        f"action costs add up to the limit of 2^61 ({MAX_TOTAL:,}) units, "
        "where a unit is the last decimal place that a cost uses"
    )


class Relaxation(NamedTuple):
    needs: Rows
    """By operator; never empty."""
    makes: Rows
    """By operator; only atoms that something needs."""
    needed_by: Rows
    action_of: Ints
    """By operator. Rules and the goal belong to one extra, free action."""
    inputs: Ints
    """The fluent literals that something needs."""
    always: int
    goal: int


@supports(CLASSICAL)
def relax(task: Task) -> Relaxation:
    return relax_comparisons(task, [])


@supports(CLASSICAL | NUMERIC)
def relax_comparisons(task: Task, comparisons: Sequence[int]) -> Relaxation:
    """Both literals of these facts are atoms that nothing makes. That is left to the caller."""
    always, goal = 2 * task.num_facts, 2 * task.num_facts + 1
    actions, conditions, literals = task.conditional
    singles = np.concatenate([literals, 2 * task.rules.heads, [goal]])
    makes = Rows.stacked(task.effects, Rows.sized(np.ones(len(singles)), singles))
    needs = Rows.stacked(
        task.preconditions,
        task.preconditions.take(actions).beside(conditions).distinct(),
        task.rules.bodies,
        Rows.sized([len(task.goal)], task.goal),
    )
    has_negation = np.arange(task.num_facts) < task.num_fluents
    has_negation[list(comparisons)] = True
    needs = needs.where(has_negation[needs.items >> 1] | (needs.items & 1 == 0))
    if (empty := needs.sizes == 0).any():
        needs = needs.beside(Rows.marked(empty, always))
    needed_by = needs.transposed(goal + 1)
    wanted = np.append(needed_by.sizes[:-1] > 0, True)
    free = np.full(len(task.rules.heads) + 1, task.num_actions)
    return Relaxation(
        needs,
        makes.where(wanted[makes.items]),
        needed_by,
        np.concatenate([np.arange(task.num_actions), actions, free]).astype(np.int32),
        np.flatnonzero(wanted[: 2 * task.num_fluents]),
        always,
        goal,
    )


class _Distances(NamedTuple):
    layers: Ints
    estimates: Ints


class RelaxedPlanningGraph:
    """How far each atom and operator is from a state (Hoffmann and Nebel 2001).

    Layers count parallel steps. Estimates add up the actions that each precondition takes.
    """

    def __init__(self, relaxation: Relaxation, state: Bools, without: Sequence[int] = ()) -> None:
        """`state` has the value of each fluent. The actions in `without` are never applied."""
        sizes = relaxation.goal + 1, relaxation.needs.height
        self.atoms, self.operators = (
            _Distances(np.full(n, UNREACHED, np.int32), np.zeros(n, np.int32)) for n in sizes
        )
        queue = np.append(2 * np.arange(len(state)) + ~state, relaxation.always)
        self.atoms.layers[queue] = 0
        missing = relaxation.needs.sizes
        if without:
            missing += np.isin(relaxation.action_of, without)
        call = _add_layers.bind(
            relaxation, self.atoms, self.operators, missing, np.resize(queue, sizes[0]), len(queue)
        )
        call.sized(3 * len(relaxation.needs.items)).run()
        self.is_reached: Bools = self.atoms.layers != UNREACHED
        self.is_dead_end = not self.is_reached[relaxation.goal]


@supports(CLASSICAL)
def earliest_steps(task: Task) -> Ints:
    """For each action, a number of parallel steps that must come before it, or `UNREACHED`.

    Derived facts take no step, so they and the conditions of effects are taken to hold.
    """
    needs = task.preconditions.where(task.preconditions.items < 2 * task.num_fluents)
    plain = replace(task, conditional=ConditionalEffects(), rules=Rules())
    relaxation = relax(replace(plain, preconditions=needs, effects=task.possible_effects))
    return RelaxedPlanningGraph(relaxation, task.initial).operators.layers[: task.num_actions]


@Kernel
def _add_layers(
    relaxation: Relaxation, atoms: _Distances, ops: _Distances, left: Ints, queue: Ints, size: int
) -> int:
    """`left` counts the preconditions that each operator still waits for."""
    head = 0
    while head < size:
        atom = queue[head]
        head += 1
        for operator in relaxation.needed_by.row(atom):
            estimate = min(ops.estimates[operator] + atoms.estimates[atom], MAX_ESTIMATE)
            ops.estimates[operator] = estimate
            left[operator] -= 1
            if left[operator]:
                continue
            ops.layers[operator] = atoms.layers[atom]
            for made in relaxation.makes.row(operator):
                if atoms.layers[made] == UNREACHED:
                    atoms.layers[made] = atoms.layers[atom] + 1
                    atoms.estimates[made] = estimate + 1
                    queue[size] = made
                    size += 1
                elif atoms.layers[made] > atoms.layers[atom]:
                    atoms.estimates[made] = min(atoms.estimates[made], estimate + 1)
    return 0


@jitable
def list_true_atoms(relaxation: Relaxation, state: Ints, atoms: Ints) -> int:
    """Write the atoms that hold in a packed state to `atoms`, and return their number."""
    atoms[0] = relaxation.always
    count = 1
    for lit in relaxation.inputs:
        atoms[count] = lit
        count += has_bit(state, lit >> 1) ^ (lit & 1)
    return count


def regress(needs: Rows, makes: Rows, wanted: Ints, num_atoms: int) -> tuple[Bools, Bools]:
    """The operators that make a needed atom, and the atoms that are wanted or that those need."""
    relevant, needed = np.zeros(needs.height, bool), np.zeros(num_atoms, bool)
    needed[wanted] = True
    stack = np.zeros(num_atoms + 1, np.int32)
    call = _regress.bind(needs, makes.transposed(num_atoms), needed, relevant, stack)
    call.sized(4 * len(needs.items)).run()
    return relevant, needed


@Kernel
def _regress(needs: Rows, made_by: Rows, needed: Bools, relevant: Bools, stack: Ints) -> int:
    size = 0
    for atom in range(len(needed)):
        stack[size] = atom
        size += needed[atom]
    while size:
        size -= 1
        for operator in made_by.row(stack[size]):
            if not relevant[operator]:
                relevant[operator] = True
                for atom in needs.row(operator):
                    if not needed[atom]:
                        needed[atom] = True
                        stack[size] = atom
                        size += 1
    return 0
