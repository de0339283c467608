"""Recording the formulas that strategies try, for the result and the log."""

from collections.abc import Callable
from contextlib import closing
from time import perf_counter

from satplan import tuning
from satplan.results import Attempt
from satplan.results.words import describe_attempt
from satplan.runtime import log
from satplan.runtime.scheduler import Work
from satplan.solvers.solver import Solver
from satplan.strategies.gap import BaseGap, Credit

_ANSWERS = {True: "sat", False: "unsat", None: "open"}


def recorded(
    work: Work[bool | None],
    solver: Solver,
    horizon: int,
    encoding: str,
    gap: BaseGap | None = None,
    bound: Callable[[], str] = str,
) -> Work[bool | None]:
    """The same work, which decides one formula. Without a gap it is only logged.

    A limit kills the process, so a long attempt is also posted while it is unfinished.
    """
    start, due = perf_counter(), tuning.REPORT_SECONDS
    strategy, engine = gap.working if gap else Credit()

    def post(answer: bool | None, is_finished: bool) -> float:
        seconds, size = perf_counter() - start, (solver.num_vars, solver.num_clauses)
        details = strategy, str(encoding), bound(), *size, is_finished
        attempt = Attempt(engine, horizon, _ANSWERS[answer], seconds, *details)
        if log.is_on() and (is_finished or due == tuning.REPORT_SECONDS):
            log.say(describe_attempt(attempt))
        if gap is not None:
            gap.publish(attempt)
        return seconds

    with closing(work):
        while True:
            try:
                next(work)
            except StopIteration as end:
                post(end.value, True)
                return end.value  # type: ignore[no-any-return]
            if perf_counter() - start > due:
                due = 1.1 * post(None, False) + tuning.REPORT_SECONDS
            yield
