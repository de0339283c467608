"""The task of a GOAP model. Action i of the model is action i of the task."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from satplan.errors import InputError
from satplan.frontends.goap.fields import DERIVED, Facts, Field, new_field
from satplan.frontends.goap.model import Model
from satplan.frontends.goap.values import Boolean, Test, Value
from satplan.frontends.limits import MAX_GROUND_SIZE
from satplan.rows import Rows
from satplan.task import ConditionalEffects, Rules, Task


class Grounding(NamedTuple):
    task: Task
    fields: dict[str, Field]
    meanings: list[tuple[str, str]]
    """By fact, in words: its being true, and its being false."""


def ground(model: Model, initial: Mapping[str, Value], goal: Mapping[str, Test]) -> Grounding:
    facts = Facts()
    fields = {}
    for name in dict.fromkeys([*model.kinds, *initial]):
        fields[name] = new_field(name, model.kinds.get(name, Boolean()), facts)
        _check_size(len(facts.fluents))

    def condition(tests: Mapping[str, list[Test]]) -> list[int] | None:
        parts = [fields[name].condition(group) for name, group in tests.items()]
        return None if None in parts else [lit for part in parts for lit in part or ()]

    def impossible(tests: Iterable[tuple[str, Test]]) -> list[int]:
        """A fluent that stays false, so that explanations can still name the condition."""
        wanted = " and ".join(test.describe(name) for name, test in tests)
        return [facts.fluent(wanted, f"not ({wanted})")]

    preconditions, effects = [], []
    conditional: list[tuple[int, list[int], int]] = []
    size = 0
    for action, operator in enumerate(model.operators):
        needs = model.needs(operator)
        tests: dict[str, list[Test]] = {}
        for name, test in needs:
            tests.setdefault(name, []).append(test)
        literals = condition(tests)
        changes = [
            effect
            for name, change in (operator.effects.items() if literals is not None else ())
            for effect in fields[name].effects(change, tests.get(name, ()))
        ]
        preconditions.append(impossible(needs) if literals is None else literals)
        effects.append([lit for when, lit in changes if not when])
        conditional += [(action, when, lit) for when, lit in changes if when]
        size += len(preconditions[-1]) + len(changes)
        _check_size(size)
    goals = [
        lit
        for name, test in goal.items()
        for literals in [fields[name].condition([test])]
        for lit in (impossible([(name, test)]) if literals is None else literals)
    ]

    gap = DERIVED - len(facts.fluents)

    def rows(listed: Iterable[list[int]]) -> Rows:
        table = Rows.of(listed)
        return table.with_items(table.items - 2 * gap * (table.items >= 2 * DERIVED))

    start = np.zeros(len(facts.fluents), bool)
    for name, value in initial.items():
        start[[lit >> 1 for lit in fields[name].exactly(value) if not lit & 1]] = True
    names = [f"({true})" for true, _ in facts.fluents] + [f"<{true}>" for true, _ in facts.derived]
    for name, field in fields.items():
        if isinstance(model.kinds.get(name, Boolean()), Boolean):
            names[field.first] = f"({name})"
    costs, decimals = model.whole_costs()
    task = Task(
        fact_names=names,
        action_names=[operator.call for operator in model.operators],
        initial=start,
        goal=rows([goals]).items,
        preconditions=rows(preconditions),
        effects=rows(effects),
        costs=np.array(costs, np.int64),
        cost_decimals=decimals,
        conditional=ConditionalEffects(
            np.array([action for action, _, _ in conditional], np.int32),
            rows(when for _, when, _ in conditional),
            np.array([lit for _, _, lit in conditional], np.int32),
        ),
        rules=Rules(  # no rule negates a derived fact, so one stratum does
            np.array([head - gap for head, _ in facts.rules], np.int32),
            rows(body for _, body in facts.rules),
            np.zeros(len(facts.rules), np.int32),
        ),
    )
    return Grounding(task, fields, facts.fluents + facts.derived)


def _check_size(size: int) -> None:
    if size > MAX_GROUND_SIZE:
        raise InputError(f"the model needs over {MAX_GROUND_SIZE:,} facts or effects, the limit")
