"""Conditions and patterns on model files, whose integers are ladders, binary or numbers."""

from pathlib import Path

import pytest

import satplan
from satplan import InputError
from satplan.options import Query, Settings
from satplan.solving import solve_problem
from satplan.transforms.monitors import pose
from tests.support import brute_force

DRAGON = satplan.load_problem(Path(__file__).parents[2] / "encodings" / "dragon-boss.toml")
JUGS = {
    "kind": "goap",
    "objects": {"jug": ["big", "mid", "small"]},
    "tables": {"size": {"big": 8, "mid": 5, "small": 3}},
    "variables": {"level[jug]": {"min": 0, "max": 8}},
    "initial": {"level[big]": 8, "level[mid]": 0, "level[small]": 0},
    "goal": {"level[big]": 4, "level[mid]": 4},
    "actions": {
        "pour": {
            "for": {"a": "jug", "b": "jug"},
            "requires": "a != b and level[a] > 0",
            "let": {"amount": "min(level[a], size[b] - level[b])"},
            "effects": {"level[a]": "-= amount", "level[b]": "+= amount"},
        }
    },
}


def plans_of(problem, query):
    posed, question = pose(problem, query)
    found = brute_force.plans(posed.task, question)
    return {tuple(posed.task.action_names[action] for action in plan) for plan in found}


@pytest.mark.parametrize(
    "options",
    [
        {"always": "mana >= 1"},
        {"never": "dragon_health == 70"},
        {"never": "place == 'lair' and mana > 0"},
        {"sometime": "dragon_health <= 50 and dragon_health > 30"},
        {"sometime": "mana == 3 or not ballista_spent and dragon_health < 50"},
    ],
)
def test_both_forms_have_the_plans_that_replay_accepts(options):
    query, everything = Query(at_most=5, **options), plans_of(DRAGON, Query(at_most=5))
    problem = DRAGON.under(query)
    expected = {plan for plan in everything if problem.replay(plan).valid}
    assert 0 < len(expected) < len(everything)
    assert plans_of(problem, query) == plans_of(problem.with_numbers, query) == expected
    names = (
        list(pose(each, query)[0].task.action_names) for each in (problem, problem.with_numbers)
    )
    assert next(names) == next(names)


@pytest.mark.parametrize(
    ("options", "length"),
    [
        ({"never": "level[mid] == 2"}, 8),
        ({"always": "level[mid] + level[small] < 7"}, 8),
        ({"sometime": "level[big] == 7"}, 8),
        ({"forbid": "small"}, None),
        ({"forbid": "pour(*, big)"}, None),
        ({"forbid": "* * mid"}, None),
        ({"require": "pour(small, *)"}, 7),
    ],
)
def test_actions_with_parameters(options, length):
    result = solve_problem(satplan.load_problem(JUGS), Query(**options), Settings(cross_check=True))
    assert (result.length, result.cross_check) == (length, "agrees")


def test_a_mistake_is_named():
    with pytest.raises(InputError, match=r"never 'manna <= 2': .*did you mean 'mana'"):
        DRAGON.under(Query(never="manna <= 2"))
