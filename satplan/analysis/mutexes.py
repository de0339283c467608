"""Pairs of literals that never hold together, by the h2 fixpoint (Haslum and Geffner 2000).

Run backward from the goal, the same fixpoint finds pairs from which the goal is out of reach, and
more dead actions (Alcazar and Torralba 2015). Derived facts, and effect conditions but for those
of `effect_cases`, are taken to hold whenever that helps, so every pair found is sound for any task.
Cliques of such pairs are the task's finite-domain variables.
"""

from itertools import permutations
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.analysis.effect_cases import effect_cases
from satplan.rows import Bools, Ints, Rows
from satplan.runtime.bits import has_bit, pack, unpack, words_for
from satplan.runtime.native import Kernel, bit, copy, jitable, lowest_bit
from satplan.task import Task
from satplan.task.features import CLASSICAL, supports


class Mutexes(NamedTuple):
    """Atoms are the fluents, in order, followed by the negations that conditions use."""

    literals: Ints
    """The literal of each atom."""
    together: Ints
    """A packed, symmetric matrix: the atoms may hold together. The diagonal: an atom may hold."""
    alive: Bools
    """The actions that were not proved useless."""
    goal_possible: bool
    rounds: list[Ints]
    """`together` after each fixpoint: forward, and then backward and forward in turn."""

    def matrix(self) -> Bools:
        return unpack(self.together, len(self.literals))


class _Operators(NamedTuple):
    """In either direction: from a state with `needs`, remove `clears` and add some of `makes`."""

    needs: Rows
    makes: Rows
    clears: Rows
    leaves: Rows
    """What is sure to hold afterwards."""
    cases: Rows
    """By action: further rows of the first three tables, each of which adds to the action's own."""


def work(task: Task) -> int:
    """About how many word operations one fixpoint takes."""
    literals = len(task.preconditions.items) + 2 * len(task.possible_effects.items)
    return 8 * literals * (2 + words_for(task.num_fluents)) + task.num_fluents**2


@supports(CLASSICAL)
def find_mutexes(task: Task, along_plans: bool = False) -> Mutexes | None:
    """What holds of every reachable state, or of those along plans; None if the task is too big."""
    conditions = np.concatenate([task.preconditions.items, task.goal])
    negations = np.flatnonzero(np.bincount(conditions, minlength=2 * task.num_facts))
    negations = negations[(negations & 1 == 1) & (negations < 2 * task.num_fluents)]
    literals = np.concatenate([2 * np.arange(task.num_fluents), negations])
    size = len(literals)
    if size > tuning.MUTEX_ATOMS:
        return None
    atom_of = np.full(2 * task.num_facts, -1, np.int32)
    atom_of[literals] = np.arange(size)
    forward, reverse = _operators(task, atom_of, along_plans)
    goal = atom_of[task.goal]
    goal = goal[goal >= 0]

    allowed = np.tile(pack(np.ones(size, bool)), (size, 1))
    for negation in negations.tolist():
        for one, other in permutations(atom_of[[negation, negation ^ 1]].tolist()):
            allowed[one, other >> 6] &= ~bit(other)
    alive = np.ones(task.num_actions, bool)
    start = task.initial[literals >> 1] != (literals & 1)

    def close(operators: _Operators, seed: Bools) -> Ints:
        together = np.where(seed[:, None], allowed & pack(seed), 0)
        possible = pack(seed & _diagonal(allowed))
        clocks = np.zeros(size + 1, np.int64), np.full(task.num_actions, -1, np.int64)
        scratch = np.zeros_like(possible), np.zeros_like(possible)
        fixpoint = _fixpoint.bind(
            operators, allowed.ravel(), together.ravel(), possible, alive, *clocks, *scratch
        )
        fixpoint.sized(work(task)).run()
        rounds.append(together)
        return together

    rounds: list[Ints] = []
    allowed = close(forward, start)
    for _ in range(3 if reverse else 0):
        before = alive.sum()
        assert reverse is not None
        may_end = unpack(np.bitwise_and.reduce(allowed[goal], axis=0), size) & _diagonal(allowed)
        allowed = close(reverse, may_end)
        allowed = close(forward, start)
        if alive.sum() == before:
            break
    needed = unpack(allowed[goal], size)[:, goal]
    return Mutexes(literals, allowed, alive, bool(needed.all()), rounds)


def _diagonal(matrix: Ints) -> Bools:
    atoms = np.arange(len(matrix))
    return np.asarray(matrix[atoms, atoms >> 6] >> (atoms & 63) & 1, bool)


