"""Actions that take time and may fail, and agents that say why they have no plan."""

import copy
import random
from enum import Enum

import numpy as np
import pytest

from satplan import InputError
from satplan.goap import Action, ActionPlanner, Agent, Goal, WorldState, mind, warm_up
from tests.goap.models import random_model, random_workshop

HUNT, FLEE = Goal("hunt", {"meat": 1}, 1), Goal("flee", {"wolf": False}, 5)


class Archer(Agent):
    def __init__(self, **options):
        warm_up()
        self.world, self.log, self.outcome = WorldState(arrows=1, meat=0, deer=True), [], False
        self.goals = [HUNT, FLEE]
        hooks = {
            "on_start": lambda agent: agent.log.append("start"),
            "on_abort": lambda agent: agent.log.append("abort"),
            "execute": lambda agent: agent.outcome,
        }
        actions = [
            Action("shoot", {"deer": True}, {"arrows": "-= 1", "meat": "+= 1"}, **hooks),
            Action("trap", {}, {"meat": "+= 1"}, 5, execute=lambda: False),
            Action("run", {}, {"wolf": False}, execute=lambda: False),
        ]
        super().__init__(ActionPlanner(actions, {"arrows": range(3), "meat": range(3)}), **options)
        self.shoot = actions[0]

    def world_state(self):
        return self.world

    def goal(self):
        return self.goals

    def ticks(self, count=1):
        return [action and action.name for action in (self.update() for _ in range(count))]


@pytest.fixture
def searches(monkeypatch):
    made, make = [], mind.PlanSearch
    monkeypatch.setattr(mind, "PlanSearch", lambda *given: made.append(1) or make(*given))
    return made


@pytest.mark.parametrize(
    ("outcome", "left"),
    [
        *((running, 2) for running in (False, np.False_, "running")),
        *((done, 1) for done in (True, None, np.True_, "done", [])),
        *((failed, 0) for failed in ("failed", Enum("Own", "FAILED").FAILED)),
    ],
)
def test_what_execute_may_return(outcome, left):
    archer = Archer()
    archer.goals, archer.world["arrows"], archer.outcome = {"meat": 2}, 2, outcome
    assert archer.ticks() == ["shoot"]
    assert (len(archer.actions), archer.log) == (left, ["start"])


def test_a_misspelt_outcome_is_not_taken_as_done():
    archer = Archer()
    archer.outcome = "faild"
    with pytest.raises(InputError, match="'running', 'done' or 'failed'"):
        archer.update()
    archer.outcome = (frame for frame in range(3))
    with pytest.raises(InputError, match="returned a generator"):
        archer.update()
    archer.goals = 5
    with pytest.raises(InputError, match="expected a Goal"):
        archer.update()


def test_a_running_action_may_spend_what_it_required():
    archer = Archer()
    archer.ticks()
    archer.world["arrows"] = 0
    assert (archer.ticks(2), archer.log) == (["shoot", "shoot"], ["start"])
    archer.world["deer"] = False
    assert (archer.ticks(), archer.log) == (["trap"], ["start", "abort"])


def test_an_urgent_goal_waits_for_an_uninterruptible_action():
    archer = Archer()
    archer.shoot.interruptible = False
    archer.ticks()
    archer.world.update(wolf=True, deer=False)
    assert archer.ticks(2) == ["shoot", "shoot"]
    archer.outcome = True
    assert (archer.ticks(2), archer.log) == (["shoot", "run"], ["start"])


def test_a_failed_action_cools_down_for_that_agent():
    archer, other = Archer(), Archer()
    other.planner = archer.planner
    archer.planner.remove_action("trap")
    archer.shoot.cooldown, archer.outcome = 3, "failed"
    assert archer.ticks(2) == ["shoot", None]
    assert "'shoot' is cooling down" in archer.why_not()
    assert (archer.ticks(3), other.ticks()) == ([None, None, "shoot"], ["shoot"])


