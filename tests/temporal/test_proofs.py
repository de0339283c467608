"""Bounds and proofs about durative actions."""

import json
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from pathlib import Path

import pytest

from satplan.frontends.load import SourceText, load_problem
from satplan.options import Objective, Query, Settings
from satplan.results import Status, TimedAction
from satplan.solving import solve_problem
from satplan.strategies.temporal import intervals
from satplan.strategies.temporal.job import TimedJob, TimedQuestion
from tests.support.random_temporal import RandomTemporal

CASES = Path(__file__).parent / "cases"


def blind_run(problem, question):
    """Its gap after a few refinements. No incumbent is there to hide a bound that is too high."""
    job = TimedJob.of(problem.model, question)
    for _ in islice(intervals.intervals(job), 1500):
        pass
    return job.gap


def check_against_brute_force(seed):
    """Whether the gap closed, and whether there is a plan."""
    task, kind = RandomTemporal(seed), seed // 4 % 4
    if not task.problem.model.is_temporal:
        return False, False
    objective = Objective.COST if task.has_prices else Objective.MAKESPAN
    question = TimedQuestion(Fraction(1), Objective.LENGTH if kind == 1 else objective)
    plan = task.best_plan(by_length=kind == 1)
    if plan is None:
        return blind_run(task.problem, question).is_settled, False
    replayed = task.problem.replay_timed([TimedAction(*each) for each in plan], Decimal(1))
    assert replayed.valid, (seed, replayed.reason)
    if kind == 2:
        limits = {"deadline": int(replayed.makespan), "max_length": len(plan)}
        question = TimedQuestion(Fraction(1), objective, min_length=len(plan) * (seed % 3 == 0), **limits)
    gap = blind_run(task.problem, question)
    assert gap.lower_bound <= (len(plan) if kind == 1 else replayed.cost), (seed, plan)
    return gap.is_settled, True


@pytest.fixture(autouse=True)
def few_copies(monkeypatch):
    monkeypatch.setattr(intervals, "MOST_COPIES", 14)


def test_no_bound_exceeds_a_plan_of_the_brute_force():
    outcomes = list(map(check_against_brute_force, range(80)))
    assert outcomes.count((True, True)) >= 20
    assert outcomes.count((True, False)) >= 20
