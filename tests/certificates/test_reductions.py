"""A reduction that is accepted never turns a false denial into a true one."""

import random
from contextlib import suppress
from functools import cache

import numpy as np
import pytest

from satplan import load_problem
from satplan.analysis.structure import Structure
from satplan.options import Objective
from satplan.rows import Rows
from satplan.strategies.evidence import Evidence
from satplan.task.features import CLASSICAL, NUMERIC, Feature
from satplan.task.question import Question
from satplan.transforms import needed_for
from satplan.transforms.simplification import simplify
from satplan.verify.checker.audit import Audit, Rejected
from satplan.verify.checker.bounds import Bounds
from satplan.verify.checker.canonical import canonical
from satplan.verify.checker.denial import Denial
from satplan.verify.checker.reductions.mutexes import Mutexes
from satplan.verify.checker.reductions.restriction import Restriction
from satplan.verify.checker.steps import count_steps
from satplan.verify.provers.reductions import reduce
from tests.certificates.test_mutations import mutated
from tests.support import brute_force
from tests.support.mid_sized import courier, towers
from tests.support.random_numeric import random_numeric_tasks
from tests.support.random_tasks import make_task, random_task

LONGEST = 4


@cache
def tasks():
    numeric = [task for _, task in random_numeric_tasks(60, CLASSICAL | NUMERIC)]
    return [canonical(task) for task in [*map(random_task, range(200)), *numeric]]


def plans(denial):
    found = brute_force.plans(denial.task, Question(max_length=denial.bounds.max_length))
    return (plan for plan in found if denial.bounds.admit(denial.task, plan))


def false_denial(task, rng):
    """Bounds that only just hold some plan, or None without one."""
    if not (found := list(plans(Denial.of(task, Bounds(max_length=LONGEST))))):
        return None
    plan = rng.choice(found) if rng.random() < 0.3 else min(found, key=len)
    exact, cost = rng.random() < 0.3, rng.choice([None, task.plan_cost(plan)])
    steps = rng.choice([None, count_steps(task, plan)])
    bounds = Bounds(len(plan) * exact, len(plan), cost, steps, rng.random() < 0.2)
    return Denial.of(task, bounds) if bounds.admit(task, plan) else None


def applied(denial, reductions):
    for reduction in reductions:
        denial = reduction.apply(denial, Audit())
    return denial


def assert_is_still_false(denial):
    assert any(True for _ in plans(denial))
    for plan in plans(denial):
        for state in denial.task.trajectory(plan):
            true = [2 * fact + (fact not in state) for fact in range(denial.task.num_fluents)]
            assert not any(denial.known.false_given(true) >> lit & 1 for lit in true)


def test_the_planners_simplification_is_accepted_and_so_is_no_harmful_change_to_it():
    dropped = backward = survivors = 0
    for seed, task in enumerate(tasks()):
        rng = random.Random(seed)
        denial = false_denial(task, rng)
        reductions, obligation = reduce(denial or Denial.of(task, Bounds()))
        reduced = applied(denial or Denial.of(task, Bounds()), reductions)
        assert reduced.known.rivals == obligation.invariants.rivals
        dropped += reduced.task.num_actions < task.num_actions
        backward += any(isinstance(each, Mutexes) and each.is_backward for each in reductions)
        for at in rng.choices(range(len(reductions)), k=8) if denial else ():
            with suppress(Rejected):
                assert_is_still_false(
                    applied(denial, [*reductions[:at], mutated(reductions[at], rng)])
                )
                survivors += 1
    assert dropped > 50 and backward > 10 and survivors > 50


def test_no_restriction_that_is_accepted_loses_the_last_plan():
    accepted = 0
    for seed, task in enumerate(tasks()):
        rng = random.Random(seed)
        for _ in range(10 if (denial := false_denial(task, rng)) else 0):
            sizes = task.num_actions, task.num_facts, len(task.numbers.variables)
            kept = [list(range(size)) for size in sizes]
            for each in rng.choices(kept, weights=(3, 1, 1), k=rng.randint(1, 2)):
                each[:] = sorted(rng.sample(each, max(0, len(each) - 1)))
            with suppress(Rejected):
                step = Restriction(*(np.array(each, int) for each in kept), rng.random() < 0.2)
                assert_is_still_false(applied(denial, [step]))
                accepted += 1
    assert accepted > 100


@pytest.mark.parametrize("is_backward", [0, 1])
def test_no_pair_that_is_accepted_occurs_along_a_plan(is_backward):
    accepted = 0
    for seed, task in enumerate(tasks()[:100]):
        rng, size = random.Random(seed), 2 * task.num_fluents
        if (denial := false_denial(task, rng)) is None:
            continue
        for _ in range(40):
            one, other = rng.randrange(size), rng.randrange(size)
            pair = Rows.of([other] * (lit == one) for lit in range(size))
            with suppress(Rejected):  # what passes is known to the next
                denial = applied(denial, [Mutexes(is_backward, pair)])
                accepted += 1
        assert_is_still_false(denial)
    assert accepted > 100


def test_an_idle_action_takes_the_least_length_with_it_and_leaves_the_steps():
    task = make_task([False, False], [0], [([], [0], 1), ([], [2], 1)])
    step = Restriction(np.array([0]), np.array([0]), np.zeros(0, int), 0)
    bounds = applied(Denial.of(task, Bounds(2, 2, None, 1, True)), [step]).bounds
    assert bounds == Bounds(0, 2, None, 1)


def test_the_provers_get_the_task_of_the_strategies_with_their_work():
    question = Question(objective=Objective.COST)
    for task in [
        *(load_problem(each(1)).task for each in (courier, towers)),
        *map(random_task, range(20)),
    ]:
        theirs = simplify(task, needed_for(question)).task
        evidence, denial = (
            Evidence(Structure(theirs), question),
            Denial.of(canonical(task), Bounds()),
        )
        reductions, obligation = reduce(denial, evidence)
        reduced = applied(denial, reductions).task
        assert obligation.evidence is evidence
        assert list(reduced.action_names) == list(theirs.action_names)
        assert reduced.effects.distinct().lists() == theirs.effects.distinct().lists()


@pytest.mark.parametrize("no_revisit", [False, True])
def test_the_provers_get_the_structure_of_a_task_with_the_same_features(no_revisit):
    varying = [task for task in tasks() if Feature.VARIABLE_COSTS in task.features]
    assert any(task.numbers.cost_may_fall for task in varying)
    for task in varying:
        bounds = Bounds(max_length=LONGEST, no_revisit=no_revisit)
        _, obligation = reduce(Denial.of(task, bounds))
        assert obligation.structure.features == obligation.features
