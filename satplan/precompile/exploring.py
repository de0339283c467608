"""The kernels that count states."""

from satplan.precompile.samples import BLOCKS, TANKS
from satplan.search.census import Census


def _censuses() -> None:
    Census(BLOCKS.task)
    census = Census(TANKS.task, unordered=True)
    while not census.ending:
        census.run(10_000)
    census.from_the_goals()


PARTS = [_censuses]
