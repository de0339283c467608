"""The kernels of the strategies that use SAT, CP-SAT and LP."""

from satplan.options import Encoding, Query, Settings, Strategy
from satplan.precompile.samples import BLOCKS, blocks_job, run
from satplan.solving import solve_problem
from satplan.strategies import implementation


def _solvers() -> None:
    for strategy in ("operator-counting", "cost-deepening", "goal-agenda", "geometric-horizons"):
        run(implementation(Strategy(strategy))(blocks_job()))
    solve_problem(BLOCKS, Query(at_most=2), Settings(encoding=Encoding.EXISTS))


PARTS = [_solvers]
