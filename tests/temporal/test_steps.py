"""The formula of timed steps, and the strategy `horizons` that searches it."""

import json
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

import pytest

from satplan.options import Objective
from satplan.results import TimedAction
from satplan.strategies.temporal import horizons
from satplan.strategies.temporal.job import TimedGap, TimedJob, TimedQuestion
from tests.support.random_temporal import RandomTemporal
from tests.temporal.test_proofs import CASES, solved


@pytest.fixture(autouse=True)
def _every_offer_is_a_plan_within_the_bounds(monkeypatch):
    offer = TimedGap.offer_schedule

    def checked(gap, schedule):
        replayed = offer(gap, schedule)
        if gap.working.strategy != "intervals":  # which the tests ask for the optimum
            assert replayed.valid, replayed.reason
            assert gap.question.admits(len(schedule), replayed.makespan, replayed.cost)
        return replayed

    monkeypatch.setattr(TimedGap, "offer_schedule", checked)


def overlaps_itself(plan):
    return any(
        one[1] == two[1] and two[0] < one[0] + max(one[2], 1)
        for index, one in enumerate(plan)
        for two in plan[index + 1 :]
    )


def against_brute_force(seed):
    """Whether it finds a plan, and one as good. None if the brute force has none to compare."""
    task, kind = RandomTemporal(seed), seed // 4 % 4
    model, plan = task.problem.model, task.best_plan(by_length=kind == 1)
    if not model.is_temporal:
        return None
    objective = Objective.COST if task.has_prices else Objective.MAKESPAN
    question = TimedQuestion(Fraction(1), Objective.LENGTH if kind == 1 else objective)
    if plan is not None:
        known = task.problem.replay_timed([TimedAction(*each) for each in plan], Decimal(1))
        if kind == 2:
            lengths = {"min_length": len(plan), "max_length": len(plan)}
            question = replace(question, deadline=int(known.makespan), **lengths)
        elif kind == 3 and task.has_prices and not model.maximises:
            question = replace(question, objective=Objective.NONE, max_cost=int(known.cost))
    job = TimedJob.of(model, question)
    for _ in horizons.horizons(job):
        pass
    if plan is None or overlaps_itself(plan):
        return None
    value = len(plan) if kind == 1 else -known.cost if model.maximises else known.cost
    return job.gap.incumbent is not None, job.gap.upper_bound <= value


def test_it_matches_the_brute_force(monkeypatch):
    monkeypatch.setattr("satplan.tuning.MOST_HAPPENINGS", 9)
    outcomes = list(filter(None, map(against_brute_force, range(64))))
    assert len(outcomes) >= 20
    assert outcomes.count((True, True)) >= len(outcomes) - 1


@pytest.mark.parametrize("case", sorted(path.name for path in CASES.iterdir()))
def test_it_finds_the_least_makespan(case, monkeypatch):
    monkeypatch.setattr("satplan.tuning.MOST_HAPPENINGS", 13)
    expected = json.loads((CASES / case / "expect.json").read_text())
    result = solved(case, strategy="horizons")
    if expected["outcome"] == "unsolvable":
        assert result.makespan is None
    else:
        assert result.makespan == solved(case).makespan
        assert "sat" in [attempt.answer for attempt in result.attempts]


@pytest.mark.parametrize("duration", ["(/ 100 7)", "(/ 100000000 7000001)"])
def test_times_are_exact_whether_or_not_the_clock_is(duration):
    edits = "(/ 100 (speed))", duration
    result = solved("tuning", *edits, strategy="horizons")
    assert result.makespan == solved("tuning", *edits).makespan


def test_timed_literals_need_not_be_epsilon_apart():
    edits = "(:init (idle)", "(:init (at 1 (idle)) (at 1.0001 (= (speed) 50))"
    assert solved("tuning", *edits, strategy="horizons").makespan == Decimal("3.0011")
