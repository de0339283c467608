"""A proof by operator counting: no counts within the bounds meet what every plan must meet."""

from math import gcd
from typing import NamedTuple

from satplan.rows import Ints, Rows
from satplan.task import Task
from satplan.task.features import Feature
from satplan.verify.checker.audit import Audit
from satplan.verify.checker.bounds import Bounds, Measure
from satplan.verify.checker.branching import Inequality, System, Tree, combine
from satplan.verify.checker.counting.cases import Cases
from satplan.verify.checker.counting.constraints import Constraints
from satplan.verify.checker.denial import BOOLEAN_TASKS, Denial


class OperatorCounting(NamedTuple):
    invariants: Rows
    """Row i has literals that are false whenever literal i is true."""
    split: Ints
    """The actions that are counted case by case."""
    constraints: Constraints
    tree: Tree
    """Count i is that of case i. The rows are the budgets, then the constraints."""

    @property
    def supports(self) -> Feature:
        return BOOLEAN_TASKS

    def verify(self, denial: Denial, audit: Audit) -> None:
        known = denial.known.with_proved(self.invariants, audit)
        cases = Cases(denial.task, known, self.split)
        rows = budgets(denial.task, denial.bounds, cases.origins) + self.constraints.rows(
            cases, audit
        )
        self.tree.refute(System(rows), audit)


def budgets(task: Task, bounds: Bounds, origins: Ints) -> list[Inequality]:
    """The bounds on length and on cost, each in the largest unit that divides its weights."""
    rows = []
    for measure, most in (Measure.LENGTH, bounds.max_length), (Measure.COST, bounds.max_cost):
        weights, budget = bounds.budget(task, Measure.NOTHING if most is None else measure)
        owed = [*(-weights).tolist(), 0]
        row = Inequality(dict(enumerate(owed[origin] for origin in origins.tolist())), -budget)
        rows.append(combine([(row, 1)], gcd(*owed) or 1))
    return rows
