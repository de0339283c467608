"""The task that proofs refer to."""

from collections.abc import Container, Sequence
from dataclasses import replace

import numpy as np

from satplan.rows import Ints, Rows
from satplan.task import ConditionalEffects, Rules, Task
from satplan.verify.checker.constraints import MONITORS_OF, Observers
from satplan.verify.checker.kinds import BOOLEAN_TASKS, require_supported


def canonical(
    task: Task, required: Sequence[Container[str]] = (), forbidden: Sequence[Container[str]] = ()
) -> Task:
    """The task with its fluents, derived facts and actions each sorted by name, and with monitors.

    The sorting makes a certificate depend on content and not on layout. Monitors are the last
    fluents, and start false. Each required group of actions sets one of its own, which the goal
    needs. All forbidden actions need the next, which nothing sets. The rest are the constraints'.
    """
    require_supported(task.unconstrained, BOOLEAN_TASKS, "the checker")  # others would be lost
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
    monitors += ["<constraint>"] * sum(MONITORS_OF.get(each.kind, 1) for each in task.constraints)
    new_fact, new_action = np.argsort(fluents + derived), np.argsort(actions)
    new_fact[task.num_fluents :] += len(monitors)

    def renamed(literals: Ints) -> Ints:
        return np.asarray(2 * new_fact[literals >> 1] + (literals & 1), np.int32)

    def renamed_rows(rows: Rows) -> Rows:
        return rows.with_items(renamed(rows.items)).distinct()

    effects, rules = task.conditional, task.rules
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
    )
    if not task.constraints:
        return result
    observers = Observers(
        first_observer, result.num_facts, renamed(np.arange(2 * task.num_facts)).item
    )
    for constraint in task.constraints:
        observers.observe(constraint)
    return _observed(result, observers)


def _observed(task: Task, observers: Observers) -> Task:
    def table(pairs: list[tuple[int, list[int]]]) -> tuple[Ints, Rows]:
        return np.array([lit for lit, _ in pairs], np.int32), Rows.of(
            sorted({*row}) for _, row in pairs
        )

    (noted, conditions), effects, rules = table(observers.notes), task.conditional, task.rules
    which = np.tile(np.arange(len(noted)), task.num_actions)
    owners = np.append(
        effects.actions, np.arange(task.num_actions, dtype=np.int32).repeat(len(noted))
    )
    conditions, order = (
        Rows.stacked(effects.conditions, conditions.take(which)),
        owners.argsort(kind="stable"),
    )
    heads, bodies = table(observers.definitions + observers.verdicts)
    strata = (
        rules.strata.max(initial=-1) + 1 + (np.arange(len(heads)) >= len(observers.definitions))
    )
    is_kept = Rows.marked(np.ones(task.num_actions, bool), observers.broken ^ 1)
    return replace(
        task,
        fact_names=[*task.fact_names, *["<constraint>"] * observers.num_derived],
        goal=np.array([*task.goal, observers.broken ^ 1, observers.unfinished ^ 1], np.int32),
        preconditions=task.preconditions.beside(is_kept),
        conditional=ConditionalEffects(
            owners[order], conditions.take(order), np.append(effects.literals, noted[which])[order]
        ),
        rules=Rules(
            np.append(rules.heads, heads >> 1),
            Rows.stacked(rules.bodies, bodies),
            np.append(rules.strata, strata).astype(np.int32),
        ),
    )


def _sorted_together(first: Ints, second: Ints, rows: Rows) -> tuple[Ints, Ints, Rows]:
    keys = list(zip(first.tolist(), second.tolist(), rows.lists(), strict=True))
    order = np.array(sorted(range(len(keys)), key=keys.__getitem__), int)
    return first[order].astype(np.int32), second[order].astype(np.int32), rows.take(order)