def _operators(task: Task, atom_of: Ints, backward: bool) -> tuple[_Operators, _Operators | None]:
    def atoms(rows: Rows, flip: int = 0) -> Rows:
        mapped = atom_of[rows.items ^ flip]
        return rows.with_items(mapped).where(mapped >= 0)

    pre, sure, possible = task.preconditions, task.effects, task.possible_effects
    undone = possible.with_items(possible.items ^ 1)
    if possible is not sure:  # a delete is not sure where a conditional add may win over it
        sure = sure.where((sure.items & 1 == 0) | ~sure.within(undone))
    kept = pre.where(~pre.within(undone))
    after = atoms(sure.beside(kept))
    no_cases = nothing = pre.where(np.zeros(len(pre.items), bool))
    forward = _Operators(atoms(pre), atoms(possible), atoms(sure, 1), after, no_cases)
    reverse = None
    if backward:  # before the action, whatever it may have changed can have had either value
        changed = forward.makes.beside(atoms(undone))
        reverse = _Operators(after, changed, nothing, forward.needs, no_cases)
    if task.conditional and len((cases := effect_cases(task)).actions):
        actions, conditions, effects = cases
        rows = Rows.grouped(actions, np.arange(len(actions)) + task.num_actions, task.num_actions)
        has_cases, ends = rows.sizes > 0, cases.ends_its_condition()
        own = possible.where(~has_cases[possible.owners] | possible.within(task.effects))
        ended = Rows.grouped(actions[effects.owners[ends]], effects.items[ends], task.num_actions)
        undoing = sure.beside(own.where(has_cases[own.owners])).beside(ended)
        forward = _Operators(
            atoms(Rows.stacked(pre, conditions)),
            atoms(Rows.stacked(own, effects)),
            atoms(Rows.stacked(undoing, effects), 1),
            after,
            rows,
        )
    return forward, reverse


@Kernel
def _fixpoint(
    operators: _Operators,
    allowed: Ints,
    together: Ints,
    possible: Ints,
    alive: Bools,
    changed_at: Ints,
    applied_at: Ints,
    before: Ints,
    context: Ints,
) -> int:
    """Grow `together` within `allowed`, and clear `alive` for the actions that never apply."""
    needs, makes, clears, leaves, cases = operators
    width = len(possible)
    any_atom = len(changed_at) - 1
    clock = 0
    progress = True
    while progress:
        progress = False
        for action in range(len(alive)):
            latest = 0 if len(needs.row(action)) else changed_at[any_atom]
            for atom in needs.row(action):
                latest = max(latest, changed_at[atom])
            for case in cases.row(action):
                for atom in needs.row(case):
                    latest = max(latest, changed_at[atom])
            if not alive[action] or latest <= applied_at[action]:
                continue
            if not all_together(needs.row(action), together, width):
                continue
            if not all_together(leaves.row(action), allowed, width):
                alive[action] = False
                continue
            applied_at[action] = clock
            clock += 1
            for at in range(cases.starts[action] - 1, cases.starts[action + 1]):
                case = action if at < cases.starts[action] else cases.items[at]
                copy(possible, context)
                keep_compatible(context, needs.row(action), together)
                if len(cases.row(action)):
                    keep_compatible(context, needs.row(case), together)
                    if not _has_all(context, needs.row(case)):
                        continue
                    copy(context, before)
                    change_atoms(context, clears.row(case), clears.row(case)[:0])
                change_atoms(context, clears.row(action), makes.row(action))
                for other in cases.row(action):
                    if _has_all(before, needs.row(other)) and all_together(
                        needs.row(other), together, width
                    ):
                        change_atoms(context, clears.row(other)[:0], makes.row(other))
                keep_compatible(context, leaves.row(action), allowed)
                for atom in makes.row(case):
                    if not has_bit(context, atom):
                        continue
                    if not has_bit(possible, atom) and has_bit(allowed, 64 * width * atom + atom):
                        possible[atom >> 6] |= bit(atom)
                        changed_at[any_atom] = clock
                    progress |= _pair(atom, context, allowed, together, changed_at, clock)
    for action in range(len(alive)):
        alive[action] = alive[action] and applied_at[action] >= 0
    return 0


@jitable
def _pair(
    atom: int, context: Ints, allowed: Ints, together: Ints, changed_at: Ints, clock: int
) -> bool:
    """Record that the atom may hold with those of the context, and say whether that is news."""
    width, is_news = len(context), False
    for word in range(width):
        at = atom * width + word
        fresh = context[word] & allowed[at] & ~together[at]
        if fresh:
            together[at] |= fresh
            changed_at[atom] = clock
            is_news = True
        while fresh:
            other = 64 * word + lowest_bit(fresh)
            fresh ^= bit(other)
            together[other * width + (atom >> 6)] |= bit(atom)
            changed_at[other] = clock
    return is_news


