"""A task numbered by its names, so that a certificate depends on content and not on layout."""

from collections.abc import Collection, Sequence
from hashlib import sha256

import numpy as np

from satplan.rows import Ints, Rows
from satplan.task import ConditionalEffects, Rules, Task
from satplan.verify.checker.kinds import BOOLEAN_TASKS, require_supported


def canonical(task: Task, required: Collection[str] = (), forbidden: Collection[str] = ()) -> Task:
    """The task with its fluents, derived facts and actions each sorted by name, and with monitors.

    Monitors are the last fluents, and start false. Each required action sets one of its own, which
    the goal needs. All forbidden actions need the very last, which nothing sets.
    """
    require_supported(task, BOOLEAN_TASKS, "the checker")  # any other field would be lost below
    names, first_monitor = list(task.fact_names), task.num_fluents - task.num_monitors
    fluents = sorted(range(first_monitor), key=names.__getitem__)
    fluents += range(first_monitor, task.num_fluents)
    derived = sorted(range(task.num_fluents, task.num_facts), key=names.__getitem__)
    actions = np.array(sorted(range(task.num_actions), key=task.action_names.__getitem__), int)
    action_names = [task.action_names[action] for action in actions.tolist()]

    used = {name: 2 * fact for fact, name in enumerate(sorted(set(required)), task.num_fluents)}
    monitors = [*(f"<used {name}>" for name in used), "<forbidden>"] if used or forbidden else []
    never = 2 * (task.num_fluents + len(used))
    needs = Rows.of([never] if name in forbidden else [] for name in action_names)
    sets = Rows.of([used[name]] if name in used else [] for name in action_names)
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
    return Task(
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


def _sorted_together(first: Ints, second: Ints, rows: Rows) -> tuple[Ints, Ints, Rows]:
    keys = list(zip(first.tolist(), second.tolist(), rows.lists(), strict=True))
    order = np.array(sorted(range(len(keys)), key=keys.__getitem__), int)
    return first[order].astype(np.int32), second[order].astype(np.int32), rows.take(order)


def fingerprint(task: Task) -> str:
    """Tells problems apart. Soundness does not rest on it: proofs are checked against the task."""
    effects, rules = task.conditional, task.rules
    parts: Sequence[object] = (
        *(task.initial, task.goal, *task.preconditions, *task.effects),
        *(task.costs, [task.cost_decimals]),
        *(effects.actions, *effects.conditions, effects.literals, rules.heads, *rules.bodies),
    )
    names = [*task.fact_names[: task.num_fluents], *task.action_names]
    digest = sha256("\n".join(names).encode(errors="replace"))
    for part in parts:
        numbers = np.asarray(part, "<i8")
        digest.update(len(numbers).to_bytes(8, "little") + numbers.tobytes())
    return digest.hexdigest()
