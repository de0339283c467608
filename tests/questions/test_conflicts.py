from collections import Counter
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest

import satplan
from satplan import load_problem
from satplan.explanation import Explanation
from satplan.explanation.roots import Reach
from satplan.explanation.shortfalls import find_shortfalls
from satplan.explanation.trials import Trials, shrink
from satplan.model.editing import declare, editable, setting
from satplan.model.schemas import Model, Schema
from satplan.options import Query, Settings
from satplan.render.explain import why_not
from satplan.task import holds
from tests.questions.unsolvable import (
    cellar,
    duel,
    facts,
    hops,
    house,
    pddl,
    shop,
    tank,
    timed,
    truck,
    workshop,
)
from tests.support.random_numeric import random_problem
from tests.support.random_tasks import random_task

BLOCKS = Path(__file__).parents[2] / "encodings" / "blocks-world.toml"
CASES = Path(__file__).parents[1] / "temporal" / "cases"
LOCKED_IN_TIME = """
(define (domain d) (:predicates (a) (b) (key))
  (:durative-action one :duration (= ?duration 1) :condition (over all (key)) :effect (at end (a)))
  (:durative-action two :duration (= ?duration 1) :condition (at start (a)) :effect (at end (b))))
(define (problem p) (:domain d) (:goal (b)))
"""
SELF_DEFEATING = timed(
    "(:predicates (free) (done))",
    [("work", "(= ?duration 1)", "(over all (free))", "(at start (not (free))) (at end (done))")],
    "(free)",
    "(done)",
)
SEESAW = [("ab", "(a)", "(b) (not (a))"), ("ba", "(b)", "(a) (not (b))")]
CORRIDOR = """
(define (domain corridor) (:predicates (at ?r) (door ?a ?b) (lit))
  (:action go :parameters (?a ?b) :precondition (and (lit) (at ?a) (door ?a ?b))
    :effect (and (not (at ?a)) (at ?b))))
(define (problem p) (:domain corridor) (:objects a b c)
  (:init (at a) (door a b) (door b c) {}) (:goal (at c)))
"""


def test_a_missing_fact_is_named_though_its_actions_were_never_grounded():
    assert satplan.explain(CORRIDOR.format("")).unachievable == ["(lit)"]


def test_a_fact_whose_action_is_forbidden_is_named_itself():
    explanation = satplan.explain(CORRIDOR.format("(lit)"), forbid=["(go a b)"])
    assert explanation.unachievable == ["(at b)"]


def reason(problem, **options):
    return why_not(satplan.explain(problem, jobs=1, **options))


def test_the_chain_leads_from_the_goal_to_the_root():
    assert reason(house("", "(seen c)"))[-4:] == [
        "  (seen c) comes from (look c), which needs (lit)",
        "  (lit) comes from (light), which needs (power)",
        "  (power) comes from (connect), which needs (fuse)",
        "  (fuse) does not hold, and no action that can apply makes it true",
    ]


@pytest.mark.parametrize(
    ("problem", "options", "root"),
    [
        (house("", "(opened b)", ""), {}, ("an object of type key", "no_object")),
        (house("(has k)", "(opened c) (at a)"), {}, ("(door c b)", "missing")),
        (house("(has k)", "(opened a) (opened b)"), {}, ("(has k)", "used_up")),
        (house("(fuse)", "(seen c)"), {"forbid": "connect"}, ("(power)", "forbidden")),
        (house("", "(at b)"), {"require": "(look a)"}, ("(fuse)", "missing")),
        (house("", "(at b)"), {"require": "look"}, ("(fuse)", "missing")),
        (truck(""), {}, ("(fuel)", "undefined")),
        (workshop(5, 5, ""), {}, ("(saw)", "missing")),
        (shop(2000, tiara=True), {}, ("mould = true", "missing")),
        (BLOCKS, {"forbid": "move(e, *, *)"}, ("nothing is on d", "forbidden")),
        (LOCKED_IN_TIME, {}, ("(key)", "missing")),
        (SELF_DEFEATING, {}, ("(done)", "self_defeating")),
        (facts([*SEESAW, ("win", "(b)", "(c)")], "", "(c)"), {}, ("(b)", "circle")),
        (
            facts([*SEESAW, ("join", "(a) (b)", "(c)"), ("win", "(a) (c)", "(d)")], "(a)", "(d)"),
            {},
            ("(a) and (b)", "exclusive"),
        ),
    ],
    ids=lambda value: value[0] if isinstance(value, tuple) else "",
)
def test_each_kind_of_root(problem, options, root):
    explanation = satplan.explain(problem, jobs=1, **options)
    first = explanation.roots[0]
    assert (first.condition, first.cause) == root
    assert [*first.chain, first][0].condition in explanation.conflict
    assert any(first.condition in line for line in why_not(explanation)[3:])


