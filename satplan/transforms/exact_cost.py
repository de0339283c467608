"""An exact cost as an upper bound and a goal: the task itself counts what has been spent.

So no strategy needs to know, and no action that helps to reach the sum looks needless.
"""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from satplan import tuning
from satplan.errors import InputError
from satplan.options import MAX_LENGTH_BOUND, Objective
from satplan.results.words import number
from satplan.rows import Rows
from satplan.task import MAX_TOTAL, ConditionalEffects, Task, literal
from satplan.task.features import ANY_QUESTION, CLASSICAL, NUMERIC, Feature, supports
from satplan.task.numbers import COST, NumericCondition, NumericEffect, NumericVariable
from satplan.task.polynomials import ZERO, Number, Polynomial, common_divisor
from satplan.task.question import Question
from satplan.task.renumbering import with_monitors


@supports(CLASSICAL | NUMERIC | Feature.CONSTRAINTS | ANY_QUESTION)
def costing_exactly(task: Task, question: Question, total: Number) -> tuple[Task, Question]:
    """With the same actions, and just the plans whose cost in units is `total`."""
    name = f"the plan costs exactly {number(task.written_cost(total))}"
    prices, varying = set(task.costs.tolist()), Feature.VARIABLE_COSTS in task.features
    amounts = {e.amount for each in task.numbers.effects for e in each if e.variable == COST}
    unit = common_divisor([*prices, *(c for amount in amounts for _, c in amount.terms)])
    is_off = bool(total % unit if unit else total)
    if varying and Feature.FRACTIONS in task.features:
        unit, is_off = 1, False
    no_plan = Question(1, 0, objective=question.objective)
    if is_off or (total < 0 and not task.numbers.cost_may_fall):
        return _with_sums(task, [], name), no_plan
    if not unit:
        return task, question
    if not varying and prices == {unit} and total < MAX_TOTAL and total // unit <= MAX_LENGTH_BOUND:
        length = int(total // unit)
        most = length if question.max_length is None else min(length, question.max_length)
        return task, replace(question, min_length=max(length, question.min_length), max_length=most)
    if not -MAX_TOTAL < total < MAX_TOTAL:
        raise InputError(f"exact-cost must be below {task.written_cost(MAX_TOTAL):,}")
    dearest = total if question.max_cost is None else min(total, question.max_cost)
    question = replace(question, max_cost=dearest)

    # Monitors would keep actions from sharing a step, and a variable would hide revisits.
    by_steps = question.objective is Objective.STEPS
    effects = tuning.SUM_EFFECTS * (10 if question.no_revisit else 1)
    most = effects // max(int(np.count_nonzero(task.costs)), 1 if question.no_revisit else 1000)
    if not (varying or by_steps) and (sums := _partial_sums(prices, int(total), most)) is not None:
        return _with_sums(task, sums, name), question if sums else no_plan
    if question.no_revisit:
        cause = "costs that depend on the state" if varying else "so many possible sums of costs"
        raise InputError(
            f"exact-cost and no-revisit cannot be combined under "
            f"{'the objective steps' if by_steps else cause}"
        )
    return _with_variable(task, total, unit, name), question


def _partial_sums(prices: set[int], total: int, most: int) -> list[int] | None:
    """What a plan can have spent on its way to the total, ascending. None if they are too many."""
    sums, seen = [0], {0}
    for spent in sums:
        fresh = {spent + price for price in prices if spent + price <= total} - seen
        sums += fresh
        seen |= fresh
        if len(sums) * len(prices) > tuning.SUM_EFFECTS:
            return None
    useful = sorted(spent for spent in sums if total - spent in seen)
    return useful if len(useful) <= most else None


def _with_sums(task: Task, sums: list[int], name: str) -> Task:
    """A monitor for each sum. None holds after any other, so without sums there is no plan."""
    monitor = {spent: literal(fact) for fact, spent in enumerate(sums, task.num_fluents)}
    task = with_monitors(task, [*(f"<spent {spent}>" for spent in sums[:-1]), name])
    initial = task.initial.copy()
    initial[[lit >> 1 for spent, lit in monitor.items() if not spent]] = True
    moves = [
        (action, here, effect)
        for action, price in enumerate(task.costs.tolist())
        for spent, here in (monitor.items() if price else ())
        for effect in (here ^ 1, monitor.get(spent + price))
        if effect is not None
    ]
    owners, conditions, literals = np.array(moves, np.int32).reshape(-1, 3).T
    old = task.conditional
    order = (owners := np.append(old.actions, owners)).argsort(kind="stable")
    rows = Rows.stacked(old.conditions, Rows.sized(np.ones(len(moves)), conditions)).take(order)
    moved = ConditionalEffects(owners[order], rows, np.append(old.literals, literals)[order])
    goal = np.append(task.goal, np.int32(literal(task.num_fluents - 1)))
    return replace(task, initial=initial, goal=goal, conditional=moved)


def _with_variable(task: Task, total: Number, unit: Number, name: str) -> Task:
    """A numeric variable that takes in every cost, and that must reach the total."""
    numbers, spent, scale = task.numbers, len(task.numbers.variables), 1 / Fraction(unit)

    def counted(action: int, price: int) -> tuple[NumericEffect, ...]:
        own = numbers.effects_of(action)
        paid = [e._replace(variable=spent, amount=e.amount * scale) for e in own if e[0] == COST]
        plain = [e for e in paid if not (e.condition or e.divisor.variables)]
        amount = sum((e.amount for e in plain), ZERO) + Polynomial.number(price * scale)
        merged = [NumericEffect(spent, amount)] if amount else []
        return (*own, *merged, *(e for e in paid if e not in plain))

    is_whole = Feature.FRACTIONS not in task.features
    surplus = Polynomial.variable(spent) - Polynomial.number(total * scale)
    counting = replace(
        numbers,
        variables=[*numbers.variables, NumericVariable("the cost", 0, 1, is_whole)],
        conditions=[*numbers.conditions, NumericCondition(task.num_facts, surplus)],
        effects=[counted(*each) for each in enumerate(task.costs.tolist())],
    )
    goal = np.append(task.goal, np.int32(literal(task.num_facts)))
    return replace(task, fact_names=[*task.fact_names, name], goal=goal, numbers=counting)
