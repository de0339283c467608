"""Pseudo-Boolean sums that grow step by step: as linear constraints, or in two forms of clauses."""

from abc import ABC, abstractmethod

import numpy as np

from satplan import tuning
from satplan.rows import Ints, Rows
from satplan.solvers.formula import FALSE, TRUE, Formula
from satplan.solvers.solver import IntegerSolver


class PseudoBooleanSum(ABC):
    """A bound is an int of any size, and speaks of what has been added when it is asked for."""

    def __init__(self, formula: Formula, weights: Ints, groups: Rows | None) -> None:
        self._formula = formula
        self._unit = max(1, int(np.gcd.reduce(weights, initial=0)))
        self._weights = weights.astype(np.int64) // self._unit
        positions = np.arange(len(weights))
        self._groups = Rows.sized(np.ones_like(positions), positions) if groups is None else groups
        self._largest = 0
        self._bounds: dict[tuple[int, int], int] = {}

    def add(self, literals: Ints) -> None:
        """Add the weight of each of these literals that is true."""
        counts = (literals != FALSE) & (self._weights > 0)
        groups = self._groups.where(counts[self._groups.items])
        if len(groups.items):
            groups = Rows(np.unique(groups.starts), groups.items)
            weights = self._weights[groups.items]
            largest = sum(np.maximum.reduceat(weights, groups.starts[:-1]).tolist())
            self._largest += largest
            self._bounds.clear()
            self._add(literals[groups.items], weights, groups, largest)

    def at_most(self, bound: int) -> int:
        """A literal that implies that the sum is at most `bound`."""
        return self._between(0, bound // self._unit)

    def at_least(self, bound: int) -> int:
        """A literal that implies that the sum is at least `bound`."""
        return self._between(-(-bound // self._unit), self._largest)

    def _between(self, least: int, most: int) -> int:
        if least > most:
            return FALSE
        if least <= 0 and most >= self._largest:
            return TRUE
        if (least, most) not in self._bounds:
            self._bounds[least, most] = self._new_bound(least, most)
        return self._bounds[least, most]

    @abstractmethod
    def _add(self, literals: Ints, weights: Ints, groups: Rows, largest: int) -> None:
        """Both arrays run parallel to `groups.items`, and their sum is at most `largest`."""

    @abstractmethod
    def _new_bound(self, least: int, most: int) -> int:
        """Just one of the limits cuts off any value."""


def new_sum(
    formula: Formula, weights: Ints, limit: int | None = None, groups: Rows | None = None
) -> PseudoBooleanSum:
    """A sum to which each `add` contributes one literal for each of these weights.

    No bound above `limit` will be asked for. `groups` partitions the positions of the weights
    into rows of which at most one literal is true. Both only make the encoding smaller.
    """
    if isinstance(formula, IntegerSolver):
        return _LinearSum(formula, weights, groups)
    # Unary numbers propagate best. Binary ones stay small whatever the weights.
    if limit is not None:
        unary = _Totalizer(formula, weights, groups, limit)
        if unary.clauses_per_add <= tuning.UNARY_CLAUSES:
            return unary
    return _Adders(formula, weights, groups)


class _LinearSum(PseudoBooleanSum):
    _formula: IntegerSolver
    _parts = np.zeros(0, np.int32)

    def _add(self, literals: Ints, weights: Ints, groups: Rows, largest: int) -> None:
        part = self._formula.new_integers([0], [largest])
        self._formula.add_linear(np.append(literals, part), np.append(weights, -1), 0, 0)
        self._parts = np.append(self._parts, part)

    def _new_bound(self, least: int, most: int) -> int:
        switch = self._formula.new_var()
        self._formula.add_linear(self._parts, np.ones_like(self._parts), least, most, switch)
        return switch


class _TreeSum(PseudoBooleanSum):
    """A number is a row of literals. Each group makes one, and they are summed in pairs."""

    _total: Ints = np.zeros((1, 0), np.int32)

    def _add(self, literals: Ints, weights: Ints, groups: Rows, largest: int) -> None:
        digits = self._digits(weights)
        term, digit = np.nonzero(digits)
        width = digits.shape[1]
        cells = groups.owners[term] * width + digit
        sources = Rows.grouped(cells, literals[term], groups.height * width)
        numbers = self._formula.any_of(sources).reshape(-1, width)
        while len(numbers) > 1:
            pairs = len(numbers) // 2
            sums = self._sums(numbers[: 2 * pairs : 2], numbers[1::2])
            numbers = np.vstack([sums, _widened(numbers[2 * pairs :], sums.shape[1])])
        self._total = self._sums(self._total, numbers) if self._total.size else numbers

    def _new_bound(self, least: int, most: int) -> int:
        return -self._at_most(least - 1) if least else self._at_most(most)

    @abstractmethod
    def _at_most(self, bound: int) -> int: ...

    @abstractmethod
    def _digits(self, weights: Ints) -> Ints: ...

    @abstractmethod
    def _sums(self, left: Ints, right: Ints) -> Ints: ...


def _widened(numbers: Ints, width: int) -> Ints:
    zeros = np.full((len(numbers), width - numbers.shape[1]), FALSE, np.int32)
    return np.hstack([numbers, zeros])


class _Totalizer(_TreeSum):
    """Unary numbers (Bailleux and Boufkhad 2003): digit i says that the number is above i."""

    def __init__(self, formula: Formula, weights: Ints, groups: Rows | None, limit: int) -> None:
        super().__init__(formula, weights, groups)
        self._width = max(0, limit) // self._unit + 1
        heaviest = min(int(self._weights.max(initial=1)), self._width)
        self.clauses_per_add = heaviest * (
            4 * self._groups.height * self._width + len(self._weights)
        )

    def _digits(self, weights: Ints) -> Ints:
        return (weights[:, None] > np.arange(min(self._width, weights.max()))).astype(np.int8)

    def _sums(self, left: Ints, right: Ints) -> Ints:
        width = min(left.shape[1] + right.shape[1], self._width)
        sums = self._formula.new_vars(len(left), width)
        i, j = np.indices((left.shape[1] + 1, right.shape[1] + 1)).reshape(2, -1)
        i, j = i[i + j <= width], j[i + j <= width]
        a, b, total = (
            np.hstack([np.full((len(x), 1), TRUE), x, np.full((len(x), 1), FALSE)])
            for x in (left, right, sums)
        )
        self._formula.add_columns(-a[:, i], -b[:, j], total[:, i + j])
        self._formula.add_columns(a[:, i + 1], b[:, j + 1], -total[:, i + j + 1])
        return sums

    def _at_most(self, bound: int) -> int:
        return -int(self._total[0, bound])


class _Adders(_TreeSum):
    """Ripple-carry adders (Warners 1998), lowest bit first, with as many bits as the sum needs."""

    def _digits(self, weights: Ints) -> Ints:
        return weights[:, None] >> np.arange(int(weights.max()).bit_length()) & 1

    def _sums(self, left: Ints, right: Ints) -> Ints:
        formula = self._formula
        width = max(left.shape[1], right.shape[1])
        a, b = _widened(left, width), _widened(right, width)
        bits, carries = formula.new_vars(2, len(a), width)
        c = np.hstack([np.full((len(a), 1), FALSE), carries[:, :-1]])
        for s in (1, -1):
            for x, y, z in ((a, b, c), (b, c, a), (c, a, b)):
                formula.add_columns(-s * x, -s * y, s * carries)
                formula.add_columns(-s * z, s * bits, s * carries)
            formula.add_columns(-s * a, -s * b, -s * c, s * bits)
        return np.hstack([bits, carries[:, -1:]])[:, : self._largest.bit_length()]

    def _at_most(self, bound: int) -> int:
        bits = self._total[0]
        within = np.append(TRUE, self._formula.new_vars(len(bits)))  # judging by the lowest i bits
        signs = np.array([1 if bound >> i & 1 else -1 for i in range(len(bits))])
        # Under a 1 of the bound, a 0 or a small rest will do. Under a 0, both are needed.
        self._formula.add_columns(-signs * within[1:], -signs * bits, signs * within[:-1])
        self._formula.add_columns(signs * within[1:], signs * bits)
        self._formula.add_columns(signs * within[1:], -signs * within[:-1])
        return int(within[-1])
