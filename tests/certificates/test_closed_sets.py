"""Closed sets follow A*: its tables check as they are, and its pruning is verified."""

import random
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from itertools import product

import numpy as np
import pytest

from satplan import tuning
from satplan.analysis.structure import Structure
from satplan.errors import InternalError
from satplan.frontends.load import load_problem
from satplan.options import Query, Settings, Strategy
from satplan.rows import Rows
from satplan.runtime.native import Kernel
from satplan.runtime.scheduler import finish
from satplan.search.heuristics.pattern_databases import Collection
from satplan.search.space import state_space
from satplan.solving import solve_problem
from satplan.verify.checker import closed_set, file_format
from satplan.verify.checker.audit import Audit, Rejected
from satplan.verify.checker.bounds import Bounds, Measure
from satplan.verify.checker.checker import verify, verify_no_plan
from satplan.verify.checker.closed_set import projections, states
from satplan.verify.checker.closed_set.stubborn_sets import keep_stubborn, make_graph
from satplan.verify.checker.closed_set.variables import Variables
from satplan.verify.checker.symmetries import verify_symmetries
from satplan.verify.cross_check import CrossChecker
from satplan.verify.provers import Obligation, portfolio
from satplan.verify.provers.closed_set import close_set, tables
from satplan.verify.provers.closed_set.closing import Closing
from tests.certificates.closed_sets import (
    distances,
    guided_claim,
    loosely_coupled,
    mirrored,
    moves_of,
    packed,
    tokens,
)
from tests.certificates.test_conditions import closed, plain
from tests.certificates.test_mutations import mutated
from tests.support.mid_sized import courier
from tests.support.random_tasks import make_task

SEEDS = range(40)


def guided_claims(make):
    return filter(None, (guided_claim(make, seed) for seed in SEEDS))


@pytest.mark.parametrize("make", [tokens, mirrored])
def test_the_tables_of_the_search_check_and_no_mutant_proves_more(make):
    rng = random.Random(0)
    for true, false, proof in guided_claims(make):
        proof.verify(true, Audit())
        for mutant in [proof, *(mutated(proof, rng) for _ in range(4))]:
            with suppress(Rejected):
                mutant.verify(true, Audit())
            if false:
                with pytest.raises(Rejected):
                    mutant.verify(false, Audit())


def test_the_random_claims_use_every_part_of_a_proof():
    proofs = [proof for make in (tokens, mirrored) for *_, proof in guided_claims(make)]
    for is_used in (
        lambda proof: proof.fact_swaps.height,
        lambda proof: proof.stubborn,
        lambda proof: proof.unit > 1 and proof.entries.max(initial=0) > 0,
        lambda proof: len(proof.never_empty) and len(proof.entries),
        lambda proof: -2 in proof.entries,
        lambda proof: np.bincount(proof.variables.items).max() > 1,
    ):
        assert sum(bool(is_used(proof)) for proof in proofs) >= 3


@pytest.mark.parametrize("make", [tokens, mirrored])
def test_a_projection_has_every_step_of_every_plan(make, monkeypatch):
    monkeypatch.setattr(projections, "_BATCH", 8)
    rng, steps = random.Random(0), 0
    for (denial, _, proof), _ in product(guided_claims(make), range(2)):
        task, moves = denial.task, moves_of(denial.task)
        useful = distances(task, moves, task.costs)
        variables = Variables(denial.known, proof.variables, proof.never_empty)
        pattern = rng.sample(range(len(variables.sizes)), min(3, len(variables.sizes)))
        projection = projections.Projection(variables, pattern)
        edges = {tuple(edge) for batch in projection.transitions() for edge in batch.T.tolist()}
        labels = dict(zip(projection.changers.tolist(), projection.labels.tolist(), strict=True))
        digits = [variables.values(v, np.arange(task.num_facts)).clip(0) for v in pattern]
        worth = np.dot(projection.strides, digits)
        seen = {state: worth[list(state)].sum() for state in useful}
        assert not useful or projection.starts == [seen[task.initial_state()]]
        for state in useful:
            assert projection.is_goal[seen[state]] or not task.is_goal(state)
            for action, after in moves[state].items():
                if after in useful and action in labels:
                    assert (labels[action], seen[state], seen[after]) in edges
                    steps += 1
                elif after in useful:
                    assert seen[state] == seen[after]
    assert steps > 1000


@Kernel
def list_stubborn(graph, space, state):
    states.inspect(space, state)
    return keep_stubborn(graph, space, states.list_applicable(space))


