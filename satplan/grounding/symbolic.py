"""The terms of a model file for all states at once, as cases over its state variables.

An integer that is too wide to list stays a polynomial, and its comparisons become variables.
"""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from math import floor
from typing import Any

from satplan.errors import InputError
from satplan.grounding.bits import MAX_RUNGS
from satplan.grounding.cases import FALSE, TRUE, Cases, Logic
from satplan.model.expressions import Number, Term, Update
from satplan.model.schemas import Enum, Integer, Kind
from satplan.model.terms import LENIENT, STRICT
from satplan.task.polynomials import ONE, Polynomial, common_divisor

MAX_LISTED = 1000
"""The values of a wide integer that is used as an index, a divisor or the like."""
MAX_DEGREE = 2

Scope = Mapping[str, Any]
_ALWAYS: Cases = {True: ()}


class Symbolic(Logic):
    """The state variables come first, in their order."""

    def __init__(self, kinds: Mapping[str, Kind]) -> None:
        super().__init__()
        self.kinds = list(kinds.values())
        self.values = [_listed(kind) for kind in self.kinds]
        """By state variable; empty for a wide integer."""
        for name, values in zip(kinds, self.values, strict=True):
            self.variable(name, len(values))
        self._calls: dict[tuple[Any, ...], Cases] = {}

    def cases(self, term: Term, scope: Scope) -> Cases:
        self.charge(1)
        operands = (self.cases(operand, scope) for operand in term.operands)
        match term.operator:
            case "constant" | "local":
                return {term.value if term.operator == "constant" else scope[term.value]: ()}
            case "name":
                indices = map(self.concrete, operands)
                return self.each(lambda *key: {term.value.get(key): ()}, *indices)
            case "read":
                return self.each(self._read, *operands)
            case "not":
                return self._negated(*operands)
            case "and" | "or":
                return self.junction(term.operator == "and", operands)
            case "choose":
                _, yes, no = term.operands
                return self.each(
                    lambda test: self.cases(yes if test else no, scope), next(operands)
                )
            case "call":
                return self.each(partial(self._call, *term.value), *operands)
            case "fold":
                return self._fold(term, scope)
            case "<" | "<=" | ">" | ">=" | "==" if (cap := _cap(term)) is not None:
                left, right = term.operands
                return self.apply(term.operator, self._fold(left, scope, cap), {right.value: ()})
        return self.apply(term.operator, *operands)

    def apply(self, function: str, *arguments: Cases) -> Cases:
        if function in ("//", "%", "in", "item", "range", "append"):
            arguments = tuple(map(self.concrete, arguments))
        return self.each(partial(self._result, function), *arguments)

    def concrete(self, cases: Cases, within: Integer | None = None) -> Cases:
        """With numbers in place of polynomials. They may be known to lie `within` a range."""

        def listed(value: Any) -> Cases:
            if not isinstance(value, Polynomial):
                return {value: ()}
            low, high = within[:2] if within else self._bounds(value)
            if high - low > MAX_LISTED or common_divisor(c for _, c in value.terms) % 1:
                cause = f"{self.spelled(value)} has over {MAX_LISTED:,} values, or a fraction"
                raise InputError(f"{cause}, so it can only be added, multiplied and compared")
            numbers = range(int(low), int(high) + 1)
            tests = {n: self.truth(self._result("==", value, n)) for n in numbers}
            return {number: cube for number, cube in tests.items() if cube is not None}

        return self.each(listed, cases) if Polynomial in map(type, cases) else cases

    def outcome(self, updates: Sequence[Update], scope: Scope) -> dict[int | None, Cases]:
        """The new value of each variable, or None where that is out of range. The variable's own
        polynomial says that it stays. The key None is for targets that do not exist."""
        after: dict[int | None, Cases] = {}
        for clauses, target, adds, amount in updates:
            for inner, guard in self._scopes(clauses, scope, _ALWAYS):
                names, value = self.cases(target, inner), self.cases(amount, inner)
                for name in names:
                    variable = None if name is None else self.variable(name)
                    old = after.get(variable, {Polynomial.variable(variable or 0): ()})
                    new = {None: ()} if name is None else value
                    if adds and variable is not None:
                        is_mixed = self.values[variable] and Polynomial in map(type, value)
                        new = self.apply("+", self.concrete(old) if is_mixed else old, value)
                    happens = self.junction(True, [guard, self.is_case(names, name)])
                    after[variable] = self._choose(happens, new, old)
        return {v: new if v is None else self._in_range(v, new) for v, new in after.items()}

    def spelled(self, polynomial: Polynomial) -> str:
        terms = (
            " * ".join([str(factor)] * (factor != 1 or not names) + names)
            for monomial, factor in reversed(polynomial.terms)
            for names in [[self.meanings[variable] for variable in monomial]]
        )
        return " + ".join(terms).replace("+ -1 * ", "- ").replace("+ -", "- ")

    def _read(self, name: str | None) -> Cases:
        if name is None:
            return {None: ()}
        if not (values := self.values[variable := self.variable(name)]):
            return {Polynomial.variable(variable): ()}
        if (cases := self._calls.get((name,))) is None:
            cases = self.gather((v, ((variable, 1 << i),)) for i, v in enumerate(values))
        return self._calls.setdefault((name,), cases)

    def _negated(self, cases: Cases) -> Cases:
        return self.gather((not value, cube) for value, cube in cases.items())

    def _choose(self, test: Cases, yes: Cases, no: Cases) -> Cases:
        return self.each(lambda value: yes if value else no, test)

    def _call(self, parameters: tuple[str, ...], body: Term, *arguments: Any) -> Cases:
        if (key := (body, *arguments)) not in self._calls:
            self._calls[key] = self.cases(body, dict(zip(parameters, arguments, strict=True)))
        return self._calls[key]

    def _fold(self, term: Term, scope: Scope, cap: Number | None = None) -> Cases:
        if (key := (term, cap, *map(scope.get, sorted(term.free)))) not in self._calls:
            self._calls[key] = self._folded(term, scope, cap)
        return self._calls[key]

    def _folded(self, term: Term, scope: Scope, cap: Number | None) -> Cases:
        (function, start), (item, *clauses) = term.value, term.operands
        items = ((self.cases(item, s), guard) for s, guard in self._scopes(clauses, scope, _ALWAYS))
        total: Cases = {start: ()}
        if function in ("and", "or"):
            return self.junction(start, (self._choose(g, each, total) for each, g in items))
        for each, guard in items:
            if function == "+":
                total = self.apply("+", total, self._choose(guard, each, {0: ()}))
            else:
                total = self._choose(guard, self.apply(function, total, each), total)
            if cap is not None:
                total = self.gather((min(n, cap), cube) for n, cube in total.items())
        return total

    def _scopes(
        self, clauses: Sequence[Term], scope: Scope, guard: Cases
    ) -> Iterator[tuple[Scope, Cases]]:
        """Each binding that may pass the clauses, and whether it does."""
        if not clauses:
            yield scope, guard
            return
        name, found = clauses[0].value, self.cases(clauses[0].operands[0], scope)
        for value in filter(None, found):
            if True in (passes := self.junction(True, [guard, self.is_case(found, value)])):
                for inner in [scope] if name is None else ({**scope, name: v} for v in value):
                    yield from self._scopes(clauses[1:], inner, passes)

    def _in_range(self, variable: int, new: Cases) -> Cases:
        kind, old = self.kinds[variable], Polynomial.variable(variable)

        def settled(value: Any) -> Cases:
            cases: Cases = {value: ()}
            if value is None or value == old:
                return cases
            if not isinstance(kind, Integer):
                found = self.concrete(cases).items()
                return self.gather((v if v in self.values[variable] else None, c) for v, c in found)
            for test, end in ("<=", kind.max), (">=", kind.min):
                beyond: Cases = {end if kind.clamps else None: ()}
                cases = self._choose(self._result(test, value, end), cases, beyond)
            is_foreign = isinstance(value, Polynomial) and variable not in value.variables
            return self.concrete(cases, kind) if is_foreign and self.values[variable] else cases

        return self.each(settled, new)

    def _result(self, function: str, *values: Any) -> Cases:
        if Polynomial not in map(type, values):
            if function in LENIENT:
                return {LENIENT[function](*values): ()}
            return {None if None in values else STRICT[function](*values): ()}
        if other := [v for v in values if not isinstance(v, Polynomial | int | Fraction)]:
            kept = next(v for v in values if v not in other)
            return {kept if function in ("min", "max") else False if function == "==" else None: ()}
        one, two = (v if isinstance(v, Polynomial) else Polynomial.number(v) for v in values)
        self.charge(len(one.terms) * len(two.terms))
        match function:
            case "+" | "-" | "*":
                result = one * two if function == "*" else STRICT[function](one, two)
                if result.degree > MAX_DEGREE:
                    raise InputError(f"at most {MAX_DEGREE} wide integers can be multiplied")
                return {result if result.degree else result.constant: ()}
            case "min" | "max":
                low, high = ({v: ()} for v in (values if function == "min" else values[::-1]))
                return self._choose(self._not_negative(two - one), low, high)
            case "==":
                return self.junction(True, map(self._not_negative, (one - two, two - one)))
        holds = self._not_negative(one - two if function in (">=", "<") else two - one)
        return holds if "=" in function else self._negated(holds)

    def _not_negative(self, polynomial: Polynomial) -> Cases:
        low, high = self._bounds(polynomial)
        if low >= 0 or high < 0:
            return {low >= 0: ()}
        if self.values[first := min(polynomial.variables)]:  # a narrow one plus a constant
            slope, offset = polynomial.coefficients[first], polynomial.constant
            return self.each(
                lambda n: {slope * n + offset >= 0: ()}, self._read(self.meanings[first])
            )
        polynomial *= 1 / Fraction(common_divisor(c for m, c in polynomial.terms if m))
        polynomial += Polynomial.number(floor(polynomial.constant) - polynomial.constant)
        is_rising = polynomial.terms[-1][1] > 0
        variable = self.variable(polynomial if is_rising else -polynomial - ONE)
        return {is_rising: ((variable, TRUE),), not is_rising: ((variable, FALSE),)}

    def _bounds(self, polynomial: Polynomial) -> tuple[Number, Number]:
        low: Number = 0
        high: Number = 0
        for monomial, coefficient in polynomial.terms:
            corners = [coefficient]
            for kind in map(self.kinds.__getitem__, monomial):
                assert isinstance(kind, Integer)
                corners = [corner * end for corner in corners for end in (kind.min, kind.max)]
            low, high = low + min(corners), high + max(corners)
        return low, high


def _listed(kind: Kind) -> Sequence[Any]:
    if isinstance(kind, Integer):
        return range(kind.min, kind.max + 1) if kind.max - kind.min <= MAX_RUNGS else ()
    return kind.names if isinstance(kind, Enum) else (False, True)


def _cap(comparison: Term) -> Number | None:
    """A count that is compared with a constant need not go further than one past it."""
    left, right = comparison.operands
    if left.operator != "fold" or left.value[0] != "+" or right.operator != "constant":
        return None
    counts = left.operands[0].operator in ("and", "or", "not") or left.operands[0].value == 1
    return max(0, right.value + 1) if counts and isinstance(right.value, int) else None
