"""The counting problem in whole numbers, solved by CP-SAT."""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from satplan.errors import InternalError
from satplan.rows import Ints
from satplan.strategies.operator_counting.counts import Cut

_WAIT = 0.03


class Outcome(NamedTuple):
    bound: int
    counts: Ints | None


def best_counts(
    cuts: list[Cut], weights: Ints, most_uses: Ints, least: int, most: int, effort: float, seed: int
) -> Generator[None, None, Outcome]:
    """Minimise among the counts of a value from `least` to `most`; the bound is for those.

    `effort` is in CP-SAT's deterministic seconds.
    """
    from ortools.sat.python import cp_model_helper as cp

    from satplan.solvers.cpsat import Search

    actions = np.flatnonzero(most_uses)
    kept = most_uses > 0
    column = np.cumsum(kept) - 1
    text = [f"variables{{domain:[0,{uses}]}}" for uses in most_uses[actions].tolist()]
    for cut in cuts:
        plus, minus = (side.tolist() for side in cut.among(kept, column)[:2])
        text.append(
            f"constraints{{linear{{vars:{plus + minus} coeffs:{[1] * len(plus) + [-1] * len(minus)}"
            f" domain:[{cut.least},{2**62}]}}}}"
        )
    priced = actions[weights[actions] > 0]
    terms = f"vars:{column[priced].tolist()} coeffs:{weights[priced].tolist()}"
    text.append(f"constraints{{linear{{{terms} domain:[{least},{most}]}}}} objective{{{terms}}}")
    model = cp.CpModelProto()
    if not model.parse_text_format("".join(text)):
        raise InternalError("CP-SAT refused the counting problem")
    search = Search(
        model,
        linearization_level=2,
        max_deterministic_time=effort,
        random_seed=seed,
        cp_model_presolve=True,
        add_lp_constraints_lazily=False,
    )
    try:
        while search.is_alive():
            yield
            search.join(_WAIT)
    finally:
        search.stop()
    response = search.response
    if response is None:
        raise MemoryError  # the only exception that the solver raises
    if response.status == cp.INFEASIBLE:
        return Outcome(most + 1, None)
    if response.status not in (cp.OPTIMAL, cp.FEASIBLE):
        return Outcome(least, None)
    counts = np.zeros(len(weights), np.int64)
    counts[actions] = list(response.solution)
    is_best = response.status == cp.OPTIMAL
    return Outcome(int(counts @ weights) if is_best else least, counts)
