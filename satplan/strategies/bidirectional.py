"""Uniform-cost search from both ends (Pohl 1971), which needs no heuristic.

It suits permutation puzzles: each side goes half as deep, and abstractions tell little there.
"""

from collections.abc import Iterator

from satplan import tuning
from satplan.options import Objective
from satplan.search.astar import BLIND, AStar
from satplan.search.driver import EXPANDED, Ending
from satplan.search.formulation import formulate
from satplan.search.meeting import lightest_meeting
from satplan.strategies.job import Job
from satplan.task.features import Feature, supports
from satplan.task.question import Question
from satplan.transforms.reversal import REVERSIBLE, reversed_task


@supports(REVERSIBLE | Feature.UPPER_BOUNDS | Feature.NO_OBJECTIVE)
def bidirectional(job: Job) -> Iterator[None]:
    """It ignores the question's bounds: what holds of all plans holds of those within them."""
    task, gap, objective = job.task, job.gap, job.question.objective
    if task.num_actions * task.num_fluents > tuning.PUZZLE_ENTRIES:
        return
    if (reverse := (yield from reversed_task(job.structure))) is None:
        return
    formulations = [formulate(each, Question(objective=objective)) for each in (task, reverse)]
    forward, backward = sides = [each.start(BLIND) for each in formulations]
    for side in sides:
        side.run(0)
    joined_at = 0
    while all(map(_has_room, sides)):
        side = min(sides, key=lambda side: side.data.open[0])
        yield from _finish_layer(side)
        if side.ending is Ending.EXHAUSTED:
            gap.declare_unsolvable()
            return
        expanded = sum(side.registers[EXPANDED] for side in sides)
        if not side.ending and expanded < 1.2 * joined_at:
            continue
        joined_at = expanded
        if side.ending:
            plan: list[int] | None = side.path[:: 1 if side is forward else -1]
        else:
            plan = lightest_meeting(forward, backward)
        # A lighter plan would have a state that both sides have reached by their best paths.
        weights = formulations[0].weights
        unmet = forward.lower_bound + backward.lower_bound + int(weights.min(initial=2**62))
        found = None if plan is None else sum(weights[plan].tolist())
        if plan is not None:
            gap.offer_plan(plan)
        bound = found if found is not None and (side.ending or found <= unmet) else unmet
        if objective is not Objective.NONE:
            gap.raise_bound(min(bound, gap.upper_bound))
        if bound == found:
            return
        yield


def _finish_layer(search: AStar) -> Iterator[None]:
    level = search.lower_bound
    while not search.ending and search.lower_bound == level and _has_room(search):
        # Each slice is small against what was done, so little of the next layer is begun.
        search.run(min(tuning.BIDIRECTIONAL_SLICE, 1 + int(search.data.nodes.count_[0]) // 8))
        yield


def _has_room(search: AStar) -> bool:
    return bool(search.data.nodes.count_[0] < tuning.BIDIRECTIONAL_NODES)
