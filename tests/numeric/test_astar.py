"""A* on numeric tasks, with its heuristic and its pruning, against the brute force."""

import random
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, islice, product

import numpy as np
import pytest

from satplan.analysis.numeric.projection import PROJECTABLE, NumericProjector
from satplan.analysis.structure import Structure
from satplan.frontends.load import load_problem
from satplan.options import Objective
from satplan.runtime.bits import pack
from satplan.runtime.native import Kernel
from satplan.runtime.scheduler import finish
from satplan.search.formulation import SEARCHABLE, formulate
from satplan.search.numeric.dominance import resource_signs
from satplan.search.numeric.pattern_databases import NumericCollection
from satplan.search.numeric.pattern_selection import NumericChooser
from satplan.search.numeric.repetitions import farthest_goal, repetitions
from satplan.search.space import state_space
from satplan.strategies.job import Job
from satplan.strategies.numeric.astar import astar, with_numeric_patterns
from satplan.task.features import Feature
from satplan.task.numbers import values_in
from satplan.task.question import Question
from tests.support import brute_force
from tests.support.random_numeric import random_numeric_tasks, random_problem
from tests.support.random_tasks import random_question

TASKS = list(random_numeric_tasks(120, SEARCHABLE))


def informed(job):
    return with_numeric_patterns(job, formulate(job.task, job.question))


def settled(strategy, task, question):
    job = Job.of(task, question)
    finish(strategy(job))
    return job.gap


def carriers(seed):
    """Two carriers, mostly alike, that share a store of fuel and walk to and fro on a line."""
    rng = random.Random(seed)
    pick = rng.randint
    price = rng.choice(["1", "2", "(fuel ?c)", "(+ 1 (x ?c))", "(store)"])
    refill = rng.choice(["(assign (fuel ?c) 3)", "(increase (fuel ?c) 2)"])
    limit = rng.choice(["", "", "(<= (fuel ?c) 1)"])
    domain = f"""(define (domain d) (:types c) (:predicates (done ?c - c))
      (:functions (x ?c - c) (fuel ?c - c) (store) (spent))
      (:action on :parameters (?c - c) :precondition (and (< (x ?c) 3) (>= (fuel ?c) 1))
        :effect (and (increase (x ?c) 1) (decrease (fuel ?c) 1) (increase (spent) {price})))
      (:action back :parameters (?c - c) :precondition (> (x ?c) 0)
        :effect (and (decrease (x ?c) 1) (increase (spent) {pick(0, 2)})))
      (:action fill :parameters (?c - c) :precondition (and (<= (x ?c) 1) (>= (store) 1) {limit})
        :effect (and {refill} (decrease (store) 1) (increase (spent) {pick(0, 2)})))
      (:action work :parameters (?c - c) :precondition (>= (+ (x ?c) (fuel ?c)) {pick(2, 4)})
        :effect (and (done ?c) (increase (spent) 1))))"""
    problem = f"""(define (problem p) (:domain d) (:objects a b - c)
      (:init (= (x a) 0) (= (x b) 0) (= (fuel a) 1) (= (fuel b) {rng.choice([1, 1, 1, 2])})
        (= (store) {pick(1, 3)}) (= (spent) 0))
      (:goal (and (done a) (done b) (>= (x a) 2) (>= (x b) {rng.choice([2, 2, 2, 3])})))
      (:metric minimize (spent)))"""
    return load_problem((domain, problem)).task


def test_bounded_questions():
    for seed, task in TASKS[:70]:
        question = random_question(seed)
        if question.max_length is None:
            question = replace(question, max_length=4)
        strategy = astar if seed % 2 or question.objective is Objective.STEPS else informed
        gap = settled(strategy, task, question)
        if gap.is_settled or Feature.FRACTIONS not in task.features:
            brute_force.assert_settled_rightly(gap)


def test_fewest_steps():
    for _, task in TASKS[:60]:
        if Feature.FRACTIONS not in task.features:
            question = Question(max_length=4, objective=Objective.STEPS)
            brute_force.assert_settled_rightly(settled(astar, task, question))


def distances(task, most):
    """The costs of the best plans among the first states. They are true if there are no more."""
    states, edges = [task.initial_state()], []
    seen = set(states)
    for state in islice(states, most):
        for action in range(task.num_actions):
            if task.is_applicable(action, state):
                after = task.successor(action, state)
                edges.append((state, task.step_cost(action, state), after))
                states += [after] * (after not in seen)
                seen.add(after)
    known, before = {state: 0 for state in states if task.is_goal(state)}, None
    while known != before:
        before = dict(known)
        for state, cost, after in reversed(edges):
            if after in known:
                known[state] = min(known.get(state, np.inf), cost + known[after])
    return known


def packed(task, state):
    fluents = pack(np.array([fact in state for fact in range(task.num_fluents or 1)]))
    return np.append(fluents, np.array(values_in(state), np.int64))


