import json
from decimal import Decimal

import pytest

from satplan.options import Objective, Query
from satplan.render.json import to_json
from satplan.render.solve import caveats, describe_progress, headline
from satplan.render.solve import describe as describe_result
from satplan.render.towers import draw_change, places, towers
from satplan.results import Attempt, Result, Status

PLAN = {"plan": ["(a)", "(b)"], "length": 2, "cost": Decimal("2.5"), "steps": [["(a)", "(b)"]]}


@pytest.mark.parametrize(
    ("query", "kind", "ending"),
    [
        (Query(), "pddl", ", and no plan is cheaper."),
        (Query(max_cost=Decimal(9)), "pddl", ", and no plan is cheaper."),
        (Query(at_most=3), "pddl", ", and no plan of at most 3 actions is cheaper."),
        (Query(exactly=2), "goap", ", and no plan of exactly 2 actions is cheaper."),
        (Query(forbid=["(c)"]), "pddl", ", and no plan without (c) is cheaper."),
        (Query(at_most=3, objective=Objective.LENGTH), "pddl", ", and no plan is shorter."),
        (
            Query(max_cost=Decimal(3), objective=Objective.LENGTH),
            "pddl",
            ", and no plan costing at most 3 is shorter.",
        ),
        (
            Query(objective=Objective.STEPS),
            "pddl",
            "1 parallel step at cost 2.5, and no plan has fewer steps.",
        ),
        (Query(at_most=3), "blocks", ", and no plan is shorter."),
        (Query(require=["(a)"]), "blocks", ", and no plan with (a) is shorter."),
        (Query(exactly=2), "blocks", ", exactly as asked."),
    ],
)
def test_an_optimum_is_claimed_only_among_the_plans_asked_for(query, kind, ending):
    assert headline(Result(Status.OPTIMAL, query=query, kind=kind, **PLAN)).endswith(ending)


def test_a_limit_claims_only_its_bound():
    result = Result(Status.FEASIBLE, lower_bound=2, message="the time ran out", **PLAN)
    assert headline(result) == "Yes: 2 actions at cost 2.5, but a better plan may exist."
    assert caveats(result) == ["The time ran out.", "Every plan has a cost of at least 2."]
    result = Result(Status.UNKNOWN, lower_bound=2, query=Query(at_most=9), kind="blocks")
    assert headline(result).startswith("Unknown")
    assert caveats(result) == ["Every plan within the bounds has at least 2 moves."]


def test_no_plan_is_not_called_unsolvable():
    result = Result(Status.NO_PLAN, query=Query(exactly=1), kind="blocks")
    assert headline(result) == "No: there is no plan of exactly 1 move."


def test_a_second_plan_is_shown():
    result = Result(Status.OPTIMAL, unique=False, alternative=["(z)"], **PLAN)
    assert "  1. (z)" in describe_result(result)


def test_progress_has_the_horizon_and_both_bounds():
    partial = Result(
        Status.FEASIBLE, lower_bound=1, attempts=[Attempt("sat", 7, "open", 0)], **PLAN
    )
    assert describe_progress(partial) == (
        "horizon 7; every plan has a cost of at least 1; best so far 2 actions at cost 2.5"
    )


def test_progress_says_what_it_waits_for():
    partial = Result(Status.UNKNOWN, message="compiling")
    assert describe_progress(partial) == "no plan yet; compiling"


def test_towers_follow_the_moves():
    start = towers(["(on b a)", "(on c table)", "(on a table)"])
    assert start == [["a", "b"], ["c"]]
    frames = places(start, ["(move c table b)", "(move c b table)", "(move b a table)"])
    assert frames[1:] == [{"c": (0, 2)}, {"c": (1, 0)}, {"b": (2, 0)}]


def test_towers_too_tall_for_a_screen_are_listed():
    tall = [[f"b{n}" for n in range(50)]]
    assert draw_change(tall, tall)[1].split() == tall[0]


def test_json_keeps_every_digit():
    text = to_json({"count": 10**5000, "cost": Decimal("1E+3"), "gap": Decimal("1E-9")})
    assert text == f'{{"count": 1{"0" * 5000}, "cost": 1000, "gap": 0.000000001}}'
    assert json.loads(to_json({"status": Status.ERROR}))["plan"] is None


@pytest.mark.parametrize("status", [Status.NO_PLAN, Status.UNSOLVABLE, Status.UNKNOWN])
def test_only_a_no_points_to_explain(status):
    assert ("'explain'" in describe_result(Result(status))[-1]) == (status is not Status.UNKNOWN)
