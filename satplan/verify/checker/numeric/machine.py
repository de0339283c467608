"""The states of a view as rows of numbers, and what its moves do to them.

A state has words of fluents, a word for each variable, the clock and the cost so far. The same code
runs compiled on 64 bits, where only states that `fit` are computed with, and interpreted on
Python's exact numbers.
"""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from math import inf
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from satplan.errors import is_too_large
from satplan.rows import Ints, Rows
from satplan.runtime.native import Kernel, copy, jitable
from satplan.task import Task
from satplan.task.numbers import COST
from satplan.task.polynomials import ONE, Number, Polynomial, exact
from satplan.verify.checker.numeric.regions import End, Range
from satplan.verify.checker.numeric.views import View, windows

Numbers = NDArray[Any]
"""Of int64, or of Python's numbers."""

BITS = 60
"""The fluents in a word. Each number that is stored or summed up in 64 bits is at most 2^60."""


class TooLarge(Exception):
    """A number is not whole or does not fit in 64 bits, or has too many digits altogether."""


class Arithmetic(NamedTuple):
    quotient: Callable[[Any, Any], Any]
    digest: Callable[[Any], int]
    fits: Callable[[Any, Any], bool]


@jitable
def _undivided(amount: int, _one: int) -> int:
    return amount


@jitable
def _itself(value: int) -> int:
    return value


@jitable
def _is_within(value: int, limit: int) -> bool:
    return -limit <= value <= limit


_NARROW = Arithmetic(_undivided, _itself, _is_within)
_EXACT = Arithmetic(
    lambda amount, divisor: exact(amount if divisor == 1 else Fraction(amount, divisor)),
    hash,
    lambda value, _: not is_too_large(value),
)


class Machine(NamedTuple):
    arithmetic: Arithmetic
    start: Numbers
    limits: Numbers
    lows: Numbers
    highs: Numbers
    """These four are by word. The last two are the ends of its window."""
    terms: Ints
    """Where each polynomial's terms start, and the last one's end."""
    coefficients: Numbers
    factors: Rows
    """By term: the words to multiply."""
    fluents: Ints
    comparisons: Rows
    """Each is a fact, its polynomial, and whether it is strict."""
    heads: Ints
    bodies: Rows
    strata: Ints
    """Where each stratum's rules start, and the last one's end."""
    goal: Ints
    needs: Rows
    sets: Rows
    set_conditions: Rows
    changes: Rows
    """By move: the words that it adds to."""
    change_conditions: Rows
    amounts: Ints
    divisors: Ints
    """These three are by item of `changes`."""
    costs: Numbers
    truth: Ints
    """By fact, in the state that was last given to `inspect`."""

    def numbers(self, values: Iterable[End]) -> Numbers:
        """In 64 bits, a value past any that a state can have stands for all that are farther."""
        if self.arithmetic is _EXACT:
            return np.array([*values], object)
        return np.array([max(-(2**62), min(value, 2**62)) for value in values], np.int64)

    def run(self, kernel: Kernel[Any], *others: Any, work: int) -> int:
        if self.arithmetic is _EXACT:
            return kernel.function(*map(_as_python, (self, *others)))
        return kernel.bind(self, *others).sized(work).run()


def _as_python(value: Any) -> Any:
    """Unlike an array, a memoryview gives ints that cannot wrap."""
    if isinstance(value, np.ndarray):
        return value if value.dtype == object else value.data
    return type(value)(*map(_as_python, value)) if isinstance(value, tuple) else value