def test_each_goal_out_of_reach_adds_its_roots():
    problem = facts([("one", "(a)", "(c)"), ("two", "(b)", "(d)")], "", "(c) (d)")
    assert satplan.explain(problem).unachievable == ["(a)", "(b)"]


@pytest.mark.parametrize("goal", ["(c)", "(not (d))"])
def test_a_derived_fact_that_always_holds_is_no_crash(goal):
    actions = [(name, "", *rest) for name, *rest in (*SEESAW, ("win", "(not (d))", "(c)"))]
    problem = pddl(
        "(:predicates (a) (b) (c) (d)) (:derived (d) (or (a) (b)))", actions, "(a)", goal
    )
    assert satplan.explain(problem, jobs=1).conflict == [goal]


def test_timed_goals_conflict():
    use = "(at start (not (match))) (at end ({}))"
    actions = [(f"do-{g}", "(= ?duration 1)", "(at start (match))", use.format(g)) for g in "ab"]
    actions.append(("do-c", "(= ?duration 1)", "", "(at end (c))"))
    problem = timed("(:predicates (match) (a) (b) (c))", actions, "(match)", "(a) (c) (b)")
    explanation = satplan.explain(problem, jobs=1)
    assert (explanation.conflict, explanation.minimal) == (["(a)", "(b)"], True)


def test_a_conflict_is_minimal_only_if_each_trial_was_settled():
    def last(unsettled):
        def has_plan(goals):
            return None if unsettled and 2 not in goals else not {2, 5} <= {*goals}

        return [*shrink([*range(7)], has_plan)][-1]

    assert (last(unsettled=False), last(unsettled=True)) == (([2, 5], True), ([2, 5], False))


def test_a_start_that_is_already_the_goal_is_no_shortfall():
    problem = tank(("(< (fuel) 10)", "(increase (fuel) 1)"), "(>= (fuel) 12)")
    explanation = satplan.explain(problem, jobs=1)
    assert not explanation.shortfalls and explanation.shortages[0].most == 10


def test_no_condition_of_a_chain_can_come_true():
    causes = Counter()
    for seed in range(250):
        task = random_task(seed)
        forbidden = [0] * (seed % 2)
        reach = Reach(Model("random", is_pruned=False), task, str, forbidden)
        for root in reach.attempt():
            start = task.trajectory(map(task.action_names.index, root.after))[len(root.after)]
            for state in (states := [start]):
                assert not any(holds([int(each.condition)], state) for each in (root, *root.chain))
                actions = (
                    a
                    for a in range(len(forbidden), task.num_actions)
                    if task.is_applicable(a, state)
                )
                states += {task.successor(action, state) for action in actions} - {*states}
            causes[root.cause] += 1
    assert {"missing", "forbidden", "circle"} <= causes.keys()


