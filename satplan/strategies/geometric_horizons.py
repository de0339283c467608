"""A geometric horizon schedule: a horizon is left for a longer one as soon as it proves hard.

Refuting the last horizon without a plan costs far more than finding a plan a little beyond it
(Rintanen, Heljanko and Niemelä 2006).
"""

import time
from collections.abc import Generator, Iterator

from satplan import tuning
from satplan.encoding.unrolling import Unrolling
from satplan.options import Encoding
from satplan.solvers.cadical import Cadical
from satplan.strategies.first_plan import offer_first_plan
from satplan.strategies.job import Job
from satplan.task.features import CLASSICAL, MONOTONE, supports


@supports(CLASSICAL | MONOTONE)
def geometric_horizons(job: Job) -> Iterator[None]:
    return offer_first_plan(job, _sweep_horizons(job))


def _sweep_horizons(job: Job) -> Generator[None, None, list[int]]:
    """Each sweep starts afresh from the first open horizon, with more patience and reach."""
    encoding = Encoding.EXISTS if job.encoding is Encoding.AUTO else job.encoding
    first_open, conflicts, reach = 0, tuning.SWEEP_CONFLICTS, tuning.SWEEP_REACH
    while True:
        solver = Cadical.for_finding_models()
        unrolling = Unrolling(solver, job.task, job.structure, encoding, along_plans=True)
        horizon, left_open = first_open, 0
        while left_open < reach and not (left_open and solver.num_clauses > tuning.SWEEP_CLAUSES):
            while unrolling.horizon < horizon:
                unrolling.extend()
                yield
            started = time.perf_counter()
            answer = yield from solver.attempt(unrolling.goal(), conflicts)
            outcome = {True: "sat", False: "unsat", None: "open"}[answer]
            job.gap.note_attempt(horizon, outcome, time.perf_counter() - started)
            if answer:
                return unrolling.plan(solver.values)
            if answer is None:
                left_open += 1
            else:
                first_open, left_open = horizon + 1, 0
            horizon = max(horizon + 1, int(horizon * (1.4 if answer is None else 1.2)))
        conflicts, reach = 4 * conflicts, reach + 1
