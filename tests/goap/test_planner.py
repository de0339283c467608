import copy
import pickle
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from enum import StrEnum

import pytest

from satplan import InputError, InternalError
from satplan.goap import Action, ActionPlanner, Goal, WorldState, warm_up
from satplan.goap.search import kernel
from satplan.goap.search.workspace import Workspace

START, GOAL = {"arrows": 0, "place": "camp", "deer_alive": True}, {"deer_alive": False}


@pytest.fixture
def hunter():
    warm_up()
    shot = {"arrows": "-= 1", "deer_alive": False}
    return ActionPlanner(
        [
            Action("whittle", {"place": "camp"}, {"arrows": "+= 1"}, 2),
            Action("climb", {}, {"place": "ridge"}),
            Action("shoot", {"place": "ridge", "arrows": ">= 1"}, shot),
            Action("trap", {}, {"deer_alive": False}, 10),
        ],
        {"arrows": range(4), "place": ["camp", "ridge"]},
    )


def names(result):
    return [action.name for action in result.plan]


def test_costs_change_for_good_or_for_one_call(hunter):
    assert names(hunter.plan(START, GOAL, costs={"trap": 3.5})) == ["trap"]
    assert names(hunter.plan(START, GOAL, costs={"climb": None})) == ["trap"]
    assert names(hunter.plan(START, GOAL)) == ["whittle", "climb", "shoot"]
    hunter.action("whittle").cost = 9
    assert names(hunter.plan(START, GOAL)) == ["trap"]
    hunter.action("trap").enabled = False
    assert hunter.plan(START, GOAL, costs={"trap": 1}).cost == 11
    hunter.remove_action(hunter.action("shoot"))
    assert hunter.plan(START, GOAL) == ("unsolvable", None, None)


def test_decimals_are_exact(hunter):
    costs = {"whittle": 0.1, "climb": 0.2, "shoot": Decimal("0.000001")}
    assert hunter.plan(START, GOAL, costs=costs).cost == Decimal("0.300001")
    assert hunter.plan(START, GOAL, costs={"trap": 2**0.5}).cost == Decimal("1.414214")


def test_validate_is_asked_at_each_plan(hunter):
    class Poach(Action):
        def validate(self):
            return self.context["night"]

    world = {"night": True}
    hunter.add_action(Poach("poach", effects=GOAL, context=world))
    assert names(hunter.plan(START, GOAL)) == ["poach"]
    world["night"] = False
    assert hunter.plan(START, GOAL).cost == 4
    hunter.action("climb").validate = lambda: False
    assert [action.name for action in hunter.possible_actions(START)] == ["whittle", "trap"]


def test_free_actions_that_are_not_needed_are_left_out():
    free = [Action(f"free{i}", {}, {f"c{i}": True}, 0) for i in range(4)]
    ways = [Action(f"way{i}", {f"c{i}": True}, {"done": True}, 1 + (i > 0)) for i in range(4)]
    assert names(ActionPlanner(free + ways).plan({}, {"done": True})) == ["free0", "way0"]


def test_conditions_that_no_action_mentions(hunter):
    states = [START | {"raining": wet, "mood": "grim"} for wet in (True, False)]
    results = hunter.plan_many(states, GOAL | {"raining": True})
    assert [result.cost for result in results] == [4, None]


def test_wide_integers_are_counted_not_searched():
    warm_up()
    actions = [Action(f"earn{n}", {}, {"gold": f"+= {n}"}, c) for n, c in [(7, 1), (1000, 9)]]
    actions.append(Action("buy", {}, {"gold": "-= 400000", "castle": True}))
    planner = ActionPlanner(actions, {"gold": {"min": 0, "max": 10**9}})
    assert planner.plan({"gold": 0}, {"castle": True}, budget=5000).cost == 3601
    assert planner.plan({"gold": 5}, {"gold": "1010..1015"}).cost == 10


def test_a_search_outgrows_its_first_arrays():
    warm_up()
    planner = ActionPlanner([Action("tick", {}, {"n": "+= 1"})], {"n": range(30_000)})
    results = planner.plan_many([{"n": 0}, {"n": 19_999}, {"n": 20_001}], {"n": 20_000})
    assert [result.cost for result in results] == [20_000, 1, None]
    assert len(results[0].plan) == 20_000
    assert planner.plan({"n": 0}, {"n": 20_000}, time_limit=0).status == "unknown"
    late = planner.plan_many([{"n": 0}] * 300, {"n": 500}, time_limit=0)
    assert [result.status for result in late] == ["unknown"] * 300
    assert planner.plan({"n": 0}, {"n": 3}).cost == 3


def test_threads_share_a_planner(hunter):
    states = [START | {"arrows": i % 4, "place": ("camp", "ridge")[i % 3 > 0]} for i in range(600)]

    def work(price):
        costs = {"trap": price}
        one_by_one = [hunter.plan(state, GOAL, costs=costs) for state in states]
        assert hunter.plan_many(states, GOAL, costs=costs) == one_by_one
        return one_by_one

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(8))) == [work(price) for price in range(8)]


