"""Whatever the witness, a row that the checker derives from it holds of every plan."""

import random
from contextlib import suppress
from itertools import chain

import numpy as np
import pytest

from satplan.rows import Rows
from satplan.strategies.operator_counting.cutting_planes import FAMILIES
from satplan.strategies.operator_counting.program import Point
from satplan.task import holds
from satplan.transforms.strips import to_strips
from satplan.verify.checker.audit import Audit, Rejected
from satplan.verify.checker.bounds import Bounds
from satplan.verify.checker.counting.cases import Cases
from satplan.verify.checker.counting.constraints import Constraints
from satplan.verify.checker.denial import Denial
from satplan.verify.checker.invariants import Invariants
from satplan.verify.provers import Obligation
from satplan.verify.provers.counting.witnesses import Witnesses, place
from satplan.verify.provers.reductions import reduce
from tests.operator_counting.tasks import finish, random_towers, reachable, varied_task
from tests.support.random_tasks import make_task, random_task


def ints(*values):
    return np.array(values, np.int64)


class Plans:
    """All plans of a task, with every case that each of their moves falls under."""

    def __init__(self, task, cases):
        states, *edges = reachable(task)
        end = len(states)
        goals = [i for i, state in enumerate(states) if task.is_goal(state)]
        edges = list(zip(*edges, strict=True))
        if cases.ended in cases.goal:
            edges, goals = edges + [(i, task.num_actions, end) for i in goals], [end]
        self.ends, moves = np.isin(np.arange(end + 1), goals), []
        for source, action, target in edges:
            own = np.flatnonzero(cases.origins == action)
            met = [case for case in own if holds(cases.needs[case], states[source])]
            assert met, "the cases do not cover a move"
            moves += [(source, case, target) for case in met]
        self.moves, self.num_cases = np.array(moves, int).reshape(-1, 3).T, len(cases.origins)

    def meet(self, row):
        """By Bellman and Ford."""
        amounts = np.array([row.weights.get(case, 0) for case in range(self.num_cases)])
        rest, (sources, cases, targets) = np.where(self.ends, 0.0, np.inf), self.moves
        for _ in range(len(rest) + 1):
            before = rest.copy()
            np.minimum.at(rest, sources, amounts[cases] + before[targets])
            if (rest == before).all():
                return rest[0] >= row.least
        return rest[0] == np.inf


def stray_witnesses(task, cases, rng):
    literals = [*range(2 * task.num_fluents), cases.ended, cases.ended ^ 1]
    start = [lit for lit in literals if cases.start >> lit & 1]
    others = [lit ^ 1 for lit in start]
    goals = [lit for lit in cases.goal if lit in literals] or others

    def some(pool, least, most):
        return rng.choices(pool, k=rng.randint(least, most))

    yield Constraints(balances=Rows.of([some(literals, 1, 3)]))
    zone = some(goals, 0, 1) + some(others, 0, 4)
    pairs = chain(*(some(goals + others, 1, 1) + some(literals, 1, 1) for _ in range(4)))
    yield Constraints(zones=Rows.of([zone]), pairs=Rows.of([[*pairs] * rng.randint(0, 1)]))
    for _ in range(3):
        links = [
            some(start + others[:1], 1, 1) + some(goals, 1, 1) for _ in range(rng.randint(1, 2))
        ]
        yield Constraints(cycles=Rows.of([[*chain(*links)]]), starts=ints(*start))


def test_rows_from_stray_witnesses_hold_of_every_plan():
    tasks = [*map(varied_task, range(40)), *(random_task(seed, True) for seed in range(100))]
    derived = {"balances": 0, "zones": 0, "pairs": 0, "cycles": 0}
    for seed, task in enumerate(tasks):
        rng, everything = random.Random(seed), range(task.num_actions + 1)
        split = rng.choice([[], everything, rng.sample(everything, 2)])
        cases = Cases(task, Obligation(task, Bounds()).invariants, ints(*split))
        plans = Plans(task, cases)
        for witness in chain(*(stray_witnesses(task, cases, rng) for _ in range(8))):
            with suppress(Rejected):
                (row,) = witness.rows(cases, Audit())
                assert plans.meet(row), (seed, witness)
                for name in derived:
                    derived[name] += bool(len(getattr(witness, name).items))
    assert min(derived.values()) > 20, derived


