"""The task that proofs refer to."""

from collections.abc import Container, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from satplan.rows import Ints, Rows
from satplan.task import ConditionalEffects, Rules, Task
from satplan.task.constraints import gate
from satplan.verify.checker import renumbering
from satplan.verify.checker.constraints import MONITORS_OF, Observers
from satplan.verify.checker.denial import NUMERIC_TASKS, require_supported
from satplan.verify.checker.spending import CostCounter

_Pairs = Sequence[tuple[int, list[int]]]
"""Effects or the heads of rules, each with its condition."""


def canonical(
    task: Task,
    required: Sequence[Container[str]] = (),
    forbidden: Sequence[Container[str]] = (),
    counter: CostCounter | None = None,
) -> Task:
    """The task with its facts, variables and actions each sorted by name, and with monitors.

    The sorting makes a certificate depend on content and not on layout. Monitors are the last
    fluents. Each required group of actions sets one of its own, which the goal
    needs. All forbidden actions need the next, which nothing sets. Then come the constraints',
    and the bits of the counter of an exact cost.
    """
    require_supported(task.unconstrained, NUMERIC_TASKS, "the checker")  # others would be lost
    names, first_monitor = list(task.fact_names), task.num_fluents - task.num_monitors
    fluents = sorted(range(first_monitor), key=names.__getitem__)
    fluents += range(first_monitor, task.num_fluents)
    derived = sorted(range(task.num_fluents, task.num_facts), key=names.__getitem__)
    actions = np.array(sorted(range(task.num_actions), key=task.action_names.__getitem__), int)
    action_names = [task.action_names[action] for action in actions.tolist()]

    used = {group: 2 * fact for fact, group in enumerate(required, task.num_fluents)}
    monitors = [*(f"<used {name}>" for name in used), "<forbidden>"] if used or forbidden else []
    never = 2 * (task.num_fluents + len(used))
    needs = Rows.of([never for group in forbidden if name in group] for name in action_names)
    sets = Rows.of([used[group] for group in used if name in group] for name in action_names)
    first_observer = task.num_fluents + len(monitors)
    counts = [MONITORS_OF.get(each.kind, 1) for each in task.constraints]
    monitors += ["<constraint>"] * (sum(counts) + bool(counts))
    first_bit = task.num_fluents + len(monitors)
    monitors += ["<cost bit>"] * (counter.width if counter else 0)
    new_fact, new_action = np.argsort(fluents + derived), np.argsort(actions)
    new_fact[task.num_fluents :] += len(monitors)

    renamed = partial(renumbering.renamed, new_fact=new_fact)

    def renamed_rows(rows: Rows) -> Rows:
        return rows.with_items(renamed(rows.items)).distinct()

    effects, rules, numeric = task.conditional, task.rules, task.numbers.variables
    variables = sorted(range(len(numeric)), key=lambda variable: numeric[variable].name)
    owners, literals, conditions = _sorted_together(
        new_action[effects.actions], renamed(effects.literals), renamed_rows(effects.conditions)
    )
    strata, heads, bodies = _sorted_together(
        rules.strata, new_fact[rules.heads], renamed_rows(rules.bodies)
    )
    result = Task(
        fact_names=[*(names[f] for f in fluents), *monitors, *(names[f] for f in derived)],
        action_names=action_names,
        initial=np.append(task.initial[fluents], np.zeros(len(monitors), bool)),
        goal=np.array(sorted({*renamed(task.goal).tolist(), *used.values()}), np.int32),
        preconditions=renamed_rows(task.preconditions.take(actions)).beside(needs).distinct(),
        effects=renamed_rows(task.effects.take(actions)).beside(sets),
        costs=task.costs[actions],
        cost_decimals=task.cost_decimals,
        conditional=ConditionalEffects(owners, conditions, literals),
        rules=Rules(heads, bodies, strata),
        num_monitors=task.num_monitors + len(monitors),
        numbers=renumbering.renumbered(task.numbers, variables, new_fact, actions),
        metric=task.metric,
    )
    if counter is not None:
        result = _counted(result, counter, first_bit, new_action)
    if not task.constraints:
        return result
    observers = Observers(result, first_observer)
    new_literal = renamed(np.arange(2 * task.num_facts)).item
    for constraint in task.constraints:
        observers.observe(constraint.renamed(new_literal))
    return _observed(result, observers)


def _counted(task: Task, counter: CostCounter, first_bit: int, new_action: Ints) -> Task:
    carries, rules, effects = counter.adders(first_bit, task.num_facts)
    owners = new_action[[action for action, _, _ in effects]]
    task = _with_effects(task, owners, *_table([each[1:] for each in effects]))
    return _extended(task, ["<carry>"] * carries, counter.goal(first_bit), rules)


def _observed(task: Task, observers: Observers) -> Task:
    """The goal is the last row of conditions."""
    rows = [*task.preconditions.lists(), task.goal.tolist()]
    for row, needs in sorted(observers.needs.items()):
        rows[row] = sorted(observers.literals(gate(True, [*rows[row], *needs])))
    sets: list[set[int]] = [set() for _ in range(task.num_actions)]
    for action, lit, _ in (each for each in observers.effects if not each[2]):
        sets[action].add(lit)
    unsure = [each for each in observers.effects if each[2]]
    initial = task.initial.copy()
    initial[observers.initial] = True
    task = replace(
        task,
        initial=initial,
        goal=task.goal[:0],
        preconditions=Rows.of(rows[:-1]),
        effects=task.effects.beside(Rows.of(map(sorted, sets))),
    )
    owners = np.array([action for action, _, _ in unsure], np.int32)
    task = _with_effects(task, owners, *_table([each[1:] for each in unsure]))
    return _extended(task, ["<constraint>"] * len(observers.derived), rows[-1], observers.rules)


def _table(pairs: _Pairs) -> tuple[Ints, Rows]:
    literals = np.array([lit for lit, _ in pairs], np.int32)
    return literals, Rows.of(sorted({*row}) for _, row in pairs)


def _with_effects(task: Task, owners: Ints, literals: Ints, conditions: Rows) -> Task:
    old = task.conditional
    order = (owners := np.append(old.actions, owners).astype(np.int32)).argsort(kind="stable")
    rows = Rows.stacked(old.conditions, conditions).take(order)
    effects = ConditionalEffects(owners[order], rows, np.append(old.literals, literals)[order])
    return replace(task, conditional=effects)


def _extended(task: Task, names: list[str], goal: list[int], *strata: _Pairs) -> Task:
    """With more derived facts, goals, and strata of rules."""
    old, (heads, bodies) = task.rules, _table([rule for each in strata for rule in each])
    levels = old.strata.max(initial=-1) + 1 + np.arange(len(strata)).repeat([*map(len, strata)])
    rules = Rules(
        np.append(old.heads, heads >> 1),
        Rows.stacked(old.bodies, bodies),
        np.append(old.strata, levels).astype(np.int32),
    )
    goals = np.array([*task.goal, *goal], np.int32)
    return replace(task, fact_names=[*task.fact_names, *names], goal=goals, rules=rules)


def _sorted_together(first: Ints, second: Ints, rows: Rows) -> tuple[Ints, Ints, Rows]:
    keys = list(zip(first.tolist(), second.tolist(), rows.lists(), strict=True))
    order = np.array(sorted(range(len(keys)), key=keys.__getitem__), int)
    return first[order].astype(np.int32), second[order].astype(np.int32), rows.take(order)
