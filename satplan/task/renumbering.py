"""Adding and dropping facts and actions. A new field of `Task` must be renumbered here."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import overload

import numpy as np

from satplan.rows import Bools, Ints, Rows
from satplan.task import ConditionalEffects, Rules, Task
from satplan.task.constraints import GroundConstraint
from satplan.task.features import CLASSICAL, NUMERIC, Feature, supports
from satplan.task.numbers import Numbers, NumericEffect


@supports(CLASSICAL | NUMERIC | Feature.CONSTRAINTS)
def with_monitors(task: Task, names: list[str]) -> Task:
    """Add fluents that start false, numbered from `task.num_fluents`."""
    first = task.num_fluents

    def shifted(literals: Ints) -> Ints:
        return np.where(literals >= 2 * first, literals + 2 * len(names), literals)

    def shifted_rows(rows: Rows) -> Rows:
        return rows.with_items(shifted(rows.items))

    def new_fact(fact: int) -> int:
        return fact + len(names) * (fact >= first)

    old_names = list(task.fact_names)
    actions, conditions, literals = task.conditional
    heads, bodies, strata = task.rules
    return replace(
        task,
        fact_names=old_names[:first] + names + old_names[first:],
        initial=np.append(task.initial, np.zeros(len(names), bool)),
        goal=shifted(task.goal),
        preconditions=shifted_rows(task.preconditions),
        conditional=ConditionalEffects(actions, shifted_rows(conditions), literals),
        rules=Rules(heads + len(names), shifted_rows(bodies), strata),
        num_monitors=task.num_monitors + len(names),
        numbers=_renumbered(task.numbers, new_fact),
        constraints=_moved(task.constraints, new_fact),
    )


@supports(CLASSICAL | NUMERIC | Feature.CONSTRAINTS)
def restrict(task: Task, actions: Bools, facts: Bools) -> Task:
    """The task with only the marked actions and facts. What is kept must read only kept facts."""
    if actions.all() and facts.all():
        return task
    kept_actions, kept_facts = np.flatnonzero(actions), np.flatnonzero(facts)
    number = (np.cumsum(facts) - 1).astype(np.int32)

    def renumbered(literals: Ints) -> Ints:
        return np.asarray(2 * number[literals >> 1] + (literals & 1), np.int32)

    def rows(table: Rows, indices: Ints) -> Rows:
        taken = table.take(indices)
        return taken.with_items(renumbered(taken.items)).where(facts[taken.items >> 1])

    owners, conditions, literals = task.conditional
    effects = np.flatnonzero(actions[owners] & facts[literals >> 1])
    heads, bodies, strata = task.rules
    rules = np.flatnonzero(facts[heads])
    return replace(
        task,
        fact_names=_Selection(task.fact_names, kept_facts),
        action_names=_Selection(task.action_names, kept_actions),
        initial=task.initial[facts[: task.num_fluents]],
        goal=renumbered(task.goal),
        preconditions=rows(task.preconditions, kept_actions),
        effects=rows(task.effects, kept_actions),
        costs=task.costs[kept_actions],
        conditional=ConditionalEffects(
            (np.cumsum(actions) - 1).astype(np.int32)[owners[effects]],
            rows(conditions, effects),
            renumbered(literals[effects]),
        ),
        rules=Rules(number[heads[rules]], rows(bodies, rules), strata[rules]),
        num_monitors=int(facts[task.num_fluents - task.num_monitors : task.num_fluents].sum()),
        numbers=_renumbered(task.numbers, lambda fact: int(number[fact]), kept_actions, facts),
        constraints=_moved(task.constraints, lambda fact: int(number[fact])),
    )


def _moved(
    constraints: Sequence[GroundConstraint], new_fact: Callable[[int], int]
) -> Sequence[GroundConstraint]:
    return [each.renamed(lambda lit: 2 * new_fact(lit >> 1) + (lit & 1)) for each in constraints]


def _renumbered(
    numbers: Numbers,
    new_fact: Callable[[int], int],
    actions: Iterable[int] | None = None,
    facts: Bools | None = None,
) -> Numbers:
    def moved(effect: NumericEffect) -> NumericEffect:
        condition = tuple(2 * new_fact(lit >> 1) + (lit & 1) for lit in effect.condition)
        return effect._replace(condition=condition)

    if not numbers:
        return numbers
    effects = numbers.effects if actions is None else [*map(numbers.effects_of, actions)]
    return replace(
        numbers,
        conditions=[
            condition._replace(fact=new_fact(condition.fact))
            for condition in numbers.conditions
            if facts is None or facts[condition.fact]
        ],
        effects=[tuple(moved(e) if e.condition else e for e in each) for each in effects],
        cost_may_fall=numbers.cost_may_fall and any(effects),
    )


@dataclass(frozen=True)
class _Selection(Sequence[str]):
    """Some of a task's names, without spelling any of them out."""

    names: Sequence[str]
    indices: Ints

    def __len__(self) -> int:
        return len(self.indices)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[str]: ...
    def __getitem__(self, index: int | slice) -> str | Sequence[str]:
        if isinstance(index, slice):
            return _Selection(self.names, self.indices[index])
        return self.names[int(self.indices[index])]
