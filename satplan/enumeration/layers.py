"""Counting paths layer by layer, in big integers. Paths that meet are never told apart again."""

from collections.abc import Iterator

import numpy as np

from satplan.analysis.relaxation import total_too_high
from satplan.enumeration.plan_graph import PlanGraph
from satplan.enumeration.plan_set import PlanSet


def count_by_length(plans: PlanSet, graph: PlanGraph) -> Iterator[int]:
    """The number of plans of length 0, 1, 2 and so on, for as long as any may follow.

    A layer holds the nodes, each with the cost so far if that is bounded, and the paths to each.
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
