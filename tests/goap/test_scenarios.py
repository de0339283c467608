"""The answers that the files in encodings/ give in their opening comments."""

from decimal import Decimal
from pathlib import Path

import pytest

import satplan
from satplan.goap import load

DRAGON, SMITH, HEIST = (
    Path(__file__).parents[2] / "encodings" / f"{name}.toml"
    for name in ("dragon-boss", "village-smith", "museum-heist")
)


@pytest.mark.parametrize(
    ("path", "length", "cost"), [(DRAGON, 5, "7.5"), (SMITH, 10, "15.5"), (HEIST, 6, "9")]
)
def test_the_game_planner_and_solve_agree(path, length, cost):
    planner, state, goal = load(path)
    result = planner.plan(state, goal)
    assert (len(result.plan), result.cost) == (length, Decimal(cost))
    assert satplan.validate(path, plan=[action.name for action in result.plan]).valid
    for problem in (path, planner.problem(state, goal)):
        solved = satplan.solve(problem, jobs=1)
        assert (solved.status, solved.length, solved.cost) == ("optimal", length, Decimal(cost))


def test_the_dragon_in_three_actions():
    assert satplan.solve(DRAGON, at_most=3, engine="sat").cost == Decimal("12.5")
    assert satplan.solve(DRAGON, at_most=3, forbid=["fire_ballista"]).status == "no_plan"
    assert satplan.solve(DRAGON, at_most=2).status == "no_plan"
    assert satplan.solve(DRAGON, require=["holy_sword"]).plan is None


def test_the_heist():
    assert satplan.count(HEIST, at_most=6).count == 2
    assert satplan.solve(HEIST, forbid=["steal_uniform"]).status == "no_plan"
