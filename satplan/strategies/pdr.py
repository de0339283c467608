"""Property-directed reachability (Suda 2014): a plan or a refutation, from a formula of one step.

Layer i holds at least the states that can reach the goal in i steps. A lemma blocks a set of states
in the first layers. Once two layers are equal, no state outside them has a plan. Under bounds
a state also records what has been spent, and a lemma covers all states that have spent more.
"""

from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count
from operator import ge
from typing import NamedTuple

import numpy as np

from satplan.encoding.bounded import is_free_of_revisits
from satplan.encoding.literals import true_literals
from satplan.encoding.unrolling import Unrolling
from satplan.options import Objective
from satplan.rows import Bools, Ints, Rows
from satplan.runtime.scheduler import Work
from satplan.search.simulation import without_loops
from satplan.solvers import new_solver
from satplan.solvers.pseudo_boolean import new_sum
from satplan.solvers.solver import BeyondSolver, Solver
from satplan.strategies.horizons import factoring_for
from satplan.strategies.job import Job
from satplan.task.features import ANY_QUESTION, CLASSICAL, supports

_COUNTER_BITS = 60
"""As many as CP-SAT can add. A limit may be higher, as long as no run spends that much."""


class _Cube(NamedTuple):
    """The states in which these task literals hold and each counter is at least this high."""

    literals: frozenset[int]
    spent: tuple[int, ...]

    def covers(self, other: "_Cube") -> bool:
        return self.literals <= other.literals and all(map(ge, other.spent, self.spent))


class _Counter:
    """What a run has spent: in binary before the step, and as a sum after it."""

    def __init__(self, solver: Solver, step: Unrolling, weights: Ints, limit: int) -> None:
        self.weights, weights = weights, step.weights(weights)
        self._bits = solver.new_vars(min(limit.bit_length(), _COUNTER_BITS))
        positions = np.arange(len(weights) + len(self._bits))
        groups = Rows.sized([len(weights), *[1] * len(self._bits)], positions)
        powers = 1 << np.arange(len(self._bits))
        self.after = new_sum(solver, np.append(weights, powers), None, groups)
        self.after.add(np.append(step.actions[0], self._bits))
        solver.add_clause([self.after.at_most(limit)])

    def before(self, spent: int) -> list[int]:
        if spent >> len(self._bits):
            raise BeyondSolver(f"a run has spent more than {_COUNTER_BITS} bits can hold")
        return [bit if spent >> i & 1 else -bit for i, bit in enumerate(self._bits.tolist())]


