"""The kernels of the search for any plan."""

from satplan.precompile.samples import BLOCKS
from satplan.search.agile import GREEDY, GreedySearch, Guidance
from satplan.search.heuristics.factoring import factored


def _greedy() -> None:
    guidance = Guidance(BLOCKS.task)
    factored(guidance.planner.relaxation, guidance.made_by, 0)
    GreedySearch(guidance, GREEDY)


PARTS = [_greedy]
