"""Actions with parameters, and goals that are expressions, in the API for games."""

import pickle

import pytest

import satplan
from satplan import InputError
from satplan.goap import Action, ActionPlanner, Agent, warm_up

START, GOAL = {"at": "camp", "logs": 0, "felled": []}, {"logs": 1, "at": "camp"}


@pytest.fixture
def woods():
    warm_up()
    walk = Action(
        "walk",
        "to != here",
        {"at": "to"},
        "abs(mile[to] - mile[here])",
        parameters={"here": "at", "to": "place"},
    )
    effects = {"felled[t]": True, "logs": "+= 1"}
    chop = Action("chop", {"at": "t", "felled[t]": False}, effects, 2, parameters={"t": "tree"})
    return ActionPlanner(
        [walk, chop],
        {"at": "place", "logs": range(4), "felled[tree]": bool},
        objects={"place": ["camp", "oak", "elm"], "tree": ["oak", "elm"]},
        tables={"mile": {"camp": 0, "oak": 1.5, "elm": 4}},
    )


def names(result):
    return [action.name for action in result.plan]


def test_a_plan_has_bound_actions(woods):
    result = woods.plan(START, GOAL)
    assert (names(result), result.cost) == (["walk(camp, oak)", "chop(oak)", "walk(oak, camp)"], 5)
    first = result.plan[0]
    assert (first.action, first.cost) == (woods.action("walk"), 1.5)
    assert first.arguments == {"here": "camp", "to": "oak"}
    assert woods.trace(START, result.plan)[1].state["felled[oak]"] is True
    assert [a.name for a in woods.possible_actions(START)] == ["walk(camp, oak)", "walk(camp, elm)"]
    assert woods.plan(START | {"felled": ["oak"]}, GOAL).cost == 10
    assert pickle.loads(pickle.dumps(woods)).plan(START, GOAL).cost == 5


def test_costs_and_hooks_know_the_arguments(woods):
    assert woods.plan(START, GOAL, costs={"chop(oak)": None}).cost == 10
    assert woods.plan(START, GOAL, costs={"walk": 1, "chop(elm)": 0}).cost == 2
    assert satplan.solve(woods.problem(START, GOAL, costs={"chop(oak)": 9}), jobs=1).cost == 10
    woods.action("chop").cost = 3
    assert woods.plan(START, GOAL).cost == 6
    woods.action("chop").validate = lambda tree: tree != "oak"
    assert woods.plan(START, GOAL).cost == 11
    woods.action("walk").cost = 1
    assert woods.plan(START, GOAL).cost == 5


def test_a_plan_outlasts_an_edit(woods):
    plan = woods.plan(START, GOAL).plan
    woods.action("chop").effects["tired"] = True
    assert woods.reaches(START, plan, GOAL | {"tired": True})
    woods.action("chop").parameters["t"] = ["elm"]
    assert not woods.reaches(START, plan, GOAL)


def test_an_agent_pursues_an_expression(woods):
    class Woodcutter(Agent):
        state = START

        def world_state(self):
            return self.state

        def goal(self):
            return "all(felled[t] for t in tree) or logs == 3"

    agent, felled = Woodcutter(woods), []
    woods.action("chop").execute = felled.append
    while action := agent.update():
        agent.state = woods.trace(agent.state, [action])[0].state
    assert felled == ["oak", "elm"]
    assert woods.plan(agent.state, "logs > 1") == ("optimal", [], 0)
    assert [r.cost for r in woods.plan_many([START] * 2, ["logs > 2", GOAL])] == [None, 5]


def test_mistakes_leave_the_planner_usable(woods):
    with pytest.raises(InputError, match="did you mean 'logs'"):
        woods.plan(START, "log > 1")
    assert woods.plan(START, GOAL).cost == 5
    woods.action("chop").effects["tired"] = True
    assert woods.plan(START, "tired").cost == 3.5
    del woods.action("chop").effects["tired"]
    assert woods.plan(START, GOAL).cost == 5
    woods.action("chop").cost = "1 + logs"
    with pytest.raises(InputError, match="depends on the state"):
        woods.plan(START, GOAL)
