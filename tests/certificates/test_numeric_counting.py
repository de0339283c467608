"""Operator counting with numbers: true claims are proved, and no witness rules out a real plan."""

import random
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import islice

import numpy as np
import pytest

from satplan.options import Objective
from satplan.rows import Rows
from satplan.runtime.scheduler import finish
from satplan.strategies.evidence import Evidence
from satplan.strategies.job import Job
from satplan.strategies.numeric.operator_counting import operator_counting
from satplan.strategies.numeric.refined import Refined
from satplan.task.features import CLASSICAL, NUMERIC
from satplan.task.polynomials import ONE, Polynomial
from satplan.task.question import Question
from satplan.verify.checker.audit import Audit, Rejected
from satplan.verify.checker.bounds import Bounds, Measure
from satplan.verify.checker.branching import Inequality, System
from satplan.verify.checker.checker import verify_no_plan
from satplan.verify.checker.denial import Denial
from satplan.verify.checker.numeric.counting import flows
from satplan.verify.checker.numeric.counting.equation import StateEquation
from satplan.verify.checker.numeric.counting.flows import Projection
from satplan.verify.checker.numeric.counting.orders import beyond
from satplan.verify.checker.numeric.counting.program import Program
from satplan.verify.checker.numeric.induction import Claim, Reachable
from satplan.verify.provers import Obligation
from satplan.verify.provers.branching import find_tree
from satplan.verify.provers.numeric.counting import count_with_numbers, is_counted
from satplan.verify.provers.numeric.counting.attempt import attempt, invariants_of
from satplan.verify.provers.numeric.induction import for_file
from tests.numeric.test_counting import OPTIMA, UNSOLVABLE, adds, drive, free_moves, task_of
from tests.support import brute_force
from tests.support.random_numeric import random_numeric_tasks

BARE = Refined(0, [], [], [])


def within(turns, work):
    try:
        for _ in range(turns):
            next(work)
    except StopIteration as end:
        return end.value
    return None


def is_accepted(task, bounds, proof):
    try:
        verify_no_plan(task, bounds, proof, Audit())
    except Rejected:
        return False
    return True


def errands(seed):
    """A walk on a grid at a speed, with a load, and with places that rules describe."""
    rng = random.Random(seed)
    x, y = rng.randint(0, 2), rng.randint(0, 1)
    actions = [
        ("(< (x) 2)", adds(x=1, spent=rng.randint(0, 2))),
        ("(> (x) 0)", adds(x=-1, spent=rng.randint(1, 2))),
        ("(< (v) 2) (home)", adds(v=1, spent=1)),
        (f"(= (x) {x})", adds(y=f"(- (v) {y})", spent="(v)")),
        (f"(or (>= (x) 2) (>= (y) {rng.randint(1, 2)}))", "(p) (not (home))"),
        (f"(<= (x) {y}) (>= (v) {rng.randint(0, 1)})", f"(q) (when (p) (and {adds(y=-1)}))"),
    ]
    goal = rng.choice(["(p)", "(q)", "(>= (y) 2)", "(or (and (p) (q)) (< (y) 0))", "(= (x) 2)"])
    return task_of(actions, {"x": 1}, f"(and {goal} (not (and (home) (= (y) 0))))")


def random_system(task, bounds, rng):
    """From witnesses of every kind, chosen blindly."""
    reachable = invariants_of(Obligation(task, bounds))
    program, cuts = Program(StateEquation(Denial.of(task, bounds), reachable)), []

    def some(items):
        return [item for item in items if rng.random() < 0.5]

    def maybe(derive, *witness):
        try:
            return [derive(*witness)]
        except Rejected:
            return []

    for _ in range(3):
        numbers = {v: r for v, r in some(enumerate(reachable.ranges)) if r[1] - r[0] < 9}
        fluents, travel = (set(some(range(n))) for n in (task.num_fluents, task.num_actions))
        for projection in maybe(Projection, program.equation, fluents, numbers, travel):
            program.add_flow(projection, [rng.randint(0, 3) for _ in range(task.num_actions)])
            for _ in range(4):
                zone = set(some(range(len(projection.values))))
                cuts += maybe(program.entrance, len(program.flows) - 1, zone)
    program.add_invariants()
    program.add_goal()
    for action in some(range(task.num_actions)):
        program.add_checkpoint(action, task.preconditions.row(action).tolist())
    program.add_bounds(bounds)
    read = [*task.goal.tolist(), *task.preconditions.items.tolist()]
    for _ in range(8 * bool(read)):
        cuts += maybe(program.landmark, rng.choices(read, k=rng.randint(1, 2)))
    for _ in range(3):
        cuts += maybe(beyond, task, bounds, some([*range(task.num_actions)] * 2))
    return System(program.rows, program.disjunctions + cuts)


