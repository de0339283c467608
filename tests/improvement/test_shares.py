"""Time goes to a first plan, and then to improving or proving it, by how each is doing."""

import pickle
from collections import Counter
from itertools import count, islice

import pytest

from satplan import tuning
from satplan.options import Objective, Settings, Strategy
from satplan.portfolio.schedules import schedule_for
from satplan.runtime import scheduler
from satplan.runtime.scheduler import Turn, take_turns
from satplan.strategies import gap as gaps
from satplan.strategies.gap import Credit, Incumbent
from satplan.strategies.job import Job
from satplan.task.question import Question
from tests.support.random_tasks import random_task

TASK = random_task(0, adl=False)


def test_a_pace_wakes_speeds_up_and_ends_a_turn(monkeypatch):
    monkeypatch.setattr(scheduler, "process_time", count().__next__)
    log, pace = [], [0]

    def work(name):
        try:
            while True:
                yield log.append(name)
        finally:
            log.append(f"{name} closed")

    turns = take_turns([Turn(work("steady")), Turn(work("paced"), pace=lambda: pace[0])])

    def turns_at(value):
        log.clear()
        pace[0] = value
        list(islice(turns, 40))
        return Counter(log)

    assert turns_at(0) == {"steady": 40}
    assert turns_at(3)["paced"] in range(29, 32)
    assert turns_at(None) == {"steady": 39, "paced closed": 1}


def shares(slots, gap):
    parts = Counter()
    for slot in slots:
        if slot.strategy is not Strategy.PARITY:  # it ends at once
            parts[slot.strategy] += slot.share * (slot.pace(gap) or 0)
    return {name: part / parts.total() for name, part in parts.items()}


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("engine", ["auto", "astar"])
def test_without_a_plan_each_finder_gets_over_half_of_what_it_gets_for_any_plan(engine, jobs):
    best, some = (Job.of(TASK, Question(objective=o)) for o in (Objective.COST, Objective.NONE))
    settings = Settings(engine, jobs=jobs)
    schedule = pickle.loads(pickle.dumps(schedule_for(best, settings)))
    for ours, theirs in zip(schedule, schedule_for(some, settings), strict=True):
        given = shares(ours, best.gap)
        assert all(given[name] > 0.6 * part for name, part in shares(theirs, some.gap).items())
        assert not given.get(Strategy.NEIGHBOURHOODS)


def job_after(monkeypatch, history):
    """At the last of these times, each with a lower bound and an incumbent."""
    monkeypatch.setattr(gaps, "process_time", lambda: 0)
    job = Job.of(TASK, Question())
    for time, bound, value in history:
        monkeypatch.setattr(gaps, "process_time", lambda time=time: time)
        job.gap.raise_bound(bound)
        job.gap.absorb(Incumbent((), value, Credit()))
    return job


def improving_share(monkeypatch, history):
    job = job_after(monkeypatch, history)
    parts = shares(schedule_for(job, Settings(jobs=1)).first, job.gap)
    assert not parts[Strategy.GREEDY]
    return parts[Strategy.NEIGHBOURHOODS]


def test_improving_gets_the_time_only_while_no_proof_is_near(monkeypatch):
    far = improving_share(monkeypatch, [(0.5, 40, 120), (6, 42, 100)])
    stalled = improving_share(monkeypatch, [(0.5, 40, 100), (6, 42, 100)])
    rising = improving_share(monkeypatch, [(0.5, 10, 100), (6, 42, 100)])
    near = improving_share(monkeypatch, [(0.5, 95, 100), (6, 96, 100)])
    assert far > max(stalled, 0.75) and stalled > 0.3
    assert max(rising, near) < 0.1


def test_astar_gives_way_on_its_own_core_only_when_it_is_hopeless(monkeypatch):
    def astar_share(bound, time):
        job = job_after(monkeypatch, [(0.5, bound, 100), (time, bound + 1, 100)])
        return shares(schedule_for(job, Settings(jobs=2)).first, job.gap)[Strategy.ASTAR]

    assert astar_share(80, 60) == 1
    assert astar_share(40, 60) < 0.25 < astar_share(40, 2)


def test_provers_wait_for_a_plan_on_a_large_task_but_not_for_ever(monkeypatch):
    monkeypatch.setattr(tuning, "FIRST_PLAN_ACTIONS", 1)
    job = job_after(monkeypatch, [])
    slots = schedule_for(job, Settings(jobs=1)).first
    assert shares(slots, job.gap)[Strategy.ASTAR] == 0
    monkeypatch.setattr(gaps, "process_time", lambda: 1)
    assert shares(slots, job.gap)[Strategy.ASTAR] > 0
