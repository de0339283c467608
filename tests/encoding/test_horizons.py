from dataclasses import replace

import pytest

from satplan.options import Encoding, Engine, Objective
from satplan.portfolio.schedules.sat import by_horizons
from satplan.portfolio.schedules.slots import Schedule
from satplan.portfolio.workers import run_schedule
from satplan.solvers import BACKENDS
from satplan.strategies.detours import lengthened
from satplan.strategies.horizons import horizons
from satplan.strategies.job import Job
from satplan.strategies.pdr import pdr
from satplan.task import literal
from satplan.task.question import Question
from tests.support import brute_force
from tests.support.random_tasks import make_task, random_question, random_task
from tests.support.running import run_alone

every_backend = pytest.mark.parametrize("backend", BACKENDS)


def settle(task, question, backend="sat", encoding=Encoding.AUTO):
    job = Job.of(task, question, encoding)
    schedule = Schedule(by_horizons(job, engine=Engine(backend)), [])
    run_schedule(job, schedule, lambda: job.gap.is_settled)
    return job.gap


def seeds(backend, encoding, many):
    first = 1000 * list(Encoding).index(encoding)
    return range(first, first + (many if backend == "sat" else many // 3))


def ring(size, exit_cost):
    """A token that circles for free beside a switch that costs 1, with a way out from its end."""
    actions = [([2 * i], [2 * i + 1, 2 * ((i + 1) % size)], 0) for i in range(size)]
    actions += [([], [literal(size, value)], 1) for value in (True, False)]
    actions.append(([2 * (size - 1)], [literal(size + 1)], exit_cost))
    return make_task([True] + [False] * (size + 1), [literal(size + 1)], actions)


def odd_parity(size):
    """Each action flips two switches, so that just one is never on. No mutex shows this."""
    actions = [
        ([2 * i + a, 2 * i + 2 + b], [2 * i + 1 - a, 2 * i + 3 - b], 1)
        for i in range(size - 1)
        for a in (0, 1)
        for b in (0, 1)
    ]
    return make_task([False] * size, [literal(i, i == 0) for i in range(size)], actions)


@every_backend
@pytest.mark.parametrize("encoding", Encoding)
def test_agrees_with_the_brute_force(backend, encoding):
    for seed in seeds(backend, encoding, 90):
        gap = settle(random_task(seed), random_question(seed), backend, encoding)
        brute_force.assert_settled_rightly(gap)


@pytest.mark.parametrize("objective", [o for o in Objective if o != "makespan"])
@pytest.mark.parametrize("monitors", [0, 1])
def test_no_revisit_with_each_objective(objective, monitors):
    for seed in range(30):
        task = replace(random_task(seed, adl=False if monitors else None), num_monitors=monitors)
        for least, most in ((0, None), (4, 4)):
            question = Question(least, most, no_revisit=True, objective=objective)
            brute_force.assert_settled_rightly(settle(task, question))


@every_backend
def test_property_directed_reachability_alone(backend):
    for seed in seeds(backend, Encoding.AUTO, 90):
        question = replace(random_question(seed), min_length=0, no_revisit=False)
        if question.objective is not Objective.STEPS:
            job = Job.of(random_task(seed), question)
            run_alone(pdr, job, backend)
            brute_force.assert_settled_rightly(job.gap)


@every_backend
@pytest.mark.parametrize(
    "question", [Question(), Question(max_length=10**9), Question(max_cost=10**25)]
)
def test_stops_where_no_horizon_bound_helps(backend, question):
    assert settle(ring(5, 10**9), question, backend).incumbent.value == 10**9
    gap = settle(odd_parity(4), question, backend)
    assert gap.is_settled
    assert gap.incumbent is None


@every_backend
def test_pdr_gives_up_when_its_counter_is_full(backend, monkeypatch):
    chain = make_task([True] + [False] * 4, [8], [([2 * i], [2 * i + 2], 5) for i in range(4)])

    def gap_after_pdr():
        return run_alone(pdr, Job.of(chain, Question(max_cost=10**25)), backend)

    assert gap_after_pdr().incumbent.value == 20
    monkeypatch.setattr("satplan.strategies.pdr._COUNTER_BITS", 3)
    gap = gap_after_pdr()
    assert (gap.incumbent, gap.lower_bound) == (None, 0)


@every_backend
@pytest.mark.parametrize("strategy", [horizons, pdr])
def test_costs_of_twelve_digits_are_exact(backend, strategy):
    for seed in range(12):
        task = random_task(seed)
        task = replace(task, costs=10**12 - task.costs)
        for max_cost in (2 * 10**12 - 3, 2**64 + 1):
            job = Job.of(task, Question(max_length=4, max_cost=max_cost))
            brute_force.assert_settled_rightly(run_alone(strategy, job, backend))


def test_a_plan_without_revisits_cannot_outlast_the_states():
    gap = settle(ring(3, 1), Question(10**9, 10**9, no_revisit=True))
    assert gap.is_settled
    assert gap.incumbent is None


def test_uses_the_incumbent_and_the_bound():
    job = Job.of(ring(6, 1), Question(objective=Objective.LENGTH), Encoding.SEQUENTIAL)
    job.gap.raise_bound(5)
    job.gap.offer_plan([6, 0, 1, 2, 3, 4, 8])
    gap = run_alone(horizons, job)
    assert gap.incumbent.value == 6
    assert {attempt.horizon for attempt in gap.attempts} <= {5, 6}


@pytest.mark.parametrize("no_revisit", [False, True])
def test_lengthened_plans_have_the_exact_length(no_revisit):
    made = 0
    for seed in range(60):
        task = random_task(seed)
        if (shortest := settle(task, Question(objective=Objective.LENGTH)).incumbent) is None:
            continue
        question = Question(shortest.value + 3, shortest.value + 3, no_revisit=no_revisit)
        try:
            search = lengthened(Job.of(task, question), shortest.plan)
            while True:
                next(search)
        except StopIteration as end:
            if end.value is not None:
                brute_force.assert_is_plan(task, question, end.value)
                made += 1
    assert made >= 10
