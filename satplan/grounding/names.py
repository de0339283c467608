"""The names of ground facts and actions, spelled only when someone asks for them."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import overload

import numpy as np

from satplan.model.calls import join_call
from satplan.rows import Ints


class Names(Sequence[str]):
    """Each group is a head and a table of object numbers, with one row for each name.

    A head that starts with `<` is the name of an auxiliary fact, and gets no round brackets.
    """

    def __init__(self, objects: Sequence[str], groups: Sequence[tuple[str, Ints]]) -> None:
        narrow = np.int16 if len(objects) < 2**15 else np.int32
        self._objects = objects
        self._groups = [(head, table.astype(narrow)) for head, table in groups if len(table)]
        self._starts = [0, *accumulate(len(table) for _, table in self._groups)]

    def __len__(self) -> int:
        return self._starts[-1]

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        index = range(len(self))[index]
        group = bisect_right(self._starts, index) - 1
        head, table = self._groups[group]
        return self._spell(head, table[index - self._starts[group]].tolist())

    def __iter__(self) -> Iterator[str]:
        for head, table in self._groups:
            for row in table.tolist():
                yield self._spell(head, row)

    def _spell(self, head: str, row: list[int]) -> str:
        words = [head, *map(self._objects.__getitem__, row)]
        return f"{' '.join(words)}>" if head[0] == "<" else join_call(words)
