"""Operator counting with numbers, against the brute force and on tasks with known answers."""

import itertools
import random
from dataclasses import replace

import pytest

from satplan.frontends.load import load_problem
from satplan.options import Objective
from satplan.runtime.scheduler import finish
from satplan.solvers.lattice import indivisible
from satplan.strategies.job import Job
from satplan.strategies.numeric.operator_counting import operator_counting
from satplan.strategies.numeric.operator_counting.constraints import CountingProgram
from satplan.strategies.numeric.operator_counting.program import IntegerProgram, LinearRow
from satplan.strategies.numeric.operator_counting.projections import add_rates, find_projections
from satplan.strategies.numeric.operator_counting.sequencing import Sequencer
from satplan.task.features import CLASSICAL, NUMERIC
from satplan.task.question import Question
from tests.support import brute_force
from tests.support.random_numeric import random_numeric_tasks
from tests.support.random_tasks import random_question


def task_of(actions, start, goal):
    """Each action is a precondition and an effect. `spent` is the cost if any adds to it."""
    text = "".join(
        f"(:action a{i} :parameters () :precondition (and {needs}) :effect (and {does}))"
        for i, (needs, does) in enumerate(actions)
    )
    values = " ".join(f"(= ({name}) {start.get(name, 0)})" for name in [*"uvxyz", "spent"])
    domain = (
        "(define (domain d) (:predicates (p) (q) (r) (home) (mid) (far))"
        f"(:functions (u) (v) (x) (y) (z) (spent)) {text})"
    )
    metric = "(:metric minimize (spent))" * ("spent" in text)
    problem = f"(define (problem p) (:domain d) (:init (home) {values}) (:goal {goal}) {metric})"
    return load_problem((domain, problem)).task


def adds(**amounts):
    return " ".join(f"(increase ({name}) {amount})" for name, amount in amounts.items())


def counted(task, question, turns=None):
    job = Job.of(task, question)
    for _ in itertools.islice(operator_counting(job), turns):
        if job.gap.is_settled:
            break
    if job.gap.incumbent:
        brute_force.assert_is_plan(task, question, job.gap.incumbent.plan)
    return job.gap


def test_bounded_questions_agree_with_the_brute_force():
    settled = 0
    for seed, task in random_numeric_tasks(120, CLASSICAL | NUMERIC):
        question = replace(random_question(seed), no_revisit=False)
        if question.objective is Objective.STEPS:
            question = replace(question, objective=Objective.COST)
        if question.max_length is None:
            question = replace(question, max_length=4)
        gap, best = counted(task, question, 150), brute_force.best_value(task, question)
        assert best is None or gap.lower_bound <= best, seed
        if gap.bound.unsolvable:
            assert brute_force.best_value(task, Question(max_length=5)) is None, seed
        settled += gap.is_settled
    assert settled > 85


def test_the_counts_of_every_plan_meet_the_constraints():
    checked = projected = 0
    for seed, task in random_numeric_tasks(60, CLASSICAL | NUMERIC):
        plans = list(brute_force.plans(task, Question(max_length=4)))
        structure = Job.of(task, Question()).structure
        program = CountingProgram(structure)
        program.add_landmarks()
        for projection in finish(find_projections(program, structure, None)):
            program.achievers.append(projection.add_flow(program, program.counts))
            projected += 1
        for action in range(task.num_actions):
            program.add_checkpoint(action)
        for plan in random.Random(seed).sample(plans, min(len(plans), 2)):
            rows = [
                LinearRow({variable: sign}, sign * list(plan).count(action))
                for action, variable in program.counts.items()
                for sign in (1, -1)
            ]
            most = [min(limit, 50) for limit in program.most]
            assert finish(program.minimise({}, rows, most)).values, (seed, plan)
            checked += 1
    assert checked > 50
    assert projected > 1


def test_every_run_meets_the_demands_of_the_literals_that_it_ends_in():
    tight = 0
    for seed, task in random_numeric_tasks(150, CLASSICAL | NUMERIC):
        equation = CountingProgram(Job.of(task, Question()).structure).equation
        rng, run, state = random.Random(seed), [], task.initial_state()
        for action in rng.choices(range(task.num_actions), k=8 * bool(task.num_actions)):
            if task.is_applicable(action, state):
                run.append(action)
                state = task.successor(action, state)
            true = [2 * fact + (fact not in state) for fact in range(task.num_facts)]
            for gains, least, boundless in (*map(equation.demand, true), *equation.invariants()):
                total = sum(gains.get(each, 0) for each in run)
                assert total >= least or set(boundless) & set(run), seed
                tight += total == least != 0
    assert tight > 200


