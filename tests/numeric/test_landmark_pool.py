"""LM-cut with the state equation, on numeric tasks that no game would write."""

from satplan import tuning
from satplan.analysis.numeric.projection import PROJECTABLE
from satplan.runtime.native import Kernel
from satplan.search.numeric.landmark_pool import estimate, pool_for, refined_estimate
from satplan.task.question import Question
from satplan.task.ranges import ranges_of
from tests.numeric.test_astar import TASKS, carriers, distances, informed, is_small, packed, settled


def test_the_collections_of_some_states_overestimate_for_no_other():
    informative = priced = 0
    for task in [*(task for _, task in TASKS if task.features in PROJECTABLE), carriers(0)]:
        pool = pool_for(task, ranges_of(task), task.costs)
        known = [
            (packed(task, s), truth) for s, truth in distances(task, 40).items() if is_small(s)
        ]
        for state, _ in known[::7]:
            refined_estimate.bind(pool, state).interpret()
        priced += pool.prices.any()
        for state, truth in known:
            found = Kernel(estimate).bind(pool, state).interpret()
            assert found <= truth
            informative += found > task.costs.max()
    assert informative > 30 and priced > 0


def test_astar_finds_the_same_optima_with_it(monkeypatch):
    for task in map(carriers, range(3)):
        costs = []
        for after in (-1, 1):
            monkeypatch.setattr(tuning, "POOLED_AFTER", after)
            best = settled(informed, task, Question()).incumbent
            costs.append(best and best.value)
        assert costs[0] == costs[1]