@jitable
def _has_all(context: Ints, atoms: Ints) -> bool:
    for atom in atoms:  # noqa: SIM110
        if not has_bit(context, atom):
            return False
    return True


@jitable
def all_together(atoms: Ints, matrix: Ints, width: int) -> bool:
    """Whether a packed, symmetric matrix has every pair of the atoms."""
    for i in range(len(atoms)):
        for other in atoms[i:]:
            if not has_bit(matrix, 64 * width * atoms[i] + other):
                return False
    return True


@jitable
def change_atoms(context: Ints, cleared: Ints, made: Ints) -> None:
    for atom in cleared:
        context[atom >> 6] &= ~bit(atom)
    for atom in made:
        context[atom >> 6] |= bit(atom)


@jitable
def keep_compatible(context: Ints, atoms: Ints, matrix: Ints) -> None:
    """Reduce a packed set to what the matrix pairs with each of the atoms."""
    width = len(context)
    for atom in atoms:
        base = max(0, atom * width)  # a provably positive index lets LLVM vectorise
        for word in range(width):
            context[word] &= matrix[base + word]


def mutex_groups(task: Task, exclusive: Bools) -> Rows:
    """Cliques of the `exclusive` matrix, grown along the actions that trade a fluent for another.

    Following the trades finds the natural variables, such as the place of one package.
    """
    effects = task.possible_effects
    adds = effects.where(effects.items & 1 == 0)
    deletes = effects.where(effects.items & 1 == 1)
    gained = adds.take(deletes.owners)
    trades = np.zeros_like(exclusive)
    trades[deletes.items[gained.owners] >> 1, gained.items >> 1] = True
    partners = _as_integers((trades | trades.T) & exclusive)
    rivals = _as_integers(exclusive)

    groups: list[list[int]] = []
    grouped_with = [0] * task.num_fluents
    memberships = [0] * task.num_fluents
    for seed in range(task.num_fluents):
        while memberships[seed] < tuning.GROUPS_PER_FLUENT and (
            frontier := partners[seed] & ~grouped_with[seed]
        ):
            group, compatible, near = [seed], rivals[seed], partners[seed]
            while frontier:
                fluent = (frontier & -frontier).bit_length() - 1
                group.append(fluent)
                compatible &= rivals[fluent]
                near |= partners[fluent]
                frontier = near & compatible
            groups.append(sorted(group))
            members = sum(1 << fluent for fluent in group)
            for fluent in group:
                grouped_with[fluent] |= members
                memberships[fluent] += 1
    return Rows.of(groups)


def always_one_true(task: Task, groups: Rows) -> Bools:
    """The groups with a true member at the start, and an add wherever one may be deleted."""
    groups_of = groups.transposed(task.num_fluents)

    def touched(effects: Rows, negated: int) -> Rows:
        chosen = effects.where(effects.items & 1 == negated)
        hit = groups_of.take(chosen.items >> 1)
        return Rows(hit.starts[chosen.starts], hit.items)

    deleting, adding = task.possible_effects, task.effects
    if task.conditional and len((cases := effect_cases(task)).actions):
        is_whole = np.bincount(cases.actions, minlength=task.num_actions) == 0
        deleting = deleting.where(is_whole[deleting.owners] | deleting.within(adding))
        deleting = Rows.stacked(deleting, cases.effects)
        adding = Rows.stacked(adding, adding.take(cases.actions).beside(cases.effects))
    emptied = touched(deleting, 1)
    whole = groups.count_where(task.initial[groups.items]) == 1
    whole[emptied.items[~emptied.within(touched(adding, 0))]] = False
    return np.asarray(whole, bool)


def partition(task: Task, groups: Rows) -> Rows:
    """Give each fluent to one group. Whole groups with a goal choose first, then large ones."""
    is_goal = np.zeros(2 * task.num_facts, bool)
    is_goal[task.goal] = True
    preferred = (groups.count_where(is_goal[2 * groups.items]) == 1) & always_one_true(task, groups)
    ranked = groups.take(np.lexsort((-groups.sizes, ~preferred))).lists()
    free = set(range(task.num_fluents))
    variables = []
    for whole_only in (True, False):
        for group in ranked:
            members = [fluent for fluent in group if fluent in free]
            if len(members) >= (len(group) if whole_only else 2):
                variables.append(members)
                free.difference_update(members)
    return Rows.of(variables + [[fluent] for fluent in sorted(free)])


def _as_integers(matrix: Bools) -> list[int]:
    packed = np.packbits(matrix, axis=1, bitorder="little")
    return [int.from_bytes(row.tobytes(), "little") for row in packed]
