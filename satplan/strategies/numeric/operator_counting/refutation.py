"""Proofs that no counts meet the state equation, however large: by LP duality or divisibility."""

from collections.abc import Iterable, Sequence
from math import inf

from satplan import tuning
from satplan.runtime.scheduler import Work
from satplan.solvers.formula import TRUE
from satplan.solvers.glop import Glop
from satplan.solvers.lattice import indivisible
from satplan.strategies.numeric.operator_counting.program import IntegerProgram, LinearRow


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
        if indivisible([(row.weights, row.least) for row in rows]) is None and not (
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
