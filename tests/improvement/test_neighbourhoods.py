"""The strategy improves plans under every engine, and claims nothing about them."""

import random
from dataclasses import replace
from itertools import islice

import pytest

import satplan
from satplan import tuning
from satplan.options import Objective, Settings
from satplan.portfolio import settle
from satplan.runtime.scheduler import finish
from satplan.strategies.gap import Gap
from satplan.strategies.improvement import strategy
from satplan.strategies.improvement.strategy import neighbourhoods
from satplan.strategies.job import Job
from satplan.task import literal
from satplan.task.question import Question
from tests.improvement.test_subtasks import wandering_plan
from tests.support import brute_force
from tests.support.mid_sized import courier
from tests.support.random_tasks import make_task, random_task

ENGINES = ["astar", "sat", "cpsat"]


def improve(task, question, engine, plan=None, until=None):
    """The values of the incumbents, each of which is checked."""
    job, values = replace(Job.of(task, question), engine=engine), []

    def check(news):
        if hasattr(news, "plan"):
            brute_force.assert_is_plan(task, question, news.plan)
            values.append(news.value)

    job.gap.announce = check
    if plan is not None:
        job.gap.offer_plan(plan)
    for _ in islice(neighbourhoods(job), 20_000):
        if values and values[-1] == until:
            break
    assert job.gap.lower_bound == 0
    return values


@pytest.mark.parametrize(("engine", "seeds"), [("astar", 120), ("sat", 60), ("cpsat", 30)])
def test_wandering_plans_of_random_tasks_become_optimal(engine, seeds):
    reached = []
    for seed in range(seeds):
        task, question = (
            random_task(seed),
            Question(objective=Objective(["cost", "length"][seed % 2])),
        )
        if plan := wandering_plan(task, random.Random(seed)):
            best = brute_force.best_value(task, question)
            reached.append(improve(task, question, engine, plan, best)[-1] == best)
    assert sum(reached) >= 0.9 * len(reached) > seeds / 4


def ferries(legs):
    """Each leg is one dear action, or three cheap ones. Elimination cannot swap them."""

    def move(source, target, cost):
        return [literal(source)], [literal(source, False), literal(target)], cost

    dear = [move(3 * leg, 3 * leg + 3, 10) for leg in range(legs)]
    cheap = [move(at, at + 1, at % 3) for at in range(3 * legs)]
    return make_task([True] + [False] * 3 * legs, [literal(3 * legs)], dear + cheap)


@pytest.mark.parametrize("engine", ENGINES)
def test_each_engine_finds_actions_that_the_plan_lacks(engine):
    assert improve(ferries(8), Question(), engine, range(8), 24)[-1] == 24


def test_a_length_bound_limits_how_cheap_the_plan_gets():
    values = improve(ferries(12), Question(max_length=30), "astar", range(12))
    assert 120 - 9 * 7 <= values[-1] < 120


def test_a_first_plan_that_breaks_the_bound_is_improved_until_it_fits():
    assert improve(ferries(8), Question(max_cost=24), "astar", until=24) == [24]


def test_small_gains_are_gathered_and_none_is_lost(monkeypatch):
    monkeypatch.setattr(tuning, "QUIET_REPORTS", 10**9)
    assert improve(ferries(60), Question(), "astar", range(60)) == [600, 180]


def test_a_better_plan_from_elsewhere_is_taken_up(monkeypatch):
    """Without attempts of its own, it shows that by ending at the lower bound."""
    monkeypatch.setattr(strategy.Improver, "attempt", lambda self: iter([None]))
    job = replace(Job.of(ferries(2), Question()), engine="astar")
    job.gap.offer_plan([0, 1])
    work = neighbourhoods(job)
    assert len(list(islice(work, 5))) == 5
    job.gap.offer_plan(range(2, 8))
    job.gap.raise_bound(6)
    assert list(islice(work, 5)) == []


def test_alone_it_ends_with_a_good_plan_that_it_does_not_call_optimal():
    result = satplan.solve(courier(1, 3, 2), strategy="neighbourhoods")
    assert (result.status, result.strategy) == ("feasible", "neighbourhoods")
    assert result.cost == satplan.solve(courier(1, 3, 2)).cost


def test_it_keeps_a_required_action():
    for place in ("p0", "p1", "p2"):
        wanted = [f"(unload x0 {place})"]
        result = satplan.solve(courier(1, 3, 1), strategy="neighbourhoods", require=wanted)
        assert wanted[0] in result.plan
        assert result.cost == satplan.solve(courier(1, 3, 1), require=wanted).cost


def test_a_plan_from_an_earlier_phase_reaches_the_strategies(monkeypatch):
    """Its first step is of no use, and is dropped from the task."""
    actions = [([], [literal(0)], 1), ([], [literal(1)], 5), ([], [literal(1)], 2)]
    gap = Gap(make_task([False, False], [literal(1)], actions), Question())
    gap.offer_plan([0, 1])
    handed = []
    monkeypatch.setattr(settle, "run_schedule", lambda job, *_: handed.append(job.gap.incumbent))
    settle.settle(gap, Settings())
    assert (handed[0].plan, gap.incumbent.plan) == ((0,), (1,))


def test_a_search_that_minds_costs_gives_a_fresh_start(monkeypatch):
    monkeypatch.setattr(strategy.Improver, "attempt", lambda self: iter([None]))
    monkeypatch.setattr(tuning, "FIRST_PLAN_DELAY", 0)
    assert improve(ferries(8), Question(), "astar", range(8), 24) == [80, 24]


@pytest.mark.parametrize(("dear_legs", "moves_over"), [(3, True), (7, False)])
def test_a_fresh_plan_is_taken_up_at_once_if_it_is_near_the_improved_one(dear_legs, moves_over):
    def plan(dear):
        return [*range(dear), *range(8 + 3 * dear, 32)]

    def replan(subtask, seconds, rng):
        costs.append(subtask.task.plan_cost(subtask.plan))
        yield None

    costs = []
    improver = strategy.Improver(ferries(8), plan(8), replan, 1, lambda plan: True)
    improver.adopt(plan(2))
    improver.consider(plan(dear_legs))
    for _ in range(30):
        finish(improver.attempt())
    assert (max(costs), improver.best.cost) == (45 if moves_over else 38, 38)
