import random
import re
from decimal import Decimal

import pytest

from satplan.errors import InputError
from satplan.frontends.load import load_problem
from satplan.task.question import Question
from tests.frontends.random_pddl import RandomProblem
from tests.support.brute_force import best_value

DOMAIN = """\
(define (domain roads)
  (:requirements :typing :action-costs)
  (:types town car)
  (:predicates (at ?t - town) (road ?a ?b - town) (near ?t - town))
  (:functions (total-cost) (toll ?a ?b - town) - number)
  (:action ride
    :parameters (?a ?b - town)
    :precondition (and (at ?a) (road ?a ?b))
    :effect (and (not (at ?a)) (at ?b) (increase (total-cost) (toll ?a ?b)))))
"""
PROBLEM = """\
(define (problem trip) (:domain roads)
  (:objects start middle end - town van - car)
  (:init (at start) (road start middle) (road middle end)
    (= (toll start middle) 0.1) (= (toll middle end) 0.2))
  (:goal (at end))
  (:metric minimize (total-cost)))
"""
BOTH = DOMAIN + PROBLEM
COST = "(increase (total-cost) (toll ?a ?b))"


def optimum(problem):
    value = best_value(problem.task, Question())
    return value if value is None else problem.task.written_cost(value)


@pytest.mark.parametrize(
    ("old", "new", "cost"),
    [
        ("\n", "\r\n", "0.3"),
        ("\n", " ; (é \x0c\r", "0.3"),
        (" ", "\xa0", "0.3"),
        ("(at ?a)", "(AT?A)", "0.3"),
        ("end - town", "end- town", "0.3"),
        ("middle", "zürich", "0.3"),
        ("total-cost", "fuel-used", "0.3"),
        ("(at start)", "(at start) (not (at end))", "0.3"),
        ("van - car", "van - car start", "0.3"),
        ("(total-cost)))\n", "(total-time)))\n", "2"),
        (COST, "(increase total-cost (+ 1 (/ (toll ?a ?b) 4)))", "2.075"),
        (COST, "(increase (total-cost) (+ 1 (- (toll ?a ?b))))", "1.7"),
        ("(at start)", "(at start) (= (toll end end) (- 3))", "0.3"),
        ("(:goal", "(:constraints (and)) (:goal", "0.3"),
        ("(:action", "(:constraints (and (and))) (:action", "0.3"),
        (":precondition (and", ":vars (?c - town) :precondition (and (road ?a ?c)", "0.3"),
        (COST, "(when (= ?b end) (increase (total-cost) 1e2))", "100"),
        (COST, "(forall (?c - town) (when (road ?c ?b) (increase (total-cost) 3)))", "6"),
    ],
)
def test_variation(old, new, cost, load):
    assert old in BOTH
    problem = load(BOTH.replace(old, new))
    assert optimum(problem) == problem.replay(problem.task.action_names).cost == Decimal(cost)


def test_a_hopeless_goal_keeps_its_name(load):
    problem = load(BOTH.replace("(and (at ?a)", "(and (at ?a) (not (= ?b end))"))
    assert optimum(problem) is None
    assert [problem.describe_literal(lit) for lit in problem.task.goal] == ["(at end)"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("(road ?a ?b))", "(»raod ?a ?b))", "did you mean 'road'"),
        ("(road ?a ?b))", "»(road ?a))", "takes 2 arguments, not 1"),
        ("(road ?a ?b))", "(road ?a »?c))", "variable '?c' is not declared"),
        ("(road ?a ?b))", "(»preference p (at ?b)))", "preferences"),
        ("(road ?a ?b))", "(exists (?c - car) (at »?c)))", "has type car"),
        ("(road ?a ?b))", "(road ?a ?b)))", "one ')' too many before :effect"),
        (":effect", "»:efect", "did you mean ':effect'"),
        ("(?a ?b - town)\n", "(?a »?a - town)\n", "declared twice"),
        ("(?a ?b - town)\n", "(»?a, ?b - town)\n", "not commas"),
        ("(:types town car)", "»(:types town - car car - town)", "subtypes of each other"),
        ("(:action", "(:derived »(near ?t) (not (near ?t))) (:action", "stratified"),
        ("(:action", "(:derived (road ?a ?b) (at ?a)) (:action", "'road' is derived"),
        (COST, "(increase (total-cost) »-1)", "negative"),
        (COST, "(increase (total-cost) (* 1e-99 1e-99))", "cannot be written"),
        (COST, "(increase (total-cost) (/ 1 0))", "divides by zero"),
        (COST, "(increase (total-cost) (- 1))", "is negative"),
        (COST, "(increase (total-cost) »(* 2))", "needs two numbers"),
        ("(:goal", "(:constraints (»preference (always (at end)))) (:goal", "preferences"),
        ("(?a ?b - town)\n", "(?a - town) »:vars (?b - town)\n", "move them to :parameters"),
        (COST, "(increase (total-cost) 1e13)", "at most"),
        ("(:domain roads)", "(:domain »rails)", "defines 'roads'"),
        ("(at start)", "(at start) »(not (at start))", "both true and false"),
        ("0.2)", "»0,2)", "expected a number"),
        ("0.2)", "0.2) »(= (toll middle end) 3)", "two values"),
        ("van", "»v\x1b[0man", r"'v\x1b[0man'"),
        ("(:goal (at end))", "»(:goal (at end) (at start))", "join several with 'and'"),
        ("(:goal (at end))", "", "no :goal"),
        ("(at end)", "(not " * 5000 + "(at end)" + ")" * 5000, "nested deeper"),
    ],
    ids=lambda value: value[:30],
)
def test_fault_is_named_and_placed(old, new, words, load):
    """A » marks the place that the error must point to."""
    assert old in BOTH
    marked = BOTH.replace(old, new, 1)
    with pytest.raises(InputError, match=re.escape(words)) as raised:
        _ = load(marked.replace("»", "")).task
    if "»" in marked:
        before = marked.partition("»")[0].split("\n")
        assert (raised.value.line, raised.value.column) == (len(before), len(before[-1]) + 1)


