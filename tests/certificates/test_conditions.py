"""For each condition of a proof, a forgery that breaks only that one."""

from dataclasses import replace

import numpy as np
import pytest

from satplan.rows import Rows
from satplan.verify.checker.audit import Audit, Rejected
from satplan.verify.checker.bounds import Bounds, Measure
from satplan.verify.checker.checker import verify_no_plan
from satplan.verify.checker.closed_set import ClosedSet
from satplan.verify.checker.landmarks import Landmarks
from satplan.verify.checker.prefixes import Prefixes
from satplan.verify.checker.refutation import Refutation
from tests.support.random_tasks import make_task

# A token goes from fluent 0 to 1 to 2, at a cost of 1 and then 2.
WALK = make_task([True, False, False], [4], [([0], [1, 2], 1), ([2], [3, 4], 2)])
# Fact 1 is derived from fluent 0, which the only action sets.
DERIVED = make_task([False], [2], [([], [0], 1)], rules=[(1, [0], 0)], num_derived=1)
UNDER, AT = Bounds(max_cost=2), Bounds(max_cost=3)


def make(kind, defaults, changes):
    fields = {**defaults, **changes}
    for name, shape in kind.__annotations__.items():
        if shape is not int and name in fields:
            fields[name] = Rows.of(fields[name]) if shape is Rows else np.array(fields[name], int)
    return kind(**fields)


def closed(**changes):
    defaults = {
        "measure": Measure.COST,
        "timed": 0,
        "invariants": [[2, 4], [], [4]],
        "variables": [[0, 1, 2]],
        "patterns": [[0]],
        "entries": [-1, 3, 2, 0],
        "partitions": [1],
        "parents": [],
        "actions": [],
    }
    return make(ClosedSet, defaults, changes)


def plain(**changes):
    return closed(**{"patterns": [], "entries": [], "partitions": [], **changes})


def marks(**changes):
    return make(
        Landmarks, {"measure": Measure.COST, "zones": [[2, 4], [4]], "shares": [1, 2]}, changes
    )


def refutation(**changes):
    return make(Refutation, dict.fromkeys(Refutation._fields, ()), changes)


def prefixes(parents, actions):
    return Prefixes(np.array(parents, int), np.array(actions, int))


@pytest.mark.parametrize(
    "proof",
    [
        closed(),
        closed(never_empty=[0], entries=[3, 2, 0]),
        closed(variables=[[0, 1, 2], [1, 2]]),
        plain(parents=[0], actions=[0]),
        marks(),
        prefixes([0], [0]),
    ],
)
def test_the_honest_proofs_pass(proof):
    audit = Audit()
    verify_no_plan(WALK, UNDER, proof, audit)
    assert audit.conditions


