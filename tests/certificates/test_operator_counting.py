"""What operator counting has proved is certified from its own work."""

import pickle
import random
from dataclasses import replace
from functools import cache
from math import inf

import pytest

import satplan
from satplan.options import Objective
from satplan.rows import Rows
from satplan.strategies.evidence import Evidence
from satplan.strategies.job import Job
from satplan.strategies.operator_counting import cutting_planes
from satplan.strategies.operator_counting.counting import operator_counting
from satplan.strategies.operator_counting.deepening import cost_deepening
from satplan.strategies.operator_counting.program import Support
from satplan.task.question import Question
from satplan.verify.checker.audit import Audit, Rejected
from satplan.verify.checker.bounds import Bounds
from satplan.verify.checker.branching import Rule
from satplan.verify.checker.checker import verify_no_plan
from satplan.verify.checker.counting import OperatorCounting
from satplan.verify.checker.denial import Denial
from satplan.verify.provers import Obligation, counting
from satplan.verify.provers.counting import count_operators, has_counted
from satplan.verify.provers.portfolio import prove
from satplan.verify.provers.reductions import reduce
from tests.certificates.test_mutations import mutated
from tests.operator_counting.tasks import delivery, finish, optimum, random_towers, varied_task
from tests.support.random_tasks import make_task
from tests.support.running import run_alone

RING = [(0, 1), (1, 2), (2, 0)]
# Each action meets two of three goals, so half a use of each would do.
TWICE_ODD = make_task(
    [False] * 6,
    range(0, 12, 2),
    [([], [2 * (a + shift), 2 * (b + shift)], 1) for shift in (0, 3) for a, b in RING],
)


def counted(task, strategy=operator_counting, objective=Objective.COST):
    """An obligation on the simplified task, with the evidence of a run but without bounds."""
    _, obligation = reduce(Denial.of(task, Bounds(max_cost=10**9)))
    evidence = Evidence(obligation.structure, Question(objective=objective))
    job = replace(Job.of(obligation.task, evidence.question), structure=evidence.structure)
    run_alone(strategy, replace(job, evidence=evidence))
    return replace(obligation, evidence=evidence, bounds=Bounds())


def below(task, value):
    return Bounds(max_cost=None if value == inf else value - 1).normalized(task)


def cheaper_than(value, obligation):
    return replace(obligation, bounds=below(obligation.task, value))


def verify(obligation, proof):
    proof.verify(Denial(obligation.task, obligation.bounds, obligation.known), Audit())


@cache
def reused_proofs():
    proofs = []
    for task in [*map(varied_task, range(45)), *map(random_towers, range(6)), TWICE_ODD]:
        obligation = counted(task)
        if support := obligation.reusable(Support):
            obligation = cheaper_than(support.bound, obligation)
            with pytest.MonkeyPatch.context() as patch:
                patch.delattr(cutting_planes, "CuttingPlanes")
                proofs.append((obligation, finish(count_operators(obligation))))
    return proofs


def test_every_bound_is_certified_without_running_the_strategy_again():
    for obligation, proof in reused_proofs():
        verify(obligation, proof)
    proofs = [proof for _, proof in reused_proofs()]
    assert len(proofs) > 20
    assert any(len(proof.tree.rules) > 1 for proof in proofs)
    for name in ("balances", "zones", "pairs", "cycles"):
        assert any(len(getattr(proof.constraints, name).items) for proof in proofs), name


def test_no_mutant_rules_out_the_optimum():
    rng = random.Random(0)
    for obligation, proof in reused_proofs():
        if (best := optimum(obligation.task, Question())) is not None:
            for mutant in [proof, *(mutated(proof, rng) for _ in range(12))]:
                with pytest.raises(Rejected):
                    verify(cheaper_than(best + 1, obligation), mutant)


