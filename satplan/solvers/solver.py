"""What every backend offers."""

from abc import abstractmethod
from collections.abc import Generator, Sequence

import numpy as np

from satplan.rows import Bools, Ints
from satplan.runtime import counters
from satplan.solvers.formula import Formula


class Solver(Formula):
    """An incremental solver. The last model or core stays readable until the next `solve`."""

    name: str
    _model: Bools
    """Indexed by variable."""
    _core: list[int]
    num_clauses = 0
    _counted = (0, 0, 0)

    @abstractmethod
    def solve(self, assumptions: Sequence[int] = (), conflicts: int | None = None) -> bool | None:
        """Whether there is a model, or None after about `conflicts` conflicts.

        Asking the same again resumes the search.
        """

    @abstractmethod
    def prefer(self, literals: Sequence[int] | Ints) -> None:
        """Try these literals first when their variables are decided."""

    @property
    @abstractmethod
    def turn(self) -> int:
        """A number of conflicts that takes some tens of milliseconds."""

    def decide(self, assumptions: Sequence[int] = ()) -> Generator[None, None, bool]:
        """Solve to the end, yielding between turns: `found = yield from solver.decide(...)`."""
        while (answer := self.solve(assumptions, self.turn)) is None:
            yield
        return answer

    def attempt(
        self, assumptions: Sequence[int], conflicts: int
    ) -> Generator[None, None, bool | None]:
        """Like `solve`, but yielding between turns."""
        while conflicts > self.turn:
            if (answer := self.solve(assumptions, self.turn)) is not None:
                return answer
            conflicts -= self.turn
            yield
        return self.solve(assumptions, conflicts)

    def values(self, literals: Sequence[int] | Ints) -> Bools:
        """The truth of each literal in the last model."""
        signed = np.asarray(literals, np.int32)
        truth: Bools = self._model[np.abs(signed)] ^ (signed < 0)
        return truth

    def core(self) -> list[int]:
        """Assumptions that suffice for the last "no"; not always a minimal set."""
        return self._core

    def _count(self, conflicts: int) -> None:
        """Add to the statistics what is new. `conflicts` is this solver's total."""
        totals = (self.num_vars, self.num_clauses, conflicts)
        names = ("variables", "clauses", "conflicts")
        for name, total, before in zip(names, totals, self._counted, strict=True):
            counters[name] += total - before
        self._counted = totals
