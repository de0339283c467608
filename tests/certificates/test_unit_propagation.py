import random
from contextlib import closing
from itertools import combinations

import numpy as np
import pytest

from satplan.rows import Rows
from satplan.verify.checker.audit import Rejected
from satplan.verify.checker.refutation.unit_propagation import replay
from satplan.verify.provers.refutation import Tracer


def accepts(clauses, lemmas, variables, lifetimes=None):
    lifetimes = lifetimes or [len(lemmas)] * (len(clauses) + len(lemmas))
    try:
        replay(Rows.of(clauses), variables, Rows.of(lemmas), np.array(lifetimes, np.int64))
    except Rejected:
        return False
    return True


def propagates_to_conflict(clauses, true):
    while not any(lit ^ 1 in true for lit in true):
        left = [{lit for lit in clause if lit ^ 1 not in true} for clause in clauses]
        if set() in left:
            break
        if not (units := {lit for clause in left if len(clause) == 1 for lit in clause} - true):
            return False
        true = true | units
    return True


def plainly_accepts(clauses, lemmas):
    for lemma in lemmas:
        if not propagates_to_conflict(clauses, {lit ^ 1 for lit in lemma}):
            return False
        clauses = [*clauses, lemma]
    return propagates_to_conflict(clauses, set())


def test_a_deleted_reason_does_not_let_a_wrong_lemma_in():
    # The clauses 1 and -1 2; then delete -1 2, add -2, add the empty clause.
    assert not accepts([[0], [1, 2]], [[3], []], 2, lifetimes=[2, 0, 2, 2])


def test_the_kernel_agrees_with_the_definition():
    rng, verdicts = random.Random(0), []
    for _ in range(600):
        clauses = [rng.choices(range(10), k=rng.choice([2, 3, 3, 4])) for _ in range(30)]
        lemmas = [rng.choices(range(10), k=size) for size in (3, 2, 1, 1)]
        verdicts.append(plainly_accepts(clauses, lemmas))
        assert accepts(clauses, lemmas, 5) == verdicts[-1]
    assert 50 < sum(verdicts) < 550


def test_a_solvers_proof_replays_with_its_deletions_and_only_for_its_formula():
    holes = 6
    pigeons = (2 * np.arange((holes + 1) * holes)).reshape(-1, holes)
    apart = [pair for hole in (pigeons.T + 1).tolist() for pair in combinations(hole, 2)]
    clauses = Rows.of(pigeons.tolist() + apart)
    with closing(Tracer(clauses, pigeons.size)) as solver:
        assert solver.solve() is False
        lemmas, lifetimes = solver.lemmas()
    assert (lifetimes < lemmas.height).sum() > 10
    assert replay(clauses, pigeons.size, lemmas, lifetimes) > 300
    satisfiable = Rows.of([[0, 1], *clauses.lists()[1:]])
    with pytest.raises(Rejected, match="does not follow"):
        replay(satisfiable, pigeons.size, lemmas, lifetimes)
