"""Problems of thousands of states, on which the strategies of several workers run together."""

from math import inf
from types import SimpleNamespace

import pytest

from satplan import load_problem, tuning
from satplan.options import Engine, Objective, Query, Settings, Strategy
from satplan.portfolio import settle, workers
from satplan.portfolio.schedules import improving, schedule_for
from satplan.portfolio.schedules.cores import second_tries, spread
from satplan.portfolio.schedules.slots import Schedule, Slot
from satplan.runtime import counters
from satplan.runtime.scheduler import finish
from satplan.strategies import engines_of
from satplan.strategies.job import Job
from satplan.task.features import Feature
from satplan.task.question import Question
from satplan.transforms import Transformed
from satplan.transforms.monitors import pose
from satplan.transforms.shuffling import shuffle
from satplan.verify.reference import Reference
from tests.support.brute_force import assert_is_plan
from tests.support.mid_sized import courier, towers
from tests.support.random_numeric import random_numeric_tasks
from tests.support.random_tasks import random_task

PROBLEMS = [courier(0), courier(1), courier(2), towers(0), towers(1, 7)]


def best_value(problem, query):
    reference = Reference(problem, query)
    finish(reference.steps)
    return reference.value


def solved(problem, query, jobs=2):
    posed, question = pose(problem, query)
    gap = settle.solve_task(posed.task, question, Settings(jobs=jobs))
    assert (gap.incumbent and gap.incumbent.value) == best_value(problem, query)
    if gap.incumbent:
        assert_is_plan(posed.task, question, gap.incumbent.plan)
    return gap


@pytest.fixture
def in_step(monkeypatch):
    """The first worker waits for each word of the second, so that neither can win by speed."""
    heard, listen = [], workers._Team.listen

    def patiently(team, _seconds):
        before = counters["variables"]
        listen(team, 5)
        heard.append(counters["variables"] - before)

    monkeypatch.setattr(tuning, "SOLO_SECONDS", -1)
    monkeypatch.setattr(workers._Team, "listen", patiently)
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
        second = schedule_for(job, settings).second
        by_sat = [slot for slot in second if engines_of(slot.strategy)[0] is Engine.SAT]
        return Schedule([Slot(Strategy.MUTEXES)], by_sat)

    monkeypatch.setattr(settle, "schedule_for", second_only)
    for source in PROBLEMS[2:4]:
        assert solved(load_problem(source), Query(objective=objective)).settled_by.engine == "sat"


@pytest.mark.parametrize("objective", ["cost", "none", "steps"])
@pytest.mark.parametrize("cores", [2, 3, 5, 64])
def test_each_strategy_gets_one_place_among_the_cores(objective, cores):
    job = Job.of(load_problem(PROBLEMS[0]).task, Question(objective=Objective(objective)))
    schedule = schedule_for(job, Settings(jobs=cores))
    slots, places = [*schedule.first, *schedule.second], spread(schedule, cores)
    assert len(places) == min(cores, len(slots))
    assert sorted(s for each in places for s in each if s.delay < inf) == sorted(slots)
    assert {s.strategy for s in places[0]} == {s.strategy for s in schedule.first}


def test_cores_that_are_left_over_try_again_under_other_seeds():
    schedule = Schedule([Slot(Strategy.ASTAR, 9), Slot(Strategy.GREEDY)], [])
    tries = second_tries(schedule)
    assert [next(tries), next(tries)] == [(Slot(Strategy.GREEDY), seed) for seed in (1, 2)]


def test_five_workers_reach_the_optimum_together(in_step, monkeypatch):
    sizes, grow = [], workers._Team.grow

    def counted(team, at_once):
        for _ in range(9):
            grow(team, at_once)
        sizes.append(len(team.members))

    monkeypatch.setattr(tuning, "JOINING_SECONDS", -1)
    monkeypatch.setattr(tuning, "WORKER_MEGABYTES", 0)
    monkeypatch.setattr(workers._Team, "grow", counted)
    solved(load_problem(PROBLEMS[0]), Query(), jobs=5)
    assert max(sizes) == 4


def test_a_plan_for_shuffled_actions_comes_back_in_the_original_numbers(monkeypatch):
    monkeypatch.setattr(settle, "schedule_for", lambda *_: Schedule([Slot(Strategy.MUTEXES)], []))
    monkeypatch.setattr(workers, "second_tries", lambda _: iter([(Slot(Strategy.GREEDY), 7)]))
    gap = solved(load_problem(PROBLEMS[3]), Query(objective="none"), jobs=3)
    assert gap.settled_by.strategy == "greedy"


def test_shuffling_keeps_what_each_action_does():
    for task in [
        *map(random_task, range(40)),
        *dict(random_numeric_tasks(20, ~Feature.NONE)).values(),
    ]:
        shuffled, start = shuffle(Transformed.of(task), 1), task.initial_state()
        for action, origin in enumerate(shuffled.origins.tolist()):
            applies = task.is_applicable(origin, start)
            assert shuffled.task.is_applicable(action, start) == applies
            if applies:
                assert shuffled.task.successor(action, start) == task.successor(origin, start)
                assert shuffled.task.step_cost(action, start) == task.step_cost(origin, start)


@pytest.mark.parametrize(("megabytes", "jobs"), [(None, 16), (4000, 4), (300, 2)])
def test_the_default_is_every_core_that_the_memory_limit_can_feed(monkeypatch, megabytes, jobs):
    monkeypatch.setattr("satplan.options.available_cores", lambda: 16)
    assert Settings.of({"memory_limit": megabytes}).jobs == jobs


def test_further_cores_go_to_strategies_that_outlast_the_first_plan():
    job = Job.of(load_problem(PROBLEMS[0]).task, Question())
    further = spread(schedule_for(job, Settings(jobs=6)), 6)[2:]
    assert [slot.is_brief for (slot,) in further] == [False] * 4


@pytest.mark.parametrize(
    ("has_plan", "spare", "pace"), [(True, 500, None), (True, 5000, 1), (False, 500, 1)]
)
def test_search_gives_way_before_it_fills_the_machine(monkeypatch, has_plan, spare, pace):
    job = Job.of(load_problem(PROBLEMS[0]).task, Question())
    (search,) = (s for s in schedule_for(job, Settings(jobs=2)).first if s.strategy == "astar")
    monkeypatch.setattr(improving, "resident_megabytes", lambda _: 6000)
    monkeypatch.setattr(improving, "spare_megabytes", lambda: spare)
    assert search.pace(SimpleNamespace(incumbent=has_plan or None, age=60)) == pace
