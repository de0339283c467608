"""Smaller numeric tasks with the same answer."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from satplan.rows import Bools
from satplan.task import Task
from satplan.task.features import CLASSICAL, NUMERIC, Feature
from satplan.task.numbers import COST, NumericEffect
from satplan.task.polynomials import Polynomial
from satplan.transforms import Keeps, Transformed, transformation

_UP, _DOWN = 0, 1
_Want = int | tuple[int, int]
"""A literal that may need to hold, or a variable with a direction in which it may need to move."""


@transformation(Keeps.ALL & ~Keeps.STATES, CLASSICAL | NUMERIC)
def ignore_variable_costs(source: Transformed) -> Transformed:
    """For a question that neither bounds nor minimises the cost."""
    numbers = source.task.numbers
    if Feature.VARIABLE_COSTS not in source.features:
        return source
    effects = [tuple(e for e in own if e.variable != COST) for own in numbers.effects]
    kept = effects if numbers.variables else []
    free = replace(numbers, effects=kept, cost_may_fall=False)
    return Transformed(replace(source.task, numbers=free), source.origins)


@transformation(Keeps.EXISTENCE | Keeps.OPTIMA, CLASSICAL | NUMERIC & ~Feature.FALLING_COSTS)
def drop_irrelevant_numbers(source: Transformed) -> Transformed:
    """Keep the actions that move something in a direction that may help, and what they read."""
    task = source.task
    actions, wanted = _regress(task)
    facts = np.zeros(task.num_facts, bool)
    facts[[want >> 1 for want in wanted if isinstance(want, int)]] = True
    variables = sorted({want[0] for want in wanted if isinstance(want, tuple)} - {COST})
    kept = {*variables, COST}
    numbers = replace(
        task.numbers,
        conditions=[each for each in task.numbers.conditions if facts[each.fact]],
        effects=[
            tuple(effect for effect in own if is_kept and effect.variable in kept)
            for own, is_kept in zip(task.numbers.effects, actions.tolist(), strict=False)
        ],
    )
    smaller = replace(task, numbers=numbers.with_variables(variables))
    return Transformed(smaller, source.origins).restricted(actions, facts)


def _regress(task: Task) -> tuple[Bools, set[_Want]]:
    """Without the other actions, every wanted literal holds whenever it did with them, and every
    variable lies at least as far in its wanted direction. One that an effect reads is wanted both
    ways, so that it keeps its very value."""
    numbers, needs = task.numbers, task.preconditions.lists()
    helpers: dict[_Want, list[int]] = defaultdict(list)
    for action, row in enumerate(task.possible_effects.lists()):
        for lit in set(row).difference(needs[action]):
            helpers[lit].append(action)
        for effect in numbers.effects_of(action):
            for direction in _directions(effect):
                helpers[effect.variable, direction].append(action)
    feeds: dict[int, list[int]] = defaultdict(list)
    for head, body in zip(task.rules.heads.tolist(), task.rules.bodies.lists(), strict=True):
        feeds[head] += body
    read = task.effect_conditions.lists()

    relevant, wanted = np.zeros(task.num_actions, bool), set[_Want]()
    waiting: dict[int, list[NumericEffect]] = defaultdict(list)
    """The effects of relevant actions on variables that are not wanted yet."""
    pending: list[_Want] = task.goal.tolist()
    while pending:
        if (want := pending.pop()) in wanted:
            continue
        wanted.add(want)
        if isinstance(want, tuple):
            pending += [w for effect in waiting.pop(want[0], ()) for w in _read_by(effect)]
        elif want >> 1 in numbers.by_fact:
            pending += _moves(numbers.by_fact[want >> 1].polynomial, want & 1)
        else:
            pending += [lit ^ (want & 1) for lit in feeds.get(want >> 1, ())]
        for action in helpers.get(want, ()):
            if not relevant[action]:
                relevant[action] = True
                pending += [*needs[action], *read[action], *(lit ^ 1 for lit in read[action])]
                for effect in numbers.effects_of(action):
                    variable = effect.variable
                    if variable == COST or not wanted.isdisjoint(_both_ways(variable)):
                        pending += _read_by(effect)
                    else:
                        waiting[variable].append(effect)
    return relevant, wanted


def _directions(effect: NumericEffect) -> tuple[int, ...]:
    if effect.amount.variables or effect.divisor.variables:
        return _UP, _DOWN
    return (_UP if effect.amount.constant > 0 else _DOWN,)


def _both_ways(variable: int) -> list[_Want]:
    return [(variable, _UP), (variable, _DOWN)]


def _read_by(effect: NumericEffect) -> list[_Want]:
    variables = effect.amount.variables | effect.divisor.variables
    wants = [want for variable in variables for want in _both_ways(variable)]
    return [*wants, *effect.condition, *(lit ^ 1 for lit in effect.condition)]


def _moves(polynomial: Polynomial, is_negated: int) -> list[_Want]:
    if polynomial.degree > 1:
        return [want for variable in polynomial.variables for want in _both_ways(variable)]
    return [(v, (c < 0) ^ is_negated) for v, c in polynomial.coefficients.items()]
