"""Clauses and checks for plans that visit no state twice."""

from collections.abc import Sequence

import numpy as np

from satplan.backends.formula import Formula
from satplan.rows import Bools, Ints
from satplan.task import State, Task


def world(task: Task, state: Ints) -> Ints:
    """The part of a state's literals that tells visited states apart."""
    return state[: task.num_fluents - task.num_markers]


def require_difference(formula: Formula, one: Ints, other: Ints) -> None:
    """Make two arrays of literals differ somewhere."""
    may_differ = one != other
    one, other = one[may_differ], other[may_differ]
    differs = formula.new_vars(len(one))
    formula.add_columns(-differs, one, other)
    formula.add_columns(-differs, -one, -other)
    formula.add_clause(differs)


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


def without_loops(task: Task, plan: Sequence[int]) -> list[int] | None:
    """The plan with every return to a state cut out; None if it still revisits a world."""
    states = task.trajectory(plan)
    last_visit = {state: time for time, state in enumerate(states)}
    kept: list[int] = []
    worlds: set[State] = {task.world(states[0])}
    time = last_visit[states[0]]
    while time < len(plan):
        kept.append(plan[time])
        time = last_visit[states[time + 1]]
        worlds.add(task.world(states[time]))
    return kept if len(worlds) > len(kept) else None
