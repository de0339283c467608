"""A bug is put into each piece that the engines share. The answer must be withheld every time."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from satplan import InternalError, load_problem, solving, tuning
from satplan.commands.actions import _classify
from satplan.commands.count import count_plans
from satplan.commands.plans import list_plans
from satplan.encoding import unrolling
from satplan.enumeration import listing, plan_set
from satplan.options import Engine, Query, Settings
from satplan.portfolio import settle, workers
from satplan.runtime.scheduler import finish
from satplan.strategies.gap import Bound, Credit
from satplan.transforms import Transformed, constraints, monitors
from satplan.verify.certificates import certify
from tests.support.mid_sized import courier

TOWER = Path(__file__).parents[2] / "encodings" / "blocks-world.toml"
NEEDED = "(move e d table)"
"""Every five-move plan starts with it."""

each_engine = pytest.mark.parametrize("engine", ["auto", "sat", "cpsat", "astar"])
withheld = pytest.raises(InternalError, match=r"disagree|cannot be certified")


@pytest.fixture
def tower():
    return load_problem(TOWER)


def without_needed(source):
    return source.restricted(np.array([name != NEEDED for name in source.task.action_names]))


@each_engine
def test_a_sound_answer_names_its_check(tower, engine):
    result = solving.solve_problem(tower, Query(), Settings(engine, cross_check=True))
    check = "certificate" if engine == "astar" else "astar"
    assert (result.cost, result.cross_check, result.checked_by) == (5, "agrees", check)


BROKEN_SUCCESSORS = """
import sys
from satplan import tuning
from satplan.search import space
tuning.PATIENCE, sound = 1e9, space.list_applicable
space.list_applicable = lambda *args: max(0, sound(*args) - 1)
from satplan import load_problem, solving
from satplan.options import Query, Settings
for engine in ("auto", "astar"):
    for query in (Query(), Query(exactly=5)):
        try:
            print(solving.solve_problem(load_problem(sys.argv[1]), query, Settings(engine)).length)
        except solving.InternalError:
            print("withheld")
"""


def test_a_bug_in_the_successors_reaches_no_answer():
    command = [sys.executable, "-c", BROKEN_SUCCESSORS, TOWER]
    run = subprocess.run(command, capture_output=True, text=True, cwd=TOWER.parents[1])
    assert (run.stderr, run.stdout.split()) == ("", ["5", "5", "withheld", "withheld"])


@each_engine
def test_a_bug_in_the_monitors(monkeypatch, tower, engine):
    sound = monitors.require
    monkeypatch.setattr(monitors, "require", lambda *args: without_needed(sound(*args)))
    with withheld:
        solving.solve_problem(tower, Query(at_most=6, require=NEEDED), Settings(engine))


@each_engine
def test_a_bug_that_makes_a_condition_too_strict(monkeypatch, tower, engine):
    sound = constraints.enforce
    monkeypatch.setattr(constraints, "enforce", lambda *args: without_needed(sound(*args)))
    with withheld:
        solving.solve_problem(tower, Query(at_most=6, never="on(a, e)"), Settings(engine))
    with withheld:
        query, settings = Query(at_most=5, sometime="clear(b)"), Settings(engine, cross_check=True)
        count_plans(tower, query, settings, False, lambda _: None)


def test_a_bug_that_makes_a_condition_too_lax(monkeypatch, tower):
    monkeypatch.setattr(constraints._Compiler, "_fire", lambda *_: None)
    with pytest.raises(InternalError, match=r"fails replay: .* breaks never"):
        solving.solve_problem(tower, Query(never="on(e, table)"), Settings())


def test_no_certificate_is_made_of_a_false_answer(tower):
    denial = solving.Result(solving.Status.NO_PLAN, query=Query(at_most=6, require=NEEDED))
    with withheld:
        finish(certify(tower, denial))


@each_engine
def test_a_bug_in_the_simplification(monkeypatch, tower, engine):
    monkeypatch.setattr(settle, "simplify", lambda task, *_: without_needed(Transformed.of(task)))
    with withheld:
        solving.solve_problem(tower, Query(at_most=5), Settings(engine))


@pytest.mark.parametrize("engine", ["auto", "cpsat"])
def test_a_bug_in_an_encoding(monkeypatch, tower, engine):
    sound = unrolling.Unrolling.extend

    def too_tight(self):
        sound(self)
        if NEEDED in (names := list(self.task.action_names)):
            self.formula.add_clause([-self.actions[-1][names.index(NEEDED)]])

    monkeypatch.setattr(unrolling.Unrolling, "extend", too_tight)
    with withheld:
        solving.solve_problem(tower, Query(exactly=5), Settings(engine))


def test_a_false_bound_from_the_second_process(monkeypatch):
    def lying(team, _seconds):
        news = Bound(team._job.gap.upper_bound, Credit("operator-counting", "sat"))
        if team._job.gap.absorb(news):
            team._announce(news)

    monkeypatch.setattr(tuning, "SOLO_SECONDS", -1)
    monkeypatch.setattr(workers._Team, "listen", lying)
    with withheld:
        solving.solve_problem(load_problem(courier(0)), Query(), Settings(jobs=2, cross_check=True))


def test_an_illegal_plan(monkeypatch, tower):
    best = settle.solve_task(tower.task, solving.Question(), Settings()).incumbent.plan
    monkeypatch.setattr(solving, "settle", lambda gap, *_: gap.offer_plan(best[::-1]))
    with pytest.raises(InternalError, match="fails replay"):
        solving.solve_problem(tower, Query(), Settings())


@pytest.mark.parametrize(("engine", "check"), [(Engine.AUTO, "sat"), (Engine.SAT, "astar")])
def test_counts_and_listings_are_checked_by_the_other_engine(monkeypatch, tower, engine, check):
    settings = Settings(engine, cross_check=True)
    query = Query(at_most=6, forbid="(move a table b)")

    def counted():
        return count_plans(tower, query, settings, False, lambda _: None)

    def listed(limit):
        return list(list_plans(tower, query, settings, limit, False, False))[-1][1]

    assert (counted().checked_by, listed(None).checked_by, listed(4).checked_by) == (check,) * 3

    sound = monitors.forbid
    lost = np.array([name == "(move d table c)" for name in tower.task.action_names])
    monkeypatch.setattr(monitors, "forbid", lambda source, marks: sound(source, marks | lost))
    for answer in (counted, lambda: listed(None), lambda: listed(4)):
        with withheld:
            answer()


def test_a_count_of_none_is_checked_too(monkeypatch, tower):
    monkeypatch.setattr(plan_set, "simplify", lambda task, *_: without_needed(Transformed.of(task)))
    with withheld:
        count_plans(tower, Query(exactly=5), Settings(), False, lambda _: None)


def test_uniqueness_and_usage_are_checked_too(monkeypatch, tower):
    def usage():
        return _classify(tower, Query(exactly=5), Settings(cross_check=True), False, lambda _: None)

    def only(**query):
        settings = Settings(unique=True, cross_check=True)
        return solving.solve_problem(tower, Query(**query), settings)

    sole = only(forbid="(move d c e)")
    assert (usage().checked_by, sole.unique, sole.cross_check) == ("sat", True, "agrees")

    def faulty(task, *_):
        kept = np.array([name not in sole.plan[1:2] for name in task.action_names])
        return Transformed.of(task).restricted(kept)

    monkeypatch.setattr(plan_set, "simplify", faulty)
    monkeypatch.setattr(listing, "another_plan", lambda *_: None)
    for answer in (usage, only):
        with withheld:
            answer()
