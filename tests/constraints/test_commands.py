"""Conditions, constraints and patterns as users meet them."""

import json
import re
from pathlib import Path

import pytest

import satplan
from satplan import InputError
from satplan.options import Query, Settings
from satplan.solving import solve_problem
from satplan.transforms.monitors import pose

ENCODINGS = Path(__file__).parents[2] / "encodings"
TOWER, DRAGON = ENCODINGS / "blocks-world.toml", ENCODINGS / "dragon-boss.toml"
DOMAIN = """(define (domain roads) (:types town)
  (:predicates (at ?t - town) (road ?a ?b - town)) (:functions (total-cost))
  (:action go :parameters (?a ?b - town) :precondition (and (at ?a) (road ?a ?b))
    :effect (and (not (at ?a)) (at ?b) (increase (total-cost) 1))) RULES)"""


def roads(constraints="", rules="", more_towns=0):
    """From a to c. There is a dead end at d, off b."""
    links = " ".join(f"(road {x} {y}) (road {y} {x})" for x, y in ["ab", "bc", "ac", "bd"])
    towns = " ".join(f"t{index}" for index in range(more_towns))
    return (
        DOMAIN.replace("RULES", rules),
        f"(define (problem trip) (:domain roads) (:objects a b c d {towns} - town)\n"
        f"(:init (at a) {links}) (:goal (at c))\n(:constraints {constraints}))",
    )


def solve(problem, **options):
    return solve_problem(
        satplan.load_problem(problem), Query(**options), Settings(cross_check=True)
    )


@pytest.mark.parametrize(
    ("constraints", "length"),
    [
        ("(forall (?t - town) (sometime (at ?t)))", 4),
        ("(and (sometime (at d)) (forall (?t - town) (at-most-once (at ?t))))", None),
        ("(sometime-before (at c) (at b))", 2),
        ("(sometime-before (at a) (at a))", None),
        ("(sometime-after (at a) (at d))", 4),
        ("(sometime-after (at c) (at c))", 1),
        ("(forall (?t - town) (always (imply (at ?t) (road ?t c))))", None),
        ("(forall (?t - town) (at end (imply (at ?t) (road ?t d))))", None),
        ("(at end (not (at b))) (and)", 1),
    ],
)
def test_constraints_belong_to_the_problem_from_either_file(constraints, length):
    for problem in (roads(constraints), roads(rules=f"(:constraints {constraints})")):
        result = solve(problem)
        assert (result.status, result.length) == ("optimal" if length else "unsolvable", length)


def test_a_large_quantifier_is_left_to_the_grounder():
    near_d = "(exists (?x ?y - town) (and (at ?x) (road ?x ?y) (= ?y d)))"
    assert solve(roads(more_towns=30), sometime=near_d).length == 2
    assert solve(roads(more_towns=30), never=near_d, require="d").status == "no_plan"
    tall = "(exists (?a ?b ?c ?d - block) (and (on ?a ?b) (on ?b ?c) (on ?c ?d) (= ?a a)))"
    assert solve(TOWER, sometime=tall, at_most=5).status == "no_plan"


def test_simple_constraints_leave_a_strips_task():
    problem = satplan.load_problem(
        roads(
            "(always (not (at d))) (sometime (at b)) (sometime-before (at c) (at b))"
            "(at-most-once (or (at a) (at b)))"
        )
    )
    task = pose(problem, Query())[0].task
    assert not task.conditional
    assert not task.rules
    assert "(go b d)" not in task.action_names


def test_monitors_do_not_tell_states_apart():
    assert solve(roads(), sometime="at(d)", no_revisit=True).status == "no_plan"
    assert satplan.solve(*roads(), sometime="at(b)", unique=True, jobs=1).unique
    once = roads("(forall (?t - town) (at-most-once (at ?t)))")
    for engine in ("astar", "sat"):
        options = {"engine": engine, "cross_check": True, "jobs": 1}
        assert satplan.count(*once, **options).count == 2
        returning = roads("(at-most-once (at b)) (at-most-once (at c))")
        assert satplan.count(*returning, **options).count == 3
        assert satplan.count(*roads(), sometime="at(b)", **options).status == "infinite"


