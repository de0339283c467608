"""A subplan: from a given state to some literals, by a few steps over a pattern of actions."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.analysis.relaxation import UNREACHED, Relaxation, RelaxedPlanningGraph
from satplan.analysis.structure import Structure
from satplan.encoding.literals import constants, in_state
from satplan.encoding.parallel import disabling_order
from satplan.encoding.pattern import add_pattern, derived_supports
from satplan.encoding.templates import state_template
from satplan.rows import Bools, Ints, Rows
from satplan.runtime.native import Kernel
from satplan.runtime.scheduler import Work
from satplan.solvers import solver_for_models
from satplan.solvers.formula import Template
from satplan.task import Task
from satplan.task.features import CLASSICAL, supports

_NEVER = 2**62
_OPERATOR_BITS = 31
_NOISE = 1024
"""The random part of an achiever's key, in which one step of its estimate is worth this much."""


class Subplan(NamedTuple):
    actions: list[int]
    steps: int


class SubplanFinder:
    @supports(CLASSICAL)
    def __init__(self, task: Task, structure: Structure, engine: str = "sat") -> None:
        self._engine = engine
        self._task = task
        self._structure = structure
        self._supports = derived_supports(task)
        self._rules = state_template(task, None)

    @cached_property
    def _invariants(self) -> Template:
        return state_template(self._task, self._structure, along_plans=True)

    def find(
        self, start: Bools, pattern: Ints, targets: Ints, effort: int, uses_invariants: bool
    ) -> Work[Subplan | None]:
        """None proves nothing."""
        task, solver = self._task, solver_for_models(self._engine)
        num_derived = task.num_facts - task.num_fluents
        state = np.append(constants(start), solver.new_vars(num_derived))
        self._rules.copy_into(solver, state)
        within_state = self._invariants if uses_invariants else self._rules
        most_steps = min(5 + effort, 1 + tuning.PATTERN_PLACES // (1 + len(pattern)))
        conflicts = int(200 * 1.2**effort)  # for each number of steps that is tried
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
            answer = yield from solver.attempt(in_state(state, targets).tolist(), conflicts)
            if answer:
                taken = np.concatenate(patterns)[solver.values(np.concatenate(places))]
                return Subplan(taken.tolist(), steps)
            left_open += answer is None
            steps = max(steps + 1, int(1.7 * steps))
        return None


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

    def pattern(self, graph: RelaxedPlanningGraph, targets: Ints, effort: int) -> Ints:
        """Actions in the order in which they become possible. At a high effort, all are taken.

        Ties are broken at random, and above effort 0 near ties too.
        """
        # Even efforts offer more achievers, and odd ones more shortcuts between fewer of them.
        achievers, per_achiever = (1 + effort // 3, 50) if effort % 2 else (round(1.4**effort), 3)
        chosen = graph.operators.layers != UNREACHED
        # The relaxation says nothing of how a derived fact becomes false.
        negates_derived = (targets[targets >= self._first_derived] & 1).any()
        if achievers <= tuning.ACHIEVERS and not negates_derived:
            noise = self._random.integers(0, _NOISE * (3 if effort else 1), len(chosen))
            difficulty = graph.operators.estimates.astype(np.int64) * _NOISE + noise
            keys = np.where(chosen, difficulty << _OPERATOR_BITS | np.arange(len(chosen)), _NEVER)
            chosen = self._neighbourhood(graph, keys, targets, achievers, per_achiever)
        taken = np.zeros(self._num_actions + 1, bool)
        taken[self._relaxation.action_of[chosen]] = True
        actions = np.flatnonzero(taken[:-1])
        return actions[np.lexsort((self._disabling_rank[actions], graph.operators.layers[actions]))]

    def _neighbourhood(
        self,
        graph: RelaxedPlanningGraph,
        keys: Ints,
        targets: Ints,
        achievers: int,
        per_achiever: int,
    ) -> Bools:
        """The easiest `achievers` of each needed literal, and at most `per_achiever` shortcuts."""
        needs, makes = self._relaxation.needs, self._relaxation.makes
        chosen = np.zeros(needs.height, bool)
        safe = graph.atoms.layers == 0
        needed = np.zeros_like(safe)
        needed[targets] = True
        stack = np.zeros(2 * len(needed), np.int32)
        call = _choose_achievers.bind(
            needs, self._undoes, self._made_by, keys, achievers, needed, safe, chosen, stack
        )
        call.sized(achievers * len(makes.items)).run()

        # Add some shortcuts: other ways to make what is needed from what is then at hand.
        at_hand = graph.atoms.layers == 0
        at_hand[makes.take(np.flatnonzero(chosen)).items] = True
        useful = np.unique(self._made_by.take(np.flatnonzero(needed & ~safe)).items)
        wants = needs.take(useful)
        shortcuts = useful[(wants.count_where(~at_hand[wants.items]) == 0) & ~chosen[useful]]
        chosen[self._random.permutation(shortcuts)[: per_achiever * chosen.sum()]] = True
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

    `analysis.relaxation.regress` would need every atom's achievers ranked first. On IPC tasks of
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
            for achiever in made_by.row(atom):
                if last < keys[achiever] < best:
                    best = keys[achiever]
            if best == _NEVER:
                break
            last = best
            operator = best & (1 << _OPERATOR_BITS) - 1
            chosen[operator] = True
            for need in needs.row(operator):
                stack[size] = need
                size += not needed[need] and not safe[need]
                needed[need] = True
            for undone in undoes.row(operator):
                stack[size] = undone
                size += needed[undone] and safe[undone]
                safe[undone] = False
    return 0
