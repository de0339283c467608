"""The part of a proof that holds sums of tables."""

from typing import Protocol

from satplan.rows import Ints, Rows


class Sums(Protocol):
    @property
    def variables(self) -> Rows: ...

    @property
    def patterns(self) -> Rows: ...

    @property
    def entries(self) -> Ints: ...

    @property
    def partitions(self) -> Ints: ...
