"""Dropping the parts of a plan that it does not need. Neither length nor cost can grow."""

from collections.abc import Sequence
from itertools import compress

from satplan.search.playback import Playback
from satplan.task import Task


def shorten(task: Task, plan: Sequence[int]) -> list[int]:
    return list(compress(plan, Playback(task, plan).needed_steps().tolist()))


def without_loops(task: Task, plan: Sequence[int]) -> list[int]:
    """Cut out whatever lies between two visits to one state."""
    states = [state.tobytes() for state in Playback(task, plan).states()]
    last_visit = {state: step for step, state in enumerate(states)}
    kept = []
    step = last_visit[states[0]]
    while step < len(plan):
        kept.append(plan[step])
        step = last_visit[states[step + 1]]
    return kept