def test_a_clock_measures_cool_downs_and_a_start_may_fail():
    now = [0.0]
    archer = Archer(clock=lambda: now[0])
    archer.shoot.cooldown, archer.shoot.on_start = np.float32(0.5), lambda: "failed"
    assert archer.ticks(2) == [None, "trap"]
    archer.shoot.on_start = lambda: None
    assert archer.plan().cost == 5
    now[0] = 0.6
    assert archer.plan().cost == 1


@pytest.mark.parametrize("budget", [1, 1000])
def test_a_failed_search_waits_for_a_change_that_matters(searches, budget):
    archer = Archer(budget=budget)
    archer.planner.action("trap").enabled = False
    archer.goals = {"meat": 2}
    archer.ticks(3)
    archer.world.update(wolf=True, arrows=0, deer=False)
    archer.shoot.cost = 2
    assert (archer.ticks(3), len(searches)) == ([None] * 3, 1)
    archer.world["arrows"] = 2
    assert (archer.ticks(3), len(searches)) == ([None] * 3, 2)
    archer.planner.action("trap").enabled = True
    assert (archer.ticks(3), len(searches)) == ([None if budget == 1 else "trap"] * 3, 3)


def test_a_goal_outlasts_its_last_action():
    archer = Archer()
    archer.world["wolf"] = True
    archer.goals = [HUNT, FLEE, Goal("fed", {"fed": True}, 9)]
    archer.planner.add_action(Action("eat", {}, {"fed": True}, execute=lambda: False))
    assert archer.ticks() == ["eat"]
    archer.planner.remove_action("eat")
    assert archer.ticks() == ["run"]
    assert "fed" not in archer.planner.conditions
    with pytest.raises(InputError, match="did you mean 'run'"):
        archer.planner.remove_action("runn")


def test_the_cheaper_of_equally_urgent_goals_wins():
    archer = Archer()
    archer.world.update(wolf=True, deer=False)
    archer.goals = [HUNT, FLEE._replace(priority=1)]
    assert archer.planner.choose(archer.world, archer.goals)[0].name == "flee"
    assert archer.ticks() == ["run"]


def test_a_goal_that_is_edited_in_place_counts():
    archer = Archer()
    archer.goals = {"meat": 1}
    archer.ticks()
    archer.goals["meat"] = 0
    assert (archer.ticks(), archer.log) == ([None], ["start", "abort"])


def test_a_copy_of_an_agent_goes_on():
    archer = Archer()
    archer.ticks()
    twin = copy.deepcopy(archer)
    assert (twin.ticks(), twin.log) == (["shoot"], ["start"])


def test_why_not():
    archer = Archer()
    archer.planner.remove_action("trap")
    archer.shoot.requires = {"wollf": True}
    assert archer.ticks() == [None]
    assert archer.why_not().splitlines() == [
        "flee: it is met.",
        "hunt: no plan exists.",
        "  'shoot' requires wollf = true, which nothing provides; did you mean 'wolf'?",
    ]
    assert archer.describe().endswith(archer.why_not())
    assert "No action changes wollf" in archer.planner.describe()
    archer.shoot.requires = {}
    assert "not often enough" in archer.planner.why_not(archer.world, {"meat": 2})
    assert "limit" in archer.planner.why_not(archer.world | {"arrows": 2}, {"meat": 2}, budget=1)
    assert "arrows >= 1, which nothing" in archer.planner.why_not(
        {"arrows": 0, "meat": 0}, "meat > 0"
    )
    archer.shoot.validate = lambda agent: agent is not archer
    assert "'shoot' fails `validate`, and the goal requires meat >= 1" in archer.why_not()


