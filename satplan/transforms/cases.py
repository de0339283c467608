"""Split actions with disjunctions or conditional effects into plain cases, where they are few.

In every state, an action applies exactly if one of its cases does, and leads to the same state.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from satplan.rows import Ints, Rows
from satplan.task import Task

MAX_CASES = 256
"""For one condition or one action."""
MAX_TOTAL_CASES = 20_000
MAX_DEPTH = 40
"""Of rules within rules. A recursive rule exceeds any depth."""

_Case = frozenset[int]


class TooManyCases(Exception):
    """The task has no plain form of a reasonable size."""


class Cases(NamedTuple):
    """Actions over fluents only. `origins` gives the task's action for each."""

    preconditions: Rows
    effects: Rows
    origins: Ints
    goals: list[list[int]]
    """The goal holds when any one of these conditions does."""


def split_into_cases(task: Task) -> Cases:
    bodies = task.rules.bodies.lists()
    rules_of = Rows.grouped(task.rules.heads, np.arange(len(bodies)), task.num_facts)

    @cache
    def ways(lit: int, depth: int = 0) -> list[_Case]:
        """The literal in disjunctive normal form."""
        if lit >> 1 < task.num_fluents:
            return [frozenset([lit])]
        if depth > MAX_DEPTH:
            raise TooManyCases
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
            if len(cases) > MAX_CASES:
                raise TooManyCases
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
        if len(origins) > MAX_TOTAL_CASES:
            raise TooManyCases
    return Cases(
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
            if len(product) > MAX_CASES:
                raise TooManyCases
        cases = list(product)
    return cases
