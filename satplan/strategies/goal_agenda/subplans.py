"""A subplan: from a given state toward some literals, by a few steps over a pattern of actions."""

from collections import deque
from collections.abc import Iterator
from functools import cached_property
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.analysis import mutexes
from satplan.encoding.literals import constants, in_state, rows_in_state
from satplan.encoding.pattern import add_pattern, derived_supports
from satplan.encoding.templates import state_template
from satplan.rows import Bools, Ints, Rows
from satplan.runtime.scheduler import Work
from satplan.solvers import solver_for_models
from satplan.solvers.formula import FALSE, Template
from satplan.solvers.solver import Solver
from satplan.strategies.attempts import recorded
from satplan.strategies.goal_agenda.patterns import Pattern
from satplan.strategies.job import Job


class Request(NamedTuple):
    kept: Ints
    """Literals that must hold at the end."""
    aims: Ints
    """The more of these hold the better, and most of all the first."""
    effort: int
    any_will_do: bool
    """Whether to look for just one of the aims."""
    may_stop_short: bool
    """Whether to settle for waypoints toward the first aim."""


class Subplan(NamedTuple):
    actions: list[int]
    reached: Ints
    """The literals that it was made to reach."""
    end: Bools
    """The value of each fact after it."""
    is_easy: bool


class SubplanFinder:
    def __init__(self, job: Job) -> None:
        self._job = job
        self.work = 0
        """In clauses so far, which unlike the clock makes every run the same."""
        self._supports = derived_supports(job.task)
        self._rules = state_template(job.task, None)
        self.mutexes_are_cheap = mutexes.work(job.task) < tuning.CHEAP_MUTEX_WORK
        self.nogoods: deque[list[int]] = deque(maxlen=tuning.NOGOODS)
        """Clauses that hold in every state from which the goal can be reached."""

    @cached_property
    def _invariants(self) -> Template:
        return state_template(self._job.task, self._job.structure, along_plans=True)

    def find(self, start: Bools, pattern: Pattern, request: Request) -> Work[Subplan | None]:
        """None proves nothing."""
        task, solver = self._job.task, solver_for_models(self._job.engine)
        kept, aims, effort, any_will_do, may_stop_short = request
        num_derived = task.num_facts - task.num_fluents
        state = np.append(constants(start), solver.new_vars(num_derived))
        self._rules.copy_into(solver, state)
        uses_invariants = effort >= (1 if self.mutexes_are_cheap else tuning.EFFORT_WORTH_MUTEXES)
        within_state = self._invariants if uses_invariants else self._rules
        most_steps = 4 + effort if effort and not any_will_do else tuning.FEW_STEPS
        most_steps = min(most_steps, 1 + tuning.PATTERN_PLACES // (1 + len(pattern.actions)))
        conflicts = int(170 * 1.2**effort)  # for each number of steps that is tried
        offered: list[Ints] = []
        places: list[Ints] = []
        steps, left_open, found = 1, 0, None
        while not found and steps <= most_steps and left_open < tuning.SUBPLANS_LEFT_OPEN:
            while len(offered) < steps:
                # A pattern leads away from the start, so its reverse fits the way back.
                offered.append(offered[-1][::-1] if offered else pattern.actions)
                actions, fluents = add_pattern(solver, task, self._supports, state, offered[-1])
                places.append(actions)
                state = np.append(fluents, solver.new_vars(num_derived))
                within_state.copy_into(solver, state)
                yield
            if self.nogoods:
                solver.add_clauses(rows_in_state(state, Rows.of(self.nogoods)))
            wanted = in_state(state, aims)
            if any_will_do:
                wanted = solver.any_of(Rows.sized([len(aims)], wanted))
            work = solver.attempt([*in_state(state, kept), *wanted], conflicts)
            found = yield from recorded(work, solver, steps, "subplan")
            left_open += found is None
            steps = max(steps + 1, int(1.7 * steps))

        self.work += tuning.FORMULA_WORK + task.num_actions // 8 + solver.num_clauses
        ending = _Ending(solver, state, np.concatenate(places), bool(found))
        solver.add_columns(in_state(state, kept))
        if found or (len(aims) > 1 and not any_will_do and ending.insist(aims[0], conflicts)):
            most = len(aims) if found and not any_will_do else tuning.PROBES
            for aim in aims[len(ending.reached) : most].tolist():
                ending.insist(aim)
                yield
        elif may_stop_short and not any_will_do:
            yield from ending.approach(aims[0], pattern)
        if ending.taken is None:
            return None
        actions = np.concatenate(offered)[ending.taken]
        reached = np.append(kept, ending.reached).astype(np.int32)
        is_easy = bool(found) and len(offered) <= 2 and effort <= 1
        return Subplan(actions.tolist(), reached, ending.values, is_easy)


class _Ending:
    """Demands on a formula's last state, made one by one, and the last model that met them."""

    def __init__(self, solver: Solver, state: Ints, places: Ints, has_model: bool) -> None:
        self._solver, self._state, self._places = solver, state, places
        self.reached: list[int] = []
        self.taken: Bools | None = None
        if has_model:
            self._read_model()

    def _read_model(self) -> None:
        self.taken, self.values = map(self._solver.values, (self._places, self._state))

    def insist(self, lit: int, conflicts: int = tuning.PROBE_CONFLICTS) -> bool:
        named = int(self._state[lit >> 1]) * (-1 if lit & 1 else 1)
        if self.taken is None or self.values[lit >> 1] == lit & 1:
            if named == FALSE or not self._solver.solve([named], conflicts):
                return False
            self._read_model()
        self._solver.add_clause([named])
        self.reached.append(lit)
        return True

    def approach(self, aim: int, pattern: Pattern) -> Iterator[None]:
        """Regress the aim through a relaxed plan to what is in reach, the furthest first."""
        queue, seen = sorted(pattern.waypoints(aim)), {aim}
        while queue and (queue[0][0] or self.reached) and len(self.reached) < tuning.PROBES:
            _, lit = heappop(queue)
            if lit not in seen and not self.insist(lit):
                for waypoint in pattern.waypoints(lit):
                    heappush(queue, waypoint)
                yield
            seen.add(lit)