def test_the_deepest_nesting_allowed_is_solved(load):
    goal = "(at end)"
    for level in range(48):
        goal = (
            f"(and (not (at start)) (or (at middle) {goal}))" if level % 2 else f"(or (and {goal}))"
        )
    problem = load(BOTH.replace("(at end)", goal))
    assert optimum(problem) == problem.replay(["(ride start middle)"]).cost == Decimal("0.1")


def test_a_timeless_fact_holds_at_the_start_and_survives_a_delete(load):
    text = BOTH.replace("(at start)", "").replace("(:action", "(:timeless (at start)) (:action")
    problem = load(text.replace("(:goal (at end))", "(:goal (and (at start) (at end)))"))
    plan = ["(ride start middle)", "(ride start middle)", "(ride middle end)"]
    assert (optimum(problem), problem.replay(plan).cost) == (Decimal("0.3"), Decimal("0.4"))
    text = text.replace("(at ?b) ", "(at ?b) (near ?a) ").replace("(:init", "(:init (near start)")
    assert optimum(load(text.replace("(at end)", "(not (at start))"))) is None


def test_a_step_with_an_undefined_cost_is_not_judged(load):
    problem = load(BOTH.replace("(= (toll middle end) 0.2)", ""))
    with pytest.raises(InputError, match=r"step 2 cannot be judged: .* needs \(toll middle end"):
        problem.replay(["(ride start middle)", "(ride middle end)"])


def test_a_cost_may_be_missing_for_an_action_that_never_applies(load):
    problem = load(
        BOTH.replace("van - car", "far - town").replace("(at start)", "(at start) (road far end)")
    )
    assert optimum(problem) == Decimal("0.3")


@pytest.mark.parametrize("name", ["domain", "p01-domain", "domain_p01", "domain-p01"])
def test_files_come_in_either_order_or_the_domain_is_found(name, tmp_path):
    domain, problem = tmp_path / f"{name}.pddl", tmp_path / "p01-big.pddl"
    domain.write_text(DOMAIN)
    problem.write_text(PROBLEM)
    for files in ([domain, problem], [problem, domain], [problem]):
        assert load_problem(files).name == "trip"
    for files in ([domain], [problem, problem], []):
        with pytest.raises(InputError, match="give"):
            load_problem(files)


def test_damaged_files_load_or_give_an_input_error(load):
    rng, refused = random.Random(0), 0
    for attempt in range(600):
        tokens = re.findall(
            r"[()]|[^\s()]+", RandomProblem(attempt).pddl() if attempt % 4 == 0 else BOTH
        )
        for _ in range(rng.randint(1, 2)):
            at, word = rng.randrange(len(tokens)), rng.choice([*tokens, "()", "-", "?", "(())", ""])
            if tokens[at] in "()" and rng.random() < 0.9:
                tokens.insert(at, word if word not in "()" else "()")
            else:
                tokens[at] = word
        try:
            problem = load(" ".join(tokens))
            assert problem.task.is_goal(problem.task.initial_state()) == problem.replay([]).valid
        except InputError as error:
            refused += 1
            assert error.file
    assert 300 < refused < 600
