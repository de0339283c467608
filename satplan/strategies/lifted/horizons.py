"""One horizon of the lifted encoding after another."""

from contextlib import suppress
from math import inf

from satplan import tuning
from satplan.encoding.lifted import LiftedUnrolling
from satplan.options import Objective
from satplan.runtime.scheduler import Work
from satplan.solvers import new_solver
from satplan.solvers.solver import BeyondSolver
from satplan.strategies.attempts import recorded
from satplan.strategies.lifted.job import LiftedJob
from satplan.task.features import Feature, supports


@supports(Feature.UPPER_BOUNDS | Feature.EXACT_LENGTH | Feature.NO_OBJECTIVE)
def lifted_horizons(job: LiftedJob) -> Work[None]:
    """Finds a shortest plan. If any will do, horizons grow faster and hard ones are left open.

    It ends when the formula gets too large.
    """
    job.rule_out_shorter(horizon := job.min_length)
    skips = job.query.objective is Objective.NONE and not job.min_length
    engine, unrolling = job.working.engine, None
    with suppress(BeyondSolver):
        while not job.is_settled and (job.best is None or job.least_weight):
            if unrolling is None or horizon > unrolling.reach:
                solver, reach = new_solver(engine, phase=0), min(2 * horizon + 6, job.max_length)
                unrolling = LiftedUnrolling(job.relations, solver, skips, reach)
                yield from unrolling.build()
            goal = yield from unrolling.goal_after(horizon)
            may_skip = skips and horizon < job.max_length
            work = solver.attempt([goal], tuning.LIFTED_CONFLICTS if may_skip else inf)
            found = yield from recorded(work, solver, horizon, "lifted", job)
            if found:
                job.offer_plan(unrolling.plan())
                return
            if found is False:
                job.rule_out_shorter(horizon + 1)
                solver.add_clause([-goal])
            horizon = min(horizon + 1 + skips * horizon // 3, job.max_length)
            yield
