import pytest

from satplan.analysis.lmcut import cut_space, h_max
from satplan.search.astar import BLIND, Heuristic
from satplan.search.driver import Ending
from satplan.search.formulation import formulate
from satplan.strategies.gap import Gap
from tests.support.brute_force import assert_settled_rightly
from tests.support.random_tasks import random_question, random_task

HEURISTICS = {
    "blind": lambda _: BLIND,
    "h-max": lambda asked: Heuristic(h_max, cut_space(asked.task, asked.weights)),
}


@pytest.mark.parametrize("heuristic", HEURISTICS)
def test_agrees_with_the_brute_force_on_every_kind_of_question(heuristic):
    for seed in range(400):
        task, question = random_task(seed), random_question(seed)
        asked = formulate(task, question)
        search = asked.start(HEURISTICS[heuristic](asked))
        while not search.ending:
            search.run(7)
        gap = Gap(task, question)
        if search.ending is Ending.FOUND:
            gap.offer_plan(asked.moves(search.path))
        gap.rule_out_better()
        assert_settled_rightly(gap)
