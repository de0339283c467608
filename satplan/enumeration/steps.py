"""Plans by their number of parallel steps, which is no sum over their actions.

`split_into_steps` lets an action join the current step whenever it may. So the steps of a prefix,
and the set of actions that may still join, are all that its future depends on.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from satplan.enumeration.plan_graph import PlanGraph
from satplan.enumeration.plan_set import PlanSet, by_tighter_bound
from satplan.enumeration.ranking import Plan, ranked_paths
from satplan.rows import Ints
from satplan.search.graph import Edges
from satplan.task import Task
from satplan.task.interference import relied_on
from satplan.task.question import Question


class PlansBySteps:
    """It explores every state within the bounds, since no heuristic here speaks of steps."""

    def __init__(self, task: Task, question: Question, known: Plan) -> None:
        self.plans = plans = PlanSet(task, by_tighter_bound(task, question))
        graph = plans.small_graph() or next(
            seen.graph for seen in plans.sightings(plans.renumbered(known)) if seen.is_complete
        )
        self.graph = plans.trimmed(graph)
        writes = task.possible_effects.take(plans.simplified.origins)
        needs = relied_on(task).take(plans.simplified.origins).beside(writes)
        writers, needers = (rows.transposed(2 * task.num_fluents) for rows in (writes, needs))

        @cache
        def excluded_by(action: int) -> frozenset[int]:
            harmed, harming = (
                needers.take(writes.row(action) ^ 1),
                writers.take(needs.row(action) ^ 1),
            )
            return frozenset([action, *harmed.items.tolist(), *harming.items.tolist()])

        self._excluded_by = excluded_by

    def with_exactly(self, steps: int) -> PlanGraph:
        """The graph of the plans of just this many steps. It has no cycle."""
        graph, counts = self._counting_up_to(steps + 1)
        return self._ending_at(graph, counts, steps)

    def ranked(self, fewest: int, merges_reorderings: bool) -> Iterator[Plan | None]:
        """The plans of `fewest` steps, then of one more, and so on. None marks a slow spell."""
        steps = fewest
        while True:
            graph, counts = self._counting_up_to(steps + 1)
            yield from self.paths(self._ending_at(graph, counts, steps), merges_reorderings)
            yield None
            steps += 1
            if all(path is None for path in self.paths(self._ending_at(graph, counts, steps))):
                return

    def paths(self, graph: PlanGraph, merges_reorderings: bool = False) -> Iterator[Plan | None]:
        plans, most = self.plans, self.plans.main.most
        for path in ranked_paths(plans, plans.confined(graph, most), most, merges_reorderings):
            yield None if path is None else plans.original(path)

    def _ending_at(self, graph: PlanGraph, counts: Ints, steps: int) -> PlanGraph:
        return self.plans.trimmed(replace(graph, is_goal=graph.is_goal & (counts == steps)))

    def _counting_up_to(self, most: int) -> tuple[PlanGraph, Ints]:
        """A graph of the same plans, and by node the steps so far, where `most` means or more.

        An action that joins a step could as well have opened it, so trimming has kept that edge.
        """
        graph, nothing = self.graph, frozenset[int]()
        leaving = graph.leaving.lists()
        targets, actions = graph.edges.targets.tolist(), graph.edges.actions.tolist()
        places, number = [(0, 0, nothing)], {(0, 0, nothing): 0}
        copies: list[int] = []
        for source, (node, steps, may_join) in enumerate(places):
            applicable = frozenset(actions[edge] for edge in leaving[node])
            for edge in leaving[node]:
                joins = actions[edge] in may_join
                count = min(steps + (not joins), most)
                rest = (may_join if joins else applicable) - self._excluded_by(actions[edge])
                place = targets[edge], count, rest if count < most else nothing
                target = number.setdefault(place, len(places))
                if target == len(places):
                    places.append(place)
                copies += source, target, actions[edge]
        edges = Edges(*np.array(copies, np.int32).reshape(-1, 3).T.copy())
        nodes, counts = np.array([place[:2] for place in places], np.int64).T
        return PlanGraph(edges, graph.is_goal[nodes], graph.worlds[nodes]), counts
