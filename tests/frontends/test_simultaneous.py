import random
from decimal import Decimal
from itertools import permutations

import pytest

from satplan import load_problem
from tests.frontends.random_pddl import RandomProblem

HOUSE = """
(define (domain house) (:types room)
  (:predicates (lit ?r - room) (swept ?r - room) (bright) (rang))
  (:derived (bright) (exists (?r - room) (lit ?r)))
  (:action light :parameters (?r - room) :effect (lit ?r))
  (:action dim :parameters (?r - room) :effect (not (lit ?r)))
  (:action sweep :parameters (?r - room) :precondition (lit ?r) :effect (swept ?r))
  (:action read :precondition (bright) :effect (and))
  (:action ring :effect (when (forall (?r - room) (swept ?r)) (rang))))
(define (problem p) (:domain house) (:objects a b - room) (:init (lit a)) (:goal (and)))
"""
WOOD = {
    "kind": "goap",
    "variables": {"wood": {"min": 0, "max": 2}},
    "initial": {"wood": 0},
    "goal": {},
    "actions": {
        "chop": {"effects": {"wood": "+= 1"}},
        "burn": {"effects": {"wood": "-= 1"}},
        "fill": {"effects": {"wood": 2}},
        "rest": {"requires": {"wood": "<= 1"}},
    },
}
BLOCKS = {"kind": "blocks", "initial": ["on a b", "on c d", "on b table", "on d table"], "goal": []}


@pytest.mark.parametrize(
    ("source", "plan", "words"),
    [
        (HOUSE, "sweep a, light b", None),
        (HOUSE, "light b, light b", None),
        (HOUSE, "light b, sweep b", "step 1, (light b), at time 0.5, but reads (lit b), which"),
        (HOUSE, "sweep a, dim a", "sets (lit a), which that step reads"),
        (HOUSE, "sweep a, light a", "sets (lit a), which that step reads"),
        (HOUSE, "light b, dim b", "sets (lit b), which that step also sets"),
        (HOUSE, "read, dim b", "sets (lit b)"),
        (HOUSE, "sweep a, ring", "reads (swept a)"),
        (WOOD, "chop, chop", None),
        (WOOD, "chop, chop, chop", "needs wood <= 1"),
        (WOOD, "chop, burn", "needs wood >= 1"),
        (WOOD, "chop, fill", "sets wood, which that step also sets"),
        (WOOD, "rest, chop", "sets wood, which that step reads"),
        (BLOCKS, "move a b table, move c d table", None),
        (BLOCKS, "move a b table, move c d b", "reads (clear b)"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_steps_at_one_time_must_not_interfere(source, plan, words):
    problem, actions = load_problem(source), plan.split(",")
    found = problem.replay(actions, [Decimal("0.5")] * len(actions))
    assert (found.valid, found.failed_step) == ((False, len(actions)) if words else (True, None))
    assert (words or "") in (found.reason or "")
    one_by_one = problem.replay(actions, [*map(Decimal, range(len(actions)))])
    assert one_by_one == problem.replay(actions)


def test_what_may_be_simultaneous_works_in_either_order_and_ends_alike():
    accepted = 0
    for seed in range(150):
        meaning = RandomProblem(seed)
        problem, after = load_problem(meaning.pddl()), meaning.successors(meaning.init)
        pairs = list(permutations(sorted(after), 2))
        for one, other in random.Random(seed).sample(pairs, min(6, len(pairs))):
            if problem.replay([one, other], [Decimal(0)] * 2).failed_step is None:
                accepted += 1
                assert (
                    meaning.successors(after[one])[other] == meaning.successors(after[other])[one]
                )
    assert accepted > 30
