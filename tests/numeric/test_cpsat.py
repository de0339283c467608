"""The step-indexed encodings of numeric tasks, against the brute force."""

import random
from collections import Counter
from itertools import product

from satplan.encoding.numeric_actions import NumericActions
from satplan.encoding.numeric_pattern import PatternRun
from satplan.solvers.cpsat import CpSat
from satplan.solvers.solver import BeyondSolver
from satplan.task.features import CLASSICAL, NUMERIC
from satplan.task.ranges import ranges_of
from tests.support.random_numeric import random_numeric_tasks


def legal_runs(task, pattern, limits):
    for counts in product(*(range(limit + 1) for limit in limits)):
        plan = [a for a, count in zip(pattern, counts, strict=True) for _ in range(count)]
        if len(states := task.trajectory(plan)) > len(plan):
            yield tuple(plan), states[-1]


def test_the_models_of_a_pattern_are_its_legal_runs():
    seen = Counter()
    for seed, task in random_numeric_tasks(150, CLASSICAL | NUMERIC):
        if not task.num_actions:
            continue
        actions, solver = NumericActions(task, ranges_of(task)), CpSat()
        pattern = random.Random(seed).choices(range(task.num_actions), k=3)
        run = PatternRun(solver, actions)
        arithmetic, found = run.arithmetic, {}
        try:
            for action in pattern:
                run.append(action, 3)
            facts = [run.holds(2 * fact) for fact in range(task.num_facts)]
        except BeyondSolver:
            continue
        while solver.solve():
            plan = tuple(run.plan())
            true = {fact for fact, holds in enumerate(solver.values(facts)) if holds}
            found[plan] = true, tuple(map(arithmetic.value, run.values)), arithmetic.value(run.cost)
            chosen = [(count, arithmetic.value(count)) for _, count in run.counts]
            solver.add_clause([-arithmetic.is_zero(count | {1: -n}) for count, n in chosen])
        limits = [3 if actions.action(a).may_repeat else 1 for a in pattern]
        assert found == {
            plan: (set(end), getattr(end, "values", ()), task.plan_cost(plan))
            for plan, end in legal_runs(task, pattern, limits)
        }, seed
        seen.update(tasks=1, repeating=max(map(len, found)) > 3)
    assert seen["tasks"] > 120 and seen["repeating"] > 20