def is_small(state):
    return all(abs(value) < 10**6 for value in values_in(state))


def test_pruning_keeps_the_optimum():
    symmetric = with_resources = 0
    for seed in range(12):
        task = carriers(seed)
        gap = settled(informed, task, Question())
        assert gap.is_settled
        best = distances(task, 10**6).get(task.initial_state())
        assert (gap.incumbent and gap.incumbent.value) == best, seed
        if gap.incumbent:
            brute_force.assert_is_plan(task, Question(), gap.incumbent.plan)
        symmetric += bool(Structure(task).symmetries)
        with_resources += resource_signs(task).any()
    assert 3 < symmetric < 12
    assert with_resources > 6


def test_more_of_a_resource_can_follow_every_plan():
    followed = 0
    for _, task in TASKS:
        for variable, sign in enumerate(resource_signs(task).tolist()):
            variables = list(task.numbers.variables)
            variables[variable] = variables[variable]._replace(
                initial=variables[variable].initial + 3 * sign
            )
            richer = replace(task, numbers=replace(task.numbers, variables=variables))
            for plan in islice(brute_force.plans(task, Question(max_length=3)), 5 * abs(sign)):
                brute_force.assert_is_plan(richer, Question(), plan)
                assert richer.plan_cost(plan) <= task.plan_cost(plan)
                followed += 1
    assert followed > 20