@pytest.mark.parametrize(
    ("constraints", "words"),
    [
        ("(preference p (always (at a)))", "3:16: 'preference': preferences are not supported"),
        ("(within 3 (at a))", "'within': timed constraints are not supported"),
        ("(and (hold-during 1 2 (at a)))", "'hold-during'"),
        ("(allways (at a))", "did you mean 'always'"),
        ("(at a)", "expected a constraint"),
        ("(sometime-before (at a))", "expected (sometime-before CONDITION CONDITION)"),
        ("(always (sometime (at a)))", "cannot be part of a condition"),
        ("(always (at ?t))", "the variable '?t' is not declared"),
        ("(forall (?a ?b ?c ?d ?e ?f ?g ?h ?i - town) (sometime (at ?a)))", "limit of 100,000"),
    ],
)
def test_a_bad_constraint_is_named(constraints, words):
    with pytest.raises(InputError, match=re.escape(words)):
        satplan.load_problem(roads(constraints))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"never": "(att a)"}, "never '(att a)': the predicate 'att' is not declared; did you"),
        ({"always": "at(z)"}, "the object 'z' is not declared"),
        ({"sometime": "at(a) at(b) or at(c)"}, "expected one condition"),
        ({"sometime": "(at a) (at b)"}, "expected one condition"),
        ({"sometime": "not " * 5000 + "at(a)"}, "expected one condition"),
        ({"always": "(< (total-cost) 3)"}, "--max-cost"),
        ({"always": 3}, "always takes conditions as text"),
        ({"forbid": "og(*, *)"}, "no action matches"),
        ({"forbid": "go(z, *)"}, "no action matches"),
        ({"require": "go(*)"}, "'go' takes 2 arguments, not 1"),
        ({"require": "z*"}, "no action matches"),
    ],
)
def test_a_bad_option_is_named(options, words):
    with pytest.raises(InputError, match=re.escape(words)):
        solve(roads(), **options)


@pytest.mark.parametrize(
    ("problem", "options", "length"),
    [
        (roads(), {"forbid": "go"}, None),
        (roads(), {"forbid": "go(a, *)"}, None),
        (roads(), {"require": "go(*, b)"}, 2),
        (roads(), {"require": "d"}, 4),
        (roads(), {"require": "d", "forbid": "b"}, None),
        (DRAGON, {"require": "ballista", "objective": "length"}, 3),
        (DRAGON, {"forbid": "ballista", "at_most": 4}, None),
        (DRAGON, {"forbid": "f*"}, None),
        (TOWER, {"require": "move(a, *, *)", "never": "on(e, table) and on(d, e)"}, 9),
    ],
)
def test_patterns(problem, options, length):
    result = solve(problem, **options)
    assert (result.length, result.cross_check) == (length, "agrees")


def test_validate_names_the_condition_and_the_step():
    plan = ["(go a b)", "(go b a)", "(go a c)"]
    verdict = satplan.validate(*roads("(at-most-once (at a))"), plan=plan)
    assert (verdict.failed_step, verdict.reason) == (2, "(go b a) breaks (at-most-once (at a))")
    verdict = satplan.validate(*roads(), plan=plan, never="at a")
    assert (verdict.failed_step, verdict.condition) == (0, "never at a")
    assert satplan.validate(*roads(), plan=plan, sometime="at(d)").unmet_goals == ["sometime at(d)"]
    assert satplan.validate(*roads(), plan=plan, sometime="at(b)", optimal=True, jobs=1).gap == 1


def test_explain_names_the_conditions_that_conflict():
    problem = roads("(sometime (at a)) (sometime (at d)) (always (not (road a d)))")
    explanation = satplan.explain(*problem, never="at(b)", jobs=1)
    assert (explanation.conflict, explanation.minimal) == (
        ["(sometime (at d))", "never at(b)"],
        True,
    )
    assert [remedy.bound for remedy in explanation.remedies] == ["never"]
    detour = satplan.explain(*roads(), plan=["(go a b)", "(go b c)"], sometime="at(b)")
    assert detour.steps[0].achieves == ["sometime at(b)"]


def test_a_certificate_holds_only_with_its_constraints(tmp_path):
    path, strict = tmp_path / "proof", roads("(sometime (at d))")
    for problem, options in ((strict, {}), (roads(), {"sometime": "at(d)", "forbid": "go(c, *)"})):
        assert satplan.solve(*problem, certificate=path, jobs=1, **options).length == 4
        assert satplan.check(*problem, certificate=path).verdict == "checked"
        other = roads("(sometime (at b))")
        assert satplan.check(*other, certificate=path).verdict == "rejected"
    by_steps = satplan.solve(*strict, objective="steps", certificate=path, jobs=1)
    assert (by_steps.status, by_steps.message) == ("optimal", None)
    assert satplan.check(*strict, certificate=path).claim.endswith("has fewer parallel steps")


def test_a_manifest_has_the_columns_and_grades_by_them(tmp_path):
    (tmp_path / "p.pddl").write_text("\n".join(roads()))
    rows = ["p.pddl,(and (at b) (not (at a))); at(d),(go a c)", "p.pddl,,(go a c)"]
    (tmp_path / "m.csv").write_text("\n".join(["problem,sometime,plan", *rows]))
    satplan.run_batch(tmp_path / "m.csv", output=tmp_path / "out.jsonl", jobs=1)
    results = list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()))
    assert [(row["length"], row["grade"]) for row in results] == [(4, "invalid"), (1, "valid")]
    assert results[0]["question"].endswith("--sometime 'at(d)'")
