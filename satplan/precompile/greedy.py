"""The kernels of the search for any plan."""

from satplan.options import Strategy
from satplan.precompile.samples import blocks_job, run
from satplan.strategies import implementation


def _lookahead() -> None:
    run(implementation(Strategy.LOOKAHEAD)(blocks_job()))


PARTS = [_lookahead]
