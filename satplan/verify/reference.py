"""The A* reference: the task as it was grounded, with no simplification and no pruning."""

import time
from collections.abc import Callable

from satplan.analysis.lmcut import cut_space, h_max, lm_cut
from satplan.options import Objective
from satplan.search.astar import BLIND, AStar, Ending, Heuristic
from satplan.search.formulation import Formulation, formulate
from satplan.task import Task
from satplan.task.question import Question

HEURISTICS: dict[str, Callable[[Formulation], Heuristic]] = {
    "blind": lambda _: BLIND,
    "h-max": lambda posed: Heuristic(h_max, cut_space(posed.task, posed.weights)),
    "lm-cut": lambda posed: Heuristic(lm_cut, cut_space(posed.task, posed.weights)),
}

_SMALL_TASK = 5_000
_INTERPRETED_NODES = 2_500
_COMPILED_SECONDS = 0.01


class GaveUp(Exception):
    """The small budget ran out."""


def reference_plan(task: Task, question: Question, must_finish: bool) -> list[int] | None:
    """A best plan, or None if there is none. Without `must_finish` it may raise `GaveUp`."""
    if not must_finish and task.num_actions > _SMALL_TASK:
        raise GaveUp
    posed = formulate(task, question)
    search = posed.start(BLIND)
    for _ in range(5):
        if not search.ending:
            search.run(_INTERPRETED_NODES // 5)
    if not search.ending:
        search = _finish(posed, question, search) if must_finish else _spare_a_moment(search)
    return posed.moves(search.plan) if search.ending is Ending.FOUND else None


def _spare_a_moment(search: AStar) -> AStar:
    deadline = time.perf_counter() + _COMPILED_SECONDS
    while not search.ending:
        if not search.call.is_compiled or time.perf_counter() > deadline:
            raise GaveUp
        search.run(2000)
    return search


def _finish(posed: Formulation, question: Question, blind: AStar) -> AStar:
    """Blind search wins on small puzzles, but fills memory, so it gets only the first seconds."""
    informed = posed.start(
        HEURISTICS["h-max" if question.objective is Objective.STEPS else "lm-cut"](posed)
    )
    turn = 0
    while True:
        turn += 1
        for search in (blind, informed) if turn < 100 else (informed,):
            search.run_for(0.02)
            if search.ending:
                return search
