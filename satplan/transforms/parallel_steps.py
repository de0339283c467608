"""The fewest parallel steps as a cheapest-path problem, so that A* answers it too."""

from dataclasses import replace

import numpy as np

from satplan.rows import Ints, Rows
from satplan.task import ConditionalEffects
from satplan.task.features import CLASSICAL, NUMERIC
from satplan.task.interference import relied_on, written
from satplan.task.renumbering import with_monitors
from satplan.transforms import Keeps, Transformed, transformation


@transformation(Keeps.EXISTENCE | Keeps.OPTIMA, CLASSICAL | NUMERIC)
def with_step_action(source: Transformed) -> Transformed:
    """Add a last action, which opens a parallel step. The others run only within such a step.

    Monitors record which actions are ready (they applied when the step opened, and have not run in
    it), and which literals the step has so far relied on and written.
    """
    task = source.task
    actions, literals = task.num_actions, 2 * (task.num_fluents + len(task.numbers.variables))
    derived = 2 * (task.num_facts - task.num_fluents)  # these lie between fluents and variables
    writes, relies = (
        rows.with_items(rows.items - derived * (rows.items >= 2 * task.num_facts)).distinct()
        for rows in (written(task), relied_on(task))
    )
    needs = relies.beside(writes).distinct()
    ready, needed, changed, empty = task.num_fluents + np.cumsum([0, actions, literals, literals])
    task = with_monitors(task, ["<step monitor>"] * (actions + 2 * literals + 1))

    def each(values: Ints) -> Rows:
        return Rows.sized(np.ones(actions), values)

    is_ready = 2 * (ready + np.arange(actions, dtype=np.int32))
    preconditions = (
        each(is_ready)
        .beside(writes.with_items(2 * (needed + (writes.items ^ 1)) + 1))
        .beside(needs.with_items(2 * (changed + (needs.items ^ 1)) + 1))
    )
    effects = (
        task.effects.beside(each(is_ready + 1))
        .beside(each(np.full(actions, 2 * empty + 1)))
        .beside(needs.with_items(2 * (needed + needs.items)))
        .beside(writes.with_items(2 * (changed + writes.items)))
    )
    opening = [*range(2 * ready + 1, 2 * empty, 2), 2 * empty]
    conditional, numbers = task.conditional, task.numbers
    stepped = replace(
        task,
        action_names=[*task.action_names, "(<open a step>)"],
        preconditions=Rows.stacked(preconditions, Rows.of([[2 * empty + 1]])),
        effects=Rows.stacked(effects, Rows.of([opening])),
        costs=np.append(task.costs, 0),
        numbers=replace(numbers, effects=[*numbers.effects, ()]) if numbers.effects else numbers,
        conditional=ConditionalEffects(
            np.append(conditional.actions, np.full(actions, actions, np.int32)),
            Rows.stacked(conditional.conditions, task.preconditions),
            np.append(conditional.literals, is_ready).astype(np.int32),
        ),
    )
    return Transformed(stepped, np.append(source.origins, -1))
