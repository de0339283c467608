"""The grounder works out terms for all states at once, and the replay for one. They must agree."""

import heapq
import random
from fractions import Fraction
from itertools import count

import pytest

import satplan
from satplan import tuning
from satplan.goap import Action, ActionPlanner
from satplan.grounding.integers import with_numeric_integers
from satplan.model.calls import show_value
from satplan.task.numbers import values_in
from tests.goap.random_rules import moves, random_rules
from tests.goap.test_random_models import interpret_everything


def start_of(problem):
    return {name: value for (name, _), value in problem.model.values.items()}


@pytest.mark.parametrize("seed", range(30))
def test_both_ground_forms_follow_the_replay(seed):
    problem, rng = satplan.load_problem(random_rules(seed)), random.Random(seed)
    tasks = problem.task, with_numeric_integers(problem.model)
    values, states = start_of(problem), [task.initial_state() for task in tasks]
    for _ in range(12):
        facts = [f"{n} = {show_value(v)}" for n, v in sorted(values.items()) if v is not False]
        assert problem.describe_state(states[0]) == facts
        numbers = [values[variable.name[1:-1]] for variable in tasks[1].numbers.variables]
        assert list(values_in(states[1])) == numbers
        expected, is_goal = moves(problem.model, values)
        for task, state in zip(tasks, states, strict=True):
            costs = {
                name: Fraction(task.written_change(task.step_cost(action, state)))
                for action, name in enumerate(task.action_names)
                if task.is_applicable(action, state)
            }
            assert costs == {name: cost for name, (_, cost) in expected.items()}
            assert task.is_goal(state) == is_goal
        if not expected:
            break
        name = rng.choice([n for n in expected if expected[n][0] != values] or [*expected])
        values, action = expected[name][0], tasks[0].action_names.index(name)
        states = [task.successor(action, state) for task, state in zip(tasks, states, strict=True)]


def cheapest_ways(problem, most):
    order, seen = count(), {}
    queue = [(0, 0, start_of(problem))]
    while queue and len(seen) < most:
        cost, _, values = heapq.heappop(queue)
        if (key := tuple(values.values())) not in seen:
            seen[key] = None
            found, is_goal = moves(problem.model, values)
            yield values, cost, is_goal
            for after, price in found.values():
                heapq.heappush(queue, (cost + price, next(order) + 1, after))


@pytest.mark.parametrize("seed", range(100, 130))
def test_a_game_finds_the_cheapest_plan(seed, monkeypatch):
    interpret_everything(monkeypatch)
    monkeypatch.setattr(tuning, "GOAP_BLIND_STEPS", 1)
    rules, rng = random_rules(seed, state_costs=False), random.Random(seed)
    ways = list(cheapest_ways(satplan.load_problem(rules), 60))
    actions = [
        Action(name, entry["requires"], entry["effects"], entry["cost"], parameters=entry["for"])
        for name, entry in rules["actions"].items()
    ]
    declared = {key: rules[key] for key in ("variables", "objects", "tables", "let")}
    planner, start = ActionPlanner(actions, **declared), ways[0][0]
    for values, _, _ in rng.choices(ways, k=10):
        goal = dict(rng.sample(sorted(values.items()), rng.randint(1, 8)))
        best = next(cost for state, cost, _ in ways if goal.items() <= state.items())
        result = planner.plan(start, goal)
        assert Fraction(result.cost) == best
        assert planner.reaches(start, result.plan, goal)
    if best := [cost for _, cost, is_goal in ways if is_goal]:
        assert Fraction(planner.plan(start, rules["goal"]).cost) == best[0]
