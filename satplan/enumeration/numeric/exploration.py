"""Ever larger graphs that hold the plans of a numeric task."""

from collections import deque
from collections.abc import Hashable, Iterator, Sequence
from heapq import heappop, heappush
from math import inf

from satplan import tuning
from satplan.enumeration.numeric.graph import (
    BY_COST,
    BY_LENGTH,
    BY_STEPS,
    Arc,
    ExactGraph,
    PathBounds,
    Sums,
)
from satplan.enumeration.numeric.repetition import has_repeatable_part
from satplan.enumeration.ranking import step_rivals
from satplan.errors import InputError
from satplan.options import Objective
from satplan.task import State, Task
from satplan.task.features import ANY_QUESTION, CLASSICAL, NUMERIC, supports
from satplan.task.numbers import COST, values_in
from satplan.task.polynomials import ZERO, Number, Polynomial
from satplan.task.question import Question
from satplan.task.ranges import End, Interval, range_of, ranges_of


class ExactPlans:
    """Explores by turns around a known plan and in the order of A*, within the bounds.

    Where steps count, a node also holds the actions that may still join the current one.
    """

    @supports(CLASSICAL | NUMERIC | ANY_QUESTION)
    def __init__(self, task: Task, question: Question, most_steps: int | None = None) -> None:
        self._task, self._question = task, question
        most = (question.max_length, question.max_cost, most_steps)
        limits = tuple(inf if bound is None else bound for bound in most)
        self._bounds = PathBounds(limits, question.min_length, question.no_revisit)
        measures = {Objective.COST: BY_COST, Objective.STEPS: BY_STEPS}
        self.measure = measures.get(question.objective, BY_LENGTH)
        if most_steps is not None:
            self.measure = BY_STEPS
        self._falls = task.numbers.cost_may_fall
        self._order = BY_LENGTH if self._falls and self.measure == BY_COST else self.measure
        self._rivals = step_rivals(task) if self.measure == BY_STEPS else None
        self._needs = [
            [frozenset(lit >> 1 for lit in row if lit & 1 == sign) for sign in (0, 1)]
            for row in task.preconditions.lists()
        ]
        self._read = _variables_that_matter(task, question)
        self._gains = _goal_gains(task)
        self._cheapest = min(task.costs.tolist(), default=0)
        self._number: dict[Hashable, int] = {}
        self._worlds: dict[State, int] = {}
        self._nodes: list[tuple[State, frozenset[int], End]] = []
        """A state, the actions that may join its step, and the fewest actions to the goal."""
        self._places: list[int] = []
        self._goals: set[int] = set()
        self._arcs: dict[int, list[Arc]] = {}
        self._least: dict[int, Sums] = {}
        self._open: dict[int, End] = {}
        """The estimate of each node whose sums have yet to be passed on."""
        self._best: list[tuple[End, End, int]] = []
        self._near: deque[int] = deque()
        self._too_large: tuple[End, InputError] | None = None
        self.work = 0
        """The arcs followed so far."""

    def graphs(self, known: Sequence[int]) -> Iterator[ExactGraph]:
        """They double in size. A complete one comes again and again, as `work` doubles."""
        self._reach(node := self._node(self._task.initial_state(), frozenset()), (0, 0, 0))
        for action in known:
            self._relax(node)
            node = next((a.target for a in self._arcs.get(node, ()) if a.action == action), node)
        until = self.work + tuning.FIRST_EXACT_ARCS
        while True:
            while self._open and self.work < until:
                self._relax(self._near.popleft())
                if self._open:
                    self._relax(heappop(self._best)[-1])
            self.work, until = max(self.work, until), 2 * until
            arcs = [self._arcs.get(node, []) for node in range(len(self._nodes))]
            is_complete = not (self._open or self._too_large)
            yield ExactGraph(arcs, self._goals, self._places, self._bounds, is_complete)
            if self._too_large and not self._open:
                raise self._too_large[1]

    @property
    def floor(self) -> End:
        """The last graph holds every plan whose objective is below this."""
        estimates = [*self._open.values(), *(self._too_large or ())[:1]]
        return -inf if estimates and self._order != self.measure else min(estimates, default=inf)

    def is_infinite(self, graph: ExactGraph, unfolded: ExactGraph | None = None) -> bool:
        """Whether the graph shows a part of a plan that can be repeated at will."""
        longest, dearest, most_steps = self._bounds.most
        if longest < inf or most_steps < inf or self._bounds.no_revisit:
            return False
        if (unfolded := unfolded or graph.unfolded(self.work)).count_paths() is None:
            return True
        effort = self.work
        for plan in () if unfolded.is_complete else unfolded.ranked(BY_LENGTH):
            if plan and has_repeatable_part(self._task, plan, dearest < inf):
                return True
            if (effort := effort - 8 * len(plan or ()) - 1) < 0:
                break
        return False

    def _node(self, state: State, may_join: frozenset[int]) -> int:
        values = values_in(state)
        key = frozenset(state), tuple(values[v] for v in self._read), may_join
        if (node := self._number.setdefault(key, len(self._nodes))) == len(self._nodes):
            moves: End = 0
            for surplus, gain in self._gains:
                if (lack := -surplus.value(values)) > 0:
                    moves = max(moves, inf if gain <= 0 else 1 if gain == inf else -(-lack // gain))
            self._nodes.append((state, may_join, moves))
            world = self._task.world(state) if self._bounds.no_revisit else frozenset()
            self._places.append(self._worlds.setdefault(world, len(self._worlds)))
            self._goals.update([node] * self._task.is_goal(state))
        return node

    def _reach(self, node: int, sums: Sums) -> None:
        """Take in a path with these sums, unless no plan within the bounds can start with it."""
        if (moves := self._nodes[node][2]) == inf:
            return
        rest = (moves, moves * self._cheapest, 0)
        for measure, most in enumerate(self._bounds.most):
            if sums[measure] + rest[measure] > most and not (measure == BY_COST and self._falls):
                return
        old = self._least.get(node)
        if (least := tuple(map(min, old or sums, sums))) != old:
            self._least[node] = least
            self._open[node] = estimate = least[self._order] + rest[self._order]
            heappush(self._best, (estimate, moves, node))
            self._near.append(node)

    def _relax(self, node: int) -> None:
        if (estimate := self._open.pop(node, None)) is None:
            return
        try:
            if node not in self._arcs:
                self._arcs[node] = list(self._expand(node))
        except InputError as error:  # a number is past the limit, but the answer may lie elsewhere
            self._too_large = min(estimate, (self._too_large or [inf])[0]), error
            return
        length, cost, steps = self._least[node]
        self.work += 1 + len(self._arcs[node])
        for _, target, (_, price, opens) in self._arcs[node]:
            self._reach(target, (length + 1, 0 if self._falls else cost + price, steps + opens))

    def _expand(self, node: int) -> Iterator[Arc]:
        task, (state, may_join, _) = self._task, self._nodes[node]
        needs = enumerate(self._needs)
        applicable = [a for a, (true, false) in needs if true <= state and false.isdisjoint(state)]
        for action in applicable:
            rest, opens = may_join, self._rivals is not None and action not in may_join
            if self._rivals is not None:
                rest = (frozenset(applicable) if opens else may_join) - self._rivals(action)
            cost = task.step_cost(action, state) if self._question.counts_cost else 0
            yield Arc(action, self._node(task.successor(action, state), rest), (1, cost, opens))


def _variables_that_matter(task: Task, question: Question) -> list[int]:
    """States that differ only in the others have the same plans."""
    numbers = task.numbers
    if question.no_revisit:
        return list(range(len(numbers.variables)))
    found = {variable for each in numbers.conditions for variable in each.polynomial.variables}
    found |= {COST} if question.counts_cost else set()
    effects = {effect for each in numbers.effects for effect in each}
    while more := {
        variable
        for effect in effects
        if effect.variable in found
        for variable in (effect.amount.variables | effect.divisor.variables) - found
    }:
        found |= more
    return sorted(found - {COST})


def _goal_gains(task: Task) -> list[tuple[Polynomial, End]]:
    """Linear sums that the goal needs to be 0 or more, and the most that an action adds to each."""
    box, gains, by_fact = ranges_of(task), [], task.numbers.by_fact
    for lit in task.goal.tolist():
        if lit >> 1 in by_fact and (compared := by_fact[lit >> 1].polynomial).degree == 1:
            surplus = -compared if lit & 1 else compared
            most: End = 0
            for effects in set(task.numbers.effects):
                sure, perhaps = ZERO, Interval(0, 0)
                for variable, amount, condition, divisor in effects:
                    factor: Number = surplus.coefficients.get(variable, 0)
                    if condition or divisor.variables:
                        part = range_of(amount * factor, box)
                        part = part.times(range_of(divisor, box).inverse())
                        perhaps = perhaps.plus(part.hull(Interval(0, 0)))
                    else:
                        sure += amount * factor
                most = max(most, range_of(sure, box).plus(perhaps).high)
            gains.append((surplus, most))
    return gains
