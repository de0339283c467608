"""Formulas that grow by whole arrays of constraints. Literals are signed, as in DIMACS."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from math import prod

import numpy as np

from satplan import tuning
from satplan.rows import Ints, Rows

TRUE = 1
"""Variable 1 holds in every formula, so that arrays of literals can contain constants."""
FALSE = -TRUE


class Formula(ABC):
    """Subclasses take clauses. Those that know richer constraints override the encodings."""

    num_vars = TRUE

    def new_var(self) -> int:
        self.num_vars += 1
        return self.num_vars

    def new_vars(self, *shape: int) -> Ints:
        first = self.num_vars + 1
        self.num_vars += int(prod(shape))
        return np.arange(first, self.num_vars + 1, dtype=np.int32).reshape(shape)

    @abstractmethod
    def add_clauses(self, clauses: Rows) -> None: ...

    def add_clause(self, literals: Sequence[int] | Ints) -> None:
        self.add_clauses(Rows.sized([len(literals)], literals))

    def add_columns(self, *columns: Ints | int) -> None:
        """Add a clause at each position of the broadcast arrays: in `(-a, b)`, a implies b."""
        table = np.empty((*np.broadcast(*columns).shape, len(columns)), np.int32)
        for index, column in enumerate(columns):
            table[..., index] = column
        starts = np.arange(0, table.size + 1, len(columns), dtype=np.int32)
        self.add_clauses(Rows(starts, table.ravel()))

    def add_headed(self, heads: Ints, tails: Rows) -> None:
        """Add the clause of `heads[i]` and row i of `tails`, for each i."""
        items = np.insert(tails.items, tails.starts[:-1], heads)
        self.add_clauses(Rows.sized(tails.sizes + 1, items))

    def add_at_most_one(self, groups: Rows) -> None:
        """Allow one true literal in each row. Long rows take the product encoding (Chen 2010)."""
        sizes = groups.sizes
        length = sizes[groups.owners]
        position = np.arange(len(groups.items)) - groups.starts[groups.owners]
        short = np.flatnonzero(length <= tuning.LARGEST_PAIRWISE)
        for gap in range(1, min(tuning.LARGEST_PAIRWISE, sizes.max(initial=0))):
            short = short[position[short] >= gap]
            self.add_columns(-groups.items[short], -groups.items[short - gap])

        long = length > tuning.LARGEST_PAIRWISE
        if long.any():
            sizes = sizes[sizes > tuning.LARGEST_PAIRWISE]
            owners = np.repeat(np.arange(len(sizes)), sizes)
            width = np.ceil(np.sqrt(sizes)).astype(np.int32)
            row, column = np.divmod(position[long], width[owners])
            for index, extent in ((row, -(-sizes // width)), (column, width)):
                axis = Rows.sized(extent, self.new_vars(extent.sum()))
                self.add_columns(-groups.items[long], axis.items[axis.starts[owners] + index])
                self.add_at_most_one(axis)

    def any_of(self, rows: Rows) -> Ints:
        """For each row, a literal that equals its disjunction."""
        rows = rows.where(rows.items != FALSE)
        result = np.full(rows.height, FALSE, np.int32)
        result[rows.owners] = rows.items
        long = np.flatnonzero(rows.sizes > 1)
        rows, gates = rows.take(long), self.new_vars(len(long))
        self.add_headed(-gates, rows)
        self.add_columns(-rows.items, gates[rows.owners])
        result[long] = gates
        return result

    def all_of(self, rows: Rows) -> Ints:
        """For each row, a literal that equals its conjunction."""
        return -self.any_of(rows.with_items(-rows.items))


def without_constants(clauses: Rows) -> Rows:
    """Drop the clauses that hold TRUE, and FALSE from the others."""
    constant = np.abs(clauses.items) == TRUE
    if not constant.any():
        return clauses
    open_ = clauses.count_where(clauses.items == TRUE) == 0
    kept = clauses.where(~constant & np.repeat(open_, clauses.sizes))
    return Rows(np.append(kept.starts[:-1][open_], kept.starts[-1:]), kept.items)


class Template(Formula):
    """Constraints that are built once and added many times over other variables.

    Create its parameters first, with `new_vars`. All later variables are local to each copy.
    """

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
            formula.add_at_most_one(named.where(named.items != FALSE))

    @cached_property
    def _all_clauses(self) -> Rows:
        self._clauses = [Rows.stacked(*self._clauses)]
        return self._clauses[0]
