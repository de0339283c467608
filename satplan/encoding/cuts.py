"""Parallel steps counted along a sequential plan, for when the states inside a step matter."""

import numpy as np

from satplan.encoding.literals import in_state
from satplan.encoding.unrolling import Unrolling
from satplan.solvers.formula import FALSE, TRUE
from satplan.task.interference import relied_on


class Cuts:
    """A cut before an action opens a parallel step. Between cuts, actions do not interfere."""

    def __init__(self, unrolling: Unrolling) -> None:
        task = unrolling.task
        self._unrolling = unrolling
        self._needs = relied_on(task).beside(task.possible_effects)
        self._opening_state = unrolling.states[0]
        self._memory = np.full(4 * task.num_fluents + task.num_actions, FALSE, np.int32)
        """The literals needed, the literals set and the actions used since the last cut."""

    def cut_before(self, step: int) -> int:
        """The literal of the cut. Call this for each step in turn."""
        unrolling, needs = self._unrolling, self._needs
        formula, task, actions = unrolling.formula, unrolling.task, unrolling.actions[step]
        effects, preconditions = task.possible_effects, task.preconditions
        cut = formula.new_var() if step else TRUE

        opening = formula.new_vars(task.num_facts)
        for sign in (1, -1):
            formula.add_columns(-cut, sign * unrolling.states[step], -sign * opening)
            formula.add_columns(cut, sign * self._opening_state, -sign * opening)
        formula.add_columns(-actions[preconditions.owners], in_state(opening, preconditions.items))

        parts = [2 * task.num_fluents, 4 * task.num_fluents]
        needed, written, used = np.split(self._memory, parts)
        formula.add_columns(cut, -actions[effects.owners], -needed[effects.items ^ 1])
        formula.add_columns(cut, -actions[needs.owners], -written[needs.items ^ 1])
        formula.add_columns(cut, -actions, -used)

        memory = formula.new_vars(len(self._memory))
        needed, written, used = np.split(memory, parts)
        formula.add_columns(cut, -self._memory, memory)
        formula.add_columns(-actions[needs.owners], needed[needs.items])
        formula.add_columns(-actions[effects.owners], written[effects.items])
        formula.add_columns(-actions, used)
        self._opening_state, self._memory = opening, memory
        return cut
