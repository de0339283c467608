"""A constraint from trying some counts in every order (Davies et al. 2015)."""

from collections import Counter
from collections.abc import Sequence

from satplan.errors import InputError
from satplan.task import State, Task
from satplan.task.polynomials import Number
from satplan.verify.checker.audit import Rejected, require
from satplan.verify.checker.bounds import Bounds
from satplan.verify.checker.branching import Disjunction, Inequality

MAX_NODES = 2000
MAX_TESTS = 2**19
"""Of an action in a node."""


def beyond(task: Task, bounds: Bounds, supply: Sequence[int]) -> Disjunction:
    """No plan makes do with these actions, so each has more of one that ran out too soon."""
    most, short = Counter(supply), set[int]()
    nodes: list[tuple[State, Number, tuple[int, ...]]] = [(task.initial_state(), 0, ())]
    seen = set(nodes)
    for state, cost, done in nodes:
        is_modest = len(nodes) <= MAX_NODES and len(nodes) * task.num_actions <= MAX_TESTS
        require(is_modest, "some counts have too many orders")
        is_within = len(done) >= bounds.min_length and bounds.allow_cost(cost)
        require(not (is_within and task.is_goal(state)), "some counts can be ordered into a plan")
        for action in (a for a in range(task.num_actions) if task.is_applicable(a, state)):
            if done.count(action) == most[action]:
                short.add(action)
                continue
            try:
                after = task.successor(action, state), cost + task.step_cost(action, state)
            except InputError as error:
                raise Rejected(str(error)) from None
            if (node := (*after, tuple(sorted((*done, action))))) not in seen:
                seen.add(node)
                nodes.append(node)
    unused = Inequality({action: 1 for action in sorted(short) if not most[action]}, 1)
    return [[unused], *([Inequality({a: 1}, most[a] + 1)] for a in sorted(short) if most[a])]