WHOLE = {"parents": [0, 1], "actions": [0, 1]}
TWICE = {"patterns": [[0], [0]], "entries": [-1, 3, 2, 0] * 2}
FORGERIES = [
    (AT, None, "needs a proof"),
    (AT, closed(), "may leave the set"),
    (AT, plain(parents=[0], actions=[0]), "may leave the set"),
    (AT, plain(**WHOLE), "is a goal"),
    (Bounds(2, 2, no_revisit=True), plain(measure=0, **WHOLE), "is a goal"),
    (Bounds(2, 2), plain(measure=0, timed=1, **WHOLE), "is a goal"),
    (Bounds(2, 2, no_revisit=True), plain(measure=0, variables=[]), "is a goal"),
    (UNDER, plain(**WHOLE), "over the budget"),
    (AT, closed(entries=[-1, 4, 3, 1]), "not zero at the goal"),
    (AT, closed(entries=[-1, 4, 3, 0]), "more than its cost"),
    (AT, closed(**TWICE, partitions=[2]), "more than its cost"),
    (AT, closed(entries=[-1, 9, -1, 0]), "calls a state unreachable"),
    (AT, closed(entries=[-1, 2**50, 2**50, 0]), "has a way out"),
    (AT, closed(entries=[-1, 2**50, 2**50, 2**50]), "not zero at the goal"),
    (AT, closed(entries=[-1, -1, -1, -1]), "calls a state unreachable"),
    (AT, closed(invariants=[[2, 4], [], [4], [], [4]]), "by induction"),
    (AT, closed(invariants=[[2, 3, 4], [], [4]]), "by induction"),
    (AT, closed(invariants=[]), "not proved exclusive"),
    (AT, closed(invariants=[[6]]), "invariant is out of range"),
    (AT, closed(invariants=[[]] * 7), "invariant is out of range"),
    (AT, closed(variables=[[0, 1, 1]]), "repeats a fluent"),
    (AT, closed(variables=[[0, 1, 2], []]), "is empty"),
    (AT, closed(variables=[[0]] * 49), "too many variables"),
    (AT, closed(never_empty=[1]), "never empty is out of range"),
    (AT, closed(unit=0), "unit of the tables"),
    (AT, closed(unit=2), "more than its cost"),
    (AT, closed(entries=[-1, -2, -2, 0]), "has a way out"),
    (AT, closed(entries=[-1, -2, -2, -2]), "not zero at the goal"),
    (AT, closed(entries=[-1, -3, 2, 0]), "entry of a table"),
    (AT, closed(patterns=[[0]] * 257, entries=[0] * 1028, partitions=[257]), "over 256 tables"),
    (AT, closed(variables=[[3]]), "variable is out of range"),
    (AT, closed(patterns=[[1]]), "pattern is out of range"),
    (AT, closed(patterns=[[0] * 64]), "length of a pattern"),
    (AT, closed(patterns=[[0] * 31]), "wrong size"),
    (AT, closed(entries=[-1, 2**62, 2, 0]), "entry of a table"),
    (AT, closed(**TWICE, partitions=[3, -1]), "number of tables"),
    (AT, closed(partitions=[2]), "do not pair up"),
    (AT, closed(patterns=[[0]] * 300, partitions=[1] * 300), "over 256 sums"),
    (AT, closed(measure=Measure.LENGTH), "does not have"),
    (AT, closed(parents=[0], actions=[2]), "action is out of range"),
    (AT, closed(parents=[-1], actions=[0]), "parent is out of range"),
    (AT, closed(parents=[1, 0], actions=[0, 0]), "after its child"),
    (AT, closed(parents=[0], actions=[]), "do not pair up"),
    (AT, marks(), "do not add up"),
    (AT, marks(shares=[2, 2]), "more than its cost"),
    (AT, marks(zones=[[4], [4]], shares=[2, 2]), "more than its cost"),
    (AT, marks(zones=[[], [4]], shares=[9, 2]), "does not need"),
    (AT, marks(zones=[[0, 2, 4], [4]], shares=[9, 2]), "holds at the start"),
    (AT, marks(shares=[-1, 2]), "share of a landmark"),
    (AT, marks(shares=[9]), "do not pair up"),
    (AT, marks(zones=[[6], [4]]), "out of range"),
    (AT, prefixes([0], [0]), "is missing"),
    (AT, prefixes([0, 1], [0, 1]), "is a plan"),
    (AT, prefixes(range(1001), [0] * 1001), "over 1000 moves"),
    (AT, refutation(), "needs a bound"),
    (Bounds(max_length=10**9), refutation(), "at most 1000"),
    (Bounds(max_length=2), refutation(), "another formula"),
    (Bounds(max_length=2), refutation(loops=[[0]]), "loop is out of range"),
    (Bounds(max_length=2), refutation(lemmas=[[2**31 - 1]]), "lemma is out of range"),
]


@pytest.mark.parametrize(("bounds", "proof", "reason"), FORGERIES)
def test_a_forgery_is_rejected_for_its_flaw(bounds, proof, reason):
    with pytest.raises(Rejected, match=reason):
        verify_no_plan(WALK, bounds, proof, Audit())


@pytest.mark.parametrize(
    ("task", "proof", "reason"),
    [
        (DERIVED, marks(zones=[[2]], shares=[9]), "rules alone"),
        (replace(DERIVED, goal=np.array([3])), marks(zones=[[3]], shares=[9]), "rules alone"),
        (DERIVED, plain(invariants=[], variables=[]), "leave out a fluent"),
    ],
)
def test_derived_facts_cannot_be_overlooked(task, proof, reason):
    with pytest.raises(Rejected, match=reason):
        verify_no_plan(task, AT, proof, Audit())


def test_a_state_that_is_listed_at_too_high_a_cost_does_not_cover_a_cheaper_path():
    task = make_task([False, False], [2], [([], [0], 1), ([], [0], 3), ([0], [2], 2)])
    proof = plain(invariants=[], variables=[[0], [1]], parents=[0], actions=[1])
    with pytest.raises(Rejected, match="may leave the set"):
        verify_no_plan(task, AT, proof, Audit())
