"""Invariants of numbers are accepted only if true, and prove what the planner's own do."""

import random
from contextlib import suppress

import pytest

from satplan.analysis.numeric.induction import goal_is_out_of_reach
from satplan.task import holds
from satplan.task.polynomials import ONE, Polynomial
from satplan.task.ranges import ranges_of
from satplan.verify.checker.audit import Audit, Rejected
from satplan.verify.checker.bounds import Bounds
from satplan.verify.checker.numeric.induction import Claim, Reachable
from satplan.verify.provers import Obligation
from satplan.verify.provers.numeric.induction import (
    for_file,
    prove_by_induction,
    proved_ranges,
    trap_around,
)
from tests.certificates.numeric_sets import check, claims, outcome, runs, tasks
from tests.certificates.test_numeric_sets import mutated
from tests.numeric.test_induction import LIMITS
from tests.support.random_numeric import task_of


def both(x, y):
    return "()", f"(and (increase (x) {x}) (increase (y) {y}))"


def induction(task):
    return outcome(prove_by_induction(Obligation(task, Bounds())))


@pytest.mark.parametrize(
    ("actions", "never", "sometime"),
    [
        *LIMITS,
        ([both(1, 1), both(1, -1)], "(and (= (x) 5) (= (y) 0))", "(and (= (x) 6) (= (y) 0))"),
        ([both(3, -2), both(-3, 2)], "(and (= (x) 5) (= (y) 2))", "(and (= (x) -1) (= (y) 2))"),
        ([both(1, -1), both(-1, 1)], "(and (> (x) 5) (> (y) -4))", "(and (> (x) 5) (> (y) -5))"),
    ],
)
def test_the_limit_is_exact(actions, never, sometime):
    endless, solvable = (task_of("xy", actions, [2, 0], goal) for goal in (never, sometime))
    check(endless, Bounds(), proof := induction(endless))
    assert induction(solvable) is None
    rng = random.Random(never)
    for mutant in [proof, *(mutated(proof, rng) for _ in range(10))]:
        with pytest.raises(Rejected):
            check(solvable, Bounds(), mutant)


def test_what_the_planner_proves_is_certified_and_nothing_false():
    refuted = 0
    for task in tasks():
        ranges, proof = ranges_of(task), induction(task)
        assert proved_ranges(task, ranges).ranges == ranges
        assert proof or not goal_is_out_of_reach(task, ranges)
        if proof:
            refuted += 1
            assert not claims(task)[1]
            check(task, Bounds(), proof)
    assert refuted > 5


def test_a_guess_is_accepted_only_if_every_state_keeps_to_it():
    rng, accepted = random.Random(0), 0
    for task in tasks():
        states = {state for _, state, _ in runs(task)}
        variables = [*map(Polynomial.variable, range(len(task.numbers.variables)))]
        for _ in range(12 * bool(variables)):
            total = rng.choice(variables) * rng.choice([-2, -1, 1, ONE, *variables])
            total += rng.choice(variables) * rng.randint(-1, 1)
            modulus, start = rng.choice([0, 0, 2, 3]), total.value(task.initial_state().values)
            total -= ONE * (int(start) - rng.choice([0, 0, 1, -1]))
            never = [rng.randrange(2 * task.num_facts)] * (rng.random() < 0.3)
            with suppress(Rejected):
                for_file(Reachable(task, [Claim(total, modulus)], never)).proved(task, Audit())
                accepted += 1
                for state in states:
                    value = total.value(state.values)
                    assert value % modulus == 0 if modulus else value >= 0
                    assert not (never and holds(never, state))
    assert accepted > 100


@pytest.mark.parametrize(
    ("effect", "modulus"),
    [
        ("(scale-down (x) 2)", 2),
        (
            " ".join(f"(when (> (y) {i}) (increase (x) 1))" for i in range(7)) + "(decrease (x) 1)",
            0,
        ),
    ],
)
def test_a_false_invariant(effect, modulus):
    task = task_of("xy", [("()", f"(and {effect})"), both(0, 1)], [2, 0], "(= (x) (y))")
    x = Polynomial.variable([each.name for each in task.numbers.variables].index("(x)"))
    guess = for_file(Reachable(task, [Claim(x, modulus)], ()))
    with pytest.raises(Rejected, match="by induction"):
        guess.proved(task, Audit())


def test_no_plan_passes_through_a_trap():
    trapped = 0
    for task in tasks()[::2]:
        reachable = proved_ranges(task, ranges_of(task))
        plans = [plan for plan, state, _ in runs(task) if task.is_goal(state)]
        useful = {state for plan in plans for state in task.trajectory(plan)}
        for state in list(dict.fromkeys(state for _, state, _ in runs(task)))[:6]:
            if trap := outcome(trap_around(reachable, state)):
                trapped += bool(plans)
                assert reachable.is_trap(trap)
                assert not any(holds([lit ^ 1 for lit in trap], each) for each in useful)
    assert trapped > 10


def test_a_goal_that_cannot_be_regained_holds_all_along():
    actions = [("()", "(increase (x) (- 2 (y)))"), ("()", "(scale-up (x) 3)"), both(0, 1)]
    goal = "(and (< (x) 0) (<= (y) 2))"
    task = task_of("xy", actions, [0, 0], goal)
    check(task, Bounds(), proof := induction(task))
    repaying = task_of("xy", [*actions, ("(>= (y) 1)", "(decrease (y) 1)")], [0, 0], goal)
    with pytest.raises(Rejected, match="by induction"):
        check(repaying, Bounds(), proof)


def test_a_bound_that_only_an_action_which_never_applies_would_break():
    actions = [("()", "(increase (x) (- 1 (y)))"), ("(< (x) 0)", "(increase (y) 1)")]
    task = task_of("xy", actions, [0, 0], "(< (x) -5)")
    check(task, Bounds(), induction(task))
