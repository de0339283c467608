"""Linear equations in whole numbers, which may be negative."""

from collections.abc import Mapping, Sequence
from fractions import Fraction

Row = tuple[Mapping[int, int], int]
"""The weight of each variable, and the least that the sum may be."""


def indivisible(rows: Sequence[Row]) -> dict[int, Fraction] | None:
    """None if the equations, which are the pairs of opposite rows, have a whole solution.

    If they have only fractional ones, then factors by row for a sum whose weights are whole and
    whose total is not. Euclid's algorithm makes the columns triangular.
    """
    rest = _equations(rows)
    columns: dict[int, dict[int, int]] = {}
    for row in rest:
        for variable, weight in rows[row][0].items():
            columns.setdefault(variable, {})[row] = weight
    triangle: dict[int, dict[int, int]] = {}
    for row in rest:
        present = [variable for variable, column in columns.items() if column.get(row)]
        while present:
            pivot = min(present, key=lambda variable: abs(columns[variable][row]))
            present.remove(pivot)
            for column in (rest, *(columns[variable] for variable in present)):
                times = column[row] // columns[pivot][row]
                for other, weight in columns[pivot].items():
                    column[other] = column.get(other, 0) - times * weight
            if present := [variable for variable in present if columns[variable][row]]:
                present.append(pivot)
            else:
                triangle[row] = columns.pop(pivot)
        if rest[row]:
            return _last_of_inverse(triangle) if row in triangle else {}
    return None


def _equations(rows: Sequence[Row]) -> dict[int, int]:
    """The total of one row of each pair."""
    seen, totals = set[object](), {}
    for row, (weights, least) in enumerate(rows):
        if (frozenset((variable, -w) for variable, w in weights.items()), -least) in seen:
            totals[row] = least
        seen.add((frozenset(weights.items()), least))
    return totals


def _last_of_inverse(triangle: Mapping[int, Mapping[int, int]]) -> dict[int, Fraction]:
    factors: dict[int, Fraction] = {}
    for row, column in reversed([*triangle.items()]):
        later = sum(factor * column.get(other, 0) for other, factor in factors.items())
        factors[row] = Fraction((not factors) - later, column[row])
    return factors