def test_a_saturated_limit_loses_no_solution():
    program = IntegerProgram()
    free, paid = program.new(), program.new()
    program.add({free: 1, paid: 100}, 500)
    most = [0, 1, 10, 10]
    assert finish(program.minimise({paid: 1}, [], most)).bound == 5
    assert finish(program.minimise({paid: 1}, [], most, [free])).bound == 0


def test_whole_solutions_against_enumeration():
    rng, answers = random.Random(0), set()
    for _ in range(150):
        rows = [
            LinearRow({v: rng.randint(-3, 3) for v in range(2)}, rng.randint(-3, 3)) for _ in "ab"
        ]
        exists = any(
            all(row.weights[0] * x + row.weights[1] * y == row.least for row in rows)
            for x, y in itertools.product(range(-18, 19), repeat=2)
        )
        pairs = [
            ({v: s * w for v, w in r.weights.items()}, s * r.least) for r in rows for s in (1, -1)
        ]
        factors = indivisible(pairs)
        assert (factors is None) == exists, rows
        if factors:
            assert sum(f * pairs[row][1] for row, f in factors.items()) % 1
            assert not any(sum(f * pairs[r][0][v] for r, f in factors.items()) % 1 for v in (0, 1))
        answers.add(exists)
    assert answers == {True, False}


def free_moves(*moves):
    return [("", adds(**move)) for move in moves]


DIAGONALS = free_moves(*({"x": x, "y": y} for x in (1, -1) for y in (1, -1)))
UNSOLVABLE = {
    "parity of a sum": (DIAGONALS, {}, "(and (= (x) 3) (= (y) 4))"),
    "parity in each case": (DIAGONALS, {}, "(and (= (x) 3) (or (= (y) 4) (= (y) -10)))"),
    "constant sum": (
        free_moves({"x": 17, "y": -19}, {"y": 23, "z": -29}, {"z": 29 * 19, "x": -17 * 23}),
        {},
        "(and (>= (x) 1) (>= (y) 0) (>= (z) 0))",
    ),
    "resource runs short": (
        [("(>= (x) 3)", adds(x=-3, y=2)), ("(>= (x) 5)", adds(x=-5, y=3)), ("", adds(z=1))],
        {"x": 1000},
        "(and (>= (y) 667) (>= (z) 1))",
    ),
    "each needs the other": (
        [("(>= (x) 1)", adds(x=-1, y=2)), ("(>= (y) 1)", adds(y=-1, x=2)), ("", adds(x=-1))],
        {},
        "(>= (y) 5)",
    ),
}


@pytest.mark.parametrize("objective", [Objective.COST, Objective.NONE])
@pytest.mark.parametrize("name", UNSOLVABLE)
def test_endless_tasks_without_a_plan(name, objective):
    assert counted(task_of(*UNSOLVABLE[name]), Question(objective=objective)).bound.unsolvable


def drive(source, target):
    return f"({source}) (>= (x) 1)", f"(not ({source})) ({target}) {adds(x=-1)}"


OPTIMA = {
    "long": (free_moves({"x": 1}, {"x": 7, "y": 1}, {"y": -2}), {}, "(= (x) (+ (y) 60001))", 10001),
    "free actions": (
        [
            ("", adds(x=5, spent=157)),
            ("(>= (x) 7)", adds(x=-7, y=2)),
            ("(>= (y) 44) (>= (x) 3)", adds(y=-44, x=-3, z=1)),
        ],
        {},
        "(>= (z) 1)",
        32 * 157,
    ),
    "there and back": (
        [*free_moves({"x": 3}, {"x": -2}), ("(>= (x) 300)", "(p)"), ("(<= (x) -100)", "(q)")],
        {},
        "(and (p) (q))",
        50 + 134 + 2,
    ),
    "a charge that is partly lost": (
        [("(>= (y) 10)", adds(x=1, y=-10)), ("", "(assign (y) 35)")],
        {},
        "(>= (x) 60)",
        60 + 20,
    ),
    "a speed to gain first": (
        [("(< (v) 10)", adds(v=1)), ("", adds(x="(v)"))],
        {},
        "(>= (x) 5000)",
        10 + 500,
    ),
}


@pytest.mark.parametrize("name", OPTIMA)
def test_known_optima(name):
    *parts, best = OPTIMA[name]
    gap = counted(task_of(*parts), Question(), 2000)
    assert gap.lower_bound == gap.incumbent.value == best


