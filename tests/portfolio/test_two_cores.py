"""Problems of thousands of states, on which the strategies of both workers run together."""

import pytest

from satplan import load_problem, tuning
from satplan.options import Objective, Query, Settings, Strategy
from satplan.portfolio import settle, workers
from satplan.portfolio.schedules import schedule_for
from satplan.portfolio.schedules.slots import Schedule, Slot
from satplan.runtime import counters
from satplan.runtime.scheduler import finish
from satplan.transforms.monitors import pose
from satplan.verify.reference import Reference
from tests.support.brute_force import assert_is_plan
from tests.support.mid_sized import courier, towers

PROBLEMS = [courier(0), courier(1), courier(2), towers(0), towers(1, 7)]


def best_value(problem, query):
    reference = Reference(problem, query)
    finish(reference.steps)
    return reference.value


def solved(problem, query):
    posed, question = pose(problem, query)
    gap = settle.solve_task(posed.task, question, Settings(jobs=2))
    assert (gap.incumbent and gap.incumbent.value) == best_value(problem, query)
    if gap.incumbent:
        assert_is_plan(posed.task, question, gap.incumbent.plan)
    return gap


@pytest.fixture
def in_step(monkeypatch):
    """The first worker waits for each word of the second, so that neither can win by speed."""
    heard, listen = [], workers._SecondWorker.listen

    def patiently(second, _seconds):
        before = counters["variables"]
        listen(second, 5)
        heard.append(counters["variables"] - before)

    monkeypatch.setattr(tuning, "SOLO_SECONDS", -1)
    monkeypatch.setattr(workers._SecondWorker, "listen", patiently)
    counters.clear()
    return heard


def test_search_and_solvers_reach_the_optimum_together(in_step):
    for source in PROBLEMS:
        problem = load_problem(source)
        optimum = solved(problem, Query()).incumbent.value
        assert solved(problem, Query(max_cost=optimum - 1)).incumbent is None
        solved(problem, Query(objective=Objective.NONE))
    assert counters["expansions"] > 5000
    assert sum(in_step) > 0, "the second worker built no formula"


@pytest.mark.parametrize("objective", ["cost", "none"])
def test_the_second_worker_can_settle_a_question_by_itself(monkeypatch, objective):
    def second_only(job, settings):
        return Schedule([Slot(Strategy.MUTEXES)], schedule_for(job, settings).second)

    monkeypatch.setattr(settle, "schedule_for", second_only)
    for source in PROBLEMS[2:4]:
        assert solved(load_problem(source), Query(objective=objective)).settled_by.engine == "sat"
