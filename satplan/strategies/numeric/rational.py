"""Search in plain Python, on exact numbers of any size. It is slow, but it takes every task."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator
from heapq import heappop, heappush
from itertools import count
from operator import le
from typing import NamedTuple

from satplan import tuning
from satplan.errors import InputError
from satplan.options import Objective
from satplan.runtime import counters
from satplan.runtime.clock import process_time
from satplan.runtime.scheduler import Turn, Work, take_turns
from satplan.strategies.gap import INFINITY
from satplan.strategies.job import Job
from satplan.task import MAX_TOTAL, State, Task
from satplan.task.features import ANY_QUESTION, CLASSICAL, NUMERIC, supports
from satplan.task.interference import split_into_steps
from satplan.task.numbers import values_in
from satplan.task.polynomials import Number
from satplan.task.resources import resource_directions


class _Node(NamedTuple):
    state: State
    length: int = 0
    cost: Number = 0
    parent: "_Node | None" = None
    action: int = -1

    def path(self) -> list["_Node"]:
        nodes = [self]
        while (parent := nodes[-1].parent) is not None:
            nodes.append(parent)
        return nodes[::-1]

    def plan(self) -> list[int]:
        return [node.action for node in self.path()[1:]]


_Sums = tuple[Number, ...]
"""Of each, less is better."""


class _Expanded:
    """The nodes so far, to tell which new ones can do no better."""

    def __init__(self, job: Job) -> None:
        self._question = question = job.question
        self._num_fluents = job.task.num_fluents
        self._directions: list[int] = []
        if not question.no_revisit and question.objective is not Objective.STEPS:
            self._directions = resource_directions(job.task, question.counts_cost).tolist()
        self._copies = defaultdict[Hashable, list[_Sums]](list)
        self._rivals = defaultdict[Hashable, deque[_Sums]](
            lambda: deque(maxlen=tuning.RATIONAL_RIVALS)
        )

    def add(self, node: _Node, value: Number, future: Hashable) -> bool:
        """False if one of them is as good."""
        question, copies = self._question, self._copies[node.state, future]
        sums = (
            value,
            node.length * (question.max_length is not None),
            node.cost * (question.max_cost is not None),
        )
        if _is_outdone(sums, copies):
            return False
        copies.append(sums)
        if not any(self._directions):
            return True
        pairs = list(zip(self._directions, values_in(node.state), strict=True))
        fluents = frozenset(fact for fact in node.state if fact < self._num_fluents)
        rivals = self._rivals[fluents, future, *(held for sign, held in pairs if not sign)]
        with_stocks = (*sums, *(-sign * held for sign, held in pairs if sign))
        if _is_outdone(with_stocks, rivals):
            return False
        rivals.appendleft(with_stocks)
        return True


def _is_outdone(sums: _Sums, others: Iterable[_Sums]) -> bool:
    return any(all(map(le, other, sums)) for other in others)


@supports(CLASSICAL | NUMERIC | ANY_QUESTION)
def rational(job: Job) -> Iterator[None]:
    """Uniform-cost search, beside a greedy one for a first plan. Either may exhaust the states."""
    return take_turns([Turn(_search(job, False)), Turn(_search(job, True), 1, tuning.SLICE)])


def _search(job: Job, is_greedy: bool) -> Work[None]:
    task, question, gap = job.task, job.question, job.gap
    may_fall = task.numbers.cost_may_fall
    is_ordered = not (is_greedy or (may_fall and question.objective is Objective.COST))
    tickets, pause = count(), process_time() + tuning.SLICE
    queue: list[tuple[Number, int, _Node]] = [(0, next(tickets), _Node(task.initial_state()))]
    expanded = _Expanded(job)
    known_below: Number = INFINITY  # the least value of a path whose numbers grew too large
    while queue and not (is_greedy and gap.incumbent):
        if process_time() > pause:
            if is_ordered:
                gap.raise_bound(min(queue[0][0], known_below, gap.upper_bound, MAX_TOTAL))
            yield
            pause = process_time() + tuning.SLICE
        node = heappop(queue)[-1]
        value, future = _value_and_future(job, node)
        if not expanded.add(node, value, future):
            continue
        if is_ordered and value >= min(gap.upper_bound, MAX_TOTAL):
            known_below = min(known_below, value, INFINITY - 1)
            break
        counters["expansions"] += 1
        if task.is_goal(node.state) and question.admits(node.length, node.cost):
            gap.offer_plan(node.plan())
        for child in _children(job, node):
            if child is None:
                known_below = min(known_below, value if is_ordered else -INFINITY)
                continue
            if is_greedy:
                priority = _distance(task, child.state)
            else:
                priority = _value_and_future(job, child)[0] if is_ordered else child.length
            heappush(queue, (priority, next(tickets), child))
    if not (is_greedy and gap.incumbent) and known_below >= gap.upper_bound:
        gap.rule_out_better()


def _children(job: Job, node: _Node) -> Iterator[_Node | None]:
    """None stands for one with a number past the limit."""
    task, question = job.task, job.question
    visited = {task.world(each.state) for each in node.path()} if question.no_revisit else ()
    most = None if task.numbers.cost_may_fall else question.max_cost
    for action in range(task.num_actions if node.length != question.max_length else 0):
        if task.is_applicable(action, node.state):
            try:
                state = task.successor(action, node.state)
            except InputError:
                yield None
                continue
            cost = node.cost + task.step_cost(action, node.state)
            if (most is None or cost <= most) and not (visited and task.world(state) in visited):
                yield _Node(state, node.length + 1, cost, node, action)


def _value_and_future(job: Job, node: _Node) -> tuple[Number, Hashable]:
    """The objective so far, and what decides how the path may go on besides its state and sums."""
    question = job.question
    future: tuple[Hashable, ...] = (node.length * (question.min_length > 0),)
    if question.no_revisit:
        future += (frozenset(job.task.world(each.state) for each in node.path()),)
    if question.objective is Objective.STEPS:
        steps = split_into_steps(job.task, node.plan()) or [[]]
        began = node.path()[node.length - len(steps[-1])].state
        return len(steps) * (node.length > 0), (*future, began, frozenset(steps[-1]))
    values = {Objective.COST: node.cost, Objective.LENGTH: node.length}
    return values.get(question.objective, 0), future


def _distance(task: Task, state: State) -> Number:
    """One for each unmet goal, and how far each unmet comparison is from holding."""
    conditions, total = task.numbers.by_fact, 0
    for lit in task.goal.tolist():
        if (lit >> 1 in state) == lit & 1:
            gap = (
                conditions[lit >> 1].polynomial.value(values_in(state))
                if lit >> 1 in conditions
                else 0
            )
            total += 1 + int(max(gap, -gap))
    return total
