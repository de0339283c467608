"""The paths of a plan graph, one at a time: the lightest first, or those of fewest steps.

A path is the tree of lightest routes with some sidetracks (Eppstein 1998). Each queued prefix is
completed along the tree, so a path takes time in proportion to its length, and free cycles
never hold the search up.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.analysis.relaxation import DEAD_END, SATURATED, total_too_high
from satplan.enumeration.plan_graph import PlanGraph
from satplan.enumeration.plan_set import PlanSet
from satplan.rows import Bools, Ints
from satplan.task import Task
from satplan.task.features import ANY_QUESTION, CLASSICAL, supports
from satplan.task.interference import relied_on, split_into_steps, written
from satplan.task.question import Question

Plan = tuple[int, ...]
_Progress = tuple[int, frozenset[int]]
"""The steps so far, and the actions that may still join the last one."""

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


def step_rivals(task: Task, actions: Ints | None = None) -> Callable[[int], frozenset[int]]:
    """For each action, those that cannot share its step. Given `actions`, all are places there."""
    actions = np.arange(task.num_actions) if actions is None else actions
    writes, size = written(task).take(actions), task.num_facts + len(task.numbers.variables)
    needs = relied_on(task).take(actions).beside(writes)
    writers, needers = (rows.transposed(2 * size) for rows in (writes, needs))

    @cache
    def rivals(action: int) -> frozenset[int]:
        harmed = needers.take(writes.row(action) ^ 1)
        harming = writers.take(needs.row(action) ^ 1)
        return frozenset([action, *harmed.items.tolist(), *harming.items.tolist()])

    return rivals


class PlansBySteps:
    """Plans by their number of parallel steps, which is no sum over their actions.

    `split_into_steps` lets an action join the current step whenever it may, so a prefix's future
    depends on its `_Progress` alone. No heuristic speaks of steps, so every state is explored.
    """

    @supports(CLASSICAL | ANY_QUESTION)
    def __init__(self, task: Task, question: Question, known: Plan) -> None:
        self.plans = plans = PlanSet(task, question)
        complete = (graph for graph in plans.subgraphs(known) if graph.is_complete)
        self.graph = plans.trimmed(plans.small_graph() or next(complete))
        self._known_steps = len(split_into_steps(task, known))
        self._excluded_by = step_rivals(task, plans.simplified.origins)

    def like_known(self) -> PlanGraph:
        """The graph of the plans with just as many steps as the known one. It has no cycle."""
        graph, counts = self._counting_up_to(self._known_steps + 1)
        return self._ending_at(graph, counts == self._known_steps)

    def ranked(self, merges_reorderings: bool) -> Iterator[Plan | None]:
        """The plans of as many steps as the known one, then of one more, and so on."""
        for steps in count(self._known_steps):
            graph, counts = self._counting_up_to(steps + 1)
            these = self._ending_at(graph, counts == steps)
            yield from ranked_plans(self.plans, these, merges_reorderings)
            yield None
            longer = self._ending_at(graph, counts > steps)
            if all(plan is None for plan in ranked_plans(self.plans, longer)):
                return

    def _ending_at(self, graph: PlanGraph, may_end: Bools) -> PlanGraph:
        return self.plans.trimmed(replace(graph, is_goal=graph.is_goal & may_end))

    def _counting_up_to(self, most: int) -> tuple[PlanGraph, Ints]:
        """A graph of the same plans, and by node the steps so far, where `most` means or more.

        An action that joins a step could as well have opened it, so trimming has kept that edge.
        """
        actions, nothing = self.graph.edges.actions.tolist(), frozenset[int]()

        def moves(progress: _Progress, edges: list[int]) -> Iterator[tuple[int, _Progress]]:
            steps, may_join = progress
            applicable = frozenset(actions[edge] for edge in edges)
            for edge in edges:
                joins = actions[edge] in may_join
                after = min(steps + (not joins), most)
                rest = (may_join if joins else applicable) - self._excluded_by(actions[edge])
                yield edge, (after, rest if after < most else nothing)

        graph, labels = self.graph.product((0, nothing), moves)
        return graph, np.array([steps for steps, _ in labels])
