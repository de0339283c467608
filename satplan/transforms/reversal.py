"""The task run backward, where the goal is one state and every action can be undone in one way."""

from dataclasses import replace

import numpy as np

from satplan.analysis.copies import TRUE, Implications, next_values
from satplan.analysis.structure import Structure
from satplan.rows import Rows
from satplan.runtime.scheduler import Work
from satplan.task import ConditionalEffects, Task, literal
from satplan.task.features import CLASSICAL, Feature, supports

REVERSIBLE = CLASSICAL & ~Feature.AXIOMS


@supports(REVERSIBLE)
def reversed_task(structure: Structure) -> Work[Task | None]:
    """Each of its plans, read backward, is a plan of the task, and the other way round."""
    task, implications = structure.task, Implications(structure)
    goal = implications.of(task.goal)
    if len(goal) < task.num_fluents or not _meets(goal, task.goal.tolist()):
        return None
    needs, sets, copies = [], [], []
    for action in range(task.num_actions):
        precondition = task.preconditions.row(action)
        known = implications.of(precondition)
        after = next_values(task, action, known)
        sources = sorted(new >> 1 for new in after.values() if new is not None and new >= 0)
        is_bijection = None not in after.values() and sources == sorted(after.keys() - known.keys())
        if not is_bijection or not _meets(known, precondition.tolist()):
            return None
        # What the mutexes said of the effect conditions must hold in the states that come up, too.
        read = {
            lit >> 1
            for lit in (*precondition.tolist(), *task.effect_conditions.row(action).tolist())
        }
        kept = [literal(f, known[f]) for f in read & known.keys() - after.keys()]
        needs.append(
            kept + [literal(f, new == TRUE) for f, new in after.items() if new and new < 0]
        )
        sets.append([literal(f, known[f]) for f in after if f in known])
        for fluent, new in after.items():
            if new is not None and new >= 0:
                copies += [(action, 2 * fluent, new), (action, 2 * fluent + 1, new ^ 1)]
        if action % 64 == 63:
            yield
    owners, conditions, literals = np.array(copies, np.int32).reshape(-1, 3).T.copy()
    return replace(
        task,
        initial=np.array([goal[fluent] for fluent in range(task.num_fluents)], bool),
        goal=np.array([*map(literal, range(task.num_fluents), task.initial.tolist())], np.int32),
        preconditions=Rows.of(needs),
        effects=Rows.of(sets),
        conditional=ConditionalEffects(
            owners, Rows.sized(np.ones(len(owners)), conditions), literals
        ),
    )


def _meets(values: dict[int, bool], literals: list[int]) -> bool:
    """It does not if the literals contradict each other."""
    return all(values[lit >> 1] != lit & 1 for lit in literals)
