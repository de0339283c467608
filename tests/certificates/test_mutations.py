"""No proof of a false claim is accepted, however it was made."""

import random
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from satplan.errors import InternalError
from satplan.rows import Rows
from satplan.verify.checker.audit import Audit, Rejected
from satplan.verify.checker.checker import verify_no_plan
from satplan.verify.checker.invariants import Invariants
from satplan.verify.checker.refutation.formula import PlanFormula
from satplan.verify.provers import Obligation, refutation
from tests.certificates.claims import PROVERS, SEEDS, random_claims, true_proofs
from tests.support.random_tasks import random_task

EXTREMES = [-(2**63), -(2**31), -2, -1, 0, 2**31 - 1, 2**31, 2**50, 2**62, 2**63 - 1]


def false_claims():
    claims = (random_claims(seed) for seed in SEEDS)
    return [(task, false) for task, _, false in claims if false and false.max_length != 0]


def mutated(proof, rng):
    """The proof with one number changed, dropped or repeated, as the file format allows."""
    name = rng.choice(proof._fields)
    value = getattr(proof, name)
    if isinstance(value, Rows):
        rows = value.lists() or [[]]
        row = rng.choice(rows)
        row[:] = [min(abs(item), 2**31 - 1) for item in edited(row, rng)]
        value = Rows.of(rows[: len(rows) - (rng.random() < 0.1)])
    elif isinstance(value, tuple):
        value = mutated(value, rng)
    elif isinstance(value, list):
        value = edited(value, rng)
    elif isinstance(value, int):
        value = rng.randint(-1, 3)
    else:
        value = np.array(edited(value.tolist(), rng), np.int64)
    return proof._replace(**{name: value})


def edited(numbers, rng):
    place, near = rng.randint(0, max(0, len(numbers) - 1)), rng.choice(numbers or [0])
    number = rng.choice([near ^ 1, near // 2, rng.randint(0, 12), rng.choice(EXTREMES)])
    middle = rng.choice([[number], [number], [number], [], [number, near]])
    return numbers[:place] + middle + numbers[place + 1 :]


@pytest.mark.parametrize("kind", PROVERS)
def test_a_proof_and_its_mutants_do_not_prove_a_slightly_stronger_claim(kind):
    rng = random.Random(kind)
    for task, true, false, proof in true_proofs(kind):
        for mutant in [proof, *(mutated(proof, rng) for _ in range(3))]:
            with suppress(Rejected):  # a true claim may survive, but nothing else may be raised
                verify_no_plan(task, true, mutant, Audit())
            if false is not None:
                with pytest.raises(Rejected):
                    verify_no_plan(task, false, mutant, Audit())


def misread(task, rng):
    """The task as a buggy prover might see it."""
    action, lit = rng.randrange(task.num_actions), rng.randrange(2 * task.num_fluents)
    extra = Rows.of([[lit] * (a == action) for a in range(task.num_actions)])
    return rng.choice(
        [
            replace(task, costs=task.costs + 3),
            replace(task, preconditions=task.preconditions.beside(extra).distinct()),
            replace(task, effects=task.effects.where(task.effects.owners != action)),
            replace(task, goal=np.union1d(task.goal, [lit]).astype(np.int32)),
            replace(task, initial=task.initial ^ (np.arange(task.num_fluents) == lit >> 1)),
        ]
    )


@pytest.mark.parametrize("kind", PROVERS)
def test_a_prover_that_misreads_the_task_gets_no_false_claim_accepted(kind):
    rng, forged = random.Random(kind), 0
    for task, false in false_claims() * 3:
        try:
            proof = PROVERS[kind](Obligation(misread(task, rng), false))
        except InternalError:
            continue
        if proof is not None:
            forged += 1
            with pytest.raises(Rejected):
                verify_no_plan(task, false, proof, Audit())
    assert forged > 10


def test_an_encoder_with_a_wrong_extra_clause_gets_no_false_claim_accepted(monkeypatch):
    class Tightened(PlanFormula):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            barred = [[moves[0] ^ 1] for moves in self.moves]
            self.own, self.clauses = self.clauses, Rows.stacked(self.clauses, Rows.of(barred))
            self.extra = range(self.own.height, self.clauses.height)
            made.append(self)

    made, forged = [], 0
    monkeypatch.setattr(refutation, "PlanFormula", Tightened)
    for task, false in false_claims():
        try:
            proof = PROVERS["refutation"](Obligation(task, false))
        except InternalError:
            continue
        if proof is not None:
            forged += 1
            hidden = proof._replace(lifetimes=np.delete(proof.lifetimes, made[-1].extra))
            smuggled = Rows.stacked(made[-1].clauses.take(np.array(made[-1].extra)), proof.lemmas)
            for attempt in (hidden, proof._replace(lemmas=smuggled)):
                with pytest.raises(Rejected, match=r"does not follow|do not end in a conflict"):
                    verify_no_plan(task, false, attempt, Audit())
    assert forged > 5


def test_an_invariant_is_accepted_only_if_every_reachable_state_obeys_it():
    accepted = 0
    for seed in range(60):
        task, rng = random_task(seed), random.Random(seed)
        states = [task.initial_state()]
        for state in states:
            moves = (a for a in range(task.num_actions) if task.is_applicable(a, state))
            states += {task.successor(action, state) for action in moves}.difference(states)
        known = Obligation(task, None).invariants.exclusions.lists()
        for _ in range(25):
            one, other = (rng.randrange(len(known)) for _ in range(2))
            rows = [row + [other] * (lit == one) for lit, row in enumerate(known)]
            with suppress(Rejected):
                Invariants(task).with_proved(Rows.of(rows), Audit())
                accepted += 1
                for state in states:
                    assert any((lit >> 1 in state) == lit & 1 for lit in (one, other))
    assert accepted > 100
