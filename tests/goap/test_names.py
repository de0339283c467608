"""Names and classes that are a game's own."""

from enum import StrEnum

import satplan
from satplan.goap import Action, ActionPlanner, Agent


def test_a_dict_may_hold_enums_that_no_worker_can_import():
    class Place(StrEnum):
        HOME = "home"
        INN = "inn"

    model = {
        "kind": "goap",
        "variables": {"at": Place},
        "initial": {"at": Place.HOME},
        "goal": {"at": Place.INN},
        "actions": {"go": {"effects": {"at": Place.INN}}},
    }
    for source in (model, satplan.load_problem(model)):
        assert satplan.solve(source).plan == ["(go)"]
        assert satplan.explore(source, hardest=True).level.length == 1


def test_an_agent_may_have_a_weight_and_a_patience_of_its_own():
    class Mule(Agent):
        weight = property(lambda _: "heavy")
        patience = property(lambda _: "little")

        def world_state(self):
            return {"fed": False}

        def goal(self):
            return {"fed": True}

    assert Mule(ActionPlanner([Action("graze", {}, {"fed": True})])).plan().status == "optimal"


def test_an_action_with_arguments_may_start_with_a_mark():
    model = {
        "kind": "goap",
        "objects": {"door": ["front"]},
        "variables": {"open[door]": "bool"},
        "goal": "open[front]",
        "actions": {"<kick>": {"for": {"d": "door"}, "effects": {"open[d]": True}}},
    }
    assert satplan.validate(model, plan=satplan.solve(model).plan).valid