@pytest.mark.parametrize(
    ("problem", "options", "lines"),
    [
        (truck("(= (fuel) 9)"), {}, ["(fuel) needs 12, has 9: 3 short."]),
        (truck("(= (fuel) 2.5)"), {}, ["(fuel) needs 12, has 2.5: 9.5 short."]),
        (
            truck("(= (fuel) 13)"),
            {"always": "(>= (fuel) 4)"},
            ["(fuel) needs 16, has 13: 3 short."],
        ),
        (truck("(= (fuel) 13)"), {"max_cost": "0.5"}, ["The bound is 1.5 short."]),
        (
            truck("(= (fuel) 0) (= (capacity) 8)", "(loaded x) (loaded y)"),
            {},
            ["(capacity) needs 11, has 8: 3 short."],
        ),
        (
            workshop(1, 3),
            {},
            [
                "(logs) needs 3, has 1: 2 short.",
                "  (>= (tables) 1) comes from (build), which needs (>= (planks) 5)",
            ],
        ),
        (workshop(1, 0), {}, ["(logs) needs 3, has 1: 2 short.", "(ore) needs 3, has 0: 3 short."]),
        (hops(1, "(= (x) 8)"), {}, ["(x) starts at 1, and only changes by multiples of 2."]),
        (truck("(= (fuel) 9)"), {"at_most": 1}, ["(fuel) needs 12, has 9: 3 short."]),
        (
            truck("(= (fuel) 9) (= (capacity) 8)", "(at c) (loaded x) (loaded y)"),
            {},
            ["(capacity) needs 11, has 8: 3 short.", "(fuel) needs 12, has 9: 3 short."],
        ),
        (tank(("", "(assign (fuel) (size))")), {}, ["(size) needs 15, has 10: 5 short."]),
        (
            tank(("(< (fuel) 10)", "(increase (fuel) 1)")),
            {},
            ["(fuel) stands in the way. It is never below 0 or above 10."],
        ),
        (duel(4), {}, ["mana needs 6, has 4: 2 short."]),
        (duel(10, ["mana >= 11"]), {}, ["mana needs 15, has 10: 5 short."]),
        (cellar("(= ?duration (burn))", "(= (burn) 3)"), {}, ["(burn) needs 5, has 3: 2 short."]),
        (
            cellar("(>= ?duration 1) (<= ?duration 3)"),
            {"epsilon": 1},
            ["the longest duration of strike needs 5, has 3: 2 short."],
        ),
        (shop(20), {}, ["coins needs 900, has 20: 880 short."]),
        (
            CASES / "closes-too-soon/problem.pddl",
            {"epsilon": 0.1},
            ["(not (open)) comes at 9: 1.1 too early, since 10.1 would do."],
        ),
        (
            CASES / "match-too-short/problem.pddl",
            {"epsilon": 0.5},
            ["the longest duration of strike needs 4.5, has 3: 1.5 short."],
        ),
        (CASES / "opening-hours/problem.pddl", {"deadline": 9}, ["The bound is 5 short."]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_what_runs_short_and_by_how_much(problem, options, lines):
    assert set(lines) <= set(reason(problem, **options))


def shortfalls_of(problem):
    """A last action checks the goal, since a start that is a goal would not count."""
    model = editable((problem := load_problem(problem)).model)
    done = declare(model, "done")
    model.schemas["finish"] = Schema("finish", {}, model.goal, [setting(done)])
    problem = problem.with_model(replace(model, goal=done))
    return [[], *find_shortfalls(problem, Query(), Settings())][-1]


def test_an_amount_is_exact_only_if_every_smaller_one_is_ruled_out(monkeypatch):
    """Bisection finds that 16 works and 15 does not, and passes over 6."""
    win = ("win", "", "(or (= (x) 6) (>= (x) 16))", "(won) (decrease (x) 1)")
    problem = pddl("(:predicates (won)) (:functions (x))", [win], "(= (x) 0)", "(won)")
    assert [(s.enough, s.short, s.is_exact) for s in shortfalls_of(problem)] == [(6, 6, True)]
    monkeypatch.setattr("satplan.tuning.SCANNED_STEPS", 0)
    (found,) = shortfalls_of(problem)
    assert (found.enough, found.short, found.is_exact) == (16, 5, False)
    words = why_not(Explanation(None, shortfalls=[found]))
    assert words[0] == "(x) is 0: at least 5 short, and 16 would do."


def test_a_shortfall_is_found_though_too_little_cannot_be_refuted(monkeypatch):
    def solve(trials, model, solve=Trials.solve):
        return result if (result := solve(trials, model)).plan else None

    monkeypatch.setattr(Trials, "solve", solve)
    (found,) = shortfalls_of(truck("(= (fuel) 9)"))
    assert (found.name, found.is_exact) == ("(fuel)", False) and 12 <= found.enough < 20


def has_plan(sample, changed):
    values = dict(sample.start[1]) | changed
    for state in (states := [(sample.start[0], frozenset(values.items()))]):
        if sample.is_goal(state):
            return True
        afters = (sample.successor(name, state) for name in sample.actions)
        states += {after for after in afters if after is not None} - {*states}
    return False


def test_shortfalls_agree_with_the_brute_force():
    checked = 0
    for seed in range(150):
        sample = random_problem(seed, "simple", bounded=True)
        if sample.metric or has_plan(sample, {}):
            continue
        found = shortfalls_of(sample.pddl)
        enough = {each.name.strip("()"): Fraction(each.enough) for each in found}
        assert has_plan(sample, enough) == bool(found)
        for name, each in zip(enough, found, strict=True):
            has, step = Fraction(each.has), Fraction(each.step)
            assert has == dict(sample.start[1])[name]
            assert each.is_exact == (abs(enough[name] - has) == each.short)
            for steps in range(int(Fraction(each.short) / step)):
                nearer = has + steps * step * (1 if enough[name] > has else -1)
                assert not has_plan(sample, enough | {name: nearer})
            checked += 1
    assert checked >= 5
