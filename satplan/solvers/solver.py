"""What the backends offer. PySAT has `Solver`s, GLOP is a `LinearSolver`, and CP-SAT both."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from satplan.errors import InputError
from satplan.rows import Bools, Ints
from satplan.runtime import counters
from satplan.runtime.scheduler import Work
from satplan.solvers.formula import TRUE, Formula

Floats = NDArray[np.floating[Any]]


class BeyondSolver(InputError):
    """A number or a formula is too large. A strategy may catch this to give up; else it refuses."""


class _Counted:
    num_vars: int
    num_clauses = 0
    """Constraints of any kind."""
    _counted = (0, 0, 0)

    def _count(self, conflicts: int) -> None:
        """Add to the statistics what is new. `conflicts` is this solver's total."""
        totals = (self.num_vars, self.num_clauses, conflicts)
        names = ("variables", "clauses", "conflicts")
        for name, total, before in zip(names, totals, self._counted, strict=True):
            counters[name] += total - before
        self._counted = totals


class Solver(Formula, _Counted):
    """An incremental solver. The last model or core stays readable until the next `solve`."""

    _model: Bools | Ints
    """Indexed by variable."""
    core: list[int]
    """Assumptions that suffice for the last "no"; not always a minimal set."""
    longest_turn = 2000
    is_incremental = True
    """If not, each call loads the whole formula again, and starts with nothing learnt."""

    @abstractmethod
    def solve(self, assumptions: Sequence[int] = (), conflicts: int | None = None) -> bool | None:
        """Whether there is a model, or None after about `conflicts` conflicts.

        Asking the same again resumes the search.
        """

    @property
    @abstractmethod
    def turn(self) -> int:
        """A number of conflicts that takes some tens of milliseconds."""

    def attempt(self, assumptions: Sequence[int], conflicts: float) -> Work[bool | None]:
        """Like `solve`, but yielding between turns."""
        while conflicts > self.turn:
            if (answer := self.solve(assumptions, self.turn)) is not None:
                return answer
            conflicts -= self.turn
            yield
        return self.solve(assumptions, int(conflicts))

    def decide(self, assumptions: Sequence[int] = ()) -> Work[bool]:
        """Solve to the end: `found = yield from solver.decide(...)`."""
        return bool((yield from self.attempt(assumptions, inf)))

    def values(self, literals: Sequence[int] | Ints) -> Bools:
        """The truth of each literal in the last model."""
        signed = np.asarray(literals, np.int32)
        truth: Bools = self._model[np.abs(signed)] != (signed < 0)
        return truth


class LinearSolver(ABC, _Counted):
    """Integers under linear constraints. A limit is an exact int of any size, or infinite.

    What a solver cannot represent raises `BeyondSolver`, and is never clamped or rounded.
    """

    @abstractmethod
    def new_integers(self, least: Sequence[int], most: Sequence[float]) -> Ints:
        """A variable for each of these ranges."""

    @abstractmethod
    def add_linear(self, terms: Ints, weights: Ints, least: float, most: float = inf) -> None:
        """Keep a weighted sum of distinct variables in a range."""

    @abstractmethod
    def minimise(self, terms: Ints, weights: Ints) -> None:
        """Make this sum the objective."""

    @abstractmethod
    def optimise(self) -> Work[Ints | Floats | None]:
        """The best values found, by variable, yielding between turns. None proves nothing."""

    @abstractmethod
    def proved_bound(self) -> float:
        """After `optimise`, a limit that no solution's objective is below."""


class IntegerSolver(Solver, LinearSolver):
    """Literals and integers in one formula, with one numbering."""

    @abstractmethod
    def add_linear(
        self, terms: Ints, weights: Ints, least: float, most: float = inf, when: int = TRUE
    ) -> None:
        """The terms may also be literals. The constraint applies only if `when` holds."""

    @abstractmethod
    def add_sum(
        self, variables: list[int], weights: list[int], least: float, most: float, *when: int
    ) -> None:
        """Like `add_linear`, for plain ints of any size, no negated term and many conditions."""

    @abstractmethod
    def new_integer(self, least: int, most: float) -> int:
        """One that ranges from 0 to 1 is also a literal."""

    @abstractmethod
    def new_product(self, one: int, two: int) -> int:
        """A variable that equals the product of these two."""

    @abstractmethod
    def range_of(self, variable: int) -> tuple[int, int]: ...

    @abstractmethod
    def value_of(self, variable: int) -> int:
        """In the last model."""
