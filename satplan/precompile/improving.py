"""The kernels that improve a plan."""

from dataclasses import replace

from satplan.options import Engine
from satplan.precompile.samples import blocks_job, run
from satplan.strategies.improvement.strategy import neighbourhoods


def _neighbourhoods() -> None:
    run(neighbourhoods(replace(blocks_job(), engine=Engine.ASTAR)), 40)


PARTS = [_neighbourhoods]
