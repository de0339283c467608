"""The task as STRIPS, which operator counting needs: atoms that are needed, added and deleted.

It has the same plans at the same values. A negative condition becomes an atom of its own, and an
action with disjunctions or conditional effects is split into cases.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, pairwise
from math import inf

import numpy as np

from satplan import tuning
from satplan.analysis.structure import Structure
from satplan.rows import Bools, Ints, Rows
from satplan.task import Task
from satplan.task.features import CLASSICAL
from satplan.transforms import Keeps, transformation
from satplan.transforms.cases import Splitter, TooManyCases

MAX_WEIGHT = 10**8
"""Keeps the scaled integer arithmetic on duals within 64 bits."""


@dataclass(frozen=True, eq=False)
class Strips:
    """Every action needs an atom, adds none that it needs and deletes none that it adds."""

    initial: Bools
    goal: Ints
    needs: Rows
    adds: Rows
    deletes: Rows
    weights: Ints
    origins: Ints
    """The task's action for each action; -1 for a later stage or the check of a goal."""
    literals: Ints
    """The task's literal for each atom. Those of new facts are as in `_split_into_cases`."""
    mutex: Bools
    """For each two atoms, whether they hold together in no state of any plan."""
    groups: Rows
    """Atoms of which at most one holds."""

    @property
    def num_atoms(self) -> int:
        return len(self.initial)

    @property
    def num_actions(self) -> int:
        return len(self.weights)

    @cached_property
    def is_goal(self) -> Bools:
        return np.isin(np.arange(self.num_atoms), self.goal)

    @cached_property
    def consumes(self) -> Rows:
        """The atoms that each action surely turns from true to false."""
        return self.deletes.where(self.deletes.within(self.needs))

    @cached_property
    def needed_by(self) -> Rows:
        return self.needs.transposed(self.num_atoms)

    @cached_property
    def added_by(self) -> Rows:
        return self.adds.transposed(self.num_atoms)

    @cached_property
    def deleted_by(self) -> Rows:
        return self.deletes.transposed(self.num_atoms)

    @cached_property
    def consumed_by(self) -> Rows:
        return self.consumes.transposed(self.num_atoms)

    def false_before(self, actions: Ints, atoms: Ints) -> Bools:
        """For each of the actions, which of the atoms cannot hold where it applies."""
        needs = self.needs.take(actions)
        excluded = np.ascontiguousarray(self.mutex[atoms].T)
        false = np.zeros((len(actions), len(atoms)), bool)
        for position in range(needs.sizes.max(initial=0)):
            longer = np.flatnonzero(needs.sizes > position)
            false[longer] |= excluded[needs.items[needs.starts[longer] + position]]
        return false

    def false_after(self, actions: Ints, atoms: Ints) -> Bools:
        """For each of the actions, which of the atoms cannot hold right after it."""
        false = self.false_before(actions, atoms) | self.table(self.deletes, actions, atoms)
        return false & ~self.table(self.adds, actions, atoms)

    def table(self, rows: Rows, actions: Ints, atoms: Ints) -> Bools:
        """For each of the actions, which of the distinct atoms its row has."""
        column = np.full(self.num_atoms, len(atoms))
        column[atoms] = range(len(atoms))
        taken = rows.take(actions)
        marked = np.zeros((len(actions), len(atoms) + 1), bool)
        marked[taken.owners, column[taken.items]] = True
        return marked[:, :-1]

    def only(self, actions: Ints) -> "Strips":
        """With just these actions, in this order."""
        return replace(
            self,
            needs=self.needs.take(actions),
            adds=self.adds.take(actions),
            deletes=self.deletes.take(actions),
            weights=self.weights[actions],
            origins=self.origins[actions],
        )

    def as_task(self) -> Task:
        """For the encodings and analyses that work on any task. Facts are atoms, and unnamed."""
        adds = self.adds.with_items(2 * self.adds.items)
        deletes = self.deletes.with_items(2 * self.deletes.items + 1)
        return Task(
            fact_names=[""] * self.num_atoms,
            action_names=[""] * self.num_actions,
            initial=self.initial,
            goal=2 * self.goal,
            preconditions=self.needs.with_items(2 * self.needs.items),
            effects=adds.beside(deletes),
            costs=self.weights,
        )


