"""Greedy search for a first plan, and then again and again for a better one."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice
from math import floor

import numpy as np

from satplan import tuning
from satplan.options import Objective
from satplan.rows import Ints, Rows
from satplan.search.driver import Ending
from satplan.search.numeric.greedy import NumericGreedySearch
from satplan.search.simulation import is_plan, shorten
from satplan.search.space import is_exact
from satplan.strategies.job import Job
from satplan.task import Task
from satplan.task.features import CLASSICAL, MONOTONE, NUMERIC, Feature, supports
from satplan.task.numbers import COST, NumericCondition, NumericEffect, NumericVariable
from satplan.task.polynomials import Number, Polynomial


@supports(CLASSICAL | NUMERIC | MONOTONE)
def greedy(job: Job) -> Iterator[None]:
    return _improve(job, serves_all_goals=False)


@supports(CLASSICAL | NUMERIC | MONOTONE)
def lookahead(job: Job) -> Iterator[None]:
    return _improve(job, serves_all_goals=True)


def _improve(job: Job, serves_all_goals: bool) -> Iterator[None]:
    """Each search keeps to the question's bounds, and must beat the best plan so far."""
    gap, objective = job.gap, job.question.objective
    for _ in range(tuning.GREEDY_RESTARTS):
        best = gap.incumbent
        if gap.is_settled or (best and objective is Objective.STEPS):
            return
        task, weights = _within_bounds(job)
        search = NumericGreedySearch(task, serves_all_goals, weights)
        for slices in count():
            search.run_for(tuning.SLICE)
            is_sure = is_exact(search.data.space)
            if search.ending is Ending.FOUND:
                plan = list(islice(search.steps(), tuning.LONGEST_GREEDY_PLAN + 1))
                if len(plan) > tuning.LONGEST_GREEDY_PLAN:
                    return
                if is_sure or is_plan(job.task, plan):
                    gap.offer_plan(shorten(job.task, plan))
                search.ending = None
            elif search.ending is Ending.EXHAUSTED:
                if is_sure and task is job.task:
                    gap.declare_unsolvable()
                elif is_sure and (best is None or _has_whole_costs(job.task)):
                    gap.rule_out_better()
                return
            yield
            if gap.incumbent is not best:
                break
            if best and slices >= tuning.IMPROVING_SLICES:
                return


def _has_whole_costs(task: Task) -> bool:
    return Feature.FRACTIONS | Feature.VARIABLE_COSTS not in task.features


def _within_bounds(job: Job) -> tuple[Task, Ints]:
    """A task whose plans are those still of interest, and a weight for each action."""
    task, question, best = job.task, job.question, job.gap.incumbent
    weights = np.ones(task.num_actions, np.int64)
    most_cost: Number | None = question.max_cost
    most_length = question.max_length
    if best is not None and question.objective is Objective.COST:
        most_cost = best.value - 1
    elif best is not None:
        most_length = len(best.plan) - 1
    if most_cost is not None:
        if task.costs.any():
            weights += (
                np.ceil(task.costs / task.costs.mean() * tuning.COST_WEIGHT).clip(0, 30).astype(int)
            )
        task = _with_budget(task, most_cost, task.costs.tolist(), pays_prices=True)
    if most_length is not None:
        task = _with_budget(task, most_length, [1] * task.num_actions, pays_prices=False)
    return task, weights


def _with_budget(task: Task, budget: Number, charges: list[int], pays_prices: bool) -> Task:
    """With a new variable from which each action takes its charge, and which must not end below 0.

    So dominance, the relaxation and the lookahead all respect the bound.
    """
    numbers, left = task.numbers, len(task.numbers.variables)
    # Where costs may fall, the budget may be overdrawn on the way.
    least = [0 if numbers.cost_may_fall and pays_prices else charge for charge in charges]
    facts = {need: task.num_facts + i for i, need in enumerate(sorted({0, *least}))}
    variable = Polynomial.variable(left)
    conditions = [NumericCondition(f, variable - Polynomial.number(n)) for n, f in facts.items()]
    debits = {charge: NumericEffect(left, Polynomial.number(-charge)) for charge in set(charges)}

    def charged(action: int) -> tuple[NumericEffect, ...]:
        effects = [
            e._replace(variable=left, amount=-e.amount) if e.variable == COST else e
            for e in numbers.effects_of(action)
            if pays_prices or e.variable != COST
        ]
        return (*effects, debits[charges[action]]) if charges[action] else (*effects,)

    is_whole = not pays_prices or _has_whole_costs(task)
    start = floor(budget) if is_whole else budget
    return replace(
        task,
        fact_names=[""] * (task.num_facts + len(facts)),
        goal=np.append(task.goal, np.int32(2 * facts[0])),
        preconditions=task.preconditions.beside(Rows.of([2 * facts[n]] * (n > 0) for n in least)),
        numbers=replace(
            numbers,
            variables=[*numbers.variables, NumericVariable("<budget>", start, 1, is_whole)],
            conditions=[*numbers.conditions, *conditions],
            effects=[*map(charged, range(task.num_actions))],
        ),
    )
