"""The clauses of one state and of one step, which a formula repeats over time.

A state has the rules of derived facts, and invariants. A step has preconditions, effects and
explanatory frame axioms. Comparisons of numbers are left open here: see `NumericSteps`.
"""

import numpy as np

from satplan.analysis.factoring import Factoring
from satplan.analysis.structure import Structure
from satplan.encoding.graphs import components, forbid_cycles
from satplan.encoding.literals import in_state, rows_in_state
from satplan.encoding.parallel import forbid_interference
from satplan.options import Encoding
from satplan.rows import Ints, Rows
from satplan.solvers.formula import Formula, Template
from satplan.task import Task
from satplan.task.features import CLASSICAL, NUMERIC, supports


@supports(CLASSICAL | NUMERIC)
def state_template(task: Task, structure: Structure | None, along_plans: bool = False) -> Template:
    """Its parameters are the facts. Without a structure it states no invariants.

    With `along_plans` it also excludes some states from which the goal is out of reach.
    """
    template = Template()
    state = template.new_vars(task.num_facts)
    if task.num_facts > task.num_fluents:
        _add_rules(template, task, state)
    if structure is not None:
        if task.numbers:
            state, structure = state[structure.boolean.fluents], structure.boolean_structure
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

    derived = np.delete(np.arange(task.num_facts), list(task.numbers.by_fact))[task.num_fluents :]
    formula.add_headed(-state[derived], Rows.grouped(heads, supports, len(state)).take(derived))


@supports(CLASSICAL | NUMERIC)
def step_template(
    task: Task, encoding: Encoding, order: Ints, factoring: Factoring | None = None
) -> Template:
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

    if factoring:
        _link_options(template, factoring, actions)
    if encoding is Encoding.SEQUENTIAL:
        actions = actions[: factoring.members.height] if factoring else actions
        template.add_at_most_one(Rows.sized([len(actions)], actions))
    else:
        forbid_interference(template, task, actions, order, encoding is Encoding.FORALL)
    return template


def _link_options(formula: Formula, factoring: Factoring, taken: Ints) -> None:
    """Make the boxes and options that a step takes add up to whole actions."""

    def by_choice(rows: Rows) -> Rows:
        boxes = rows.transposed(options.height)
        return boxes.with_items(taken[boxes.items])

    options = factoring.options.with_items(taken[factoring.options.items])
    is_made, users = formula.any_of(options), by_choice(factoring.choices)
    formula.add_columns(-users.items, is_made[users.owners])
    formula.add_headed(-is_made, users)
    formula.add_at_most_one(Rows.stacked(options, by_choice(factoring.spent)))


def _add_effects(
    formula: Formula, task: Task, before: Ints, actions: Ints, after: Ints
) -> tuple[Ints, Ints]:
    """Returns, for each effect, the literal that fires it and the task literal that it sets."""
    owners, effects = task.effects.owners, task.effects.items
    causes = actions[owners]
    conditional = task.conditional
    if not conditional:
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
