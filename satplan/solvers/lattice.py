"""Linear equations in whole numbers, which may be negative."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

Row = tuple[Mapping[int, int], int]
"""The weight of each variable, and what the sum is or is at least."""


def equations_among(inequalities: Iterable[Row]) -> list[Row]:
    """One of each pair of opposite rows."""
    seen, equations = set[object](), []
    for weights, least in inequalities:
        if (frozenset((variable, -w) for variable, w in weights.items()), -least) in seen:
            equations.append((weights, least))
        seen.add((frozenset(weights.items()), least))
    return equations


def fractional_form(equations: Sequence[Row]) -> dict[int, int] | None:
    """None if there is a whole solution. Otherwise a sum that is whole in no solution at all.

    Euclid's algorithm makes the columns triangular. Each then stands for a sum of the variables.
    """
    columns: dict[int, dict[int, int]] = {}
    for index, (weights, _) in enumerate(equations):
        for variable, weight in weights.items():
            columns.setdefault(variable, {})[index] = weight
    forms = {variable: Counter({variable: 1}) for variable in columns}
    rest = {index: total for index, (_, total) in enumerate(equations)}

    def reduce(column: dict[int, int], pivot: int, index: int) -> int:
        times = column[index] // columns[pivot][index]
        for other, weight in columns[pivot].items():
            column[other] = column.get(other, 0) - times * weight
        return times

    for index in range(len(equations)):
        present = [variable for variable, column in columns.items() if column.get(index)]
        while len(present) > 1:
            pivot = min(present, key=lambda variable: abs(columns[variable][index]))
            for variable in present:
                if variable != pivot:
                    times = reduce(columns[variable], pivot, index)
                    forms[pivot].update({v: times * w for v, w in forms[variable].items()})
            present = [variable for variable in present if columns[variable][index]]
        if present:
            reduce(rest, present[0], index)
            del columns[present[0]]
        if rest[index]:
            return {v: w for pivot in present for v, w in forms[pivot].items() if w}
    return None
