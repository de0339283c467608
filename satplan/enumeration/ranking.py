"""The paths of a plan graph, lightest first, one at a time.

A path is the tree of lightest routes with some sidetracks (Eppstein 1998). Each queued prefix is
completed along the tree, so a path takes time in proportion to its length, and free cycles
never hold the search up.
"""

from collections.abc import Iterator
from functools import cache
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from satplan import tuning
from satplan.analysis.relaxation import DEAD_END, SATURATED, total_too_high
from satplan.enumeration.plan_graph import PlanGraph
from satplan.enumeration.plan_set import PlanSet

Plan = tuple[int, ...]

_STOP = -1
"""In place of an action: the plan ends here."""


class _Prefix(NamedTuple):
    """The first `kept` actions of a path, whose lists others share, and which choice comes next."""

    weight: int
    """Of its lightest completion."""
    ticket: int
    """Ties go to the oldest, which keeps plans short."""
    plan: list[int]
    nodes: list[int]
    kept: int
    choice: int
    side: int
    multiset: int


def ranked_plans(
    plans: PlanSet, graph: PlanGraph, merges_reorderings: bool = False, most: int | None = None
) -> Iterator[Plan | None]:
    """The graph's plans, in the original task's numbers. None marks a slow spell.

    `most` lowers the limit on their main sum.
    With `merges_reorderings`, of the prefixes that reach a node by the same actions only one goes
    on. That still leaves an ordering of each plan.
    """
    most = plans.main.most if most is None else most
    graph = plans.confined(graph, most)
    routes = graph.to_goal(plans.main.weights)
    if routes.distance[0] > most:
        return
    sources, targets, actions = graph.edges
    detours = plans.main.weights[actions] + routes.distance[targets] - routes.distance[sources]
    origins = plans.simplified.origins.tolist()
    side_weights, most_side = plans.side.weights.tolist(), plans.side.most
    places = graph.places.tolist() if plans.question.no_revisit and graph.may_revisit() else None
    merges_reorderings &= places is None  # one ordering may revisit a state where another does not

    @cache
    def choices(node: int) -> list[tuple[int, int, int]]:
        """Triples of a detour, an action and its target. The first is that of the tree."""
        edges = graph.leaving.row(node)
        columns = detours[edges], edges != routes.edge[node], actions[edges], targets[edges]
        ranked = sorted(zip(*(column.tolist() for column in columns), strict=True))
        ways = [(detour, action, to) for detour, _, action, to in ranked]
        return [(0, _STOP, node), *ways] if graph.is_goal[node] else ways

    digits = count(0, 32)

    @cache
    def unit(action: int) -> int:
        """A multiset of actions is a number, with a 32-bit digit for each action met so far."""
        return 1 << next(digits)

    merged: set[tuple[int, int]] = set()
    tickets, failures = count(1), count(1)
    queue = [_Prefix(int(routes.distance[0]), 0, [], [0], 0, 0, 0, 0)]
    while queue:
        weight, _, plan, nodes, kept, choice, side, multiset = heappop(queue)
        if weight == SATURATED:
            raise total_too_high()
        plan, nodes = plan[:kept], nodes[: kept + 1]
        visited = {places[node] for node in nodes} if places else set()
        ways = choices(nodes[-1])
        while True:
            detour, action, target = ways[choice]
            choice += 1
            next_best = DEAD_END
            if choice < len(ways):
                next_best = min(weight - detour + ways[choice][0], SATURATED)
            is_too_dear = action != _STOP and side + side_weights[action] > most_side
            if is_too_dear and plans.side.is_capped:
                raise total_too_high()
            longer = multiset + unit(action) if merges_reorderings else 0
            is_useless = action != _STOP and (
                is_too_dear
                or (places is not None and places[target] in visited)
                or (target, longer) in merged
            )
            if is_useless and next_best == weight:
                continue
            if next_best <= most:
                ticket = next(tickets)
                rest = _Prefix(next_best, ticket, plan, nodes, len(plan), choice, side, multiset)
                heappush(queue, rest)
            if is_useless or action == _STOP:
                break
            if places:
                visited.add(places[target])
            if merges_reorderings:
                merged.add((target, longer))
            plan.append(action)
            nodes.append(target)
            side, multiset, ways, choice = side + side_weights[action], longer, choices(target), 0
        if action == _STOP:
            yield tuple(map(origins.__getitem__, plan))
        elif next(failures) % tuning.DEAD_PREFIXES == 0:
            yield None
