"""Any question as a search for the lightest path under side bounds."""

from dataclasses import dataclass

import numpy as np

from satplan.options import Objective
from satplan.rows import Ints
from satplan.search import astar
from satplan.search.space import state_space, world_mask
from satplan.task import MAX_TOTAL, Task
from satplan.task.features import ANY_QUESTION, CLASSICAL, NUMERIC, Feature, supports
from satplan.task.question import Question
from satplan.transforms import Transformed
from satplan.transforms.parallel_steps import with_step_action

SEARCHABLE = CLASSICAL | NUMERIC & ~Feature.FALLING_COSTS | ANY_QUESTION
"""A* needs paths that never get lighter."""


@dataclass(frozen=True)
class Formulation:
    task: Task
    weights: Ints
    """Those of the objective. Without one, lengths."""
    bound: int
    """The question admits no plan that weighs this much."""
    sides: astar.SideBounds

    def start(
        self, heuristic: astar.Heuristic, pruning: astar.Pruning = astar.NO_PRUNING
    ) -> astar.AStar:
        space = state_space(self.task)
        search = astar.AStar(astar.new_search(space, self.weights, heuristic, pruning, self.sides))
        search.registers[astar.BOUND] = self.bound
        return search

    def moves(self, path: list[int]) -> list[int]:
        """The plan for the question's task."""
        return [action for action in path if action != self.sides.step_action]


@supports(SEARCHABLE)
def formulate(task: Task, question: Question) -> Formulation:
    step_action = -1
    if question.objective is Objective.STEPS:
        task, step_action = with_step_action(Transformed.of(task)).task, task.num_actions
        weights = (np.arange(task.num_actions) == step_action).astype(np.int64)
    elif question.objective is Objective.COST:
        weights = np.ascontiguousarray(task.costs, np.int64)
    else:
        weights = np.ones(task.num_actions, np.int64)
    lightest, heaviest = (int(weights.min()), int(weights.max())) if len(weights) else (1, 1)
    costs_vary = Feature.VARIABLE_COSTS in task.features
    weighs_cost = costs_vary and question.objective is Objective.COST
    heaviest = MAX_TOTAL if weighs_cost else heaviest

    # A bound on what the weights measure needs no counter in the nodes.
    bound, max_length, max_cost = astar.NO_BOUND, question.max_length, question.whole_cost
    if max_cost is not None and weighs_cost == costs_vary and np.array_equal(weights, task.costs):
        bound, max_cost = min(bound, max_cost + 1), None
    if max_length is not None and not question.min_length and lightest == heaviest > 0:
        bound, max_length = min(bound, max_length * lightest + 1), None
    if max_length is not None and question.min_length > max_length:
        bound = 0
    if max_cost is not None and max_cost >= MAX_TOTAL:
        max_cost = None  # too high to count against, so the caller checks the plan

    sides = astar.SideBounds(
        max_length=-1 if max_length is None else max_length,
        is_exact=question.min_length > 0,
        max_cost=-1 if max_cost is None else max_cost,
        costs=np.ascontiguousarray(task.costs, np.int64),
        world=world_mask(task) if question.no_revisit else np.zeros(0, np.int64),
        lightest=lightest,
        heaviest=max(1, heaviest),
        step_action=step_action,
        weighs_cost=weighs_cost,
    )
    return Formulation(task, weights, bound, sides)