def test_a_stubborn_set_starts_a_shortest_plan_from_every_state():
    dropped = 0
    for task in map(loosely_coupled, range(1000)):
        moves, graph = moves_of(task), make_graph(task, True)
        left = distances(task, moves, [1] * task.num_actions)
        space = states.make_space(task, Bounds(1), np.arange(task.num_fluents), Rows.of([]), 0, 1)
        for state in filter(left.get, left):
            count = list_stubborn.bind(graph, space, packed(task, state)).interpret()
            kept = space.applicable[:count]
            assert left[state] - 1 in (left.get(moves[state][action]) for action in kept)
            dropped += len(moves[state]) - len(kept)
    assert dropped > 500


@pytest.mark.parametrize(
    "task",
    [
        make_task([False, False], [0], [([], [], 1), ([], [2], 1)], [(0, [2], 0)]),
        make_task([False] * 3, [0, 2], [([], [0, 4], 1), ([], [], 1)], [(1, [5], 2)]),
    ],
)
def test_an_effect_condition_can_make_the_second_action_come_first(task):
    space = states.make_space(task, Bounds(), np.arange(task.num_fluents), Rows.of([]), 0, 0)
    assert list_stubborn.bind(make_graph(task, True), space, space.start).interpret() == 2


# Fluents 0 and 1 are alike, and so are the facts 3 and 4 that are derived from them.
SIDES = [([1], [0], 1), ([3], [2], 1)]
EFFECTS, RULES = [(0, [6], 4), (1, [8], 4)], [(3, [0], 0), (4, [2], 0)]


def twins(initial=(False,) * 3, goal=(0, 2), actions=SIDES, effects=EFFECTS, rules=RULES):
    return make_task(initial, goal, actions, effects, rules, 2)


def check_symmetry(task, facts=((0, 1, 3, 4),), actions=((0, 1),)):
    verify_symmetries(task, Rows.of(facts), Rows.of(actions), Audit())


@pytest.mark.parametrize(
    ("flaw", "reason"),
    [
        ({"initial": [True, False, False]}, "the start"),
        ({"goal": [0, 3]}, "the goal"),
        ({"actions": [SIDES[0], ([3], [2], 2)]}, "the costs"),
        ({"actions": [SIDES[0], ([2], [2], 1)]}, "the preconditions"),
        ({"actions": [([], [0], 1), ([1, 3], [2], 1)]}, "the preconditions"),
        ({"actions": [SIDES[0], ([3], [2, 4], 1)]}, "the effects"),
        ({"effects": [EFFECTS[0], (1, [9], 4)]}, "the conditional effects"),
        ({"effects": [EFFECTS[0], (1, [8], 5)]}, "the conditional effects"),
        ({"effects": [EFFECTS[0], (0, [8], 4)]}, "the conditional effects"),
        ({"effects": [(0, [5], 4)]}, "the conditional effects"),
        ({"rules": [RULES[0], (4, [3], 0)]}, "the rules"),
        ({"rules": [(3, [4], 0)]}, "the rules"),
    ],
)
def test_a_symmetry_must_preserve_each_part_of_the_task(flaw, reason):
    check_symmetry(twins())
    with pytest.raises(Rejected, match=f"does not preserve {reason}"):
        check_symmetry(twins(**flaw))


@pytest.mark.parametrize(
    ("swaps", "reason"),
    [
        ({"facts": [[0, 3]]}, "which facts are derived"),
        ({"facts": [[0, 1, 1, 2]]}, "disjoint pairs"),
        ({"facts": [[0, 1, 2]]}, "disjoint pairs"),
        ({"facts": [[0, 5]]}, "out of range"),
        ({"actions": [[0, 2]]}, "out of range"),
        ({"actions": []}, "do not pair up"),
    ],
)
def test_a_malformed_symmetry_is_rejected(swaps, reason):
    with pytest.raises(Rejected, match=reason):
        check_symmetry(twins(), **swaps)


SWITCHES = make_task([False, False], [0, 2], [([], [0], 1), ([], [2], 1)])
MIRROR = {"fact_swaps": [[0, 1]], "action_swaps": [[0, 1]]}
HALF = {"invariants": [], "variables": [[0], [1]], "parents": [0], "actions": [0]}


@pytest.mark.parametrize("pruning", [MIRROR, {"stubborn": 1}])
def test_pruning_covers_a_state_but_not_where_all_states_count(pruning):
    verify_no_plan(SWITCHES, Bounds(max_cost=1), plain(**HALF, **pruning), Audit())
    whole = {**HALF, "parents": [0, 1], "actions": [0, 1], "measure": Measure.NOTHING}
    for bounds, proof, reason in [
        (Bounds(max_cost=1), plain(**HALF), "may leave the set"),
        (Bounds(max_cost=2), plain(**HALF, **pruning), "may leave the set"),
        (Bounds(max_cost=1), plain(**HALF | {"variables": [[0]]}, **pruning), "leaves out"),
        (Bounds(3, 3, no_revisit=True), plain(**whole, **pruning), "is a goal"),
    ]:
        with pytest.raises(Rejected, match=reason):
            verify_no_plan(SWITCHES, bounds, proof, Audit())


