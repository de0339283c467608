"""Proofs that take no ground task."""

import random

import pytest

import satplan
from satplan.errors import InternalError
from satplan.options import Engine, Query, Settings, Strategy
from satplan.runtime.scheduler import finish
from satplan.solving import solve_problem
from satplan.verify.checker.audit import Audit, Rejected
from satplan.verify.checker.checker import verify
from satplan.verify.checker.file_format import read
from satplan.verify.checker.lifted_set import Limits
from satplan.verify.provers.lifted_set import list_states
from tests.certificates.test_mutations import mutated
from tests.lifted.test_routes import crews
from tests.support.random_lifted import random_problem


@pytest.mark.parametrize("costs", [(1,), (2, 3, 7), (0, 1)])
def test_a_set_and_its_mutants_prove_no_more_than_is_true(costs):
    proved = 0
    for seed in range(25):
        problem, rng = random_problem(seed, axioms=seed % 3 == 0, costs=costs), random.Random(seed)
        least = 2 * (seed % 2)
        query = Query(exactly=2) if least else Query(at_most=2)
        best = solve_problem(problem, query, Settings(Engine.ASTAR))
        true = Limits(least, 2, best.cost)
        proof = finish(list_states(problem.model, true))
        proof.verify_lifted(problem.model, true, Audit())
        if best.plan is None:
            continue
        false, proved = Limits(least, 2, best.cost + 1), proved + 1
        with pytest.raises(InternalError):
            finish(list_states(problem.model, false))
        for mutant in [proof, *(mutated(proof, rng) for _ in range(4))]:
            with pytest.raises(Rejected):
                mutant.verify_lifted(problem.model, false, Audit())
    assert proved > 8


def test_a_lifted_answer_is_certified_without_grounding(tmp_path):
    settings = Settings(strategy=Strategy.LIFTED_HORIZONS, certificate=tmp_path / "proof")
    for query in Query(), Query(at_most=2), Query(objective="length"):
        result = solve_problem(satplan.load_problem(crews(2)), query, settings)
        problem = satplan.load_problem(crews(2))
        verify(problem, certificate := read(result.certificate), Audit())
        assert certificate.claim.status is result.status in ("optimal", "no_plan")
        assert "task" not in vars(problem)
        with pytest.raises(Rejected, match="may leave the set"):
            parents, moves = certificate.proof
            fewer = certificate.proof._replace(parents=parents[:0], moves=moves.take(parents[:0]))
            verify(problem, certificate._replace(proof=fewer), Audit())


def test_past_every_limit_the_answer_is_kept_and_its_plan_is_certified(tmp_path):
    result = satplan.solve(crews(100), certificate=tmp_path / "proof", jobs=1)
    assert result.status == "optimal" and "optimality is not certified" in result.message
    verdict = satplan.check(crews(100), certificate=result.certificate)
    assert verdict.claim == "the plan of 3 actions and cost 3 is legal"


def test_the_plan_is_certified_before_a_limit_can_end_the_proof(tmp_path):
    problem, seen = satplan.load_problem(crews(2)), []
    settings = Settings(strategy=Strategy.LIFTED_HORIZONS, certificate=tmp_path / "proof")

    def look(result):
        if result.certificate:
            verify(problem, certificate := read(result.certificate), Audit())
            seen.append((result.status, certificate.claim.status, result.message))

    result = solve_problem(problem, Query(), settings, look)
    note = "the plan is certified; optimality is not certified: the proof was not finished"
    assert seen == [("optimal", "feasible", note)]
    assert (read(result.certificate).claim.status, result.message) == ("optimal", None)
