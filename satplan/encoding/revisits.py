"""Clauses and checks for plans that visit no state twice."""

from collections.abc import Sequence

import numpy as np

from satplan.rows import Bools, Ints
from satplan.solvers.formula import FALSE, Formula
from satplan.task import Task


def world(task: Task, state: Ints) -> Ints:
    """The part of a state's literals that tells visited states apart."""
    return state[: task.num_fluents - task.num_monitors]


def require_difference(formula: Formula, one: Ints, other: Ints, unless: int = FALSE) -> None:
    """Make two arrays of literals differ somewhere."""
    may_differ = one != other
    one, other = one[may_differ], other[may_differ]
    differs = formula.new_vars(len(one))
    formula.add_columns(-differs, one, other)
    formula.add_columns(-differs, -one, -other)
    formula.add_clause(np.append(differs, unless))


def revisits(worlds: Sequence[Bools]) -> list[tuple[int, int]]:
    """Each time at which a world recurs, after the last time at which it was seen."""
    last_seen: dict[bytes, int] = {}
    pairs = []
    for time, values in enumerate(worlds):
        key = np.packbits(values).tobytes()
        if key in last_seen:
            pairs.append((last_seen[key], time))
        last_seen[key] = time
    return pairs


def is_free_of_revisits(task: Task, plan: Sequence[int]) -> bool:
    return len(set(map(task.world, task.trajectory(plan)))) > len(plan)
