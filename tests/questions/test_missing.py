import re
from itertools import pairwise

import pytest

from satplan import explain, load_problem
from satplan.explanation import Cause
from satplan.explanation.roots import Reach
from tests.frontends.random_pddl import RandomProblem
from tests.questions.unsolvable import pddl

HALL = """
(define (domain hall)
  (:predicates (at ?r) (door ?a ?b) (powered) (fuse) (spare) (jammed) (done) (safe))
  (:derived (safe) (exists (?r) (and (at ?r) (fuse))))
  (:action go :parameters (?a ?b)
    :precondition (and (powered) (not (jammed)) (at ?a) (door ?a ?b))
    :effect (and (not (at ?a)) (at ?b)))
  {})
(define (problem p) (:domain hall) (:objects a b c {}) (:init (at a) {}) (:goal {}))
"""
DOORS = "(door a b) (door b c) "
SWITCH = "(:action switch :precondition (or (fuse) (and (spare) (fuse))) :effect (powered))"


def roots_of(problem):
    reach = Reach(problem.model, problem.task, problem.describe_literal)
    return reach.roots(reach.lost_goals())


def missing(actions, init, goal, objects=""):
    return [r.condition for r in roots_of(load_problem(HALL.format(actions, objects, init, goal)))]


@pytest.mark.parametrize(
    ("actions", "init", "goal", "expected"),
    [
        ("", DOORS, "(at c)", ["(powered)"]),
        ("", DOORS + "(door b a) (door c b)", "(at c)", ["(powered)"]),
        (SWITCH, DOORS, "(at c)", ["(fuse)"]),
        ("", DOORS + "(powered) (jammed)", "(at c)", ["(not (jammed))"]),
        ("", DOORS, "(not (at a))", ["(powered)"]),
        ("", DOORS, "(or (at c) (at b))", ["(powered)"]),
        ("", DOORS, "(safe)", ["(fuse)"]),
        ("", "(powered) (door b c) (door c b)", "(at c)", ["(door a b)", "(door a c)"]),
        ("", "(powered) (door b c)", "(at c)", ["(door a b)"]),
        ("", DOORS, "(done)", ["(done)"]),
        ("", DOORS + "(powered)", "(at c)", []),
    ],
)
def test_the_root_is_named(actions, init, goal, expected):
    assert missing(actions, init, goal) == expected


def test_a_long_way_is_followed_within_a_bound_on_work(monkeypatch):
    rooms = [*(f"r{i}" for i in range(60)), "c"]
    init = "(powered) " + " ".join(f"(door {x} {y})" for x, y in pairwise(rooms))
    case = SWITCH.replace("(powered)", "(at r0)"), init, "(at c)", " ".join(rooms)
    assert missing(*case) == ["(door a r0)", "(fuse)"]
    monkeypatch.setattr("satplan.tuning.HINT_TESTS", 1000)
    (last_seen,) = missing(*case)
    assert last_seen.startswith("(at r")


def test_what_is_named_never_holds():
    named = 0
    for seed in range(200):
        meaning = RandomProblem(seed)
        problem = load_problem(meaning.pddl())
        roots = roots_of(problem)
        found = {root.condition for root in roots if root.cause is not Cause.NO_OBJECT}
        found |= {link.condition for root in roots for link in root.chain}
        found = {text for text in found if re.fullmatch(r"(\(not )?\([^()]*\)\)?", text)}
        states = [meaning.init] if found else []
        for state in states:
            states += [s for s in meaning.successors(state).values() if s not in states][
                : 20 - len(states)
            ]
        for text, true in ((text, meaning.derive(state)) for text in found for state in states):
            atom = tuple(re.findall(r"[^\s()]+", text.removeprefix("(not ")))
            assert (atom[1] == atom[2] if atom[0] == "=" else atom in true) == text.startswith(
                "(not "
            )
        named += len(found)
    assert named > 10


def test_a_forgotten_fact_is_told_from_those_that_are_rightly_false():
    """Without types, a ball could be a room that the robot comes from."""
    actions = [
        ("move", "?a ?b", "(room ?a) (room ?b) (robot ?a)", "(robot ?b) (not (robot ?a))"),
        ("pick", "?x ?r", "(room ?r) (robot ?r) (at ?x ?r)", "(held ?x) (not (at ?x ?r))"),
    ]
    declarations = "(:predicates (room ?r) (robot ?r) (at ?x ?r) (held ?x))"
    text = pddl(declarations, actions, "(room a) (room b) (at ball a)", "(held ball)", "a b ball")
    (root,) = roots_of(load_problem(text))
    assert root.cause is Cause.CIRCLE and root.condition in ("(robot a)", "(robot b)")


def test_an_action_that_moves_a_number_the_wrong_way_is_no_way_to_it():
    actions = [
        ("pack", "", "(spare)", "(increase (load) 1)"),
        ("unpack", "", "(crane)", "(decrease (load) 1)"),
        ("fly", "", "(<= (load) 3)", "(flown) (increase (load) 1)"),
    ]
    declarations = "(:predicates (spare) (crane) (flown)) (:functions (load))"
    text = pddl(declarations, actions, "(= (load) 5)", "(flown)")
    assert explain(text).unachievable == ["(crane)"]
