import pytest

from satplan import InputError
from satplan.goap import Action, ActionPlanner, Agent, Goal, WorldState


class Guard(Agent):
    def __init__(self):
        self.world = WorldState(enemy_alive=True, healthy=True)
        actions = [
            Action("load", {}, {"loaded": True}),
            Action("shoot", {"loaded": True}, {"enemy_alive": False, "loaded": False}),
            Action("stab", {}, {"enemy_alive": False}, 5),
            Action("heal", {"bandage": True}, {"healthy": True}),
        ]
        for action in actions:
            action.execute = lambda action=action: self.world.update(action.effects)
        super().__init__(ActionPlanner(actions))

    def world_state(self):
        return self.world

    def goal(self):
        return [Goal("fight", {"enemy_alive": False}, 1), Goal("live", {"healthy": True}, 2)]

    def tick(self):
        action = self.update()
        return action and action.name


def test_it_follows_its_plan_and_then_rests():
    guard = Guard()
    assert [guard.tick() for _ in range(3)] == ["load", "shoot", None]


def test_it_replans_when_the_world_undoes_a_step():
    guard = Guard()
    assert guard.tick() == "load"
    guard.world["loaded"] = False
    assert [guard.tick() for _ in range(2)] == ["load", "shoot"]


def test_it_replans_when_an_action_is_no_longer_valid():
    guard = Guard()
    assert guard.tick() == "load"
    guard.planner.action("shoot").validate = lambda: False
    assert guard.tick() == "stab"


def test_it_keeps_a_plan_that_works():
    guard = Guard()
    assert guard.tick() == "load"
    guard.planner.action("stab").cost = 0
    guard.world["healthy"] = False  # more urgent, but out of reach
    assert guard.next_action().name == "shoot"
    guard.world["bandage"] = True
    assert [guard.tick() for _ in range(3)] == ["heal", "stab", None]


def test_an_action_may_take_several_ticks():
    guard = Guard()
    guard.planner.action("load").execute = lambda: False
    assert [guard.tick() for _ in range(2)] == ["load", "load"]
    assert len(guard.actions) == 2


def test_the_debug_table():
    guard = Guard()
    assert guard.plan().cost == 2
    assert guard.describe().splitlines() == [
        "action  cost  state",
        "(now)      0  ENEMY_ALIVE, HEALTHY",
        "load       1  ENEMY_ALIVE, HEALTHY, LOADED",
        "shoot      2  enemy_alive, HEALTHY, loaded",
        "(goal)        enemy_alive",
    ]


def test_it_takes_one_goal_or_none():
    guard = Guard()
    guard.goal = lambda: Goal("fight", {"enemy_alive": False})
    assert guard.tick() == "load"
    guard.goal = lambda: None
    assert guard.tick() is None and not guard.actions


def test_a_misspelt_goal_is_not_taken_as_met():
    guard = Guard()
    guard.goal = lambda: {"enemy_alve": False}
    with pytest.raises(InputError, match="did you mean 'enemy_alive'"):
        guard.tick()
