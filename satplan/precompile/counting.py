"""The kernels that count and list plans."""

from satplan.commands.count import count_plans
from satplan.enumeration.plan_set import PlanSet
from satplan.options import Query, Settings
from satplan.precompile.samples import BLOCKS, run
from satplan.task.question import Question


def _counting() -> None:
    for query in (Query(exactly=7, no_revisit=True), Query()):
        count_plans(BLOCKS, query, Settings(), False, lambda _: None)
    run(PlanSet(BLOCKS.task, Question()).guided_subgraphs((), 1))


PARTS = [_counting]
