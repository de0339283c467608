"""What is left of a numeric task when its numbers are ignored."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from satplan.rows import Ints, Rows
from satplan.task import Task
from satplan.task.features import CLASSICAL, NUMERIC, supports
from satplan.task.numbers import Numbers
from satplan.task.renumbering import restrict


class BooleanPart(NamedTuple):
    """A classical task with the same actions, in which every plan of the numeric one is a plan.

    So its invariants hold of these fluents in the numeric task, and its estimates are admissible.
    """

    task: Task
    fluents: Ints
    """For each of its fluents, the number in the numeric task. Mostly it has them all."""


@supports(CLASSICAL | NUMERIC)
def boolean_part(task: Task) -> BooleanPart:
    """Facts whose truth depends on a number go, and so does every test of them."""
    known = np.ones(task.num_facts, bool)
    known[[condition.fact for condition in task.numbers.conditions]] = False
    _, conditions, literals = task.conditional
    heads, bodies, _ = task.rules
    while True:
        tainted = np.append(
            literals[conditions.owners[~known[conditions.items >> 1]]] >> 1,
            heads[bodies.owners[~known[bodies.items >> 1]]],
        )
        if not known[tainted].any():
            break
        known[tainted] = False
    needs: Rows = task.preconditions.where(known[task.preconditions.items >> 1])
    loose = replace(
        task, preconditions=needs, goal=task.goal[known[task.goal >> 1]], numbers=Numbers()
    )
    smaller = restrict(loose, np.ones(task.num_actions, bool), known)
    return BooleanPart(smaller, np.flatnonzero(known[: task.num_fluents]))
