"""One step from a state to the next: preconditions, effects and explanatory frame axioms."""

import numpy as np

from satplan.encoding.literals import in_state, rows_in_state
from satplan.encoding.parallel import forbid_interference
from satplan.options import Encoding
from satplan.rows import Ints, Rows
from satplan.solvers.formula import Formula
from satplan.solvers.template import Template
from satplan.task import Task
from satplan.task.features import CLASSICAL, supports


@supports(CLASSICAL)
def step_template(task: Task, encoding: Encoding, order: Ints) -> Template:
    """Its parameters are the facts before, the actions, and the fluents after. It may be idle."""
    template = Template()
    before = template.new_vars(task.num_facts)
    actions = template.new_vars(task.num_actions)
    after = template.new_vars(task.num_fluents)

    preconditions = task.preconditions
    template.add_columns(-actions[preconditions.owners], in_state(before, preconditions.items))
    causes, effects = _add_effects(template, task, before, actions, after)

    # A literal that was false and is true has a cause.
    literals = np.arange(2 * task.num_fluents, dtype=np.int32)
    owners = np.concatenate([literals, effects])
    reasons = np.concatenate([in_state(before, literals), causes])
    template.add_headed(-in_state(after, literals), Rows.grouped(owners, reasons, len(literals)))

    if encoding is Encoding.SEQUENTIAL:
        template.add_at_most_one(Rows.sized([len(actions)], actions))
    else:
        forbid_interference(template, task, actions, order, encoding is Encoding.FORALL)
    return template


def _add_effects(
    formula: Formula, task: Task, before: Ints, actions: Ints, after: Ints
) -> tuple[Ints, Ints]:
    """Returns, for each effect, the literal that fires it and the task literal that it sets."""
    owners, effects = task.effects.owners, task.effects.items
    causes = actions[owners]
    conditional = task.conditional
    if not len(conditional.actions):
        formula.add_columns(-causes, in_state(after, effects))
        return causes, effects

    triggers = Rows.sized(np.ones_like(conditional.actions), actions[conditional.actions])
    fired = formula.all_of(triggers.beside(rows_in_state(before, conditional.conditions)))
    causes = np.concatenate([causes, fired])
    owners = np.concatenate([owners, conditional.actions])
    effects = np.concatenate([effects, conditional.literals])

    # A delete yields to any add of the same fluent by the same action.
    targets, target = np.unique(owners.astype(np.int64) << 32 | effects >> 1, return_inverse=True)
    adds = effects & 1 == 0
    added = formula.any_of(Rows.grouped(target[adds], causes[adds], len(targets)))
    formula.add_columns(-causes[adds], in_state(after, effects[adds]))
    formula.add_columns(-causes[~adds], in_state(after, effects[~adds]), added[target[~adds]])
    return causes, effects
