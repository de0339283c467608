"""A bound on the parallel steps of a numeric task, as a bound on the cost of another task."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from satplan.rows import Rows
from satplan.task import Task
from satplan.task.features import Feature
from satplan.task.numbers import COST, Numbers, NumericCondition, NumericEffect, NumericVariable
from satplan.task.polynomials import ONE, Polynomial
from satplan.verify.checker.audit import Audit, require
from satplan.verify.checker.bounds import Bounds
from satplan.verify.checker.denial import NUMERIC_TASKS, Denial
from satplan.verify.checker.numeric.closed_set import NumericClosedSet
from satplan.verify.checker.steps import footprints

MAX_ACTIONS = 1000


class NumericSteps(NamedTuple):
    inner: NumericClosedSet

    @property
    def supports(self) -> Feature:
        return NUMERIC_TASKS

    def verify(self, denial: Denial, audit: Audit) -> None:
        require(denial.bounds.max_steps is not None, "the claim has no bound on its steps")
        require(denial.task.num_actions <= MAX_ACTIONS, "there are too many actions for steps")
        bounds = Bounds(max_cost=denial.bounds.max_steps)
        self.inner.verify(Denial.of(paying_for_steps(denial.task), bounds), audit)


def paying_for_steps(task: Task) -> Task:
    """Only a new, last action has a cost. It opens a step, and readies the actions that apply.

    A new variable says if an action is ready. That ends once it, or one that interferes, is taken.
    """
    count, first = task.num_actions, len(task.numbers.variables)
    ready = [Polynomial.variable(first + action) for action in range(count)]
    ends = [NumericEffect(first + action, -ready[action]) for action in range(count)]
    prints = list(footprints(task, range(count)))
    effects = [
        tuple(effect for effect in task.numbers.effects_of(action) if effect.variable != COST)
        + tuple(
            ends[other]
            for other, (its_undoes, its_keeps) in enumerate(prints)
            if other == action or undoes & its_keeps or keeps & its_undoes
        )
        for action, (undoes, keeps) in enumerate(prints)
    ]
    needs, nothing, tests = task.preconditions.lists(), Rows.of([[]]), task.num_facts
    starts = [NumericEffect(first + action, ONE, tuple(row)) for action, row in enumerate(needs)]
    conditions = [NumericCondition(tests + action, ready[action] - ONE) for action in range(count)]
    return replace(
        task,
        fact_names=[*task.fact_names, *["<ready>"] * count],
        action_names=[*task.action_names, "<step>"],
        preconditions=Rows.of([*([*row, 2 * (tests + a)] for a, row in enumerate(needs)), []]),
        effects=Rows.stacked(task.effects, nothing),
        costs=np.array([0] * count + [1], np.int64),
        numbers=Numbers(
            [*task.numbers.variables, *[NumericVariable("<ready>", 0)] * count],
            [*task.numbers.conditions, *conditions],
            [*effects, (*ends, *starts)],
        ),
    )