class _Layers:
    def __init__(self, job: Job, limits: list[tuple[Ints, int]]) -> None:
        self._task = job.task
        self._solver = new_solver(job.engine)
        self._step = Unrolling(
            self._solver, job.task, job.structure, from_anywhere=True, factoring=factoring_for(job)
        )
        self._step.extend()
        literals = np.arange(2 * job.task.num_fluents)
        self._names = [self._step.holds(literals, time).tolist() for time in (0, 1)]
        self._variables = job.structure.variables
        self._counters = [_Counter(self._solver, self._step, *limit) for limit in limits]
        self._lemmas: list[list[_Cube]] = []
        """By the last layer that each applies to."""
        self._switches: list[int] = []
        """Assuming switch i keeps the state after the step within layer i."""
        self._add_layer()
        self._solver.add_columns(-self._switches[0], self._step.holds(job.task.goal, 1))

    def search(self) -> Work[list[int] | None]:
        start = _Cube(self._describe(self._task.initial), (0,) * len(self._counters))
        while True:
            self._add_layer()
            if (plan := (yield from self._reach_goal(start))) is not None:
                return plan
            if (yield from self._push_lemmas()):
                return None

    def _add_layer(self) -> None:
        self._lemmas.append([])
        self._switches.append(self._solver.new_var())
        if len(self._switches) > 1:
            self._solver.add_clause([-self._switches[-2], self._switches[-1]])

    def _reach_goal(self, start: _Cube) -> Work[list[int] | None]:
        """Find a plan, or block the start in the last layer."""
        last, newest_first = len(self._lemmas) - 1, count(0, -1)
        obligations: list[tuple[int, int, _Cube, list[int]]] = [(last, 0, start, [])]
        while obligations:
            layer, _, state, path = heappop(obligations)
            if layer == 0:
                return path
            if any(lemma.covers(state) for lemmas in self._lemmas[layer:] for lemma in lemmas):
                layer += 1
            elif (yield from self._steps_into(state, layer - 1)):
                actions = self._step.plan(self._solver.values)
                successor = self._successor(state, actions)
                heappush(obligations, (layer - 1, next(newest_first), successor, path + actions))
            else:
                self._learn((yield from self._generalised(state, layer - 1)), layer)
                layer += 1
            if layer <= last:
                heappush(obligations, (layer, next(newest_first), state, path))
        return None

    def _steps_into(self, cube: _Cube, layer: int) -> Work[bool]:
        """Whether some state of the cube can step into the layer, or idle there."""
        assumptions = [self._switches[layer], *self._holds(cube, 0)]
        for counter, spent in zip(self._counters, cube.spent, strict=True):
            assumptions[1:1] = counter.before(spent)
        yield
        return (yield from self._solver.decide(assumptions))

    def _holds(self, cube: _Cube, time: int) -> list[int]:
        return [self._names[time][lit] for lit in sorted(cube.literals)]

    def _describe(self, fluents: Bools) -> frozenset[int]:
        """A state's literals, but for the negations that the invariants imply."""
        members = self._variables
        has_value = members.count_where(fluents[members.items]) > 0
        telling = fluents[members.items] | ~has_value[members.owners]
        return frozenset(true_literals(fluents)[members.items[telling]].tolist())

    def _successor(self, state: _Cube, actions: list[int]) -> _Cube:
        fluents = self._solver.values(self._step.states[1][: self._task.num_fluents])
        pairs = zip(self._counters, state.spent, strict=True)
        spent = tuple(before + int(counter.weights[actions].sum()) for counter, before in pairs)
        return _Cube(self._describe(fluents), spent)

    def _generalised(self, cube: _Cube, layer: int) -> Work[_Cube]:
        """Widen a cube that has failed to step into the layer. Dear calls leave it to cores."""
        cube = self._in_core(cube)
        for i in np.flatnonzero(cube.spent).tolist():
            wider = cube._replace(spent=(*cube.spent[:i], 0, *cube.spent[i + 1 :]))
            if not (yield from self._steps_into(wider, layer)):
                cube = self._in_core(wider)
        for lit in sorted(cube.literals) if self._solver.is_incremental else ():
            if lit in cube.literals:
                wider = cube._replace(literals=cube.literals - {lit})
                if not (yield from self._steps_into(wider, layer)):
                    cube = self._in_core(wider)
        return cube

    def _in_core(self, cube: _Cube) -> _Cube:
        core = set(self._solver.core)
        pairs = zip(sorted(cube.literals), self._holds(cube, 0), strict=True)
        return cube._replace(literals=frozenset(lit for lit, named in pairs if named in core))

    def _learn(self, cube: _Cube, layer: int) -> None:
        for lemmas in self._lemmas[: layer + 1]:
            lemmas[:] = [lemma for lemma in lemmas if not cube.covers(lemma)]
        self._lemmas[layer].append(cube)
        pairs = zip(self._counters, cube.spent, strict=True)
        spent_less = [counter.after.at_most(spent - 1) for counter, spent in pairs]
        outside = [-lit for lit in self._holds(cube, 1)]
        self._solver.add_clause([-self._switches[layer], *outside, *spent_less])

    def _push_lemmas(self) -> Work[bool]:
        """Move each lemma as far out as it holds, and say whether two layers became equal."""
        for layer in range(1, len(self._lemmas) - 1):
            for lemma in list(self._lemmas[layer]):
                if lemma in self._lemmas[layer] and not (yield from self._steps_into(lemma, layer)):
                    self._learn(self._in_core(lemma), layer + 1)
            if not self._lemmas[layer]:
                return True
        return False


@supports(CLASSICAL | ANY_QUESTION)
def pdr(job: Job) -> Iterator[None]:
    """Ask for ever better plans until there is none, leaving exact lengths and revisits aside.

    Ends without settling the question when a plan shows that those, or parallel steps, matter.
    """
    task, gap = job.task, job.gap
    while not gap.is_settled and not (gap.incumbent and job.question.objective is Objective.STEPS):
        best, limits = gap.incumbent, _limits(job)
        try:
            plan = yield from _Layers(job, limits).search()
        except BeyondSolver:
            return
        if plan is None:
            if limits:
                gap.rule_out_better()
            else:
                gap.declare_unsolvable()
            return
        plan = without_loops(task, plan)
        if not job.question.no_revisit or is_free_of_revisits(task, plan):
            gap.offer_plan(plan)
        if gap.incumbent is best:
            return


def _limits(job: Job) -> list[tuple[Ints, int]]:
    """The weights and the limit of each sum that a better plan must keep to."""
    question, best, costs = job.question, job.gap.incumbent, job.task.costs
    length, cost = question.max_length, question.whole_cost
    if best and question.objective is Objective.LENGTH:
        length = int(best.value) - 1
    if best and question.objective is Objective.COST:
        cost = int(best.value) - 1
    sums = ((np.ones_like(costs), length), (costs, cost))
    return [(weights, limit) for weights, limit in sums if limit is not None]
