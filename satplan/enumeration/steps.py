"""Plans by their number of parallel steps, which is no sum over their actions.

`split_into_steps` lets an action join the current step whenever it may. So the steps of a prefix,
and the set of actions that may still join, are all that its future depends on.
"""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from satplan.enumeration.plan_graph import PlanGraph
from satplan.enumeration.plan_set import PlanSet, by_tighter_bound
from satplan.enumeration.ranking import Plan, ranked_plans
from satplan.rows import Bools, Ints
from satplan.task import Task
from satplan.task.features import ANY_QUESTION, CLASSICAL, supports
from satplan.task.interference import relied_on, split_into_steps
from satplan.task.question import Question

_Progress = tuple[int, frozenset[int]]
"""The steps so far, and the actions that may still join the last one."""


class PlansBySteps:
    """It explores every state within the bounds, since no heuristic here speaks of steps."""

    @supports(CLASSICAL | ANY_QUESTION)
    def __init__(self, task: Task, question: Question, known: Plan) -> None:
        self.plans = plans = PlanSet(task, by_tighter_bound(task, question))
        graph = plans.small_graph() or next(
            seen.graph for seen in plans.subgraphs(known) if seen.is_complete
        )
        self.graph = plans.trimmed(graph)
        self._known_steps = len(split_into_steps(task, known))
        writes = task.possible_effects.take(plans.simplified.origins)
        needs = relied_on(task).take(plans.simplified.origins).beside(writes)
        writers, needers = (rows.transposed(2 * task.num_fluents) for rows in (writes, needs))

        @cache
        def excluded_by(action: int) -> frozenset[int]:
            harmed = needers.take(writes.row(action) ^ 1)
            harming = writers.take(needs.row(action) ^ 1)
            return frozenset([action, *harmed.items.tolist(), *harming.items.tolist()])

        self._excluded_by = excluded_by

    def like_known(self) -> PlanGraph:
        """The graph of the plans with just as many steps as the known one. It has no cycle."""
        graph, counts = self._counting_up_to(self._known_steps + 1)
        return self._ending_at(graph, counts == self._known_steps)

    def ranked(self, merges_reorderings: bool) -> Iterator[Plan | None]:
        """The plans of as many steps as the known one, then of one more, and so on."""
        for steps in itertools.count(self._known_steps):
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
                count = min(steps + (not joins), most)
                rest = (may_join if joins else applicable) - self._excluded_by(actions[edge])
                yield edge, (count, rest if count < most else nothing)

        graph, labels = self.graph.product((0, nothing), moves)
        return graph, np.array([steps for steps, _ in labels])
