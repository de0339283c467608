"""Rows that fractional solutions violate and whole ones do not."""

from fractions import Fraction
from math import lcm

import numpy as np

from satplan import tuning
from satplan.solvers.lattice import indivisible
from satplan.solvers.solver import Floats
from satplan.verify.provers.branching.derivation import Sum, key_of
from satplan.verify.provers.branching.relaxation import TOLERANCE, Point, Relaxation

_MAX_DIVISOR = 2**16
"""Larger ones give rows that the next linear programs solve badly."""


def gomory_cuts(lp: Relaxation, point: Point, rows: list[int], counts: list[int]) -> list[Sum]:
    """The deepest fractional cuts (Gomory 1958), where these rows determine these counts.

    Floating point only picks the factors. Any factors give a valid cut.
    """
    if len(rows) != len(counts) or len(rows) * len(lp.columns) > tuning.CUT_ENTRIES:
        return []
    place = lp.columns
    matrix = np.zeros((len(rows), len(place)))
    for line, row in zip(matrix, rows, strict=True):
        weights = lp.pool[row].weights
        line[[place[count] for count in weights]] = [*weights.values()]
    least, basic = np.array([lp.pool[r].least for r in rows], float), [place[c] for c in counts]
    try:
        inverse = np.linalg.inv(matrix[:, basic])
    except np.linalg.LinAlgError:
        return []
    values, found = point.values[basic], []
    distances = np.abs(values - np.rint(values))
    for at in np.argsort(-distances)[: min((distances > 1e-3).sum(), 4 * tuning.CUTS_PER_ROUND)]:
        if (divisor := _denominator(inverse[at]) or 1) > 1:
            whole = np.rint(inverse[at] * divisor) % divisor
            used = np.flatnonzero(whole)
            factors = np.outer([k for k in range(-6, 7) if k % divisor], whole[used]) % divisor
            cuts, sides = (np.ceil(factors @ part[used] / divisor) for part in (matrix, least))
            depths = (sides - cuts @ point.values) / (np.linalg.norm(cuts, axis=1) + TOLERANCE)
            best = zip(np.take(rows, used).tolist(), factors[depths.argmax()].tolist(), strict=True)
            found.append((depths.max(), Sum({r: int(f) for r, f in best if f}, divisor)))
    distinct: dict[object, Sum] = {}
    for depth, step in sorted(found, key=lambda each: -each[0]):
        if depth > tuning.CUT_DEPTH and len(distinct) < tuning.CUTS_PER_ROUND:
            distinct[key_of(lp.result_of(step))] = step
    return [*distinct.values()]


def divisibility_cuts(lp: Relaxation) -> list[Sum]:
    """One, if the equations have no whole solution. Branching may never find that out."""
    rows = [*lp.in_force]
    factors = indivisible([lp.pool[row] for row in rows]) or {}
    divisor = lcm(*(factor.denominator for factor in factors.values()))
    whole = {rows[at]: int(factor % 1 * divisor) for at, factor in factors.items() if factor % 1}
    return [Sum(whole, divisor)] if whole else []


def _denominator(numbers: Floats) -> int | None:
    """A small one that they all share."""
    divisor = 1
    while (errors := np.abs(numbers * divisor - np.rint(numbers * divisor))).max() > TOLERANCE:
        worst = Fraction(numbers[errors.argmax()] * divisor).limit_denominator(_MAX_DIVISOR)
        divisor *= worst.denominator
        if worst.denominator == 1 or divisor > _MAX_DIVISOR:
            return None
    return divisor
