"""The task of a model with state variables, all of them laid out as facts."""

from collections.abc import Sequence
from functools import cached_property
from typing import cast

import numpy as np

from satplan.grounding.bit_sums import MAX_NODES, Circuit, TooLarge
from satplan.grounding.bits import DERIVED, Bits, Change, Effects, IntegerField
from satplan.grounding.facts import MAX_GROUND_SIZE, too_large
from satplan.grounding.instances import Instances, error_in
from satplan.model.costs import whole_costs
from satplan.model.expressions import Comparison
from satplan.task import ConditionalEffects, Rules, Task
from satplan.task.numbers import COST, Numbers, NumericEffect
from satplan.task.polynomials import Polynomial

_MAX_WORDS = 100
"""Characters, of a name that is made up for a disjunction."""


class ArithmeticBits(Bits):
    """Circuits compare and assign polynomials, whose variables are places in `fields`."""

    def not_negative(self, polynomial: Polynomial, words: str) -> int:
        total = self._circuit.total([(polynomial, [])], self._integers)
        return self.any_of([[self._circuit.at_least(total, 0)]], f"{words} >= 0", f"{words} < 0")

    def effects(self, change: Change, tests: Sequence[Comparison]) -> Effects:
        if not isinstance(change.value, Polynomial):
            return super().effects(change, tests)
        field, self.counts_in_binary = cast("IntegerField", self.fields[change.name]), True
        level = change.value - Polynomial.number(field.min)
        return self._circuit.assign(field, self._circuit.total([(level, [])], self._integers))

    @cached_property
    def _circuit(self) -> Circuit:
        return Circuit(self)

    @cached_property
    def _integers(self) -> dict[int, IntegerField]:
        return {i: f for i, f in enumerate(self.fields.values()) if isinstance(f, IntegerField)}


def as_bits(instances: Instances, bits: ArithmeticBits) -> Task:
    """Instance i is action i. A cost that depends on the state makes the task numeric."""
    try:
        return _as_bits(instances, bits)
    except TooLarge:
        cause = f"too large to ground: sums and products of integers need over {MAX_NODES:,} tests"
        raise error_in(instances.model, ("variables",), f"{cause}; narrow their ranges") from None


def _as_bits(instances: Instances, bits: ArithmeticBits) -> Task:
    model, kinds, actions, _, _ = instances
    for name, kind in kinds.items():
        bits.declare(name, kind)
        if len(bits.fluents) > MAX_GROUND_SIZE:
            raise too_large(model, "the facts")
    _define(instances, bits)
    preconditions, effects, surcharges, size = [], [], [], 0
    conditional: list[tuple[int, list[int], int]] = []
    for action, instance in enumerate(actions):
        literals, changes = bits.compile(instance.needs, instance.changes)
        preconditions.append(literals)
        effects.append([lit for when, lit in changes if not when])
        conditional += [(action, when, lit) for when, lit in changes if when]
        for tests, extra in instance.surcharges:
            if (when := bits.condition(tests)) is not None:
                surcharges.append((action, when, extra))
        if (size := size + len(literals) + len(changes)) > MAX_GROUND_SIZE:
            raise too_large(model, "the conditions and effects")
    goal = [lit for part in instances.goal for lit in bits.compile(part)[0]]
    start = [lit for (name, _), v in model.values.items() for lit in bits.fields[name].exactly(v)]
    initial, rows = np.zeros(len(bits.fluents), bool), bits.rows
    initial[[lit >> 1 for lit in start if not lit & 1]] = True
    amounts = [each.cost for each in actions] + [extra for _, _, extra in surcharges]
    costs, decimals = whole_costs(model, amounts)
    priced: list[tuple[NumericEffect, ...]] = [() for _ in actions if surcharges]
    paid = rows(when for _, when, _ in surcharges).lists()
    for (action, _, _), when, extra in zip(surcharges, paid, costs[len(actions) :], strict=True):
        priced[action] += (NumericEffect(COST, Polynomial.number(extra), tuple(when)),)
    return Task(
        fact_names=bits.names(),
        action_names=[instance.name for instance in actions],
        initial=initial,
        goal=rows([[*dict.fromkeys(goal)]]).items,
        preconditions=rows(preconditions),
        effects=rows(effects),
        costs=np.array(costs[: len(actions)], np.int64),
        cost_decimals=decimals,
        conditional=ConditionalEffects.of(conditional, rows),
        rules=_stratified(bits),
        numbers=Numbers(effects=priced),
    )


def _define(instances: Instances, bits: ArithmeticBits) -> None:
    for number, (words, meaning) in instances.derived.items():
        if isinstance(meaning, Polynomial):
            bits.defined[number] = bits.not_negative(meaning, words)
        elif bodies := [body for body in map(bits.condition, meaning) if body is not None]:
            if not words:
                cases = (" and ".join(map(bits.meaning, body)) for body in bodies[:_MAX_WORDS])
                words = " or ".join(cases)
                words = f"({words[:_MAX_WORDS]}{'...' * (len(words) > _MAX_WORDS)})"
            bits.defined[number] = bits.any_of(bodies, words, f"not ({words})")


def _stratified(bits: Bits) -> Rules:
    """A rule only reads facts that were made before its head."""
    strata: dict[int, int] = {}
    for head, body in bits.rules:
        above = [strata[lit >> 1] + (lit & 1) for lit in body if lit >> 1 in strata]
        strata[head] = max([strata.get(head, 0), *above])
    rules, gap = sorted(bits.rules, key=lambda rule: strata[rule[0]]), DERIVED - len(bits.fluents)
    return Rules(
        np.array([head - gap for head, _ in rules], np.int32),
        bits.rows(body for _, body in rules),
        np.array([strata[head] for head, _ in rules], np.int32),
    )
