"""The task as STRIPS, which operator counting needs: atoms that are needed, added and deleted.

It has the same plans at the same values. A negative condition becomes an atom of its own, and an
action with disjunctions or conditional effects is split into cases (Gazen and Knoblock 1997).
"""

from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from satplan import tuning
from satplan.analysis.structure import Structure
from satplan.rows import Bools, Ints, Rows
from satplan.task import Task
from satplan.task.features import CLASSICAL
from satplan.transforms import Keeps, transformation

MAX_WEIGHT = 10**8
"""Keeps the scaled integer arithmetic on duals within 64 bits."""

_Case = frozenset[int]


class _TooManyCases(Exception):
    """The task has no STRIPS form of a reasonable size."""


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
    """The task's action for each action; -1 for one that only checks a disjunctive goal."""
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
def to_strips(task: Task, structure: Structure, values: Ints) -> Strips | None:
    """None if the task is too large or has no STRIPS form. `values` weigh the task's actions."""
    if task.num_actions > tuning.STRIPS_ACTIONS or values.max(initial=0) > MAX_WEIGHT:
        return None
    try:
        needs, effects, origins, goals = _split_into_cases(task)
    except _TooManyCases:
        return None
    always, done, num_literals = (2 * (task.num_facts + extra) for extra in range(3))
    if len(goals) != 1:
        # One free action for each way to meet the goal. Those after it do not count, so that
        # they need not be forbidden: it ends the plan by deleting what every action needs.
        needs = Rows.stacked(needs, Rows.of(goals))
        effects = Rows.stacked(effects, Rows.of([[done, always ^ 1]] * len(goals)))
        origins = np.append(origins, np.full(len(goals), -1))
    lacking = (needs.sizes == 0) | (len(goals) != 1)
    needs = needs.beside(Rows.marked(lacking, always))
    goal = np.array(goals[0] if len(goals) == 1 else [done], np.int32)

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
    groups = structure.mutex_groups
    groups = atoms(groups.with_items(2 * groups.items))
    pairs = np.concatenate([structure.mutex_pairs, structure.dead_end_pairs])
    pairs = atom_of[pairs[is_atom[pairs].all(axis=1)]]
    mutex = (literals[:, None] ^ 1).astype(np.int32) == literals.astype(np.int32)
    mutex[pairs[:, 0], pairs[:, 1]] = mutex[pairs[:, 1], pairs[:, 0]] = True
    for group in groups.lists():
        mutex[np.ix_(group, group)] = True
    np.fill_diagonal(mutex, False)
    return Strips(
        initial=true[literals >> 1] != (literals & 1),
        goal=atom_of[goal],
        needs=atoms(needs),
        adds=atoms(changes),
        deletes=atoms(changes.with_items(changes.items ^ 1)),
        weights=np.append(values, 0)[origins],
        origins=origins,
        mutex=mutex,
        groups=groups,
    )


def _split_into_cases(task: Task) -> tuple[Rows, Rows, Ints, list[list[int]]]:
    """Preconditions, effects and origins of actions over fluents only, and the goal's cases.

    In every state, an action applies exactly if one of its cases does, and leads to the same state.
    """
    bodies = task.rules.bodies.lists()
    rules_of = Rows.grouped(task.rules.heads, np.arange(len(bodies)), task.num_facts)

    @cache
    def ways(lit: int, depth: int = 0) -> list[_Case]:
        """The literal in disjunctive normal form."""
        if lit >> 1 < task.num_fluents:
            return [frozenset([lit])]
        if depth > tuning.RULE_DEPTH:
            raise _TooManyCases
        rules = [bodies[rule] for rule in rules_of.row(lit >> 1)]
        if lit & 1:
            return _all_of([failing(body, depth + 1) for body in rules])
        return [case for body in rules for case in holding(body, depth + 1)]

    def holding(condition: list[int], depth: int = 0) -> list[_Case]:
        return _all_of([ways(lit, depth) for lit in condition])

    def failing(condition: list[int], depth: int = 0) -> list[_Case]:
        return [case for lit in condition for case in ways(lit ^ 1, depth)]

    def cases_of(action: int) -> list[tuple[_Case, set[int]]]:
        always = set(task.effects.row(action).tolist())
        cases = [(case, always) for case in holding(task.preconditions.row(action).tolist())]
        for effect in task.conditional_by_action.row(action):
            condition = task.conditional.conditions.row(effect).tolist()
            outcomes = [
                (holding(condition), {int(task.conditional.literals[effect])}),
                (failing(condition), set()),
            ]
            cases = [
                (narrowed, effects | fired)
                for case, effects in cases
                for alternatives, fired in outcomes
                for narrowed in _all_of([[case], alternatives])
            ]
            if len(cases) > tuning.CASES_EACH:
                raise _TooManyCases
        return cases

    derived = task.preconditions.count_where(task.preconditions.items >> 1 >= task.num_fluents)
    is_plain = (derived == 0) & (task.conditional_by_action.sizes == 0)
    plain = np.flatnonzero(is_plain)
    preconditions, effects, origins = [], [], []
    for action in np.flatnonzero(~is_plain).tolist():
        for case, fired in cases_of(action):
            preconditions.append(sorted(case))
            effects.append([lit for lit in fired if not (lit & 1 and lit ^ 1 in fired)])
            origins.append(action)
        if len(origins) > tuning.CASES_IN_ALL:
            raise _TooManyCases
    return (
        Rows.stacked(task.preconditions.take(plain), Rows.of(preconditions)),
        Rows.stacked(task.effects.take(plain), Rows.of(effects)),
        np.append(plain, np.array(origins, np.int64)),
        [sorted(case) for case in holding(task.goal.tolist())],
    )


def _all_of(disjunctions: list[list[_Case]]) -> list[_Case]:
    """Multiply out, leaving out cases that are contradictory or narrower than they need be."""
    cases: list[_Case] = [frozenset()]
    for alternatives in disjunctions:
        product: dict[_Case, None] = {}
        for case in cases:
            met = any(other <= case for other in alternatives)
            for other in [case] if met else alternatives:
                if not any(lit ^ 1 in case for lit in other):
                    product[case | other] = None
            if len(product) > tuning.CASES_EACH:
                raise _TooManyCases
        cases = list(product)
    return cases