def packed(task: Task, fluents: Iterable[int]) -> list[int]:
    words = [0] * (task.num_fluents // BITS + 1)
    for fluent in fluents:
        words[fluent // BITS] |= 1 << fluent % BITS
    return words


def make_machine(
    task: Task,
    view: View,
    is_exact: bool,
    counts: tuple[bool, bool] = (False, False),
    further: Sequence[Polynomial] = (),
) -> Machine:
    """The clock and the cost stay 0 unless they count. The `further` polynomials come first."""
    words = packed(task, (fluent for fluent in view.fluents if task.initial[fluent]))
    values = [task.numbers.variables[variable].initial for variable in view.variables]
    place = {variable: len(words) + i for i, variable in enumerate(view.variables)}
    place[COST] = len(words) + len(values) + 1
    effects = [effect for move in view.moves for effect in move.changes]
    parts = [part for effect in effects for part in (effect.amount, effect.divisor)]
    read = dict.fromkeys([*parts, *(each.polynomial for each in view.conditions)])
    polynomials = [*further, *read]
    row = {polynomial: index for index, polynomial in enumerate(polynomials)}
    terms = [term for polynomial in polynomials for term in polynomial.terms]
    limit = 0 if is_exact else _limit(view, polynomials, values)
    ends: list[Range] = [(-inf, inf)] * len(words) + [*windows(task, view).values()]
    ends += [(-inf, inf) if is_counted else (0, 0) for is_counted in counts]
    heads, bodies, strata = view.rules
    form = Machine._make([_EXACT if is_exact else _NARROW] * len(Machine._fields))
    return Machine(
        form.arithmetic,
        form.numbers([*words, *values, 0, 0]),
        form.numbers([2**BITS] * len(words) + [limit] * len(values) + [2**BITS] * 2),
        form.numbers(low for low, _ in ends),
        form.numbers(high for _, high in ends),
        np.cumsum([0, *(len(polynomial.terms) for polynomial in polynomials)], dtype=np.int32),
        form.numbers(coefficient for _, coefficient in terms),
        Rows.of([place[variable] for variable in monomial] for monomial, _ in terms),
        np.array(view.fluents, np.int32),
        Rows.of((fact, row[polynomial], strict) for fact, polynomial, strict in view.conditions),
        np.asarray(heads, np.int32),
        bodies,
        np.append(np.flatnonzero(np.diff(strata, prepend=-1)), len(strata)),
        np.array(view.goal, np.int32),
        Rows.of(move.needs for move in view.moves),
        Rows.of([lit for lit, _ in move.sets] for move in view.moves),
        Rows.of(condition for move in view.moves for _, condition in move.sets),
        Rows.of([place[effect.variable] for effect in move.changes] for move in view.moves),
        Rows.of(effect.condition for effect in effects),
        np.array([row[effect.amount] for effect in effects], np.int32),
        np.array([row[effect.divisor] for effect in effects], np.int32),
        form.numbers(move.cost for move in view.moves),
        np.zeros(task.num_facts + len(view.conditions), np.int8),
    )


def _limit(view: View, polynomials: list[Polynomial], start: list[Number]) -> int:
    """While no variable is larger, neither a polynomial nor a move's changes come to over 2^60."""
    terms = [term for polynomial in polynomials for term in polynomial.terms]
    room = (1 << BITS - 1) // max((len(move.changes) + 1 for move in view.moves), default=1)
    slope = max([1, *(sum(max(c, -c) for m, c in p.terms if m) for p in polynomials)])
    degree = max([1, *(len(monomial) for monomial, _ in terms)])
    limit = (1 << int(room // slope).bit_length() // degree) // 2
    if (
        any(c.denominator > 1 or not -room <= c <= room for _, c in terms)
        or any(value.denominator > 1 or not -limit <= value <= limit for value in [1, *start])
        or any(effect.divisor != ONE for move in view.moves for effect in move.changes)
    ):
        raise TooLarge
    return limit


@jitable
def fits(machine: Machine, state: Numbers) -> bool:
    word = 0
    while word < len(state) and machine.arithmetic.fits(state[word], machine.limits[word]):
        word += 1
    return word == len(state)


@jitable
def value_of(machine: Machine, polynomial: int, state: Numbers) -> Any:
    total = 0
    for term in range(machine.terms[polynomial], machine.terms[polynomial + 1]):
        product = machine.coefficients[term]
        for word in machine.factors.row(term):
            product *= state[word]
        total += product
    return total


@jitable
def is_set(state: Numbers, fluent: int) -> bool:
    return bool(state[fluent // BITS] >> fluent % BITS & 1)


@jitable
def holds(machine: Machine, literals: Ints) -> bool:
    at = 0
    while at < len(literals) and machine.truth[literals[at] >> 1] != literals[at] & 1:
        at += 1
    return at == len(literals)


@jitable
def inspect(machine: Machine, state: Numbers) -> None:
    """Make this the current state, and derive its facts."""
    truth = machine.truth
    for fluent in machine.fluents:
        truth[fluent] = is_set(state, fluent)
    for index in range(len(machine.comparisons.starts) - 1):
        comparison = machine.comparisons.row(index)
        value = value_of(machine, comparison[1], state)
        truth[comparison[0]] = value > 0 or (value == 0 and not comparison[2])
    for head in machine.heads:
        truth[head] = 0
    for stratum in range(len(machine.strata) - 1):
        has_grown = True
        while has_grown:
            has_grown = False
            for rule in range(machine.strata[stratum], machine.strata[stratum + 1]):
                if not truth[machine.heads[rule]] and holds(machine, machine.bodies.row(rule)):
                    truth[machine.heads[rule]], has_grown = 1, True


@jitable
def take(machine: Machine, state: Numbers, move: int, successor: Numbers) -> Any:
    """Write the successor of `state`, which is the current one, and return the move's cost."""
    sets, changes, last = machine.sets, machine.changes, len(state) - 1
    copy(state, successor)
    for effect in range(sets.starts[move], sets.starts[move + 1]):
        if holds(machine, machine.set_conditions.row(effect)):
            fluent = sets.items[effect] >> 1
            if is_set(successor, fluent) == sets.items[effect] & 1:
                successor[fluent // BITS] ^= 1 << fluent % BITS
    for effect in range(changes.starts[move], changes.starts[move + 1]):
        if holds(machine, machine.change_conditions.row(effect)):
            amount = value_of(machine, machine.amounts[effect], state)
            divisor = value_of(machine, machine.divisors[effect], state)
            successor[changes.items[effect]] += machine.arithmetic.quotient(amount, divisor)
    successor[last - 1] += 1
    successor[last] += machine.costs[move]
    cost = successor[last] - state[last]
    for word in range(len(state)):
        successor[word] = max(machine.lows[word], min(successor[word], machine.highs[word]))
    return cost