@pytest.mark.parametrize("seed", range(8))
def test_every_plan_meets_the_goal_at_the_rates_of_its_flow(seed):
    rng = random.Random(seed)
    a, b, c = (rng.choice([-2, -1, 1, 3]) for _ in "abc")
    actions = [
        ("(< (v) 2)", adds(v=1, y="(v)")),
        ("(> (v) -1)", adds(v=-1, y="(* 2 (v))")),
        ("", adds(x=f"(+ (* {a} (v)) 1)", y=b)),
        ("", adds(x=f"(* {c} (v) (v))", z=1)),
    ]
    task = task_of(actions, {}, f"(and (> (+ (x) (y)) {seed % 2}) (>= (z) 1))")
    structure = Job.of(task, Question()).structure
    program = CountingProgram(structure)
    flows = finish(find_projections(program, structure, None))
    for flow in flows:
        flow.add_flow(program, program.counts)
    before = len(program.rows)
    add_rates(program, flows)
    assert len(program.rows) > before
    plans = {tuple(sorted(plan)) for plan in brute_force.plans(task, Question(max_length=4))}
    assert plans
    for plan in plans:
        rows = [
            LinearRow({variable: sign}, sign * plan.count(action))
            for action, variable in program.counts.items()
            for sign in (1, -1)
        ]
        assert finish(program.minimise({}, rows, [min(n, 9) for n in program.most])).values, plan


def test_an_order_with_a_number_past_the_limit_is_only_passed_over():
    actions = [("", f"(scale-up (x) (x)) {adds(y=1)}")]
    task = task_of(actions, {"x": 2}, "(and (>= (y) 30) (>= (x) 17))")
    gap = counted(task, Question(), 300)
    assert gap.lower_bound == 30
    assert not gap.is_settled


def test_a_free_plan_too_long_to_find_is_not_ruled_out():
    actions = [("", adds(x=1)), ("", adds(x=10**7, spent=1))]
    gap = counted(task_of(actions, {}, "(>= (x) 10000000)"), Question(), 200)
    assert gap.lower_bound == 0


def test_an_exact_length():
    task = task_of(free_moves({"x": 1}, {"x": -1}), {}, "(= (x) 10)")
    assert len(counted(task, Question(1000, 1000)).incumbent.plan) == 1000
    odd = counted(task, Question(1001, 1001))
    assert odd.is_settled
    assert not odd.incumbent
    assert not odd.bound.unsolvable


def test_fuel_depots_need_the_place_and_the_load_together():
    actions = [drive("home", "mid"), drive("mid", "home"), drive("mid", "far")]
    actions += [
        ("(home) (<= (x) 3)", adds(x=1)),
        ("(mid) (>= (x) 1)", adds(x=-1, y=1)),
        ("(mid) (<= (x) 3) (>= (y) 1)", adds(x=1, y=-1)),
    ]
    task = task_of(actions, {}, "(and (far) (>= (y) 9))")
    gap = counted(task, Question())
    assert gap.lower_bound == gap.incumbent.value == 4 * 8 + 3 + 3


@pytest.mark.parametrize("seed", range(5))
def test_errands_on_a_grid_where_some_moves_are_free(seed):
    rng = random.Random(seed)
    actions = [
        (
            f"({'<' if step > 0 else '>'} ({axis}) {4 * (step > 0)})",
            adds(**{axis: step, "spent": rng.choice([0, 1, 2])}),
        )
        for axis in "xy"
        for step in (1, -1)
    ]
    for fact in "pqr":
        actions.append((f"(= (x) {rng.randint(0, 4)}) (= (y) {rng.randint(0, 4)})", f"({fact})"))
    task = task_of(actions, {"x": 2, "y": 2}, "(and (p) (q) (r))")
    gap = counted(task, Question())
    assert gap.is_settled
    brute_force.assert_settled_rightly(gap)


def test_a_truck_fetches_before_it_delivers():
    """No guard keeps the room in the truck from growing, but the state equation does."""
    actions = [(f"({a})", f"(not ({a})) ({b})") for a, b in [("home", "far"), ("far", "home")]]
    actions += [
        ("(far) (>= (x) 1)", adds(x=-1, y=1)),
        ("(home) (>= (y) 1)", adds(x=1, y=-1, z=1)),
    ]
    gap = counted(task_of(actions, {"x": 3}, "(>= (z) 100)"), Question())
    assert gap.lower_bound == gap.incumbent.value == 200 + 2 * 34


def test_patterns_sequence_within_the_counts():
    actions = [("(<= (x) 0)", adds(x=10)), ("(>= (x) 1)", adds(x=-1, y=1))]
    job = Job.of(task_of(actions, {}, "(>= (y) 30)"), Question())
    sequencer = Sequencer(CountingProgram(job.structure), job.gap)
    assert not finish(sequencer.by_patterns([2, 30], limits=True))
    assert finish(sequencer.by_patterns([3, 30], limits=True))
    assert job.gap.incumbent.plan == (0, *[1] * 10) * 3
