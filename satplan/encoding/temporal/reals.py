"""Real variables on CP-SAT. It sees only their floors, and an exact linear program sees the rest.

Each constraint is loosened by what the fractional parts may add, so no real solution is lost. Where
a model has no real solution, a clause rules out the reason, as in lazy SMT (Sebastiani 2007).
"""

from collections.abc import Sequence
from math import ceil, floor, lcm

from satplan import tuning
from satplan.encoding.numeric.terms import (
    Linear,
    Terms,
    constant,
    is_constant,
    plus,
    weighted_sum,
)
from satplan.runtime.scheduler import Work
from satplan.solvers.formula import FALSE, TRUE
from satplan.solvers.scheduling import SchedulingSolver
from satplan.solvers.simplex import Inequality, Vertex, minimise_exactly
from satplan.solvers.solver import BeyondSolver
from satplan.task.polynomials import Number, common_divisor, exact


class Reals(Terms):
    solver: SchedulingSolver

    def __init__(self, solver: SchedulingSolver) -> None:
        super().__init__(solver)
        self._reals: set[int] = set()
        self._rows: list[tuple[Linear, Sequence[int], bool]] = []
        self._exact: dict[int, Number] = {}

    def variable(self, least: Number, most: Number, is_real: bool, unit: Number = 1) -> Linear:
        """Unless it is real, it is a multiple of the unit."""
        variable = self.solver.new_integer(least // unit, max(least, most) // unit)
        if is_real:
            self._reals.add(variable)
        return {variable: unit}

    @property
    def has_reals(self) -> bool:
        return bool(self._reals)

    def is_real(self, value: Linear) -> bool:
        return not self._reals.isdisjoint(value)

    def bounds(self, value: Linear) -> tuple[Number, Number]:
        low, high = super().bounds(value)
        for variable in self._reals.intersection(value):
            low, high = low + min(value[variable], 0), high + max(value[variable], 0)
        return low, high

    def demand(self, value: Linear, *when: int, is_strict: bool = False) -> None:
        """That it is at least 0, or strictly more, if all the literals hold."""
        if FALSE in when or (known := self.decided(value, is_strict)) == TRUE:
            return
        if known == FALSE:
            self.solver.add_clause([FALSE, *(-lit for lit in when)])
            return
        terms = {v: c for v, c in value.items() if v != TRUE}
        rest = value.get(TRUE, 0)
        if reals := self._reals.intersection(terms):
            self._rows.append((value, when, is_strict))
            if fractions := sum(terms[v] for v in reals if terms[v] > 0):
                rest, is_strict = rest + fractions, True
        scale = lcm(*(c.denominator for c in terms.values()))
        least = floor(-rest * scale) + 1 if is_strict else ceil(-rest * scale)
        whole = {variable: int(c * scale) for variable, c in terms.items()}
        self.solver.add_at_least(whole, least, [lit for lit in when if lit != TRUE])

    def demand_equal(self, one: Linear, two: Linear, *when: int) -> None:
        self.demand(plus(one, two, -1), *when)
        self.demand(plus(two, one, -1), *when)

    def implying(self, value: Linear, *literals: int, is_strict: bool = False) -> int:
        """A literal that may hold only if these do, and the value is at least 0 or more."""
        known = self.decided(value, is_strict)
        if known == FALSE or FALSE in literals:
            return FALSE
        if known == TRUE:
            return self.all_of(literals)
        new = self.solver.new_var()
        self.demand(value, new, is_strict=is_strict)
        for lit in literals:
            if lit != TRUE:
                self.solver.add_clause([-new, lit])
        return new

    def gated(self, when: int, value: Linear) -> Linear:
        if abs(when) == TRUE or not self.is_real(value):
            return super().gated(when, value)
        low, high = self.bounds(value)
        gate = self.variable(min(low, 0), max(high, 0), True, common_divisor(value.values()))
        self.demand_equal(gate, value, when)
        self.demand_equal(gate, {}, -when)
        return gate

    def product(self, one: Linear, two: Linear) -> Linear:
        if is_constant(one) or is_constant(two) or not self.is_real(one | two):
            return super().product(one, two)
        whole, real = sorted((one, two), key=self.is_real)
        variable, factor, rest = self._affine({} if self.is_real(whole) else whole)
        least, most = self.solver.range_of(variable)
        if self.is_real(whole) or most - least >= tuning.FACTOR_VALUES:
            raise BeyondSolver("CP-SAT can multiply a real variable only by a small whole one")
        values = (factor * each + rest for each in range(least, most + 1))
        cases = ((self.is_zero(plus(whole, constant(-value))), value) for value in values)
        return weighted_sum((self.gated(is_equal, real), value) for is_equal, value in cases)

    def quotient(self, top: Linear, bottom: Linear) -> Linear:
        if self.is_real(bottom):
            raise BeyondSolver("CP-SAT cannot divide by a real variable")
        return super().quotient(top, bottom)

    def holds_now(self, literal: int) -> bool:
        """In the solver's last model."""
        return bool(self.solver.value_of(abs(literal))) == (literal > 0)

    def value(self, value: Linear) -> Number:
        """In the last model, once `make_exact` has given it real values."""
        value_of = self.solver.value_of
        return exact(sum(c * self._exact.get(v, value_of(v)) for v, c in value.items()))

    def make_exact(self, objective: int) -> Work[Vertex | None]:
        """The best real values for the last model. If there are none, the next model differs."""
        value_of = self.solver.value_of
        active = [row for row in self._rows if all(map(self.holds_now, row[1]))]
        rows = [
            Inequality(
                {v: c for v, c in value.items() if v in self._reals},
                sum(c * value_of(v) for v, c in value.items() if v not in self._reals),
                is_strict,
            )
            for value, _, is_strict in active
        ]
        least = {v: self.solver.range_of(v)[0] for row in rows for v in row.terms}
        least.setdefault(objective, value_of(objective))
        found = yield from minimise_exactly(objective, least, rows)
        if isinstance(found, Vertex):
            self._exact = found.values
            return found
        clause = {FALSE}
        for value, when, _ in (active[index] for index in found):
            clause.update(-lit for lit in when)
            for variable in value.keys() - self._reals:
                change = plus({variable: 1}, constant(value_of(variable)), -1)
                clause.add(self.is_not_negative(plus({}, change, value[variable]), True))
        self.solver.add_clause(sorted(clause))
        return None
