"""A step that may take any subsequence of a list of actions, however they depend on each other.

This is the relaxed-relaxed exists-step (Balyo 2013), or pattern encoding (Cardellini, Giunchiglia
and Maratea 2024). Each fluent has a chain of versions along the list, and an action reads the
version at its own place. Derived facts are known only before the step, so an action that reads
one must find its supports intact.
"""

from dataclasses import replace

import numpy as np

from satplan.encoding.literals import in_state
from satplan.rows import Ints, Rows
from satplan.solvers.formula import Formula
from satplan.task import Task
from satplan.task.features import CLASSICAL, supports
from satplan.task.interference import relied_on

_READ, _DELETE, _ADD = range(3)
"""The order of events within one action, by which an add wins over a delete."""


@supports(CLASSICAL)
def derived_supports(task: Task) -> Rows:
    """For each action, the fluent literals behind the derived facts that it reads."""

    def derived(rows: Rows) -> Rows:
        return rows.where(rows.items >= 2 * task.num_fluents)

    conditional = task.conditional._replace(conditions=derived(task.conditional.conditions))
    preconditions = derived(task.preconditions)
    return relied_on(replace(task, preconditions=preconditions, conditional=conditional))


@supports(CLASSICAL)
def add_pattern(
    formula: Formula, task: Task, behind: Rows, before: Ints, pattern: Ints
) -> tuple[Ints, Ints]:
    """Returns a literal for each place in `pattern`, and the fluents after the step.

    `before` has a literal for each fact, and `behind` comes from `derived_supports`.
    """
    actions = formula.new_vars(len(pattern))
    needs, effects, guards = (
        rows.take(pattern) for rows in (task.preconditions, task.effects, behind)
    )
    conditional = task.conditional_by_action.take(pattern)
    conditions = task.conditional.conditions.take(conditional.items)
    fired = formula.new_vars(conditions.height)

    read = np.concatenate([needs.items, guards.items, conditions.items])
    read_at = np.concatenate([needs.owners, guards.owners, conditional.owners[conditions.owners]])
    written = np.concatenate([effects.items, task.conditional.literals[conditional.items]])
    written_at = np.concatenate([effects.owners, conditional.owners])
    causes = np.concatenate([actions[effects.owners], fired])
    seen, after = _chain_versions(formula, before, read, read_at, written, written_at, causes)

    needed, guarded, tested = np.split(seen, np.cumsum([len(needs.items), len(guards.items)]))
    formula.add_columns(-actions[needs.owners], needed)
    if len(guarded):
        formula.add_columns(-actions[guards.owners], -in_state(before, guards.items), guarded)
    if len(fired):
        triggers = Rows.sized(np.ones_like(fired), actions[conditional.owners])
        triggers = triggers.beside(conditions.with_items(tested))
        formula.add_columns(-fired[triggers.owners], triggers.items)
        formula.add_headed(fired, triggers.with_items(-triggers.items))
    return actions, after[: task.num_fluents]


def _chain_versions(
    formula: Formula,
    before: Ints,
    read: Ints,
    read_at: Ints,
    written: Ints,
    written_at: Ints,
    causes: Ints,
) -> tuple[Ints, Ints]:
    """Returns the formula's literal for each task literal read, and each fact's last version."""
    facts = np.concatenate([read, written]) >> 1
    kinds = np.concatenate([np.full(len(read), _READ), _ADD - (written & 1)])
    moments = 3 * np.concatenate([read_at, written_at]) + kinds
    order = np.argsort(facts.astype(np.int64) << 32 | moments)
    facts, kinds = facts[order], kinds[order]

    # A run of adds, or of deletes, with no read in between makes one new version.
    opens = (np.diff(facts, prepend=-1) != 0) | (np.diff(kinds, prepend=-1) != 0)
    opens &= kinds != _READ
    runs = np.cumsum(opens)
    fact_of = np.append(-1, facts[opens])
    versions = np.append(0, formula.new_vars(opens.sum()))
    current = np.empty(len(order), np.int32)
    current[order] = np.where(fact_of[runs] == facts, versions[runs], before[facts])

    signs = np.where(kinds[opens] == _ADD, 1, -1)
    continues = fact_of[1:] == fact_of[:-1]
    old = signs * np.where(continues, versions[:-1], before[fact_of[1:]])
    new = signs * versions[1:]
    writes = kinds != _READ
    run_lengths = np.bincount(runs[writes], minlength=1)[1:]
    makers = Rows.sized(run_lengths, causes[order[writes] - len(read)])
    makers = makers.beside(Rows.sized(np.ones_like(old), old))
    formula.add_columns(-makers.items, new[makers.owners])
    formula.add_headed(-new, makers)

    after = before.copy()
    after[fact_of[1:]] = versions[1:]  # of repeated indices, the last is kept
    return current[: len(read)] * (1 - 2 * (read & 1)), after