def test_the_counts_of_a_plan_meet_the_constraints_of_any_witnesses():
    tasks = [task for _, task in random_numeric_tasks(70, CLASSICAL | NUMERIC)]
    checked = 0
    for seed, task in enumerate([*tasks, *map(errands, range(25))]):
        rng, plans = random.Random(seed), list(brute_force.plans(task, Question(max_length=4)))
        for plan in rng.sample(plans, min(4, len(plans))):
            bounds = Bounds(len(plan), len(plan), task.plan_cost(plan))
            rows, disjunctions = random_system(task, bounds, rng)
            for action in range(task.num_actions):
                rows += [Inequality({action: s}, s * plan.count(action)) for s in (1, -1)]
            assert not within(300, find_tree(System(rows, disjunctions))), (seed, plan)
            checked += 1
    assert checked > 200


FIRST = Polynomial.variable(0)
TRAPS = {
    "an effect that need not fire": (
        [("", "(p) (when (q) (and (decrease (x) 1)))"), ("", "(q)")],
        "(and (p) (>= (x) 0))",
        [],
        1,
    ),
    "constant steps in a square": ([("", adds(x=1))], "(>= (* (x) (x)) 4)", [], 2),
    "a multiple that is negative": ([("", adds(x=-2))], "(<= (x) -2)", [Claim(FIRST, 1)], 1),
    "a rate gained by travel": (
        [("(< (v) 2)", adds(v=1)), ("", adds(x="(v)"))],
        "(>= (x) 6)",
        [Claim(FIRST), Claim(ONE * 2 - FIRST)],
        5,
    ),
}


@pytest.mark.parametrize("name", TRAPS)
def test_the_shortest_plan_fits_and_no_shorter_one(name):
    actions, goal, claims, shortest = TRAPS[name]
    task = task_of(actions, {}, goal)
    assert brute_force.best_value(task, Question(max_length=5)) == shortest
    for length in (0, shortest):
        bounds, reachable = Bounds(0, length), Reachable(task, claims, [])
        assert not list(reachable.unproved())
        program = Program(StateEquation(Denial.of(task, bounds), reachable))
        if reachable.ranges[0] == (0, 2):
            program.add_flow(Projection(program.equation, set(), {0: (0, 2)}, {0}), [1, 1])
            program.disjunctions += [program.entrance(0, zone) for zone in ({1}, {2})]
        program.add_invariants()
        program.add_goal()
        program.add_bounds(bounds)
        found = finish(find_tree(System(program.rows, program.disjunctions)))
        assert bool(found) == (length < shortest)


def test_random_true_claims_are_proved_and_their_proofs_prove_no_more():
    claims = proved = 0
    for seed, task in random_numeric_tasks(60, CLASSICAL | NUMERIC):
        best = brute_force.best_value(task, Question(max_length=4))
        true, false = Bounds(0, 4), None
        if best is not None:
            true, false = Bounds(0, 4, best, is_strict=True), Bounds(0, 4, best)
            assert not within(300, attempt(Obligation(task, false), BARE)), seed
        claims += 1
        if proof := within(300, attempt(Obligation(task, true), BARE)):
            proved += 1
            assert is_accepted(task, true, proof), seed
            assert not (false and is_accepted(task, false, proof)), seed
    assert proved > 0.9 * claims


