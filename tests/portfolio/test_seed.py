"""A seeded run on one core depends on neither the time nor the hashes of strings."""

from pathlib import Path

import pytest

import satplan
from satplan.options import Engine, Settings
from satplan.portfolio.settle import solve_task
from satplan.runtime.choices import Choices, choosing
from tests.support import brute_force
from tests.support.mid_sized import towers
from tests.support.random_tasks import random_question, random_task
from tests.support.scripts import python

ENCODINGS = Path(__file__).parents[2] / "encodings"

# The runs stay in this process, whose clocks go at the given speed. Each ends after some work.
SCRIPT = """
import sys, time
for name in ("perf_counter", "process_time"):
    setattr(time, name, lambda real=getattr(time, name): real() * float(sys.argv[1]))

from contextlib import suppress
from satplan.commands import Request
from satplan.frontends.load import load_problem
from satplan.runtime import clock, counters
from satplan.runtime.choices import choosing
from satplan.runtime.native import compiling_at_once
from satplan.solving import solve_problem
from tests.support.mid_sized import courier, towers

class Enough(BaseException):
    pass

def reading(read=clock._reading):
    if (now := read()) > 0.4:
        raise Enough
    return now

def files(folder):
    return [f"{folder}/domain.pddl", f"{folder}/problem.pddl"]

clock._reading = reading
for problem, options in [
    ([courier(1, 8, 8)], {}),
    ([courier(2)], {"engine": "sat"}),
    ([towers(3, 8)], {"engine": "cpsat"}),
    ([courier(4)], {"strategy": "lifted-search", "objective": "none"}),
    (files("encodings/bakery"), {}),
    (files("encodings/bakery"), {"engine": "cpsat"}),
    (files("encodings/dinner"), {}),
    (files("tests/temporal/cases/job-shop"), {"strategy": "neighbourhoods"}),
]:
    request, results = Request.of(problem, {"seed": 7, **options}), []
    with choosing(choices := request.choices), compiling_at_once(), suppress(Enough):
        arguments = load_problem(problem), request.query, request.settings
        results.append(solve_problem(*arguments, results.append))
    plans = {tuple(r.plan or ()): (r.status, r.strategy) for r in results}
    plans.pop((), None)
    print(plans, sorted(counters.items()), choices.ticks)
"""


def test_runs_are_the_same_on_a_fast_machine_and_a_slow_one():
    fast, slow = (python(SCRIPT, speed, PYTHONHASHSEED=speed[-1]) for speed in ("0.1", "25"))
    assert fast.splitlines() == slow.splitlines()
    assert fast.count("\n") == 8 and fast.count("{}") <= 2


def test_a_warm_worker_repeats_a_run_and_another_seed_gives_another():
    def run(seed):
        result = satplan.solve(towers(1, 8), seed=seed, engine="sat", objective="none")
        return result.plan, result.status, result.strategy, result.statistics.conflicts

    assert run(1) == run(1) != run(2)


def test_a_seed_means_one_core_unless_jobs_are_given(monkeypatch):
    monkeypatch.setattr("satplan.options.available_cores", lambda: 8)
    asked = [{}, {"seed": 0}, {"seed": 0, "jobs": 3}]
    assert [Settings.of(options).jobs for options in asked] == [8, 1, 3]
    with pytest.raises(satplan.InputError, match="seed must be a whole number"):
        satplan.solve(ENCODINGS / "sussman.toml", seed=-1)


@pytest.mark.parametrize("engine", [Engine.AUTO, Engine.CPSAT])
def test_answers_stay_right_when_cpsat_is_cut_short_at_once(engine, monkeypatch):
    monkeypatch.setattr("satplan.tuning.CPSAT_SLOWNESS", 1e5)
    for seed in range(25):
        with choosing(Choices(seed=seed, ticks=0)):
            gap = solve_task(random_task(seed), random_question(seed), Settings(engine))
        brute_force.assert_settled_rightly(gap)
