"""A subplan: from a given state to some literals, by a few steps over a pattern of actions."""

from collections.abc import Generator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.analysis.relaxation import UNREACHED, Relaxation, RelaxedPlanningGraph
from satplan.analysis.structure import Structure
from satplan.encoding.literals import constants, in_state
from satplan.encoding.parallel import disabling_order
from satplan.encoding.pattern import add_pattern, derived_supports
from satplan.encoding.state import state_template
from satplan.rows import Bools, Ints, Rows
from satplan.runtime.native import Kernel
from satplan.solvers.cadical import Cadical
from satplan.solvers.template import Template
from satplan.task import Task
from satplan.task.features import CLASSICAL, supports

_NEVER = 2**62
_OPERATOR_BITS = 31
_NOISE = 1024
"""The random part of an achiever's key, in which one step of its estimate is worth this much."""


class Subplan(NamedTuple):
    actions: list[int]
    steps: int


class Budget(NamedTuple):
    steps: int
    conflicts: int
    """For each number of steps that is tried."""
    uses_invariants: bool


class SubplanFinder:
    @supports(CLASSICAL)
    def __init__(self, task: Task, structure: Structure) -> None:
        self._task = task
        self._structure = structure
        self._supports = derived_supports(task)
        self._rules = state_template(task, None)

    @cached_property
    def _invariants(self) -> Template:
        return state_template(self._task, self._structure, along_plans=True)

    def find(
        self, start: Bools, pattern: Ints, targets: Ints, budget: Budget
    ) -> Generator[None, None, Subplan | None]:
        """None proves nothing."""
        task, solver = self._task, Cadical.for_finding_models()
        num_derived = task.num_facts - task.num_fluents
        state = np.append(constants(start), solver.new_vars(num_derived))
        self._rules.copy_into(solver, state)
        within_state = self._invariants if budget.uses_invariants else self._rules
        most_steps = min(budget.steps, 1 + tuning.PATTERN_PLACES // (1 + len(pattern)))
        patterns: list[Ints] = []
        places: list[Ints] = []
        steps, left_open = 1, 0
        while steps <= most_steps and left_open < tuning.SUBPLANS_LEFT_OPEN:
            while len(patterns) < steps:
                # A pattern leads away from the start, so its reverse fits the way back.
                patterns.append(patterns[-1][::-1] if patterns else pattern)
                actions, fluents = add_pattern(solver, task, self._supports, state, patterns[-1])
                places.append(actions)
                state = np.append(fluents, solver.new_vars(num_derived))
                within_state.copy_into(solver, state)
                yield
            answer = yield from solver.attempt(in_state(state, targets).tolist(), budget.conflicts)
            if answer:
                taken = np.concatenate(patterns)[solver.values(np.concatenate(places))]
                return Subplan(taken.tolist(), steps)
            left_open += answer is None
            steps = max(steps + 1, int(1.7 * steps))
        return None


class Breadth(NamedTuple):
    achievers: int
    """For each literal that is needed; the easiest are taken."""
    shortcuts: int
    """At most, for each achiever."""


class Selector:
    """Which actions look useful for some literals, and in which order to offer them."""

    def __init__(self, task: Task, relaxation: Relaxation) -> None:
        self._relaxation = relaxation
        self._num_actions = task.num_actions
        self._first_derived = 2 * task.num_fluents
        self._made_by = relaxation.makes.transposed(relaxation.goal + 1)
        effects = task.possible_effects
        undone = Rows.stacked(effects.with_items(effects.items ^ 1), Rows.of([[]]))
        self._undoes = undone.take(relaxation.action_of)
        self._disabling_rank = np.argsort(disabling_order(task))
        self._random = np.random.default_rng(0)

    def pattern(
        self, graph: RelaxedPlanningGraph, targets: Ints, breadth: Breadth | None, vary: bool
    ) -> Ints:
        """Actions in the order in which they become possible.

        Without a breadth, all are taken. Ties are broken at random, and with `vary` near ties too.
        """
        chosen = graph.operators.layers != UNREACHED
        # The relaxation says nothing of how a derived fact becomes false.
        if breadth is not None and not (targets[targets >= self._first_derived] & 1).any():
            noise = self._random.integers(0, _NOISE * (3 if vary else 1), len(chosen))
            difficulty = graph.operators.estimates.astype(np.int64) * _NOISE + noise
            keys = np.where(chosen, difficulty << _OPERATOR_BITS | np.arange(len(chosen)), _NEVER)
            chosen = self._neighbourhood(graph, keys, targets, breadth)
        taken = np.zeros(self._num_actions + 1, bool)
        taken[self._relaxation.action_of[chosen]] = True
        actions = np.flatnonzero(taken[:-1])
        return actions[np.lexsort((self._disabling_rank[actions], graph.operators.layers[actions]))]

    def _neighbourhood(
        self, graph: RelaxedPlanningGraph, keys: Ints, targets: Ints, breadth: Breadth
    ) -> Bools:
        needs, makes = self._relaxation.needs, self._relaxation.makes
        chosen = np.zeros(needs.height, bool)
        safe = graph.atoms.layers == 0
        needed = np.zeros_like(safe)
        needed[targets] = True
        stack = np.zeros(2 * len(needed), np.int32)
        call = _choose_achievers.bind(
            needs, self._undoes, self._made_by, keys, breadth.achievers, needed, safe, chosen, stack
        )
        call.sized(breadth.achievers * len(makes.items)).run()

        # Add some shortcuts: other ways to make what is needed from what is then at hand.
        at_hand = graph.atoms.layers == 0
        at_hand[makes.take(np.flatnonzero(chosen)).items] = True
        useful = np.unique(self._made_by.take(np.flatnonzero(needed & ~safe)).items)
        wants = needs.take(useful)
        shortcuts = useful[(wants.count_where(~at_hand[wants.items]) == 0) & ~chosen[useful]]
        chosen[self._random.permutation(shortcuts)[: breadth.shortcuts * chosen.sum()]] = True
        return chosen


@Kernel
def _choose_achievers(
    needs: Rows,
    undoes: Rows,
    made_by: Rows,
    keys: Ints,
    achievers: int,
    needed: Bools,
    safe: Bools,
    chosen: Bools,
    stack: Ints,
) -> int:
    """Choose achievers for what is needed, unless it is safe: true, and undone by none chosen.

    `analysis.relevance.regress` would need every atom's achievers ranked first. On IPC tasks of
    2,000 to 9,000 actions, that sort alone took 2 to 6 times as long as choosing a whole pattern.
    """
    size = 0
    for atom in range(len(needed)):
        stack[size] = atom
        size += needed[atom] and not safe[atom]
    while size:
        size -= 1
        atom = stack[size]
        last = -1
        for _ in range(achievers):
            best = _NEVER
            for i in range(made_by.starts[atom], made_by.starts[atom + 1]):
                if last < keys[made_by.items[i]] < best:
                    best = keys[made_by.items[i]]
            if best == _NEVER:
                break
            last = best
            operator = best & (1 << _OPERATOR_BITS) - 1
            chosen[operator] = True
            for i in range(needs.starts[operator], needs.starts[operator + 1]):
                stack[size] = needs.items[i]
                size += not needed[needs.items[i]] and not safe[needs.items[i]]
                needed[needs.items[i]] = True
            for i in range(undoes.starts[operator], undoes.starts[operator + 1]):
                stack[size] = undoes.items[i]
                size += needed[undoes.items[i]] and safe[undoes.items[i]]
                safe[undoes.items[i]] = False
    return 0