def test_sensed_values_are_clamped_and_rounded_where_the_variable_says_so():
    variables = {
        "hp": {"min": -5, "max": 100, "clamp": "sensed", "round": "down"},
        "heat": {"min": 0, "max": 9, "round": "nearest"},
    }
    planner = ActionPlanner([Action("heal", {}, {"hp": "+= 1"})], variables)
    costs = {97.9: 3, 250: 0, np.float32(99.5): 1, -1e9: 105, float("inf"): 0, -0.5: 101}
    for hp, cost in costs.items():
        assert planner.plan({"hp": hp, "heat": 2.5}, {"hp": 100, "heat": 3}).cost == cost
    assert planner.possible_actions({"hp": 250, "heat": 0}) == []
    for wrong in ({"heat": 9.6}, {"hp": float("nan")}, {"heat": float("inf")}):
        with pytest.raises(InputError, match="expected a whole number"):
            planner.plan({"hp": 1, "heat": 1} | wrong, {})
    with pytest.raises(InputError, match="round is"):
        ActionPlanner([], {"hp": {"min": 0, "max": 1, "round": "floor"}})


def test_world_states_stay_world_states():
    state = WorldState().apply({"wood": "+= 1"})
    assert state == {"wood": 1}
    assert {type(s) for s in (state.copy(), state | {}, {} | state)} == {WorldState}
    assert WorldState(hp=2.5).apply({"hp": "-= 1"}) == {"hp": 1.5}
    tests = {"> 2": True, ">= 3": False, "< 3": True, "2..3": True, "!= 2": True, 2: False}
    assert {test: WorldState(hp=2.5).matches({"hp": test}) for test in tests} == tests


def test_a_plan_that_follows_a_removed_action_is_kept():
    archer = Archer()
    archer.planner.remove_action("run")
    archer.ticks()
    archer.planner.remove_action("shoot")
    archer.planner.action("trap").on_abort = lambda: archer.log.append("dropped")
    assert (archer.ticks(3), archer.log) == (["trap"] * 3, ["start", "abort"])


def test_a_search_is_tried_again_with_a_larger_budget():
    archer = Archer(budget=1)
    archer.goals = {"meat": 2}
    assert archer.ticks(2) == [None, None]
    archer.budget = 1000
    assert archer.ticks() != [None]


def test_a_search_whose_time_went_to_another_goal_is_tried_again(searches):
    archer = Archer(time_limit=0, budget=1)
    archer.goals = [Goal("feast", {"meat": 2}, 2), Goal("both", {"meat": 2, "arrows": 0}, 1)]
    assert (archer.ticks(), len(searches)) == ([None], 2)
    assert (archer.ticks(3), len(searches)) == ([None] * 3, 3)


def test_a_hook_keeps_the_agent_that_it_has_bound_itself():
    class Scout(Archer):
        HOME = np.zeros(2)

    scout, asked = Scout(), []
    scout.shoot.validate = lambda agent="own": asked.append(agent) or True
    scout.shoot.execute = lambda agent=None: asked.append(agent)
    assert scout.ticks() == ["shoot"] and set(asked) == {"own", scout}


def test_an_agent_idles_only_while_there_is_no_plan():
    retried = 0
    for seed in range(40):
        variables, actions, start, goal_near = (random_workshop if seed % 2 else random_model)(seed)
        rng, archer, was_stuck = random.Random(seed), Archer(), False
        archer.planner, archer.world = ActionPlanner(actions, variables), dict(start)
        values = {name: variables.get(name, [False, True]) for name in archer.planner.conditions}
        for tick in range(150):
            if tick % 30 == 0:
                wanted = goal_near(start | {name: rng.choice(v) for name, v in values.items()})
                archer.goals = dict(list(wanted.items())[:2])
            if rng.random() < 0.3:
                rng.choice(actions).enabled = rng.random() < 0.6
            else:
                name = rng.choice([*values])
                archer.world[name] = rng.choice(values[name])
            result = archer.planner.plan(archer.world, archer.goals)
            assert archer.next_action() or not result.plan
            retried, was_stuck = retried + (was_stuck and bool(result.plan)), not result
    assert retried > 20
