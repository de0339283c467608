"""What is asked of a task."""

from dataclasses import dataclass
from math import floor

import numpy as np

from satplan.options import Objective
from satplan.rows import Ints
from satplan.task import Task
from satplan.task.features import Feature
from satplan.task.polynomials import Number


@dataclass(frozen=True)
class Question:
    """A query in one task's units. Required and forbidden actions are compiled into the task."""

    min_length: int = 0
    """Either 0 or, for "exactly", at least `max_length`."""
    max_length: int | None = None
    max_cost: Number | None = None
    """Exact, so it may exceed `MAX_TOTAL`. It is negative only if costs may fall."""
    no_revisit: bool = False
    objective: Objective = Objective.COST

    @property
    def features(self) -> Feature:
        used = {
            Feature.UPPER_BOUNDS: self.is_bounded,
            Feature.EXACT_LENGTH: self.min_length > 0,
            Feature.NO_REVISIT: self.no_revisit,
            Feature.PARALLEL_STEPS: self.objective is Objective.STEPS,
            Feature.NO_OBJECTIVE: self.objective is Objective.NONE,
        }
        return Feature.union(used)

    @property
    def is_monotone(self) -> bool:
        """Whether dropping needless actions keeps a plan within the bounds. Pruning needs this."""
        return self.min_length == 0 and not self.no_revisit

    @property
    def is_bounded(self) -> bool:
        return self.max_length is not None or self.max_cost is not None

    @property
    def counts_cost(self) -> bool:
        return self.objective is Objective.COST or self.max_cost is not None

    @property
    def whole_cost(self) -> int | None:
        """`max_cost`, for a task whose costs are whole."""
        return None if self.max_cost is None else floor(self.max_cost)

    def admits(self, length: int, cost: Number) -> bool:
        return (
            self.min_length <= length
            and (self.max_length is None or length <= self.max_length)
            and (self.max_cost is None or cost <= self.max_cost)
        )

    def weights(self, task: Task) -> Ints:
        """What each action adds to the objective. Steps are not such a sum, and get zeros.

        Where costs depend on the state, this is only their constant part.
        """
        if self.objective is Objective.COST:
            return task.costs
        return np.full(task.num_actions, self.objective is Objective.LENGTH, np.int64)
