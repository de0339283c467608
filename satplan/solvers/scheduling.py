"""CP-SAT with its scheduling constraints."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from satplan.runtime.scheduler import Work
from satplan.solvers.cpsat import CpSat
from satplan.solvers.formula import TRUE


class OptionalInterval(NamedTuple):
    """An interval of a fixed size that counts only if a literal holds."""

    start: int
    """A variable."""
    size: int
    present: int = TRUE


def _referred(literals: Sequence[int]) -> list[int]:
    return [lit - (lit > 0) for lit in literals]


class SchedulingSolver(CpSat):
    def add_at_least(self, terms: Mapping[int, int], least: int, when: Sequence[int] = ()) -> None:
        """Of a sum of variables with these weights, if all the literals hold."""
        text = f"{self._sum(list(terms), list(terms.values()))} domain:[{least},{2**62 - 1}]"
        self._pending.append(
            f"constraints{{enforcement_literal:{_referred(when)} linear{{{text}}}}}"
        )

    def add_exclusive(self, literals: Sequence[int]) -> None:
        """At most one holds."""
        self._pending.append(f"constraints{{at_most_one{{literals:{_referred(literals)}}}}}")

    def add_no_overlap(self, spans: Sequence[OptionalInterval]) -> None:
        listed = self._intervals(spans)
        self._pending.append(f"constraints{{no_overlap{{intervals:{listed}}}}}")

    def add_cumulative(
        self, spans: Sequence[OptionalInterval], demands: Sequence[int], capacity: int
    ) -> None:
        listed, used = self._intervals(spans), "".join(f"demands{{offset:{d}}}" for d in demands)
        text = f"capacity{{offset:{capacity}}} intervals:{listed} {used}"
        self._pending.append(f"constraints{{cumulative{{{text}}}}}")

    def _intervals(self, spans: Sequence[OptionalInterval]) -> list[int]:
        """An interval is a constraint, known by its place. So these go ahead of pending ones."""
        first = len(self._proto.constraints)
        self._merge(
            "".join(
                f"constraints{{enforcement_literal:{_referred([present])} interval{{"
                f"start{{{self._sum([start], [1])}}} size{{offset:{size}}} "
                f"end{{{self._sum([start], [1])} offset:{size}}}}}}}"
                for start, size, present in spans
            )
        )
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
            return False if self.proved_bound() == float("inf") else None
        finally:
            self._set_ranges(ranges)

    def _set_ranges(self, ranges: Mapping[int, tuple[int, int]]) -> None:
        self._ranges.update(ranges)
        for variable, ends in ranges.items():
            if variable <= len(self._proto.variables):
                domain = self._proto.variables[variable - 1].domain
                domain.clear()
                domain.extend(ends)
