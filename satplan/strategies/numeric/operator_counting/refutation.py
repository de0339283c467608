"""Proofs that no counts meet the state equation, however large: by LP duality or divisibility."""

from collections.abc import Iterable, Sequence
from math import inf

from satplan import tuning
from satplan.runtime.scheduler import Work
from satplan.solvers.formula import TRUE
from satplan.solvers.glop import Glop
from satplan.strategies.numeric.operator_counting.program import IntegerProgram, LinearRow, negated


def relaxation(program: IntegerProgram, rows: Iterable[LinearRow]) -> Glop:
    lp = Glop()
    lp.new_integers([0] * len(program.most), [inf] * len(program.most))
    for row in rows:
        if abs(row.least) < 2**62:
            lp.add_linear(*row.arrays, row.least)
    return lp


def refute(program: IntegerProgram, clauses: Sequence[list[int]]) -> Work[bool]:
    """Whether every way to meet the clauses turns on rows that have no solution."""
    cases = [{TRUE}]
    for _ in range(tuning.REFUTED_CASES):
        true = cases.pop()
        rows = [row for row in program.rows if row.when in true]
        if has_whole_solution(_equations(rows)) and not (
            yield from relaxation(program, rows).refute()
        ):
            unmet = [[lit for lit in c if -lit not in true] for c in clauses if true.isdisjoint(c)]
            if not unmet:
                return False
            cases += [true | {lit} for lit in min(unmet, key=len)]
        if not cases:
            return True
        yield
    return False


def _equations(rows: Sequence[LinearRow]) -> list[LinearRow]:
    known = {(frozenset(negated(row.weights).items()), -row.least) for row in rows}
    return [row for row in rows if (frozenset(row.weights.items()), row.least) in known]


def has_whole_solution(equations: Sequence[LinearRow]) -> bool:
    """Negative numbers are allowed. Euclid's algorithm makes the columns triangular."""
    columns: dict[int, dict[int, int]] = {}
    for index, equation in enumerate(equations):
        for variable, weight in equation.weights.items():
            columns.setdefault(variable, {})[index] = weight
    rest = {index: equation.least for index, equation in enumerate(equations)}
    for index in range(len(equations)):
        present = [variable for variable, column in columns.items() if column.get(index)]
        while present:
            pivot = min(present, key=lambda variable: abs(columns[variable][index]))
            present.remove(pivot)
            for column in (rest, *(columns[variable] for variable in present)):
                times = column[index] // columns[pivot][index]
                for other, weight in columns[pivot].items():
                    column[other] = column.get(other, 0) - times * weight
            if present := [variable for variable in present if columns[variable][index]]:
                present.append(pivot)
            else:
                del columns[pivot]
        if rest[index]:
            return False
    return True