def test_numeric_pattern_databases_never_overestimate():
    informative = cut_off = 0
    tasks = [task for _, task in TASKS if task.features in PROJECTABLE][:60]
    for seed, task in enumerate([*tasks, *map(carriers, range(6))]):
        rng, structure = random.Random(seed), Structure(task)
        collection = NumericCollection(structure, task.costs, True)
        projector = NumericProjector(task, structure.ranges)
        variables = range(task.num_facts, task.num_facts + len(task.numbers.variables))
        items = [*range(task.num_fluents), *variables]
        choices = [each for size in (1, 2, 3, 4) for each in combinations(items, size)]
        for pattern in map(projector.closed, rng.sample(choices, min(5, len(choices)))):
            seen = pattern and projector.project(pattern)
            if explored := seen and finish(collection.explore(seen, rng.choice([12, 100]))):
                collection.keep_explored(explored)
                cut_off += explored.expanded < explored.nodes.count_[0]
        finish(NumericChooser(collection, True).choose(0.001))
        truths = distances(task, 60 if seed < len(tasks) else 10**6)
        truths = {s: cost for s, cost in truths.items() if is_small(s)}
        for state in list(truths)[:: 1 + len(truths) // 3]:
            collection.partition_for(packed(task, state))
        heuristic, words = collection.heuristic(), packed(task, task.initial_state())
        look_up = Kernel(heuristic.estimate).bind(heuristic.data, words)
        for state, truth in truths.items():
            words[:] = packed(task, state)
            estimate = look_up.interpret()
            assert estimate <= truth, seed
            informative += estimate > 0
    assert informative > 500
    assert cut_off > 20


def test_repetitions_never_overestimate():
    repeated = 0
    for task in [*(task for _, task in TASKS if task.features in PROJECTABLE), carriers(0)]:
        data = repetitions(task, task.costs, state_space(task))
        for state, truth in distances(task, 40).items():
            if is_small(state):
                estimate = Kernel(farthest_goal).bind(data, packed(task, state)).interpret()
                assert estimate <= truth
                repeated += estimate > task.costs.max()
    assert repeated > 30


def test_repetitions_count_the_raises_of_a_rate():
    task = load_problem("""(define (domain d) (:functions (x) (rate))
      (:action hire :effect (increase (rate) 1)) (:action fire :effect (decrease (rate) 2))
      (:action work :effect (increase (x) (* 3 (rate)))) (:action potter :effect (increase (x) 1)))
      (define (problem p) (:domain d) (:init (= (x) 0) (= (rate) 0)) (:goal (>= (x) 100)))""").task
    data = repetitions(task, task.costs, state_space(task))
    for x, rate in product((0, 41, 97, 100), (-3, 0, 1, 5, 40)):
        state = packed(
            task, task.derive([], [(x, rate)[v.name != "(x)"] for v in task.numbers.variables])
        )
        truth = min(k - (x - 100) // max(1, 3 * (rate + k)) for k in range(50))
        estimate = Kernel(farthest_goal).bind(data, state).interpret()
        assert estimate == truth if rate > 0 else 0 < estimate <= truth or x == 100


def single(effect, goal, price="1"):
    return load_problem((
        f"""(define (domain d) (:functions (x) (y) (spent))
          (:action a :parameters () :effect (and {effect} (increase (spent) {price})))
          (:action b :parameters () :effect (and (decrease (y) 1) (increase (spent) 1))))""",
        f"""(define (problem p) (:domain d) (:init (= (x) 1) (= (y) 0) (= (spent) 0))
          (:goal {goal}) (:metric minimize (spent)))""",
    )).task  # fmt: skip


def test_a_total_too_high_is_left_to_the_exact_search():
    task = single("(increase (x) 1)", "(> (x) 600)", price=f"(+ (x) {2**52})")
    gap = settled(astar, task, Question())
    assert not gap.is_settled
    assert gap.lower_bound <= 600 * 2**52


def test_two_comparisons_bound_a_variable_without_the_other():
    task = single("(increase (x) 1)", "(and (>= (+ (x) (y)) 9) (>= (- (x) (y)) 9))")
    x = [variable.name for variable in task.numbers.variables].index("(x)")
    seen = NumericProjector(task, Structure(task).ranges).project(frozenset([task.num_facts + x]))
    assert (
        brute_force.best_value(seen.task, Question(max_length=9, objective=Objective.LENGTH)) == 8
    )


@pytest.mark.parametrize(
    ("effect", "goal"),
    [
        ("(scale-up (x) 1000000)", f"(> (x) {10**30})"),
        ("(scale-down (x) 7)", "(< (x) 0.000000001)"),
    ],
)
def test_nothing_is_proved_once_a_number_is_inexact(effect, goal):
    task = single(effect, goal)
    gap = settled(astar, task, Question(max_length=12))
    assert not gap.is_settled
    assert gap.lower_bound <= 6


def twins(seed):
    """Two copies of a random problem. With an odd seed, the second is slightly altered."""
    sample, rng = random_problem(seed, bounded=True), random.Random(seed)
    names = {*sample.predicates, *sample.functions} - {"spent"}

    def renamed(node, is_altered=False):
        if isinstance(node, tuple):
            return tuple(renamed(part, is_altered) for part in node)
        if is_altered and rng.random() < 0.05:
            node = node + 1 if isinstance(node, Fraction) else {"<=": "<"}.get(node, node)
        return f"{node}2" if node in names else node

    return replace(
        sample,
        predicates=[*sample.predicates, *renamed(tuple(sample.predicates))],
        functions=sorted({*sample.functions, *renamed(tuple(sample.functions))}),
        start=tuple(part | frozenset(renamed(tuple(part))) for part in sample.start),
        actions=sample.actions | {f"{n}b": renamed(a, seed % 2) for n, a in sample.actions.items()},
        goal=("and", sample.goal, renamed(sample.goal)),
    ).problem.task


def test_the_mirror_image_of_a_run_is_a_run_of_the_same_cost():
    mirrored = 0
    for task in map(twins, range(24)):
        runs = brute_force.plans(replace(task, goal=task.goal[:0]), Question(max_length=2))
        for run, (facts, actions) in product(islice(runs, 30), Structure(task).symmetries):
            image = actions[list(run)].tolist()
            ends = [task.trajectory(each)[len(run)] for each in (run, image)]
            variables = facts[task.num_facts :] - task.num_facts
            assert set(facts[list(ends[0])]) == set(ends[1])
            assert tuple(values_in(ends[0])[v] for v in variables) == values_in(ends[1])
            assert task.plan_cost(run) == task.plan_cost(image)
            mirrored += image != list(run)
    assert mirrored > 100


@pytest.mark.parametrize(
    ("effect", "price", "sign"),
    [
        ("(assign (x) 7)", "1", 1),
        ("(assign (x) (- 9 (x)))", "1", 0),
        ("(increase (x) 1)", "(x)", 0),
        ("(increase (x) 1) (increase (y) (x))", "1", 0),
        ("(increase (x) 1) (decrease (y) (x))", "1", 1),
        ("(increase (x) 1) (decrease (y) (* (x) (x)))", "1", 0),
        ("(when (>= (x) 3) (increase (y) 1)) (increase (x) 1)", "1", 0),
    ],
)
def test_effects_that_read_a_resource_must_gain_by_more_of_it(effect, price, sign):
    task = single(effect, "(and (>= (x) 5) (<= (y) -2))", price)
    names = [variable.name for variable in task.numbers.variables]
    assert resource_signs(task)[names.index("(x)")] == sign


@pytest.mark.parametrize("altered", [None, "start", "limit", "step", "factor"])
def test_any_number_tells_two_variables_apart(altered):
    y = {key: 3 + 2 * (key == altered) for key in ("start", "limit", "step", "factor")}
    action = """(:action {0} :parameters () :precondition (< (* ({0}) ({0})) {1}0)
      :effect (increase ({0}) (+ {2} 1 (* {3} ({0})))))"""
    actions = action.format("x", 3, 3, 3) + action.format("y", y["limit"], y["step"], y["factor"])
    domain = f"(define (domain d) (:functions (x) (y)) {actions})"
    problem = f"""(define (problem p) (:domain d) (:init (= (x) 3) (= (y) {y["start"]}))
      (:goal (> (+ (x) (y)) 20)))"""
    assert len(Structure(load_problem((domain, problem)).task).symmetries) == (altered is None)
