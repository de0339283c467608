"""How many plans there are, by either method, as a series of ever better totals."""

from collections.abc import Callable, Iterator
from itertools import accumulate
from math import inf
from typing import NamedTuple

import numpy as np

from satplan.analysis.relaxation import SATURATED, total_too_high
from satplan.analysis.structure import Structure
from satplan.enumeration.plan_graph import PlanGraph
from satplan.enumeration.plan_set import PlanSet, by_tighter_bound, runs_out_of_states
from satplan.enumeration.simple_paths import count_simple_paths
from satplan.enumeration.steps import PlansBySteps
from satplan.results import CountStatus
from satplan.task import Task
from satplan.task.question import Question


class Total(NamedTuple):
    """Only the last of a series is settled. The others are lower bounds, and need not rise."""

    plans: int
    status: CountStatus = CountStatus.UNKNOWN


PlanFinder = Callable[[Task, Question], tuple[int, ...] | None]
"""Gives any plan within the bounds, or None if there is none."""


def count_over_states(task: Task, question: Question, any_plan: PlanFinder) -> Iterator[Total]:
    plans = PlanSet(task, by_tighter_bound(task, question))
    if runs_out_of_states(task, question):
        yield Total(0, CountStatus.EXACT)
    elif (graph := plans.small_graph()) is not None:
        yield from _count_paths(plans, graph, is_complete=True)
    elif (plan := any_plan(task, question)) is None:
        yield Total(0, CountStatus.EXACT)
    else:
        yield Total(1)
        for subgraph in plans.subgraphs(plan):
            for total in _count_paths(plans, subgraph.graph, subgraph.is_complete):
                yield total
                if total.status is not CountStatus.UNKNOWN:
                    return


def count_with_steps_of(task: Task, question: Question, best: tuple[int, ...]) -> Iterator[Total]:
    """The plans that have as many parallel steps as this one."""
    yield Total(1)
    by_steps = PlansBySteps(task, question, best)
    yield from _count_paths(by_steps.plans, by_steps.like_known(), is_complete=True)


def _count_paths(plans: PlanSet, graph: PlanGraph, is_complete: bool) -> Iterator[Total]:
    """In a graph that is not complete, only about as much work is spent as exploring it took."""
    effort = graph.num_edges
    graph, count = plans.trimmed(graph), 0
    if plans.is_infinite(graph):
        yield Total(0, CountStatus.INFINITE)
        return
    if plans.question.no_revisit and graph.may_revisit():
        for count, _ in count_simple_paths(plans, graph, inf if is_complete else 20 * effort):
            yield Total(count)
    elif plans.length.most == plans.cost.most == SATURATED and graph.has_cycle():
        raise total_too_high()  # plans go round it until they reach a bound that is past the limit
    else:
        for depth, count in enumerate(accumulate(_count_by_length(plans, graph))):
            yield Total(count)
            if not is_complete and depth * graph.num_edges > 200 * effort:
                break
    if is_complete:
        yield Total(count, CountStatus.EXACT)


def count_models(task: Task, question: Question, backend: str) -> Iterator[Total]:
    from satplan.enumeration.models import enumerate_models, has_free_loop

    count = 0
    for found in enumerate_models(Structure(task), question, backend):
        if isinstance(found, tuple):
            count += 1
            if has_free_loop(task, question, found):
                yield Total(0, CountStatus.INFINITE)
                return
        yield Total(count)
    yield Total(count, CountStatus.EXACT)


def _count_by_length(plans: PlanSet, graph: PlanGraph) -> Iterator[int]:
    """The number of plans of length 0, 1, 2 and so on, for as long as any may follow.

    A layer holds the nodes, each with the cost so far if that is bounded, and the number of paths
    to each as a big integer.
    """
    length, cost, prices = plans.length, plans.cost, plans.cost.weights
    counts_cost = prices.any()
    latest = length.most - graph.to_goal(length.weights).distance
    dearest = cost.most - (graph.to_goal(prices).distance if counts_cost else 0 * latest)
    nodes, spent, paths = np.zeros(1, np.int32), np.zeros(1, np.int64), np.ones(1, object)
    depth = 0
    while True:
        yield int(paths[graph.is_goal[nodes]].sum()) if depth >= plans.question.min_length else 0
        depth += 1
        leaving = graph.leaving.take(nodes)
        parents, nodes = leaving.owners, graph.edges.targets[leaving.items]
        spent = spent[parents] + prices[graph.edges.actions[leaving.items]]
        is_in_time = depth <= latest[nodes]
        (alive,) = np.nonzero(is_in_time & (spent <= dearest[nodes]))
        if cost.is_capped and len(alive) < is_in_time.sum():
            raise total_too_high()
        if not len(alive):
            return
        keys = nodes[alive]
        order = alive[np.lexsort((spent[alive], keys)) if counts_cost else np.argsort(keys)]
        nodes, spent = nodes[order], spent[order]
        (firsts,) = np.nonzero(np.diff(nodes, prepend=-1) | np.diff(spent, prepend=-1))
        paths = np.add.reduceat(paths[parents[order]], firsts)
        nodes, spent = nodes[firsts], spent[firsts]