DEPOTS = [
    *(drive(*way) for way in [("home", "mid"), ("mid", "home"), ("mid", "far")]),
    ("(home) (<= (x) 3)", adds(x=1)),
    ("(mid) (>= (x) 1)", adds(x=-1, y=1)),
    ("(mid) (<= (x) 3) (>= (y) 1)", adds(x=1, y=-1)),
]
TRUCK = [
    *((f"({a})", f"(not ({a})) ({b})") for a, b in [("home", "far"), ("far", "home")]),
    ("(far) (>= (x) 1)", adds(x=-1, y=1)),
    ("(home) (>= (y) 1)", adds(x=1, y=-1, z=1)),
]
WELL = [
    ("(< (x) 9)", adds(x=1)),
    ("(> (x) 0)", adds(x=-1)),
    ("(= (x) 8) (< (y) 3)", adds(y=1, u=1)),
    ("(= (x) 1) (> (y) 0)", adds(y=-1, z=1)),
]
KNOWN = OPTIMA | {
    "depots": (DEPOTS, {}, "(and (far) (>= (y) 9))", 38),
    "truck": (TRUCK, {"x": 3}, "(>= (z) 100)", 268),
    "well": (WELL, {}, "(and (>= (z) 7) (>= (u) 1))", 14 + 1 + 6 * 7),
    "large amounts": (
        free_moves({"x": 10**9 + 7, "y": -3}, {"x": -5, "y": 10**9 + 9}),
        {},
        f"(and (>= (x) {10**12}) (>= (y) {10**12}))",
        2000,
    ),
}


@cache
def known_proof(name):
    *parts, best = KNOWN[name]
    task = task_of(*parts)
    bounds = Bounds(max_cost=best - 1)
    return task, bounds, finish(count_with_numbers(Obligation(task, bounds)))


@pytest.mark.parametrize("name", KNOWN)
def test_known_optima_are_proved_and_no_changed_witness_proves_more(name):
    task, bounds, proof = known_proof(name)
    assert is_accepted(task, bounds, proof)
    false, rng = replace(bounds, max_cost=bounds.max_cost + 1), random.Random(0)
    assert not is_accepted(task, false, proof)
    for _ in range(25):
        assert not is_accepted(task, false, mutated(proof, rng))


def mutated(part, rng):
    change = rng.choice([-1, 1, 2, 2**30])
    if isinstance(part, int):
        return part + change
    if isinstance(part, Rows):
        rows = part.lists()
        row = rng.choice([*rows, (new := [])])
        row[(at := rng.randint(0, len(row))) : at + rng.randint(0, 1)] = [rng.randint(0, 9)]
        return Rows.of(rows + [new] * bool(new))
    if isinstance(part, tuple):
        field = rng.choice(part._fields)
        return part._replace(**{field: mutated(getattr(part, field), rng)})
    changed = part.copy()
    if len(changed):
        changed[rng.randrange(len(changed))] += change
    return changed


@pytest.mark.parametrize("name", UNSOLVABLE)
def test_endless_tasks_without_a_plan(name):
    task = task_of(*UNSOLVABLE[name])
    assert is_accepted(task, Bounds(), finish(count_with_numbers(Obligation(task, Bounds()))))


def test_an_exact_length_of_the_wrong_parity():
    task, bounds = task_of(free_moves({"x": 1}, {"x": -1}), {}, "(= (x) 10)"), Bounds(1001, 1001)
    proof = finish(count_with_numbers(Obligation(task, bounds)))
    assert is_accepted(task, bounds, proof)
    assert not is_accepted(task, Bounds(1000, 1001), proof)


def test_costs_that_fall_and_are_not_whole():
    actions = [("(< (x) 50)", adds(x=1, spent="(- (/ (v) 3) 1)")), ("(< (v) 1)", adds(v=1))]
    task = task_of(actions, {}, "(>= (x) 1)")
    best = task.cost_in_units(Fraction(-50))
    bounds = Bounds(max_cost=best, is_strict=True)
    proof = finish(attempt(Obligation(task, bounds), BARE))
    assert is_accepted(task, bounds, proof)
    assert not is_accepted(task, Bounds(max_cost=best), proof)


def test_the_strategy_hands_over_what_its_bound_rests_on():
    task, bounds, _ = known_proof("depots")
    job = Job.of(task, question := Question(objective=Objective.COST))
    job = replace(job, evidence=Evidence(job.structure, question))
    list(islice(operator_counting(job), 2000))
    obligation = Obligation(task, bounds, evidence=job.evidence)
    assert is_counted(obligation)
    assert not is_counted(replace(obligation, bounds=Bounds(max_cost=38)))
    assert is_accepted(task, bounds, finish(count_with_numbers(obligation)))
    assert job.evidence.latest(Refined).projections


def test_a_limit_needs_its_own_tree():
    task, bounds, proof = known_proof("truck")
    limits = proof.refinements.limits
    claims = [Claim(limit - ONE) for limit in limits.polynomials.read(task)]
    assert claims
    forged = limits._replace(polynomials=for_file(Reachable(task, claims, ())).polynomials)
    with pytest.raises(Rejected, match="tree"):
        forged.ranges(
            StateEquation(Denial.of(task, bounds), invariants_of(Obligation(task, bounds))), Audit()
        )


