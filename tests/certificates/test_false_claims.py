"""Claims that are false in the words that a verdict prints, and files made to upset the checker."""

import random
import tracemalloc
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import satplan
from satplan.options import Objective, Query
from satplan.results import Status
from satplan.results.words import number
from satplan.rows import Rows
from satplan.runtime.scheduler import finish
from satplan.verify.checker.audit import Audit, Rejected
from satplan.verify.checker.bounds import Bounds
from satplan.verify.checker.checker import verify, verify_no_plan
from satplan.verify.checker.claim import Certificate, Claim
from satplan.verify.checker.lifted_set import LiftedSet
from satplan.verify.checker.posing import denied_plans, fingerprint, pose_claim
from satplan.verify.checker.prefixes import Prefixes
from satplan.verify.checker.steps import count_steps
from satplan.verify.checker.uniqueness import Reorderings
from satplan.verify.provers import Obligation
from satplan.verify.provers.portfolio import list_prefixes
from tests.certificates.test_claims import EXAMPLES, all_within, changed, random_query
from tests.constraints.test_random import LONGEST
from tests.lifted.test_routes import crews
from tests.questions.test_unordered import classes


def two_chains():
    actions = {
        "a": {"effects": {"a": True}},
        "b": {"requires": {"a": True}, "effects": {"b": True}},
        "c": {"effects": {"c": True}},
        "d": {"requires": {"c": True}, "effects": {"d": True}},
    }
    model = {"kind": "goap", "initial": dict.fromkeys("abcd", False), "actions": actions}
    return satplan.load_problem(model | {"goal": {"b": True, "d": True}})


def denial_of(problem, claim):
    return denied_plans(problem, *pose_claim(problem, claim), claim, Audit())


def test_a_reordering_in_fewer_steps_is_a_better_plan():
    problem, query = two_chains(), Query(objective="steps", at_most=4)
    in_two, in_three = ([f"({name})" for name in order] for order in ("acbd", "abcd"))
    claim = Claim(Status.OPTIMAL, query, in_two, "4", unique=True, unordered=True)
    denial = denial_of(problem, claim)
    verify_no_plan(task := denial.task, denial.bounds, _prefixes(task, denial.bounds), Audit())
    everything = _prefixes(task, Bounds(5, 4))
    with pytest.raises(Rejected, match="a listed prefix is a plan"):
        forged = changed(Certificate(fingerprint(task), claim, everything), plan=in_three)
        verify(problem, forged, Audit())


def _prefixes(task, bounds):
    return finish(list_prefixes(Obligation(task, bounds)))


def is_true(problem, task, plans, plan, claim):
    """By the definitions, given all the plans within the claim's bounds."""
    written = problem.under(claim.query).task

    def steps(each):
        return count_steps(
            written, [written.action_names.index(task.action_names[a]) for a in each]
        )

    measures = {Objective.COST: task.plan_cost, Objective.LENGTH: len, Objective.STEPS: steps}
    measure = measures.get(claim.query.objective, lambda _: 0)
    as_good = [other for other in plans if measure(other) <= measure(plan)]
    is_alone = len(classes(task, as_good) if claim.unordered else as_good) == 1
    return min(map(measure, plans)) == measure(plan) and (is_alone or not claim.unique)


def judge_random_claims(seed):
    """For some plans that are claimed to be best: whether that can be shown, and is true."""
    (problem, query, _), rng = random_query(seed), random.Random(seed)
    if rng.random() < 0.2:
        query = replace(query, **{rng.choice(["require", "forbid"]): [f"a{rng.randrange(2)}"]})
    task, bounds = pose_claim(problem, Claim(Status.NO_PLAN, query))
    everything = denial_of(problem, Claim(Status.NO_PLAN, query))
    plans = all_within(replace(everything, bounds=bounds), LONGEST)
    for plan in [*plans[:1], *rng.sample(plans, min(len(plans), 1))]:
        names, cost = [task.action_names[a] for a in plan], task.written_cost(task.plan_cost(plan))
        best = partial(Claim, Status.OPTIMAL, query, names, number(cost))
        for claim in best(), best(unique=True), best(unique=True, unordered=True):
            try:
                is_shown = not all_within(denial_of(problem, claim), LONGEST)
            except Rejected:
                is_shown = False
            yield claim, is_shown, is_true(problem, task, plans, plan, claim)


def test_a_claim_of_an_optimum_leaves_a_plan_to_deny_unless_it_is_true():
    verdicts = [verdict for seed in range(50) for verdict in judge_random_claims(seed)]
    for claim, is_shown, is_so in verdicts:
        assert is_shown == is_so or (claim.unordered and is_so), claim
    assert 30 < sum(is_shown for _, is_shown, _ in verdicts) < len(verdicts) - 30


def test_a_claim_without_a_ground_task_cannot_put_its_own_words_in_the_verdict():
    problem, proof = satplan.load_problem(crews(2)), LiftedSet(np.zeros(0, int), Rows.of([]))
    certificate = Certificate("", Claim(Status.NO_PLAN, Query(at_most=0, require="rest")), proof)
    verify(problem, certificate, Audit())
    for name in "require", "forbid", "always":
        query = Query(at_most=0, **{name: "any action, or of any other length"})
        with pytest.raises(Rejected, match="not about this problem"):
            verify(problem, changed(certificate, query=query), Audit())


@pytest.mark.parametrize(
    ("name", "text"), [("always", "a # or not a"), ("never", "(a) ; or not"), ("forbid", "*\n")]
)
def test_a_comment_or_a_line_break_is_quoted_in_the_verdict(name, text):
    assert repr(text) in Claim(Status.NO_PLAN, Query(**{name: text})).in_words("goap")


def test_an_epsilon_does_not_keep_a_problem_without_time_from_its_certificate(tmp_path):
    path = EXAMPLES / "sussman.toml"
    result = satplan.solve(path, epsilon=0.1, certificate=tmp_path / "proof", jobs=1)
    assert satplan.check(path, certificate=result.certificate).verdict == "checked"


def test_prefixes_that_cannot_be_taken_are_passed_over():
    task, _ = pose_claim(two_chains(), Claim(Status.UNSOLVABLE, Query()))
    bounds = Bounds(max_steps=1)
    parents, actions = _prefixes(task, bounds)
    b_three_times = np.append(parents, [0, len(parents) + 1, len(parents) + 2]), [*actions, 1, 1, 1]
    verify_no_plan(task, bounds, Prefixes(*map(np.array, b_three_times)), Audit())


def test_a_long_plans_reorderings_take_memory_in_proportion():
    task, _ = pose_claim(two_chains(), Claim(Status.UNSOLVABLE, Query()))
    tracemalloc.start()
    graph = Reorderings(task, [0] * 4000, as_tree=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert graph.has([0] * 4000) and peak < 10**7
