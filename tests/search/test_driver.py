"""What all searches share: growing arrays, counted expansions and declared features."""

import pytest

from satplan.analysis import lmcut, mutexes, relaxation, symmetries
from satplan.analysis.structure import Structure
from satplan.encoding.unrolling import Unrolling
from satplan.errors import InternalError
from satplan.options import Objective
from satplan.runtime import counters
from satplan.search.agile import LOOKAHEAD, WIDTH, GreedySearch, Guidance
from satplan.search.astar import BLIND, NO_PRUNING
from satplan.search.driver import Ending
from satplan.search.explorer import Explorer, Limit
from satplan.search.formulation import formulate
from satplan.search.heuristics.pattern_databases import Collection
from satplan.search.pruning.pruner import Pruner
from satplan.search.space import state_space
from satplan.task.features import Feature
from satplan.task.question import Question
from satplan.verify.checker.bounds import Bounds
from satplan.verify.provers import Obligation
from tests.certificates.claims import PROVERS
from tests.support.random_tasks import make_task

BITS = 11
"""Every search starts with room for fewer states than this counter has."""


def binary_counter(bits):
    actions = [
        ([*range(0, 2 * i, 2), 2 * i + 1], [*range(1, 2 * i, 2), 2 * i], 1 + i) for i in range(bits)
    ]
    return make_task([False] * bits, range(0, 2 * bits, 2), actions)


def explorer(task):
    limit = Limit(task.costs)
    return Explorer(state_space(task), limit, limit, BLIND, NO_PRUNING)


def astar(task, **bounds):
    return formulate(task, Question(**bounds)).start(BLIND)


@pytest.mark.parametrize(
    "start",
    [
        astar,
        lambda task: astar(task, max_length=2**BITS),
        lambda task: astar(task, max_cost=10**6, objective=Objective.LENGTH),
        lambda task: GreedySearch(Guidance(task), WIDTH),
        explorer,
    ],
)
def test_a_search_grows_and_counts_its_expansions(start):
    task, before = binary_counter(BITS), counters["expansions"]
    search = start(task)
    while not search.ending:
        search.run(300)
    if search.ending is Ending.FOUND:
        assert task.is_goal(task.trajectory(search.path)[-1])
    assert counters["expansions"] - before == 2**BITS - (start is not explorer)


@pytest.mark.parametrize(
    ("question", "applicable", "image"),
    [
        (Question(max_cost=5), 1, 0b01),
        (Question(2, 2), 2, 0b01),
        (Question(2, 2, no_revisit=True), 2, 0b10),
        (Question(objective=Objective.STEPS), 2, 0b10),
    ],
)
def test_pruning_is_off_where_it_could_change_the_answer(question, applicable, image):
    lamps = make_task([False, False], [0, 2], [([1], [0], 1), ([3], [2], 1)])
    select, data, canonicalize, orbits, *_ = Pruner(Structure(lamps), question).pruning
    assert select(data, [0b00], [0, 1], 2) == applicable
    canonicalize(orbits, state := [0b10])
    assert state == [image]


@pytest.mark.parametrize(
    "use",
    [
        relaxation.relax,
        mutexes.find_mutexes,
        symmetries.find_symmetries,
        state_space,
        lambda task: lmcut.landmarks(task, task.costs),
        lambda task: Collection(task, None, task.costs),
        lambda task: GreedySearch(Guidance(task), LOOKAHEAD),
        lambda task: Unrolling(None, task, None),
        *(
            lambda task, prove=prove: prove(Obligation(task, Bounds(0, 1)))
            for prove in PROVERS.values()
        ),
    ],
)
def test_a_task_with_an_undeclared_feature_is_refused(use):
    task = binary_counter(2)
    vars(task)["features"] = Feature.EXACT_LENGTH | Feature.NO_REVISIT
    with pytest.raises(InternalError, match="does not support"):
        use(task)
