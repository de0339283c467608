import pytest

from satplan.search.astar import Ending
from satplan.search.formulation import formulate
from satplan.strategies.gap import Gap
from satplan.verify.reference import HEURISTICS
from tests.support.brute_force import assert_settled_rightly
from tests.support.random_tasks import random_question, random_task


@pytest.mark.parametrize("heuristic", HEURISTICS)
def test_agrees_with_the_brute_force_on_every_kind_of_question(heuristic):
    for seed in range(400):
        task, question = random_task(seed), random_question(seed)
        posed = formulate(task, question)
        search = posed.start(HEURISTICS[heuristic](posed))
        while not search.ending:
            search.run(7)
        gap = Gap(task, question)
        if search.ending is Ending.FOUND:
            gap.offer_plan(posed.moves(search.plan), "astar")
        gap.rule_out_better("astar")
        assert_settled_rightly(gap)
