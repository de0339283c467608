"""The tables that every search over one set of actions shares."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from satplan.analysis.numeric.projection import comparisons
from satplan.goap.search.goals import GoalPruning, Target, gated, select
from satplan.rows import Rows
from satplan.search.astar import NO_PRUNING, Heuristic, Search, new_search
from satplan.search.greedy import Greedy
from satplan.search.numeric.ff import new_numeric_planner, with_recipes
from satplan.search.numeric.greedy import new_numeric_greedy, with_room_for
from satplan.search.numeric.landmark_pool import estimate, new_pool
from satplan.search.numeric.state_equation import (
    ACTION,
    FLOW_SIZE,
    GAIN,
    StateEquation,
    state_equation,
)
from satplan.search.packed_numbers import condition_numbers
from satplan.search.pruning.stubborn import Links, new_stubborn
from satplan.search.space import state_space
from satplan.task import Task, literal
from satplan.task.interference import relied_on, written
from satplan.task.numbers import NumericCondition
from satplan.task.polynomials import Polynomial
from satplan.task.ranges import Interval


class Domain(NamedTuple):
    """Searches without room for nodes, of which each workspace takes a copy."""

    search: Search
    greedy: Greedy


def new_domain(task: Task, ranges: Sequence[Interval], never: int) -> Domain:
    """The task's last action is idle, and the fluent `never` stays false. Its start, goal and
    costs do not count."""
    first, count = task.num_facts, len(ranges)
    ends = [NumericCondition(first + i, Polynomial.variable(i // 2)) for i in range(2 * count)]
    task = replace(
        task,
        fact_names=[""] * (first + 2 * count + 1),
        goal=np.array([literal(first + 2 * count)], np.int32),
        numbers=replace(task.numbers, conditions=[*task.numbers.conditions, *ends]),
    )
    space, weights = state_space(task), np.zeros(task.num_actions, np.int64)
    # A goal of every literal leaves room in the relaxation for whichever goal comes.
    bounds = [literal(first + i, i % 2 == 0) for i in range(2 * count)]
    everything = np.array([*range(2 * task.num_fluents), *bounds], np.int32)
    aimless = replace(task, goal=everything)
    planner = with_recipes(new_numeric_planner(aimless, space, weights + 1, minds_stocks=True))
    greedy = new_numeric_greedy(aimless, space, planner)
    target = Target(
        np.zeros(2 * space.width + 1, np.int64),
        space.first_value,
        64 * space.width + task.num_facts - 1 - task.num_fluents,
        first,
        never,
        np.array([end for low, high in ranges for end in (low, -high)], np.int64),
        np.zeros(task.num_fluents + 1, np.int32),
        np.zeros(count + 1, np.int32),
    )
    equation = state_equation(task, ranges, space.first_value)
    pool = new_pool(planner, equation, task.num_fluents, weights)
    subgoals = 2 * (task.num_fluents + count)
    pruning = GoalPruning(
        target,
        _wants(task, equation),
        Rows.stacked(task.possible_effects.transposed(2 * task.num_fluents), _producers(equation)),
        task.possible_effects,
        new_stubborn(_links(task), task.goal, weights, is_on=False),
        np.zeros(subgoals, np.int8),
        np.zeros(subgoals + 1, np.int32),
    )
    space = gated(space, target, weights)
    pruner = NO_PRUNING._replace(select=select, data=pruning)
    search = new_search(space, weights, Heuristic(estimate, pool), pruner, capacity=1)
    return Domain(search, with_room_for(greedy._replace(space=space, goal=everything), 2))


def _producers(equation: StateEquation) -> Rows:
    flows = Rows.sized(np.diff(equation.starts) // FLOW_SIZE, equation.flows[ACTION::FLOW_SIZE])
    return flows.where(equation.flows[GAIN::FLOW_SIZE] > 0)


def _links(task: Task) -> Links:
    """A variable is one more fluent. Its writers set it, and its readers rely on both values."""
    relies_on, may_set = relied_on(task), written(task)
    read = relies_on.where(relies_on.items >= 2 * task.num_facts)
    relies_on = relies_on.beside(read.with_items(read.items ^ 1))
    literals = 2 * (task.num_facts + len(task.numbers.variables))
    varies = [not all(effect.is_constant for effect in each) for each in task.numbers.effects]
    return Links(
        task.preconditions.where(task.preconditions.items < 2 * task.num_fluents),
        relies_on,
        may_set,
        relies_on.transposed(literals),
        may_set.transposed(literals),
        (task.conditional_by_action.sizes > 0) | varies,
    )


def _wants(task: Task, equation: StateEquation) -> Rows:
    """By action: the literals that it needs, and after those the resources that it needs more of.

    A variable that it reads other than in a linear precondition may have to rise, or to fall.
    """
    numbers, needs, first = task.numbers, task.preconditions, 2 * task.num_fluents
    is_linear = np.array([each.polynomial.degree == 1 for each in numbers.conditions] + [False])
    linear = is_linear[condition_numbers(task)[needs.items >> 1]]
    effects = [
        tuple(e for e in each if e.condition or (e.amount + Polynomial.variable(e.variable)).degree)
        for each in numbers.effects
    ]  # without assignments of constants
    others = replace(
        task, preconditions=needs.where(~linear), numbers=replace(numbers, effects=effects)
    )
    wants, shift = relied_on(others).lists(), 2 * task.num_facts - first
    for action, literals in enumerate(needs.where(linear).lists()):
        read = [lit - shift for lit in wants[action] if lit >= first]
        wants[action] = [lit for lit in wants[action] if lit < first] + read
        wants[action] += [lit ^ 1 for lit in read]
        # Making room for an action that only moves an integer by one never pays: where there is
        # none, the action is not needed either.
        own, room = numbers.effects[action], None
        is_alone = len(own) == 1 and not len(task.possible_effects.row(action))
        if is_alone and own[0].is_constant and abs(step := int(own[0].amount.constant)) == 1:
            end = int(equation.floors[2 * own[0].variable + (step > 0)])
            room = Polynomial.variable(own[0].variable) * -step - Polynomial.number(end + 1)
        for test in (test for test in comparisons(task, literals) if test != room):
            wants[action] += [first + 2 * v + (c < 0) for v, c in test.coefficients.items()]
    return Rows.of(wants)
