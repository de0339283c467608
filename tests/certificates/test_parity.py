"""Proofs by parity, against the brute force."""

import random
from contextlib import suppress
from itertools import combinations, product

import numpy as np

from satplan import load_problem
from satplan.runtime.scheduler import finish
from satplan.task.question import Question
from satplan.verify.checker.audit import Audit, Rejected
from satplan.verify.checker.bounds import Bounds
from satplan.verify.checker.checker import verify_no_plan
from satplan.verify.checker.parity import Parity
from satplan.verify.provers import Obligation
from satplan.verify.provers.parity import find_parity
from tests.support.brute_force import best_value
from tests.support.puzzles import lights_out
from tests.support.random_tasks import make_task


def switches(seed):
    """Mostly toggles, and some effects that only look like them."""
    rng, actions, conditional = random.Random(seed), [], []
    for action in range(3):
        needs, sets = [], []
        for lit in (2 * fluent + rng.randint(0, 1) for fluent in rng.sample(range(4), 2)):
            toggle = [(action, [lit], lit ^ 1), (action, [lit ^ 1], lit)]
            odd = [[toggle[0]], [(action, [lit, (lit + 2) % 8], lit ^ 1), toggle[1]]]
            odd += [[(action, [lit], lit), *toggle]]
            if rng.random() < 0.3:
                needs, sets = [*needs, lit][: rng.choice([0, 2, 2, 2])], [*sets, lit ^ 1]
            else:
                conditional += rng.choice([toggle] * 8 + odd)
        actions.append((needs, sets, 1))
    goal = [2 * fluent + rng.randint(0, 1) for fluent in rng.sample(range(4), rng.randint(3, 4))]
    return make_task([rng.random() < 0.5 for _ in range(4)], goal, actions, conditional)


def test_a_parity_is_accepted_only_without_a_plan_and_the_prover_finds_each():
    subsets = [np.array(each, int) for size in range(5) for each in combinations(range(4), size)]
    counted = []
    for seed, (least, most) in product(range(120), [(0, None), (0, 3), (2, 2), (3, 3)]):
        task, bounds, accepted = switches(seed), Bounds(least, most), False
        for proof in (Parity(*each) for each in product(subsets, (0, 1))):
            with suppress(Rejected):
                verify_no_plan(task, bounds, proof, Audit())
                accepted = True
        assert not accepted or best_value(task, Question(least, most)) is None, seed
        proof = finish(find_parity(Obligation(task, bounds)))
        assert accepted == bool(proof), seed
        if proof:
            verify_no_plan(task, bounds, proof, Audit())
            counted.append(proof.counts_moves)
    assert min(counted.count(0), counted.count(1)) > 10


def test_one_lit_corner_cannot_be_put_out():
    task = load_problem(lights_out(5, lambda cell: cell == (0, 0))).task
    verify_no_plan(task, Bounds(), finish(find_parity(Obligation(task, Bounds()))), Audit())