def test_a_closed_set_verifies_its_symmetries():
    task = replace(SWITCHES, goal=np.array([2], np.int32))
    with pytest.raises(Rejected, match="does not preserve the goal"):
        verify_no_plan(task, Bounds(max_cost=1), plain(**HALF, **MIRROR), Audit())


@pytest.mark.parametrize(
    "task",
    [
        make_task([False], [0], [([], [0], 1)]),
        make_task([True], [1], [([], [1], 1)]),
        make_task([True, True], [1], [([], [], 1)], [(0, [2], 1), (0, [3], 0)]),
    ],
)
def test_a_variable_that_can_be_empty_must_have_that_value(task):
    variables = [[fluent] for fluent in range(task.num_fluents)]
    proof = closed(invariants=[], variables=variables, never_empty=[0], entries=[0])
    with pytest.raises(Rejected, match="may be empty after all"):
        verify_no_plan(task, Bounds(max_cost=1), proof, Audit())


def test_a_pattern_with_too_many_transitions_is_refused_before_they_are_listed():
    task = make_task([False, False], [0], [([], [], 1)], [(0, [2], 0)] * 500)
    proof = closed(invariants=[], variables=[[0], [1]], patterns=[[0] * 4], entries=[0] * 16)
    with pytest.raises(Rejected, match="too many transitions"):
        verify_no_plan(task, Bounds(max_cost=1), proof, Audit())


def test_too_many_states_are_refused_before_they_are_built(monkeypatch):
    monkeypatch.setattr(closed_set, "MAX_WORDS", 1)
    with pytest.raises(Rejected, match="over the limit"):
        verify_no_plan(SWITCHES, Bounds(max_cost=1), plain(**HALF, **MIRROR), Audit())


def test_a_listed_state_with_two_values_of_a_variable_reads_no_entry_past_its_table():
    actions = [([0], [1, 2], 0), ([2], [3, 4], 0), ([], [6], 0), ([0, 2], [2, 4], 0)]
    task = make_task([True, False, False, False], [1, 3, 5], actions)
    tree = {"parents": [0], "actions": [3]}
    proof = closed(variables=[[0, 1, 2], [3]], entries=[-1, -2, -2, -2], **tree)
    verify_no_plan(task, Bounds(max_cost=1), proof, Audit())


def test_a_false_claim_is_exposed_by_a_real_plan_through_mirror_images():
    false_claims = [false for _, false, _ in guided_claims(mirrored) if false]
    assert sum(bool(Structure(false.task).symmetries) for false in false_claims) > 10
    for false in false_claims:
        with pytest.raises(InternalError, match="rules out this plan"):
            finish(close_set(Obligation(false.task, false.bounds), blind_successors=0))


@pytest.mark.parametrize("query", [Query(), Query(max_cost=Decimal(30))])
def test_a_certificate_reuses_the_tables_of_the_search(query, tmp_path, monkeypatch):
    monkeypatch.setattr(CrossChecker, "check", lambda *_: None)
    monkeypatch.setattr(tables, "Collection", None)  # the prover can make none of its own
    monkeypatch.setattr(portfolio, "refute_if_small", lambda _: None)
    monkeypatch.setattr(portfolio, "prove", close_set)
    monkeypatch.setattr(tuning, "BLIND_NODES", 0)
    problem, path = load_problem([courier(0, places=3, parcels=7)]), tmp_path / "proof"
    settings = Settings(strategy=Strategy.ASTAR, certificate=path, jobs=1)
    solve_problem(problem, query, settings)
    certificate = file_format.read(path)
    verify(problem, certificate, Audit())
    assert certificate.proof.fact_swaps.height and len(certificate.proof.entries)


@pytest.mark.parametrize(("num_fluents", "timed"), [(3, 1), (64, 0), (64, 1)])
def test_a_set_offers_the_tables_of_the_search_states_like_its_own(num_fluents, timed):
    task = make_task([False] * num_fluents, [0], [([], [0], 1)])
    obligation = Obligation(task, Bounds(max_cost=0))
    collection = Collection(task, obligation.structure, task.costs)
    collection.partition_for(start := state_space(task).start)
    proof = plain(variables=[[fluent] for fluent in range(num_fluents)], timed=timed)
    state = Closing(obligation, proof).next_state
    collection.partition_for(state)
    assert state.tolist() == start.tolist()
