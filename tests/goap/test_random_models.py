import random

import pytest

from satplan import tuning
from satplan.goap import Action, ActionPlanner, warm_up
from satplan.goap.search.workspace import Workspace
from tests.goap.models import meets, random_model, random_workshop, reachable, successor


def check_against_brute_force(seed, goals):
    variables, actions, start, goal_near = (random_workshop if seed % 2 else random_model)(seed)
    planner, states = ActionPlanner(actions, variables), list(reachable(variables, actions, start))
    rng = random.Random(seed)
    results = []
    for _ in range(goals):
        goal = goal_near(rng.choice(states[len(states) * 2 // 3 :])[0])
        best = next((cost for state, cost in states if meets(state, goal)), None)
        result = planner.plan(start, goal)
        assert (result.status, result.cost) == ("unsolvable" if best is None else "optimal", best)
        if result:
            state = start
            for action in result.plan:
                state = successor(variables, state, action)
            assert meets(state, goal)
            assert sum(action.cost for action in result.plan) == best
        assert planner.plan_many([start, start], [goal, {}]) == [result, ("optimal", [], 0)]
        results.append(result.plan and [action.name for action in result.plan])
    return results


def interpret_everything(monkeypatch):
    monkeypatch.setattr(Workspace, "_interpret", lambda self: self.call.interpret())


@pytest.mark.parametrize("first", range(0, 120, 30))
def test_plans_are_cheapest(first):
    warm_up()
    for seed in range(first, first + 30):
        check_against_brute_force(seed, 12)


def test_plans_are_cheapest_when_the_heuristic_and_pruning_start_at_once(monkeypatch):
    interpret_everything(monkeypatch)
    monkeypatch.setattr(tuning, "GOAP_BLIND_STEPS", 1)
    monkeypatch.setattr(tuning, "GOAP_FIRST_INTERVAL", 4)
    for seed in range(200, 230):
        check_against_brute_force(seed, 4)


def test_a_total_too_large_to_count_is_unknown_and_not_unsolvable(monkeypatch):
    interpret_everything(monkeypatch)
    chain = [Action(f"a{i}", {f"c{i}": True}, {f"c{i + 1}": True}) for i in range(9)]
    planner = ActionPlanner(chain)
    for number in range(len(chain)):  # stands in for millions of actions at the highest cost
        planner._build().prices[number] = 2**58
    for blind_steps in (1, 100):
        monkeypatch.setattr(tuning, "GOAP_BLIND_STEPS", blind_steps)
        assert planner.plan({"c0": True}, {"c9": True}).status == "unknown"
        assert planner.plan({"c0": True}, {"c2": True}).status == "optimal"


def test_the_interpreter_gives_the_very_same_plans(monkeypatch):
    warm_up()
    compiled = [check_against_brute_force(seed, 3) for seed in range(15)]
    interpret_everything(monkeypatch)
    assert [check_against_brute_force(seed, 3) for seed in range(15)] == compiled


@pytest.mark.parametrize("seed", range(25))
def test_the_task_has_the_meaning_of_the_model(seed):
    variables, actions, start, goal_near = random_model(seed)
    goal, rng = goal_near(start), random.Random(seed)
    problem = ActionPlanner(actions, variables).problem(start, goal)
    task = problem.task
    assert list(task.action_names) == [f"({action.name})" for action in actions]
    state, facts, walk = start, task.initial_state(), []
    for _ in range(40):
        shown = [
            f"{name} = {str(value).lower()}"
            for name, value in sorted(state.items())
            if name in problem.model.kinds
        ]
        assert problem.describe_state(facts) == [fact for fact in shown if "false" not in fact]
        assert task.is_goal(facts) == meets(state, goal) == problem.replay(walk).valid
        following = [successor(variables, state, action) for action in actions]
        applicable = [number for number, after in enumerate(following) if after is not None]
        assert applicable == [a for a in range(len(actions)) if task.is_applicable(a, facts)]
        if applicable:
            number = rng.choice(applicable)
            state, facts = following[number], task.successor(number, facts)
            walk.append(task.action_names[number])
