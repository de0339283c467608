"""A bug is put into each numeric piece that the engines share. No false answer may come out."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from satplan import InternalError, load_problem
from satplan.options import Engine, Query, Settings
from satplan.portfolio import settle
from satplan.results import Result, Status
from satplan.runtime.scheduler import finish
from satplan.solving import solve_problem
from satplan.task import Task
from satplan.task.ranges import Interval
from satplan.transforms import Transformed
from satplan.transforms.numeric import bits
from satplan.verify.cross_check import CrossChecker

withheld = pytest.raises(InternalError, match="disagree")


def case(name):
    return load_problem(sorted((Path(__file__).parents[1] / "numeric/cases" / name).glob("*.pddl")))


@pytest.mark.parametrize("engine", ["auto", "sat"])
def test_a_sound_answer_is_checked_by_default(engine):
    result = solve_problem(case("jugs"), Query(), Settings(engine, jobs=1))
    assert (result.cost, result.cross_check, result.checked_by) == (7, "agrees", "astar")


@pytest.mark.parametrize("engine", ["auto", "sat", "astar"])
def test_a_bug_in_the_simplification(monkeypatch, engine):
    def faulty(task, *_):
        kept = np.array([name != "(drop)" for name in task.action_names])
        return Transformed.of(task).restricted(kept)

    monkeypatch.setattr(settle, "simplify", faulty)
    with withheld:
        solve_problem(case("fare-by-load"), Query(), Settings(engine, jobs=1))


def test_a_range_that_is_too_tight(monkeypatch):
    monkeypatch.setattr(bits, "saturated", lambda _, box: [Interval(0, 0)] * len(box))
    with withheld:
        solve_problem(case("tenths"), Query(), Settings("sat", jobs=1))


def test_a_bug_in_the_meaning_of_effects(monkeypatch):
    sound = Task.fired_changes
    monkeypatch.setattr(Task, "fired_changes", lambda *args: sound(*args)[:1])
    with withheld:
        solve_problem(case("swap"), Query(at_most=3), Settings(strategy="rational", jobs=1))


def test_too_few_steps():
    problem, query = case("increases-add-up"), Query(objective="steps")
    claim = Result(Status.OPTIMAL, ["(load-all)"] * 2, steps=[["(load-all)"] * 2], query=query)
    with withheld:
        CrossChecker(problem, query, Settings(cross_check=True)).check(
            replace(claim, engine="cpsat")
        )


def test_search_confirms_what_a_solver_found_and_refutes_what_it_did_not():
    checker = CrossChecker(case("fare-by-load"), Query(), Settings(cross_check=True))
    result = Result(Status.OPTIMAL, [], 9, engine=Engine.CPSAT.value)
    assert finish(checker._by_other_engine(result)) == "search"
    with withheld:
        finish(checker._by_other_engine(replace(result, cost=10)))


@pytest.mark.parametrize(("name", "cost"), [("long-climb", 14290), ("even-never-odd", None)])
def test_the_check_ends_among_endlessly_many_states(name, cost):
    result = Result(Status.OPTIMAL, [], cost) if cost else Result(Status.UNSOLVABLE)
    checker = CrossChecker(case(name), Query(), Settings(cross_check=True))
    assert finish(checker._by_reference(result)) == "astar"
