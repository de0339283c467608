"""Ragged integer tables in two flat arrays, the form that numpy and the kernels share."""

from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Ints = NDArray[np.signedinteger[Any]]
Bools = NDArray[np.bool_]


class Rows(NamedTuple):
    """Row i is `items[starts[i]:starts[i + 1]]`. Both arrays are int32."""

    starts: Ints
    items: Ints

    @staticmethod
    def of(rows: Iterable[Sequence[int]]) -> "Rows":
        listed = list(rows)
        items = np.fromiter(chain.from_iterable(listed), np.int32)
        return Rows.sized([len(row) for row in listed], items)

    @staticmethod
    def sized(sizes: ArrayLike, items: ArrayLike) -> "Rows":
        """Cut `items` into consecutive rows of the given sizes."""
        return Rows(_running_sums(sizes), np.ascontiguousarray(items, np.int32))

    @staticmethod
    def marked(marks: Bools, item: int) -> "Rows":
        """`item` in each marked row; the other rows are empty."""
        return Rows.sized(marks, np.full(marks.sum(), item))

    @staticmethod
    def grouped(owners: Ints, items: Ints, height: int) -> "Rows":
        """Put each item in the row that `owners` names, keeping their order."""
        is_narrow = height <= 2**16 and len(owners) > 1000  # such keys get a radix sort
        order = (owners.astype(np.uint16) if is_narrow else owners).argsort(kind="stable")
        return Rows.sized(np.bincount(owners, minlength=height), items.take(order))

    @staticmethod
    def stacked(*tables: "Rows") -> "Rows":
        sizes = np.concatenate([table.sizes for table in tables])
        return Rows.sized(sizes, np.concatenate([table.items for table in tables]))

    @property
    def height(self) -> int:
        return len(self.starts) - 1

    @property
    def sizes(self) -> Ints:
        return self.starts[1:] - self.starts[:-1]

    @property
    def owners(self) -> Ints:
        """The row of each item."""
        return np.arange(self.height, dtype=np.int32).repeat(self.sizes)

    def row(self, index: int) -> Ints:
        return self.items[self.starts[index] : self.starts[index + 1]]

    def lists(self) -> list[list[int]]:
        items = self.items.tolist()
        return [items[start:end] for start, end in pairwise(self.starts.tolist())]

    def take(self, indices: Ints) -> "Rows":
        """The given rows, in the given order; they may repeat."""
        firsts = self.starts[indices]
        sizes = self.starts[indices + 1] - firsts
        shifts = (firsts - (sizes.cumsum() - sizes)).repeat(sizes)
        return Rows.sized(sizes, self.items[shifts + np.arange(len(shifts))])

    def where(self, keep: Bools) -> "Rows":
        """The same rows with only the items that `keep` marks."""
        if keep.all():
            return self
        return Rows(_running_sums(keep).take(self.starts), self.items[keep])

    def with_items(self, items: Ints) -> "Rows":
        return Rows(self.starts, np.ascontiguousarray(items, np.int32))

    def beside(self, other: "Rows") -> "Rows":
        """Each row followed by the same row of `other`."""
        if not len(other.items):
            return self
        is_mine = np.tile([True, False], self.height)
        is_mine = is_mine.repeat(np.column_stack([self.sizes, other.sizes]).ravel())
        items = np.empty(len(is_mine), np.int32)
        items[is_mine], items[~is_mine] = self.items, other.items
        return Rows(self.starts + other.starts, items)

    def distinct(self) -> "Rows":
        """Each row sorted and without repeats. Items must not be negative."""
        if self.firsts_or(self.items[1:] > self.items[:-1]).all():
            return self
        keys = self._keys()
        keys.sort()
        items = keys.astype(np.int32)
        return self.with_items(items).where(self.firsts_or(items[1:] != items[:-1]))

    def firsts_or(self, marks: Bools) -> Bools:
        """Given a mark for each item but the very first, also marks the first item of each row."""
        marked = np.empty(len(self.items) + 1, bool)
        marked[1:-1] = marks
        marked[self.starts] = True
        return marked[:-1]

    def transposed(self, height: int) -> "Rows":
        """For each value below `height`, the rows in which it occurs."""
        return Rows.grouped(self.items, self.owners, height)

    def count_where(self, marked: Bools) -> Ints:
        """How many marked items each row has."""
        return self.where(marked).sizes

    def within(self, other: "Rows") -> Bools:
        """For each item, whether the same row of `other` has it too."""
        theirs = np.append(other.distinct()._keys(), -1)
        mine = self._keys()
        found: Bools = theirs[np.searchsorted(theirs[:-1], mine)] == mine
        return found

    def _keys(self) -> Ints:
        keys: Ints = (np.arange(self.height) << 32).repeat(self.sizes)
        keys |= self.items
        return keys


def _running_sums(values: ArrayLike) -> Ints:
    """From 0 to the total. Small tasks spend much of their time here, so it avoids `np.append`."""
    values = np.asarray(values)
    sums = np.zeros(len(values) + 1, np.int32)
    values.cumsum(dtype=np.int32, out=sums[1:])
    return sums