ONE_EMPTY = Rows.of([[]])
ALONE = {"fluents": ONE_EMPTY, "numbers": ONE_EMPTY, "travel": ONE_EMPTY}
FORGERIES = [
    ({"travel": Rows.of([[], [], []])}, "do not pair up"),
    (dict.fromkeys(ALONE, Rows.of([[]] * 300)), "too many projections"),
    ({"checkpoints": Rows.of([[0]] * 65)}, "too many projections or checkpoints"),
    (ALONE | {"fluents": Rows.of([[99]])}, "fluent of a projection"),
    (ALONE | {"numbers": Rows.of([[99]])}, "projected variable"),
    (ALONE | {"numbers": Rows.of([[0, 1]])}, "over the limit of size"),
    ({"measure": Measure.LENGTH}, "bound that the claim does not have"),
    ({"checkpoints": ONE_EMPTY}, "has no action"),
    ({"checkpoints": Rows.of([[99]])}, "has no action"),
    ({"checkpoints": Rows.of([[0, 99]])}, "that its action lacks"),
    ({"landmarks": Rows.of([[99]])}, "landmark's literal"),
    ({"entrances": ONE_EMPTY}, "has no projection"),
    ({"entrances": Rows.of([[7, 1]])}, "zone of a projection"),
    ({"entrances": Rows.of([[0, 0]])}, "zone of a projection"),
    ({"supplies": Rows.of([[*range(6)] * 20])}, "too many orders"),
]


@pytest.mark.parametrize(("changes", "reason"), FORGERIES)
def test_a_forged_witness_is_rejected(changes, reason, monkeypatch):
    task, bounds, proof = known_proof("depots")
    monkeypatch.setattr(flows, "MAX_TRANSITIONS", 2000)
    if changes.keys() <= set(proof.refinements._fields):
        changes = {"refinements": proof.refinements._replace(**changes)}
    with pytest.raises(Rejected, match=reason):
        verify_no_plan(task, bounds, proof._replace(**changes), Audit())


@pytest.mark.parametrize(
    ("name", "limit"), [("depots", "MAX_LEGS"), ("there and back", "MAX_BEFORE")]
)
def test_limits_of_size(name, limit, monkeypatch):
    claim = known_proof(name)
    monkeypatch.setattr(f"satplan.verify.checker.numeric.counting.program.{limit}", 1)
    with pytest.raises(Rejected, match="too many"):
        verify_no_plan(*claim, Audit())


def test_witnesses_that_the_task_does_not_bear_out():
    actions = [("", "(scale-up (x) (x)) (when (>= (x) 5) (p))"), ("", adds(y="(x)"))]
    task = task_of(actions, {"x": 2}, "(and (p) (>= (y) 1))")
    equation = StateEquation(Denial.of(task, Bounds()), Reachable(task, [], []))
    x, y = ({variable: (-np.inf, np.inf)} for variable in range(2))
    for fluents, numbers, reason in [
        ({0}, {}, "outside"),
        (set(), y, "outside"),
        (set(), x, "large"),
    ]:
        with pytest.raises(Rejected, match=reason):
            Projection(equation, fluents, numbers, set())
    with pytest.raises(Rejected, match="may hold at the start"):
        Program(equation).landmark([int(task.goal[0]) ^ 1])
    with pytest.raises(Rejected, match="ordered into a plan"):
        beyond(task, Bounds(), [0, 0, 0, 1])
    with pytest.raises(Rejected, match="digits"):
        beyond(task, Bounds(), [0] * 40)
    assert equation.to_keep(Polynomial.variable(1)).boundless == [1]


def test_the_values_that_a_projection_stores_count_against_its_limit(monkeypatch):
    task = task_of([("(< (x) 9)", adds(x=1, y=1, v=1))], {}, "(>= (+ (x) (y) (v)) 99)")
    equation = StateEquation(Denial.of(task, Bounds()), Reachable(task, [], []))
    numbers = dict(enumerate(equation.reachable.ranges))
    assert len(Projection(equation, set(), numbers, set()).values) == 10
    monkeypatch.setattr(flows, "MAX_TRANSITIONS", 30)
    with pytest.raises(Rejected, match="over the limit"):
        Projection(equation, set(), numbers, set())