@pytest.mark.parametrize("name", FAMILIES)
def test_the_checker_follows_each_family_at_full_strength(name):
    followed = 0
    for seed, task in enumerate([*map(varied_task, range(27)), *map(random_towers, range(8))]):
        _, obligation = reduce(Denial.of(task, Bounds()))
        task, rng = obligation.task, np.random.default_rng(seed)
        strips = to_strips(task, obligation.structure, task.costs)
        if task.conditional or task.rules or not strips.num_actions:
            continue
        counts = rng.random(strips.num_actions) * (rng.random(strips.num_actions) < 0.3)
        counts /= 16 if name == "cyclic-landmarks" else 1
        found = FAMILIES[name].prepare(strips)(Point(counts, strips.weights, rng))
        found, witnesses = sorted(found, key=place), Witnesses(task, strips)
        cases = Cases(task, obligation.invariants, ints())
        rows = finish(witnesses.of(found)).rows(cases, Audit())
        for constraint, row in zip(found, rows, strict=True):
            terms, signs, least = constraint.inequality
            theirs = np.bincount(terms, signs, strips.num_actions)
            assert all(row.weights.get(a, 0) <= factor for a, factor in enumerate(theirs)), seed
            assert row.least >= least
            followed += 1
    assert followed >= 5


# Fluent 0 is lost for 1, which is the goal. Fluent 2 stays true, and fact 3 is derived from 1.
TRADE = make_task([True, False, True], [2], [([0], [1, 2], 1)], rules=[(3, [2], 0)], num_derived=1)


def one(*items):
    return Rows.of([items])


@pytest.mark.parametrize(
    ("witness", "reason"),
    [
        (Constraints(balances=one(6)), "a literal of a constraint is out of range"),
        (Constraints(zones=one(2, 6), pairs=one()), "a literal of a constraint is out of range"),
        (Constraints(zones=one(2), pairs=one(6, 2)), "a literal of a constraint is out of range"),
        (Constraints(cycles=one(0, 99)), "a literal of a constraint is out of range"),
        (Constraints(starts=ints(-1)), "a literal of a constraint is out of range"),
        (Constraints(balances=one()), "a balance has no literal"),
        (Constraints(zones=one(2)), "zones and their pairs do not match"),
        (Constraints(zones=one(2), pairs=one(2)), "a pair is incomplete"),
        (Constraints(cycles=one(0)), "a pair is incomplete"),
        (Constraints(zones=one(0, 2), pairs=one()), "the start lies in a zone"),
        (Constraints(zones=one(2), pairs=one(0, 4)), "the start lies in a zone"),
        (Constraints(zones=one(5), pairs=one()), "the goal may lie outside a zone"),
        (Constraints(zones=one(), pairs=one(2, 5)), "the goal may lie outside a zone"),
        (Constraints(cycles=one()), "a cycle has no link"),
        (Constraints(cycles=one(0, 2), starts=ints(0)), "the order of a cycle is not forced"),
        (Constraints(cycles=one(0, 2), starts=ints(1)), "a literal does not hold at the start"),
        (Constraints(cycles=one(0, 2), starts=ints(*[0] * 1024)), "too many events"),
    ],
)
def test_a_forged_witness_is_rejected(witness, reason):
    with pytest.raises(Rejected, match=reason):
        witness.rows(Cases(TRADE, Invariants(TRADE), ints()), Audit())


@pytest.mark.parametrize("action", [-1, 2])
def test_only_actions_and_the_goal_are_split(action):
    with pytest.raises(Rejected, match="an action to split is out of range"):
        Cases(TRADE, Invariants(TRADE), ints(action))


def test_a_goal_with_cases_demands_only_what_they_share():
    rules = [(3, [0, 2], 0), (3, [0, 4], 0)]
    task = make_task([False] * 3, [6], [([], [0, 2], 1)], rules=rules, num_derived=1)
    cases = Cases(task, Invariants(task), ints(1))
    rows = Constraints(balances=Rows.of([[0], [2], [4], [cases.ended]])).rows(cases, Audit())
    assert [row.least for row in rows] == [1, 0, 0, 1]


def test_an_action_with_too_many_cases_is_left_whole():
    def cases_with(switches):
        effects = [(0, [2 * i], 2 * switches) for i in range(switches)]
        task = make_task([False] * (switches + 1), [2 * switches], [([], [], 1)], effects)
        return len(Cases(task, Invariants(task), ints(0)).origins)

    assert (cases_with(3), cases_with(40)) == (8, 1)


def test_the_cases_of_all_actions_are_limited(monkeypatch):
    task = make_task([False] * 2, [2], [([], [], 1)] * 2, [(0, [0], 2), (1, [0], 2)])
    monkeypatch.setattr("satplan.verify.checker.counting.cases.MAX_CASES", 1)
    assert len(Cases(task, Invariants(task), ints(0)).origins) == 3
    with pytest.raises(Rejected, match="too many cases"):
        Cases(task, Invariants(task), ints(0, 1))
