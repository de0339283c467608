"""Which route answers, and what the result then claims."""

from dataclasses import dataclass, fields, replace

import pytest

import satplan
from satplan import solving, tuning
from satplan.analysis.relations import is_relational
from satplan.errors import InputError, InternalError, TooLargeToGround
from satplan.frontends.load import load_problem
from satplan.lifted_solving import solve_by_either_route
from satplan.model.schemas import Model
from satplan.options import Engine, Objective, Query, Settings, Strategy
from satplan.results import Result, Status
from satplan.search.lifted import driver
from satplan.solving import solve_problem

ANY = Query(objective=Objective.NONE)


def crews(people, goal="(met p0) (met p1)", price="1"):
    """`people` to the fifth ground actions. Each `meet` needs a `rest` before the next."""
    return f"""
        (define (domain crews) (:predicates (met ?a) (crew ?a ?b ?c ?d ?e) (tired))
          (:functions (total-cost))
          (:action meet :parameters (?a ?b ?c ?d ?e) :precondition (not (tired))
            :effect (and (met ?a) (crew ?a ?b ?c ?d ?e) (tired) (increase (total-cost) {price})))
          (:action rest :parameters () :precondition (tired)
            :effect (and (not (tired)) (increase (total-cost) 1))))
        (define (problem p) (:domain crews) (:objects {" ".join(f"p{i}" for i in range(people))})
          (:init) (:goal (and {goal})) (:metric minimize (total-cost)))"""


def refuse(*_):
    raise TooLargeToGround("too large to ground")


def when_refused(text, query, settings=None):
    problem = load_problem(text)
    return solve_by_either_route(problem, query, settings or Settings(), lambda _: None, refuse)


@pytest.fixture
def patient(monkeypatch):
    """The head start lasts, however slow the machine is."""
    monkeypatch.setattr(tuning, "RACE_DELAY", 100)


def test_a_huge_task_gets_a_plan_without_being_ground(patient):
    problem = load_problem(crews(100))
    result = solve_problem(problem, ANY, Settings(Engine.ASTAR, cross_check=True))
    assert (result.status, result.strategy, result.engine) == ("feasible", "lifted-search", "astar")
    assert (result.cross_check, result.checked_by) == ("agrees", "replay")
    assert result.initial_state == []
    assert {"(met p0)", "(met p1)", "(tired)"} < set(result.final_state)
    assert result.statistics.expansions > 0
    assert "task" not in vars(problem)


@pytest.mark.parametrize(
    ("query", "status", "length"),
    [
        (Query(), "optimal", 3),
        (Query(exactly=6), "optimal", 6),
        (Query(at_most=2), "no_plan", None),
        (Query(exactly=4, at_most=3), "no_plan", None),
    ],
)
def test_a_huge_task_gets_proofs_that_nothing_checks(patient, query, status, length):
    result = solve_problem(load_problem(crews(100)), query, Settings())
    assert (result.status, result.length, result.cross_check) == (status, length, "gave_up")
    assert result.lower_bound == length


def test_a_small_task_is_ground():
    result = solve_problem(load_problem(crews(2)), ANY, Settings())
    assert not result.strategy.startswith("lifted")


def test_a_refused_task_with_unequal_costs_gets_a_plan_and_a_bound():
    result = when_refused(crews(2, price="5"), Query())
    assert (result.status, result.cost, result.lower_bound) == ("feasible", 11, 3)
    assert "too large to ground" in result.message


@pytest.mark.parametrize(
    ("cost", "value", "status", "bound"),
    [
        ("(price ?x)", -5, "feasible", None),
        ("(- 1 (price ?x))", 5, "feasible", None),
        ("(* 2 (price ?x))", 5, "optimal", 0),
    ],
)
def test_a_cost_that_may_be_negative_allows_no_bound(cost, value, status, bound):
    text = f"""
        (define (domain shop) (:predicates (won) (has ?x)) (:functions (total-cost) (price ?x))
          (:action win :parameters () :effect (won))
          (:action buy :parameters (?x) :effect (and (has ?x) (increase (total-cost) {cost}))))
        (define (problem p) (:domain shop) (:objects a) (:init (= (price a) {value}))
          (:goal (won)) (:metric minimize (total-cost)))"""
    result = when_refused(text, Query())
    assert (result.status, result.cost, result.lower_bound) == (status, 0, bound)


def test_an_exhausted_search_proves_nothing():
    text, settings = crews(1, "(tired) (not (tired))"), Settings(strategy=Strategy.LIFTED_SEARCH)
    assert solve_problem(load_problem(text), ANY, settings).status == "unknown"