@pytest.mark.parametrize("strategy", [operator_counting, cost_deepening])
def test_duals_need_no_solver_and_survive_the_way_from_another_worker(strategy, monkeypatch):
    task = delivery([(1, 2), (2, 0)], RING, drive=lambda: 3)
    obligation = cheaper_than(optimum(task, Question()), counted(task, strategy))
    obligation.evidence.keep(pickle.loads(pickle.dumps(obligation.reusable(Support))))
    monkeypatch.delattr(counting, "find_tree")
    verify(obligation, proof := finish(count_operators(obligation)))
    assert proof.tree.rules.tolist() == [Rule.COMBINE]


def test_work_under_another_objective_is_reused_only_if_it_is_enough():
    obligation = counted(delivery([(1, 2)], RING, drive=lambda: 10), objective=Objective.LENGTH)
    assert has_counted(replace(obligation, bounds=Bounds(max_length=3)))
    assert not has_counted(replace(obligation, bounds=Bounds(max_length=4)))
    obligation = replace(obligation, bounds=Bounds(max_cost=21))
    assert not has_counted(obligation)
    verify(obligation, finish(count_operators(obligation)))


def test_the_portfolio_starts_with_counts_that_are_enough():
    assert isinstance(finish(prove(cheaper_than(4, counted(TWICE_ODD)))), OperatorCounting)


def test_each_way_to_meet_a_goal_is_counted_by_itself():
    # Fact 4 needs 0 and 1, or 2 and 3.
    rules = [(4, [0, 2], 0), (4, [4, 6], 0)]
    actions = [([], [2 * fluent], 1) for fluent in range(4)]
    task = make_task([False] * 4, [8], actions, rules=rules, num_derived=1)
    proof = finish(count_operators(Obligation(task, below(task, 2))))
    verify_no_plan(task, below(task, 2), proof, Audit())
    with pytest.raises(Rejected):
        verify_no_plan(task, below(task, 3), proof, Audit())


def test_an_invariant_that_a_proof_brings_along_is_proved():
    proof = finish(count_operators(Obligation(TWICE_ODD, Bounds(max_cost=3))))
    forged = proof._replace(invariants=Rows.of([[0]]))  # the first goal would never hold
    with pytest.raises(Rejected, match="cannot be proved by induction"):
        verify_no_plan(TWICE_ODD, Bounds(max_cost=4), forged, Audit())


def test_a_budget_does_not_overflow():
    cost = 2**50 - 1
    proof = finish(count_operators(Obligation(TWICE_ODD, Bounds(max_cost=3))))
    dear = replace(TWICE_ODD, costs=TWICE_ODD.costs * cost)
    verify_no_plan(dear, Bounds(max_cost=4 * cost - 1), proof, Audit())
    for most in (4 * cost, 2**63, 2**64 + 3):
        with pytest.raises(Rejected):
            verify_no_plan(dear, Bounds(max_cost=most), proof, Audit())


def test_a_certificate_by_counting_is_written_and_checked(tmp_path):
    balls = [f"b{i}" for i in range(30)]
    problem = (
        """(define (domain d) (:predicates (here) (there) (free) (in ?b) (out ?b) (held ?b))
        (:action go :parameters () :precondition (here) :effect (and (there) (not (here))))
        (:action back :parameters () :precondition (there) :effect (and (here) (not (there))))
        (:action take :parameters (?b) :precondition (and (here) (free) (in ?b))
          :effect (and (held ?b) (not (free)) (not (in ?b))))
        (:action drop :parameters (?b) :precondition (and (there) (held ?b))
          :effect (and (out ?b) (free) (not (held ?b)))))""",
        f"""(define (problem p) (:domain d) (:objects {" ".join(balls)})
        (:init (here) (free) {" ".join(f"(in {b})" for b in balls)})
        (:goal (and {" ".join(f"(out {b})" for b in balls)})))""",
    )
    files = tmp_path / "domain.pddl", tmp_path / "problem.pddl"
    for file, text in zip(files, problem, strict=True):
        file.write_text(text)
    result = satplan.solve(*files, strategy="operator-counting", certificate=tmp_path / "c")
    verdict = satplan.check(*files, certificate=tmp_path / "c")
    assert (result.cost, verdict.verdict, verdict.proof) == (119, "checked", "operator counting")
