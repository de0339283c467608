"""CP-SAT with its scheduling constraints."""

from collections.abc import Mapping, Sequence
from math import inf
from typing import NamedTuple

from satplan.rows import Rows
from satplan.runtime.scheduler import Work
from satplan.solvers.cpsat import CpSat
from satplan.solvers.formula import TRUE


class OptionalInterval(NamedTuple):
    """An interval of a fixed size that counts only if a literal holds."""

    start: int
    """A variable."""
    size: int
    present: int = TRUE


class SchedulingSolver(CpSat):
    def add_at_least(self, terms: Mapping[int, int], least: int, when: Sequence[int] = ()) -> None:
        """Of a sum of variables with these weights, if all the literals hold."""
        self.add_sum(list(terms), list(terms.values()), least, inf, *when)

    def add_exclusive(self, literals: Sequence[int]) -> None:
        self.add_at_most_one(Rows.of([literals]))

    def add_no_overlap(self, spans: Sequence[OptionalInterval]) -> None:
        self._add(self._constraint("no_overlap", f"intervals:{self._intervals(spans)}"))

    def add_cumulative(
        self, spans: Sequence[OptionalInterval], demands: Sequence[int], capacity: int
    ) -> None:
        listed, used = self._intervals(spans), "".join(f"demands{{offset:{d}}}" for d in demands)
        text = f"capacity{{offset:{capacity}}} intervals:{listed} {used}"
        self._add(self._constraint("cumulative", text))

    def _intervals(self, spans: Sequence[OptionalInterval]) -> list[int]:
        """An interval is a constraint, known by its place. So these go ahead of pending ones."""
        first = len(self._proto.constraints)
        for start, size, present in spans:
            time = self._sum([start], [1])
            text = f"start{{{time}}} size{{offset:{size}}} end{{{time} offset:{size}}}"
            self._merge(self._constraint("interval", text, [present]))
        return list(range(first, first + len(spans)))

    def search(self, effort: float, at_most: Mapping[int, int] = {}) -> Work[bool | None]:
        """Optimise, with these variables limited for this search alone. None if it found nothing.

        The effort is in CP-SAT's deterministic seconds. Do not add constraints while it runs.
        """
        ranges = {variable: self.range_of(variable) for variable in at_most}
        if any(at_most[variable] < least for variable, (least, _) in ranges.items()):
            return False
        self.options["max_deterministic_time"] = effort
        self._set_ranges({v: (least, min(most, at_most[v])) for v, (least, most) in ranges.items()})
        try:
            if (yield from self.optimise()) is not None:
                return True
            return False if self.proved_bound() == inf else None
        finally:
            self._set_ranges(ranges)

    def _set_ranges(self, ranges: Mapping[int, tuple[int, int]]) -> None:
        self._ranges.update(ranges)
        for variable, ends in ranges.items():
            if variable <= len(self._proto.variables):
                domain = self._proto.variables[variable - 1].domain
                domain.clear()
                domain.extend(ends)
