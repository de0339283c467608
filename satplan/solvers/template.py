"""Constraints that are built once and added many times over other variables."""

from functools import cached_property

import numpy as np

from satplan import tuning
from satplan.rows import Ints, Rows
from satplan.solvers.formula import TRUE, Formula


class Template(Formula):
    """Create its parameters first, with `new_vars`. All later variables are local to each copy."""

    def __init__(self) -> None:
        self._clauses: list[Rows] = []
        self._groups: list[Rows] = []

    def add_clauses(self, clauses: Rows) -> None:
        self._clauses.append(clauses)

    def add_at_most_one(self, groups: Rows) -> None:
        if len(groups.items) <= tuning.ENCODED_ONCE:
            super().add_at_most_one(groups)
        else:  # each copy leaves out its false literals, or goes to the solver as it is
            self._groups.append(groups)

    def copy_into(self, formula: Formula, *arguments: Ints) -> None:
        """Add the constraints to `formula`, with these literals for the parameters."""
        local = formula.new_vars(self.num_vars - TRUE - sum(map(len, arguments)))
        names = np.concatenate([[0, TRUE], *arguments, local], dtype=np.int32)
        names = np.concatenate([names, -names[:0:-1]])  # a negative index finds the negation
        if self._clauses:
            formula.add_clauses(self._all_clauses.with_items(names[self._all_clauses.items]))
        for groups in self._groups:
            named = groups.with_items(names[groups.items])
            formula.add_at_most_one(named.where(named.items != -TRUE))

    @cached_property
    def _all_clauses(self) -> Rows:
        self._clauses = [Rows.stacked(*self._clauses)]
        return self._clauses[0]
