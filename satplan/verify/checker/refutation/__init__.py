"""A proof by refutation: the clauses that every plan satisfies have no model."""

from typing import NamedTuple

from satplan.rows import Ints, Rows
from satplan.task.features import Feature
from satplan.verify.checker.audit import Audit
from satplan.verify.checker.denial import BOOLEAN_TASKS, Denial
from satplan.verify.checker.refutation.formula import PlanFormula
from satplan.verify.checker.refutation.unit_propagation import replay


class Refutation(NamedTuple):
    """Lemmas that lead from the clauses in `formula.py` to a conflict."""

    invariants: Rows
    """Row i has literals that are false along every plan wherever literal i is true."""
    loops: Rows
    """Sets of derived facts that may not support themselves."""
    lemmas: Rows
    lifetimes: Ints
    """For each clause and then each lemma: only lemmas with a lower number use it."""

    @property
    def supports(self) -> Feature:
        return BOOLEAN_TASKS

    def verify(self, denial: Denial, audit: Audit) -> None:
        invariants = denial.known.with_proved(self.invariants, audit)
        formula = PlanFormula(denial.task, denial.bounds, invariants, self.loops)
        audit.passed("clauses built from the problem", formula.clauses.height)
        needed = replay(formula.clauses, formula.num_variables, self.lemmas, self.lifetimes)
        audit.passed("lemmas that follow by unit propagation", needed)
        audit.passed("conflicts that end the refutation", 1)
