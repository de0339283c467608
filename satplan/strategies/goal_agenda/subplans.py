"""A subplan: from a given state to some literals, by a few pattern steps."""

from collections.abc import Generator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from satplan.analysis.structure import Structure
from satplan.encoding.literals import constants, in_state
from satplan.encoding.pattern import add_pattern, derived_supports
from satplan.encoding.state import state_template
from satplan.rows import Bools, Ints
from satplan.solvers.cadical import Cadical
from satplan.solvers.template import Template
from satplan.task import Task
from satplan.task.features import CLASSICAL, supports

_MOST_PLACES = 500_000
"""Of all steps together. This keeps a formula to some hundreds of megabytes."""
_MOST_LEFT_OPEN = 2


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
        most_steps = min(budget.steps, 1 + _MOST_PLACES // (1 + len(pattern)))
        patterns: list[Ints] = []
        places: list[Ints] = []
        steps, left_open = 1, 0
        while steps <= most_steps and left_open < _MOST_LEFT_OPEN:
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
