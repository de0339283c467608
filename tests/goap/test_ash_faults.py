"""Each test is a fault of the planner in the Ash and Nez engines."""

import pytest

from satplan.goap import Action, ActionPlanner, WorldState


def names(result):
    return [action.name for action in result.plan]


def chain(length):
    return [Action(f"a{i}", {f"c{i}": True}, {f"c{i + 1}": True}) for i in range(length)]


def test_a_disabled_action_does_not_shift_the_others():
    planner = ActionPlanner(
        [
            Action("teleport", {}, {"there": True}, validate=lambda: False),
            Action("get_key", {}, {"key": True}),
            Action("walk", {"key": True}, {"there": True}),
        ]
    )
    assert names(planner.plan({}, {"there": True})) == ["get_key", "walk"]


def test_the_cheaper_of_two_twins_wins():
    twins = [Action("dear", {}, {"done": True}, 5), Action("cheap", {}, {"done": True}, 1)]
    assert names(ActionPlanner(twins).plan({}, {"done": True})) == ["cheap"]


def test_unmet_goals_are_not_counted_as_cost():
    goal = {"a": True, "b": True, "c": True}
    planner = ActionPlanner(
        [
            Action("at_once", {}, goal, 3),
            Action("prepare", {}, {"ready": True}),
            Action("finish", {"ready": True}, goal),
        ]
    )
    result = planner.plan({}, goal)
    assert (names(result), result.cost) == (["prepare", "finish"], 2)


def test_setting_a_condition_twice_keeps_it():
    action, state = Action("fire"), WorldState()
    for _ in range(2):
        action.requires["armed"] = action.effects["done"] = state["armed"] = True
    planner = ActionPlanner([action])
    assert names(planner.plan(state, {"done": True})) == ["fire"]
    assert not planner.plan({}, {"done": True})


def test_adding_an_action_twice_keeps_it():
    action = Action("fire", {}, {"done": True})
    planner = ActionPlanner([action])
    planner.add_action(action)
    assert planner.actions == (action,)
    assert planner.plan({}, {"done": True}).plan == [action]


@pytest.mark.parametrize("length", [32, 33, 61, 62, 63, 64, 65, 130])
def test_no_limit_on_conditions_actions_or_nodes(length):
    actions = chain(length)
    planner = ActionPlanner(actions)
    assert planner.plan({"c0": True}, {f"c{length}": True}).plan == actions
    assert planner.plan({"c0": True}, {"c1": True}).plan == actions[:1]


def test_a_search_that_gave_up_does_not_spoil_the_next():
    planner = ActionPlanner(chain(20))
    assert planner.plan({"c0": True}, {"c20": True}, budget=5) == ("unknown", None, None)
    assert planner.plan({"c0": True}, {"c20": True}).cost == 20


def test_a_goal_that_holds_is_a_success():
    result = ActionPlanner(chain(1)).plan({"c1": True}, {"c1": True})
    assert result
    assert result == ("optimal", [], 0)


def test_a_condition_added_later_counts():
    fire = Action("fire", {}, {"done": True})
    planners = [ActionPlanner([fire, Action("load", {}, {"loaded": True})]) for _ in range(2)]
    assert names(planners[0].plan({}, {"done": True})) == ["fire"]
    fire.requires["loaded"] = True
    assert [names(p.plan({}, {"done": True})) for p in planners] == [["load", "fire"]] * 2
    del fire.requires["loaded"]
    assert names(planners[0].plan({}, {"done": True})) == ["fire"]
    fire.effects = {"other": True}
    assert names(planners[0].plan({}, {"other": True})) == ["fire"]
