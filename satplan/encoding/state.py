"""What holds within one state: the rules of derived facts, and invariants."""

import numpy as np

from satplan.analysis.structure import Structure
from satplan.encoding.graphs import components, forbid_cycles
from satplan.encoding.literals import in_state, rows_in_state
from satplan.rows import Ints, Rows
from satplan.solvers.formula import Formula
from satplan.solvers.template import Template
from satplan.task import Task
from satplan.task.features import CLASSICAL, supports


@supports(CLASSICAL)
def state_template(task: Task, structure: Structure | None, along_plans: bool = False) -> Template:
    """Its parameters are the facts. Without a structure it states no invariants.

    With `along_plans` it also excludes some states from which the goal is out of reach.
    """
    template = Template()
    state = template.new_vars(task.num_facts)
    if task.num_facts > task.num_fluents:
        _add_rules(template, task, state)
    if structure is not None:
        template.add_columns(*-in_state(state, structure.mutex_pairs).T)
        if along_plans:
            template.add_columns(*-in_state(state, structure.dead_end_pairs).T)
        groups = structure.mutex_groups
        template.add_at_most_one(groups.with_items(state[groups.items]))
        complete = structure.variables.take(np.flatnonzero(structure.exactly_one))
        template.add_clauses(complete.with_items(state[complete.items]))
    return template


def _add_rules(formula: Formula, task: Task, state: Ints) -> None:
    """A derived fact holds just if some rule supports it, and support never runs in a circle."""
    heads, bodies, _ = task.rules
    fires = formula.all_of(rows_in_state(state, bodies))
    formula.add_columns(-fires, state[heads])

    rule, source = bodies.owners, bodies.items >> 1
    component = components(Rows.grouped(source, heads[rule], task.num_facts))
    on_cycle = component[source] == component[heads[rule]]
    rule, source = rule[on_cycle], source[on_cycle]
    recursive = np.unique(rule)
    supports = fires.copy()
    supports[recursive] = formula.new_vars(len(recursive))
    formula.add_columns(-supports[recursive], fires[recursive])
    forbid_cycles(formula, source, heads[rule], supports[rule])

    derived = state[task.num_fluents :]
    formula.add_headed(-derived, Rows.grouped(heads - task.num_fluents, supports, len(derived)))