def test_goals_by_priority(hunter):
    home, dinner = Goal("home", {"place": "camp"}, 9), Goal("dinner", GOAL, 5)
    view = Goal("view", {"place": "ridge"}, 1)
    assert hunter.choose(START, [view, dinner, home])[0] == dinner
    assert hunter.choose(START | {"place": "ridge"}, [view, dinner, home])[0] == dinner
    assert hunter.choose(START, [home]) == (None, ("optimal", [], 0))
    assert hunter.choose(START | {"place": "ridge"}, [view, home])[1].status == "unsolvable"
    assert hunter.choose(START, [dinner], budget=1)[1].status == "unknown"


def test_trace_and_describe(hunter):
    steps = hunter.trace(START, hunter.plan(START, GOAL).plan)
    assert [(step.cost, step.state.describe()) for step in steps] == [
        (2, "arrows = 1, place = camp, DEER_ALIVE"),
        (3, "arrows = 1, place = ridge, DEER_ALIVE"),
        (4, "arrows = 0, place = ridge, deer_alive"),
    ]
    assert hunter.trace(START, [hunter.action("shoot")]) == []
    assert "shoot (cost 1)\n  requires: place = ridge, arrows >= 1\n" in hunter.describe()


def test_world_state():
    state = WorldState(armed=True, hurt=False, arrows=2)
    assert state.masks(["hurt", "armed", "hidden"]) == (0b010, 0b100)
    assert state.matches({"armed": True, "hidden": False, "arrows": ">= 2"})
    assert not state.matches({"arrows": "< 2"})
    assert state.apply({"hurt": True, "arrows": "-= 1"}) == {
        "armed": True,
        "hurt": True,
        "arrows": 1,
    }


def test_copies_are_independent(hunter):
    for twin in (pickle.loads(pickle.dumps(hunter)), copy.deepcopy(hunter)):
        assert twin.plan(START, GOAL).cost == 4
        twin.action("shoot").requires["calm"] = True
        assert (twin.plan(START, GOAL).cost, hunter.plan(START, GOAL).cost) == (10, 4)


def test_a_problem_pickles_without_the_games_classes_and_hooks():
    word = StrEnum("Word", "place camp ridge climb tired rainy")
    climb = Action(word.climb, {word.place: word.camp}, {word.place: word.ridge, word.tired: True})
    climb.validate = lambda: True
    planner = ActionPlanner([climb], {word.place: [word.camp, word.ridge]})
    state = {word.place: word.camp, word.tired: 0, word.rainy: True}
    problem = planner.problem(state, {word.place: word.ridge, word.rainy: True})
    assert pickle.loads(pickle.dumps(problem)).replay(["(climb)"]).valid


def test_a_plan_that_fails_replay_is_not_returned(monkeypatch):
    monkeypatch.setattr(Workspace, "_interpret", lambda self: self.call.interpret())
    monkeypatch.setattr(kernel, "matches", lambda *_: False)
    with pytest.raises(InternalError):
        ActionPlanner([Action("trap", {}, GOAL)]).plan(START, GOAL)


@pytest.mark.parametrize(
    ("state", "goal", "options", "words"),
    [
        (START, {"dear_alive": False}, {}, "did you mean 'deer_alive'"),
        (START, {"arrows": 7}, {}, "goal.arrows: expected a whole number from 0 to 3"),
        (START | {"arrows": 4}, GOAL, {}, "state.arrows: expected a whole number from 0 to 3"),
        (START | {"place": "rigde"}, GOAL, {}, "did you mean 'ridge'"),
        (START | {"deer_alive": "yes"}, GOAL, {}, "expected true or false"),
        (START | {"deer_alive": []}, GOAL, {}, "expected true or false"),
        ({"arrows": 0}, GOAL, {}, "'place' needs a value"),
        (["deer_alive"], GOAL, {}, "a state is a dict"),
        (START, None, {}, "a goal is a dict"),
        (START, GOAL, {"costs": {"clim": 1}}, "did you mean 'climb'"),
        (START, GOAL, {"costs": {"climb": -1}}, "the cost of 'climb'"),
        (START, GOAL, {"costs": {"climb": float("nan")}}, "the cost of 'climb'"),
        (START, GOAL, {"costs": {"climb": Decimal("1e-7")}}, "six decimal places"),
        (START, GOAL, {"budget": 0}, "budget must be"),
        (START, GOAL, {"time_limit": "1"}, "time_limit must be"),
    ],
)
def test_bad_questions(hunter, state, goal, options, words):
    with pytest.raises(InputError, match=words):
        hunter.plan(state, goal, **options)
    assert hunter.plan(START, GOAL).cost == 4


def test_an_enum_class_declares_a_variable():
    place = StrEnum("Place", ["camp", "ridge"])
    planner = ActionPlanner([Action("climb", {}, {"at": place.ridge})], {"at": place})
    assert planner.plan({"at": place.camp}, {"at": place.ridge}).cost == 1


def test_a_trace_of_what_is_no_plan_is_refused():
    planner = ActionPlanner([Action("load", {}, {"loaded": True})])
    with pytest.raises(InputError, match=r"such as result\.plan"):
        planner.trace({}, planner.plan({}, {"loaded": True}))