@transformation(Keeps.EXISTENCE | Keeps.OPTIMA, CLASSICAL)
def to_strips(
    task: Task, structure: Structure, values: Ints, in_stages: bool = False
) -> Strips | None:
    """None if the task is too large or has no STRIPS form. `values` weigh the task's actions."""
    if task.num_actions > tuning.STRIPS_ACTIONS or values.max(initial=0) > MAX_WEIGHT:
        return None
    try:
        needs, effects, origins, goal, num_facts = _split_into_cases(structure, in_stages)
    except TooManyCases:
        return None
    always, num_literals = 2 * task.num_facts, 2 * num_facts

    is_atom = np.zeros(num_literals, bool)
    is_atom[: 2 * task.num_fluents : 2] = is_atom[needs.items] = is_atom[goal] = True
    literals = np.flatnonzero(is_atom)
    if len(literals) > tuning.STRIPS_ATOMS:
        return None
    atom_of = np.cumsum(is_atom, dtype=np.int32) - 1

    def atoms(rows: Rows) -> Rows:
        return rows.with_items(atom_of[rows.items]).where(is_atom[rows.items])

    true = np.zeros(num_literals // 2, bool)
    true[: task.num_fluents], true[always // 2] = task.initial, True
    changes = effects.where(~effects.within(needs))
    strips = Strips(
        initial=true[literals >> 1] != (literals & 1),
        goal=atom_of[goal],
        needs=atoms(needs),
        adds=atoms(changes),
        deletes=atoms(changes.with_items(changes.items ^ 1)),
        weights=np.append(values, 0)[origins],
        origins=origins,
        literals=literals,
        mutex=(literals[:, None] ^ 1).astype(np.int32) == literals.astype(np.int32),
        groups=Rows.of([]),
    )
    if not (task.conditional and in_stages):
        return _with_mutexes(strips, structure, np.where(is_atom, atom_of, -1))
    # The task's mutexes need not hold between stages, and those of its cases are stronger.
    own = Structure(strips.as_task())
    atom_of = np.column_stack([np.arange(len(literals)), np.full(len(literals), -1)]).ravel()
    strips = _with_mutexes(strips, own, atom_of)
    return strips.only(np.flatnonzero(own.along_plans.alive)) if own.along_plans else strips


def _with_mutexes(strips: Strips, structure: Structure, atom_of: Ints) -> Strips:
    """`atom_of` has the atom of each literal of the structure's task, or -1."""
    groups = structure.mutex_groups.with_items(atom_of[2 * structure.mutex_groups.items])
    pairs = atom_of[np.concatenate([structure.mutex_pairs, structure.dead_end_pairs])]
    pairs, mutex = pairs[(pairs >= 0).all(axis=1)], strips.mutex
    mutex[pairs[:, 0], pairs[:, 1]] = mutex[pairs[:, 1], pairs[:, 0]] = True
    for group in groups.lists():
        mutex[np.ix_(group, group)] = True
    np.fill_diagonal(mutex, False)
    return replace(strips, groups=groups)


def _split_into_cases(structure: Structure, in_stages: bool) -> tuple[Rows, Rows, Ints, Ints, int]:
    """Preconditions, effects and origins of plain actions, their goal, and the number of facts.

    The first new fact holds between the task's actions. Each further one calls for the next stage
    of an action, or says that a disjunctive goal has been met.
    """
    task, splitter = structure.task, Splitter(structure)
    always, fresh = 2 * task.num_facts, count(2 * task.num_facts + 2, 2)
    derived = task.preconditions.count_where(task.preconditions.items >> 1 >= task.num_fluents)
    is_plain = (derived == 0) & (task.conditional_by_action.sizes == 0)
    plain = np.flatnonzero(is_plain)
    preconditions, changes, origins = [], [], []
    for action in np.flatnonzero(~is_plain).tolist():
        stages = splitter.stages(action, tuning.CASES_OF_A_STAGE if in_stages else inf)
        tokens = [always, *(next(fresh) for _ in stages[1:]), always]
        for stage, (before, after) in zip(stages, pairwise(tokens), strict=True):
            for case, fired in stage:
                preconditions.append(splitter.needs(case) + [before] * (before != always))
                sets = [lit for lit in fired if not (lit & 1 and lit ^ 1 in fired)]
                changes.append(sets + [before ^ 1, after] * (before != after))
                origins.append(action if before == always else -1)
        if len(origins) > tuning.CASES_IN_ALL:
            raise TooManyCases
    goals, done = splitter.cases(task.goal.tolist()), next(fresh)
    is_locked = done > always + 2 or len(goals) != 1
    needs = Rows.stacked(task.preconditions.take(plain), Rows.of(preconditions))
    effects = Rows.stacked(task.effects.take(plain), Rows.of(changes))
    sources = np.append(plain, np.array(origins, np.int64))
    needs = needs.beside(Rows.marked((sources >= 0) & (is_locked | (needs.sizes == 0)), always))
    goal = [*goals[0], *[always] * is_locked] if len(goals) == 1 else [done]
    if len(goals) != 1:
        # One free action for each way to meet the goal. Those after it do not count, so that
        # they need not be forbidden: it ends the plan by deleting what every action needs.
        needs = Rows.stacked(needs, Rows.of([*case, always] for case in goals))
        effects = Rows.stacked(effects, Rows.of([[done, always ^ 1]] * len(goals)))
        sources = np.append(sources, np.full(len(goals), -1))
    return needs, effects, sources, np.array(goal, np.int32), done // 2 + 1
