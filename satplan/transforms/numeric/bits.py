"""Numbers as bits: a classical task with the same plans, so that SAT can answer.

A variable is laid out as a ladder or in binary, which makes it a weighted sum of literals. So is
every polynomial, since a product of literals is a conjunction. An action whose cost depends on the
state becomes one copy for each price, all with its name; no two of them apply together.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import cast

import numpy as np

from satplan.errors import InputError
from satplan.grounding.bit_sums import BitSum, Circuit, TooLarge
from satplan.grounding.bits import Bits, Effects, IntegerField
from satplan.model.costs import MAX_WHOLE_COST
from satplan.model.schemas import Integer
from satplan.options import Objective
from satplan.rows import Ints, Rows
from satplan.task import ConditionalEffects, Rules, Task
from satplan.task.features import ANY_QUESTION, CLASSICAL, NUMERIC
from satplan.task.numbers import COST, Numbers, NumericEffect
from satplan.task.polynomials import Polynomial
from satplan.task.question import Question
from satplan.task.ranges import Interval, updates_of
from satplan.transforms import Keeps, Transformed, transformation
from satplan.transforms.numeric.finite_ranges import (
    WHOLE_NUMBERS,
    is_narrow,
    ranges_within,
    saturated,
)
from satplan.transforms.numeric.relevance import ignore_variable_costs

MAX_PRICES = 1000  # Of one action.


@transformation(Keeps.ALL & ~Keeps.STATES, CLASSICAL | NUMERIC | ANY_QUESTION)
def numbers_as_bits(source: Transformed, question: Question) -> Transformed:
    """Keeps the plans within the question's bounds, or raises `InputError` with the reason.

    Their costs are kept if it counts them, and which states are equal if it bans revisits.
    """
    source = source if question.counts_cost else ignore_variable_costs(source)
    if not (task := source.task).numbers:
        return source
    if others := task.features & ~WHOLE_NUMBERS:
        raise _refusal(f"the problem has {others.in_words()}", "astar")
    if question.objective is Objective.STEPS:
        raise _refusal("bits do not keep which actions may share a step")
    proved = ranges_within(task, question.max_length)
    kept = proved if question.no_revisit else saturated(task, proved)
    for variable, interval in zip(task.numbers.variables, kept, strict=True):
        if not is_narrow(interval):
            advice = " without a bound on the length" * (question.max_length is None)
            raise _refusal(f"{variable.name} has no small proved range{advice}")
    compiler = _Compiler(task, proved, kept)
    try:
        classical, origins = compiler.run()
    except TooLarge:
        raise _refusal(f"{compiler.subject} would take too many bits") from None
    return Transformed(classical, source.origins[origins])


def _refusal(reason: str, engine: str = "cpsat") -> InputError:
    return InputError(f"SAT cannot take these numbers: {reason}; solve with --engine {engine}")


class _Compiler:
    """The bits come first among the facts, then the task's own, and then the new derived ones."""

    def __init__(self, task: Task, proved: list[Interval], kept: list[Interval]) -> None:
        self._task, self._bits = task, Bits()
        self._sticks = [one != other for one, other in zip(proved, kept, strict=True)]
        self._start: list[bool] = []
        for (name, initial, unit, _), (low, high) in zip(task.numbers.variables, kept, strict=True):
            name = name if unit == 1 else f"{name} / {unit}"
            self._bits.declare(name, Integer(int(low), int(high)))
            start = self._bits.fields[name].exactly(int(min(max(initial, low), high)))
            self._start += [not lit & 1 for lit in start]
        self._fields = cast("list[IntegerField]", list(self._bits.fields.values()))
        self._circuit = Circuit(self._bits)
        self._literals = [lit + 2 * len(self._start) for lit in range(2 * task.num_facts)]
        """What each literal of the task has become."""
        self._updates: dict[tuple[NumericEffect, ...], list[tuple[list[int], int]]] = {}
        self.subject = ""
        """What is being compiled."""

    def run(self) -> tuple[Task, list[int]]:
        """The classical task, and for each of its actions the numeric one."""
        task, bits, own = self._task, self._bits, self._own
        for fact, polynomial, _ in task.numbers.conditions:
            self.subject = task.fact_names[fact].strip("<>")
            holds = self._circuit.at_least(self._sum([NumericEffect(COST, polynomial)]), 0)
            self._literals[2 * fact : 2 * fact + 2] = holds, holds ^ 1
        num_comparing = len(bits.rules)

        origins, costs, needs, effects = list[int](), [], [], []
        conditional: list[tuple[int, list[int], int]] = []
        for action in range(task.num_actions):
            self.subject = task.action_names[action]
            changes = list(self._effects(action))
            for price, paid_when in self._prices(action):
                conditional += [(len(origins), when, lit) for when, lit in changes if when]
                effects.append([lit for when, lit in changes if not when])
                needs.append(own(task.preconditions.row(action).tolist()) + paid_when)
                origins.append(action)
                costs.append(price)
                self._circuit.charge(len(changes) // 10)

        names, first = bits.names(), len(self._start)

        def rows(listed: Iterable[list[int]]) -> Rows:
            return bits.rows(listed, task.num_facts).distinct()

        strata, heads, bodies = self._rules(num_comparing)
        return replace(
            task,
            fact_names=[*names[:first], *task.fact_names, *names[first:]],
            action_names=[task.action_names[action] for action in origins],
            initial=np.append(np.array(self._start, bool), task.initial),
            goal=rows([own(task.goal.tolist())]).items,
            preconditions=rows(needs),
            effects=rows(effects),
            costs=np.array(costs, np.int64),
            conditional=ConditionalEffects.of(conditional, rows),
            rules=Rules(rows([2 * h] for h in heads).items >> 1, rows(bodies), strata),
            numbers=Numbers(),
        ), origins

    def _rules(self, num_comparing: int) -> tuple[Ints, list[int], list[list[int]]]:
        """The task's own rules read the comparisons, and are read by the tests for effects."""
        task, new, levels = self._task, self._bits.rules, dict[int, int]()

        def place(rules: list[tuple[int, list[int]]]) -> None:
            for head, body in rules:
                above = [levels[lit >> 1] + (lit & 1) for lit in body if lit >> 1 in levels]
                levels[head] = max([levels.get(head, 0), *above])

        place(new[:num_comparing])
        heads = (task.rules.heads + len(self._start)).tolist()
        base = max(levels.values(), default=0) + 1
        levels.update(zip(heads, (task.rules.strata + base).tolist(), strict=True))
        place(new[num_comparing:])
        rules = new + list(zip(heads, map(self._own, task.rules.bodies.lists()), strict=True))
        rules.sort(key=lambda rule: levels[rule[0]])
        strata = np.array([levels[head] for head, _ in rules], np.int32)
        return strata, [head for head, _ in rules], [body for _, body in rules]

    def _own(self, literals: Iterable[int]) -> list[int]:
        return [
            self._literals[lit] for lit in literals if self._literals[lit] != self._circuit.always
        ]

    def _effects(self, action: int) -> Effects:
        task, own = self._task, self._own
        yield from (([], lit) for lit in own(task.effects.row(action).tolist()))
        _, conditions, literals = task.conditional
        for effect in task.conditional_by_action.row(action).tolist():
            when = conditions.row(effect).tolist()
            # It stays conditional, because a row of plain effects may not hold opposites.
            yield own(when) or [self._circuit.always], self._literals[literals[effect]]
        for variable, effects, _ in updates_of(task, action):
            if variable != COST:
                if effects not in self._updates:
                    self._updates[effects] = list(self._update(variable, effects))
                yield from self._updates[effects]

    def _update(self, variable: int, effects: tuple[NumericEffect, ...]) -> Effects:
        field = self._fields[variable]
        if all(effect.is_constant for effect in effects) and not self._sticks[variable]:
            step = int(sum(effect.amount.constant for effect in effects))
            yield from field.increment(step, max(-step, 0), field.span - max(step, 0))
            return
        above_least = Polynomial.variable(variable) - Polynomial.number(field.min)
        level = self._sum([*effects, NumericEffect(variable, above_least)])
        yield from self._circuit.assign(field, level, self._sticks[variable])

    def _prices(self, action: int) -> Iterator[tuple[int, list[int]]]:
        """What the action may cost, each with the literals under which it does."""
        base, at_least = int(self._task.costs[action]), self._circuit.at_least
        extra = self._sum(e for e in self._task.numbers.effects_of(action) if e.variable == COST)
        prices = {extra.least}
        for weight, digit in extra.terms:
            prices = {price + weight * count for price in prices for count in range(len(digit) + 1)}
            if len(prices) > MAX_PRICES:
                raise TooLarge
        if base + extra.most > MAX_WHOLE_COST:
            raise TooLarge
        for price in sorted(price for price in prices if price >= 0):
            tests = at_least(extra, price), at_least(extra, price + 1) ^ 1
            yield base + price, [lit for lit in tests if lit != self._circuit.always]

    def _sum(self, effects: Iterable[NumericEffect]) -> BitSum:
        """Of the amounts whose conditions hold."""
        amounts = ((effect.amount, self._own(effect.condition)) for effect in effects)
        return self._circuit.total(amounts, self._fields)
