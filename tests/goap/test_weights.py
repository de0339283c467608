"""Plans within a weight, the best plan so far, and searches that pause."""

import math
import random
from fractions import Fraction

import pytest

from benchmarks.colony import JOBS, Colony
from satplan import InputError, tuning
from satplan.goap import Action, ActionPlanner, warm_up
from tests.goap.models import meets, random_model, random_workshop, reachable, successor
from tests.goap.test_random_models import interpret_everything


def check_claims(seed, goals, budgets):
    variables, actions, start, goal_near = (random_workshop if seed % 3 else random_model)(seed)
    planner, states = ActionPlanner(actions, variables), list(reachable(variables, actions, start))
    rng, statuses = random.Random(seed), []
    for _ in range(goals):
        goal = goal_near(rng.choice(states[len(states) * 3 // 4 :])[0])
        best = next((cost for state, cost in states if meets(state, goal)), None)
        weight, budget = rng.choice([1, 1.1, 1.5, 3, math.inf]), rng.choice(budgets)
        result = planner.plan(start, goal, weight=weight, budget=budget)
        statuses.append(result.status)
        assert (result.status == "unsolvable") <= (best is None)
        if best is not None:
            assert result.lower_bound <= best
        if result:
            state = start
            for action in result.plan:
                state = successor(variables, state, action)
            assert meets(state, goal)
            assert result.cost == sum(action.cost for action in result.plan)
            assert (result.status == "optimal") == (result.cost == result.lower_bound)
        if budget == max(budgets):
            assert bool(result) == (best is not None) and result.status != "unknown"
            assert (
                not result
                or weight == math.inf
                or Fraction(result.cost) <= Fraction(weight) * Fraction(result.lower_bound)
            )
        search = planner.search(start, goal, weight=weight, budget=budget)
        while not search.is_done:
            so_far = search.run(steps=rng.randint(1, 40))
            assert best is None or so_far.lower_bound <= best
        assert (search.result, search.result.lower_bound) == (result, result.lower_bound)
    return statuses


def test_every_claim_holds_however_the_search_is_sliced():
    warm_up()
    statuses = {s for seed in range(45) for s in check_claims(seed, 12, [110, 200, 10**6, 10**6])}
    assert statuses == {"optimal", "feasible", "unsolvable", "unknown"}


def test_the_claims_hold_when_probes_and_prices_start_at_once(monkeypatch):
    interpret_everything(monkeypatch)
    monkeypatch.setattr(tuning, "GOAP_BLIND_STEPS", 1)
    monkeypatch.setattr(tuning, "GOAP_FIRST_PROBE", 1)
    monkeypatch.setattr(tuning, "GOAP_FIRST_INTERVAL", 4)
    for seed in range(100, 115):
        check_claims(seed, 4, [30, 10**6])


@pytest.fixture(scope="module")
def colony():
    warm_up()
    return Colony(1)


def test_a_long_plan_is_proved_good_enough_in_few_steps(colony):
    (colonist,) = colony.colonists
    result = colony.planner.plan(colonist.world, JOBS[2], weight=3, budget=1000, agent=colonist)
    assert result.status == "feasible" and result.factor <= 3
    assert colony.planner.reaches(colonist.world, result.plan, JOBS[2], agent=colonist)


def test_a_budget_ends_with_the_best_plan_so_far(colony):
    (colonist,) = colony.colonists
    ask = colonist.world, JOBS[2]
    results = [colony.planner.plan(*ask, budget=b, agent=colonist) for b in (50, 2000, 20_000)]
    assert [result.status for result in results] == ["unknown", "feasible", "feasible"]
    assert results[0].factor == math.inf and results[1].factor > results[2].factor > 1
    many = colony.planner.plan_many([ask[0]] * 2, ask[1], budget=20_000, agents=[colonist] * 2)
    assert many == [results[2]] * 2


def test_the_colony_plays_the_same_way_on_every_run():
    def play():
        colony = Colony(12)
        for _ in range(150):
            colony.pass_time()
            colony.crowd.update(steps=1500)
        return colony.events, [colonist.world for colonist in colony.colonists]

    warm_up()
    events, worlds = play()
    assert events["jobs"] >= 6 and (events, worlds) == play()


def test_plan_many_takes_costs_for_each():
    planner = ActionPlanner([Action(name, {}, {"done": True}, 2) for name in "ab"])
    costs = [{"a": 1}, {"b": 0.5}, None, {"a": None, "b": None}]
    results = planner.plan_many([{}] * 4, {"done": True}, costs=costs)
    assert [result.cost for result in results] == [1, 0.5, 2, None]
    with pytest.raises(InputError, match="2 states but 4 costs"):
        planner.plan_many([{}] * 2, {"done": True}, costs=costs)
    with pytest.raises(InputError, match="costs are a dict"):
        planner.plan({}, {"done": True}, costs=costs)


@pytest.mark.parametrize("weight", [0.9, 0, math.nan, "3", None, True])
def test_bad_weights(weight):
    with pytest.raises(InputError, match="weight must be"):
        ActionPlanner().plan({}, {}, weight=weight)


def test_a_product_too_large_to_be_exact_proves_nothing():
    grow = Action("grow", "x * x > y * y", {"done": True})
    planner = ActionPlanner([grow], dict.fromkeys("xy", range(10**9)))
    assert planner.plan({"x": 5, "y": 4}, {"done": True}).status == "optimal"
    assert planner.plan({"x": 10**9 - 1, "y": 10**9 - 1}, {"done": True}).status == "unknown"