@pytest.mark.parametrize(
    ("query", "settings"),
    [
        (Query(no_revisit=True), {}),
        (Query(forbid="(rest)"), {}),
        (Query(never="(tired)"), {}),
        (Query(max_cost=2), {}),
        (Query(objective=Objective.STEPS), {}),
        (Query(), {"unique": True}),
        (Query(), {"cross_check": True}),
    ],
)
def test_other_questions_need_the_ground_task(query, settings):
    with pytest.raises(TooLargeToGround, match="without grounding, there is no support for"):
        when_refused(crews(2), query, Settings(**settings))
    named = Settings(strategy=Strategy.LIFTED_HORIZONS, **settings)
    with pytest.raises(InputError, match="lifted-horizons does not support"):
        solve_problem(load_problem(crews(2)), query, named)


def test_a_new_field_of_models_keeps_them_from_the_lifted_strategies():
    @dataclass(eq=False)
    class WithFuel(Model):
        fuel: int = 0

    model = load_problem(crews(2)).model
    assert is_relational(model)
    assert not is_relational(WithFuel(*(getattr(model, f.name) for f in fields(model)), fuel=1))
    assert not is_relational(load_problem(crews(2, "(< 1 2)")).model)


@pytest.mark.parametrize("jobs", [1, 2])
def test_the_ground_route_wins_a_race_that_only_it_can_settle(monkeypatch, jobs):
    monkeypatch.setattr(tuning, "GROUND_AT_ONCE", 0)
    monkeypatch.setattr(tuning, "RACED_SIZE", 1)
    monkeypatch.setattr(tuning, "RACE_DELAY", 0)
    monkeypatch.setattr(tuning, "RACE_SLICE", 0.02)
    problem = load_problem(crews(2, "(tired) (not (tired))"))
    assert solve_problem(problem, ANY, Settings(jobs=jobs)).status == "unsolvable"
    assert "task" not in vars(problem)


@pytest.mark.parametrize(("bound", "outcome"), [(11, "optimal"), (12, "disagree")])
def test_a_ground_bound_meets_a_lifted_plan(monkeypatch, bound, outcome):
    monkeypatch.setattr(tuning, "GROUND_AT_ONCE", 0)
    monkeypatch.setattr(tuning, "HEAD_START", 100)
    monkeypatch.setattr(tuning, "UNSURE_HEAD_START", 100)

    def ground(problem, query, settings, known, report):
        report(Result(Status.UNKNOWN, lower_bound=bound))
        raise AssertionError("the question is settled")

    try:
        problem = load_problem(crews(2, price="5"))
        said = solve_by_either_route(problem, Query(), Settings(), lambda _: None, ground).status
    except InternalError as error:
        said = str(error)
    assert outcome in said


def test_the_ground_route_starts_from_the_lifted_plan(monkeypatch):
    monkeypatch.setattr(tuning, "GROUND_AT_ONCE", 0)
    monkeypatch.setattr(tuning, "HEAD_START", 100)
    monkeypatch.setattr(tuning, "UNSURE_HEAD_START", 100)
    first = []

    def settle(gap, *arguments, **keywords):
        first.append(gap.incumbent)
        real(gap, *arguments, **keywords)

    real = solving.settle
    monkeypatch.setattr(solving, "settle", settle)
    result = solve_problem(load_problem(crews(2, price="5")), Query(), Settings())
    assert (result.status, result.cost, result.cross_check) == ("optimal", 11, "agrees")
    assert first[0].by.strategy.startswith("lifted")


def test_a_ground_plan_is_reported_with_its_steps_and_not_replayed_again(monkeypatch):
    monkeypatch.setattr(tuning, "GROUND_AT_ONCE", 0)
    monkeypatch.setattr(tuning, "HEAD_START", 100)
    monkeypatch.setattr(tuning, "UNSURE_HEAD_START", 100)
    problem, reports = load_problem(crews(2, price="5")), []
    better = Result(Status.FEASIBLE, ["(a)"], 9, steps=[["(a)"]], final_state=["(b)"])

    def ground(problem, query, settings, known, report):
        monkeypatch.delattr(type(problem), "replay")
        report(replace(known, steps=[known.plan], lower_bound=4))
        report(better)
        refuse()

    result = solve_by_either_route(problem, Query(), Settings(), reports.append, ground)
    assert next(each for each in reports if each.lower_bound == 4).steps
    assert (result.status, result.cost, result.lower_bound) == ("feasible", 9, 4)
    assert (result.steps, result.final_state) == (better.steps, better.final_state)


def test_searches_that_fill_up_end_when_there_is_no_other_order_of_goals(monkeypatch):
    monkeypatch.setattr(driver, "NODE_ITEMS", 2**10)
    settings = Settings(strategy=Strategy.LIFTED_SEARCH)
    assert solve_problem(load_problem(crews(2, "(met p0)")), ANY, settings).status == "unknown"


def test_search_refuses_an_exact_length():
    with pytest.raises(InputError, match="does not support exact length"):
        satplan.solve(crews(2), strategy="lifted-search", exactly=3)
