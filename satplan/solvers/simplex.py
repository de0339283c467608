"""Linear programs in exact arithmetic, by the dual simplex method with Bland's rule.

A strict row must hold with an infinitesimal to spare (Dutertre and de Moura 2006). Only the
variables are kept in terms of the basis, so a row that is never violated costs no pivoting.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from satplan.runtime.scheduler import Work
from satplan.task.polynomials import Number, exact

_CONSTANT, _INFINITESIMAL = -1, -2
_Form = dict[int, Number]
"""The two above, and a coefficient for the slack of each row that is tight."""


class Inequality(NamedTuple):
    """The sum of the terms and the constant is at least 0, or strictly more."""

    terms: Mapping[int, Number]
    constant: Number
    is_strict: bool = False


class Vertex(NamedTuple):
    values: dict[int, Number]
    is_attained: bool
    """If not, strict rows allow ever lower values, and these are merely close."""


def minimise_exactly(
    objective: int, least: Mapping[int, Number], given: Sequence[Inequality]
) -> Work[Vertex | list[int]]:
    """Minimise a variable, each being at least `least`; or list rows that cannot all hold."""
    rows = [*(Inequality({variable: 1}, -low) for variable, low in least.items()), *given]
    forms: dict[int, _Form] = {
        v: {_CONSTANT: low, i: 1} for i, (v, low) in enumerate(least.items())
    }
    while True:
        yield
        broken = next((i for i, row in enumerate(rows) if _slack(row, forms) < (0, 0)), None)
        if broken is None:
            break
        slack: _Form = {_CONSTANT: rows[broken].constant, _INFINITESIMAL: -rows[broken].is_strict}
        for variable, coefficient in rows[broken].terms.items():
            _add(slack, forms[variable], coefficient)
        helping = [row for row, coefficient in slack.items() if row >= 0 and coefficient > 0]
        if not helping:
            return [row - len(least) for row in (broken, *slack) if row >= len(least)]
        costs = forms[objective]
        freed = min(helping, key=lambda row: (Fraction(costs.get(row, 0), slack[row]), row))
        slack[broken] = -1
        for form in forms.values():
            if freed in form:
                _add(form, slack, exact(Fraction(-form[freed], slack[freed])))
    slacks = (_slack(row, forms) for row in rows)
    small = min([Fraction(1), *(Fraction(room, -use) for room, use in slacks if use < 0)])
    values = {
        variable: exact(form.get(_CONSTANT, 0) + small * form.get(_INFINITESIMAL, 0))
        for variable, form in forms.items()
    }
    return Vertex(values, not forms[objective].get(_INFINITESIMAL))


def _slack(row: Inequality, forms: Mapping[int, _Form]) -> tuple[Number, Number]:
    plain: Number = row.constant
    small: Number = -row.is_strict
    for variable, coefficient in row.terms.items():
        plain += coefficient * forms[variable].get(_CONSTANT, 0)
        small += coefficient * forms[variable].get(_INFINITESIMAL, 0)
    return plain, small


def _add(form: _Form, other: _Form, factor: Number) -> None:
    for key, coefficient in other.items():
        if total := form.get(key, 0) + coefficient * factor:
            form[key] = exact(total)
        else:
            form.pop(key, None)
