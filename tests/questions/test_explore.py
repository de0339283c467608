"""`explore`: counts against a brute force, levels read back from their files, and sampling."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import satplan
from satplan import tuning
from satplan.exploration import Budget, Wanted, survey
from satplan.exploration.sampling import Sampler
from satplan.options import Query, Settings
from satplan.search.census import Census
from satplan.search.nodes import path_to
from satplan.task.features import CLASSICAL, LINEAR
from tests.support.puzzles import pancakes, random_puzzle
from tests.support.random_numeric import random_numeric_tasks
from tests.support.random_tasks import random_task

EXAMPLES = Path(__file__).parents[2] / "encodings"
TOWER = EXAMPLES / "blocks-world.toml"
CORRIDOR = """# Coins are spent on the way.
kind = "goap"
initial = { at = 0, coins = 3 }
goal = { at = 3 }

[variables]
at = { min = 0, max = 3 }
coins = { min = 0, max = 3 }

[actions]
walk = { effects = { at = "+= 1", coins = "-= 1" }, cost = 0.1 }
back = { effects = { at = "-= 1" } }
"""
TANK = """(define (domain tank) (:predicates (open) (sealed)) (:functions (level) (size))
  (:action open :precondition (not (sealed)) :effect (open))
  (:action seal :effect (and (sealed) (not (open))))
  (:action fill :precondition (and (open) (< (level) (size))) :effect (increase (level) 0.5)))
(define (problem p) (:domain tank) ; a remark (with brackets
  (:init (= (level) 0) (= (size) 2)) (:goal (>= (level) 1.5)))"""


def brute_force(task, most=300):
    """By state: its distance from the goal, and the number of its shortest plans."""
    after, order = {}, [task.initial_state()]
    for state in order:
        actions = [a for a in range(task.num_actions) if task.is_applicable(a, state)]
        after[state] = [task.successor(action, state) for action in actions]
        order += set(after[state]).difference(order)
        if len(order) > most:
            return None
    found = layer = {state: (0, 1) for state in order if task.is_goal(state)}
    while layer:
        ways = {s: [layer[t] for t in after[s] if t in layer] for s in order if s not in found}
        layer = {s: (w[0][0] + 1, sum(n for _, n in w)) for s, w in ways.items() if w}
        found = found | layer
    return {state: found.get(state, (-1, 0)) for state in order}


def test_the_census_agrees_with_the_brute_force():
    numeric = dict(random_numeric_tasks(40, CLASSICAL | LINEAR)).values()
    compared = 0
    for task in [*map(random_task, range(80)), *map(random_puzzle, range(40)), *numeric]:
        if (expected := brute_force(task)) is None:
            continue
        census, compared = Census(task), compared + 1
        census.run(10**6)
        distances, ways = census.from_the_goals()
        paths = (path_to(census.data.nodes, node) for node in range(census.num_states))
        states = [task.trajectory(path)[-1] for path in paths]
        found = dict(zip(states, zip(distances, ways, strict=True), strict=True))
        assert found == {state: (k, min(n, 2)) for state, (k, n) in expected.items()}
    assert compared > 130


def test_samples_give_only_true_traps_and_levels():
    found = Counter()
    for seed in range(60):
        task = random_task(seed)
        if (truth := brute_force(task)) is None or len(truth) < 8:
            continue
        if any(distance < 0 for distance, _ in truth.values()):
            *_, (trap, is_shortest) = Sampler(task, Settings(), 60, seed).traps()
            census = Census(task)
            census.run(10**6)
            first = int(np.argmax(census.from_the_goals()[0] < 0))
            assert truth[task.trajectory(trap)[len(trap)]][0] < 0
            assert (is_shortest, len(trap)) == (True, len(path_to(census.data.nodes, first)))
            found["trap"] += 1
        if (moves := truth[task.initial_state()][0]) > 0:
            unique = truth[task.initial_state()][1] == 1
            path, distance = Sampler(task, Settings(), 60, seed).level(Wanted(moves, unique, 0))
            assert distance == moves == truth[task.trajectory(path)[-1]][0]
            assert not unique or truth[task.trajectory(path)[-1]][1] == 1
            found["level"] += 1
    assert min(found["trap"], found["level"]) >= 5


def test_counts_and_the_shortest_trap():
    result = satplan.explore(CORRIDOR)
    assert (result.status, result.states, result.dead_ends) == ("exact", 10, 6)
    assert (result.distances, result.trap) == ([1, 1, 1, 1], ["(walk)", "(back)"])
    assert (result.trap_is_shortest, result.cross_check) == (True, "agrees")
    tower = satplan.explore(TOWER)
    assert (tower.states, tower.dead_ends, tower.trap) == (501, 0, None)


@pytest.mark.parametrize(
    ("source", "options", "states", "dead_ends"),
    [
        (CORRIDOR, {"forbid": "back"}, 4, 0),
        (CORRIDOR, {"never": "at == 0 and coins < 3"}, 7, 3),
        (CORRIDOR, {"always": "coins > 3"}, 1, 1),
        (TANK, {}, 11, 3),
        (TANK, {"always": "(< (level) 2)"}, 9, 3),
        (TANK, {"never": "(and (sealed) (< (level) 1))"}, 9, 1),
    ],
)
def test_conditions_keep_states_out(source, options, states, dead_ends):
    result = satplan.explore(source, cross_check=True, **options)
    assert (result.states, result.dead_ends, result.cross_check) == (states, dead_ends, "agrees")


def test_a_sampled_trap_keeps_to_the_conditions():
    result = satplan.explore(CORRIDOR, never="at == 0 and coins < 3", max_states=2)
    assert (result.trap, result.trap_is_shortest) == (["(walk)", "(walk)", "(back)"], True)


@pytest.mark.parametrize("max_states", [None, 2])
@pytest.mark.parametrize(
    ("source", "never"), [(CORRIDOR, "at == 0 and coins < 3"), (TANK, "(> (level) 1.5)")]
)
def test_a_level_under_a_condition(source, never, max_states):
    level = satplan.explore(source, moves=2, never=never, max_states=max_states).level_text
    assert satplan.solve(level, never=never, objective="length").length == 2


def test_a_required_action_can_make_dead_ends():
    assert satplan.explore(CORRIDOR, require="back").trap == []
    with pytest.raises(satplan.InputError, match="has no past"):
        satplan.explore(CORRIDOR, require="back", hardest=True)


@pytest.mark.parametrize(
    ("source", "name", "moves"),
    [
        (TOWER, "level.toml", 6),
        (TOWER, "level.json", 3),
        (CORRIDOR, "level.toml", 2),
        (CORRIDOR, "level.json", 0),
        (
            {"kind": "goap", "goal": {"a": True}, "actions": {"x": {"effects": {"a": True}}}},
            "l.toml",
            1,
        ),
        (TANK, "level.pddl", 2),
        (pancakes([0, 1, 2, 3, 4]), "level.pddl", 5),
    ],
    ids=range(7),
)
def test_a_level_needs_exactly_its_moves(tmp_path, source, name, moves):
    for seed in range(2):  # the second replaces the first
        result = satplan.explore(source, moves=moves, seed=seed, output=tmp_path / name)
        assert (result.status, result.level.length) == ("exact", moves)
        assert satplan.solve(result.output, objective="length").length == moves


def test_a_level_keeps_remarks_and_exact_costs(tmp_path):
    satplan.explore(CORRIDOR, moves=2, output=tmp_path / "a.toml")
    satplan.explore(tmp_path / "a.toml", moves=1, output=tmp_path / "b.toml")
    assert (text := (tmp_path / "b.toml").read_text()).count("written by") == 1
    assert "# Coins are spent" in text
    satplan.explore(tmp_path / "b.toml", hardest=True, output=tmp_path / "c.json")
    assert json.loads((tmp_path / "c.json").read_text())["actions"]["walk"]["cost"] == 0.1
    assert "; a remark (with" in satplan.explore(TANK, moves=1).level_text


def test_a_level_keeps_a_false_switch_and_the_remark_after_the_start():
    text = """kind = "goap"\ngoal = "n == 2"\nvariables = { n = "0..2" }
[initial]\nn = 0\nhard = false\n\n# The only move\n[actions.up]
requires = "not hard"\neffects = { n = "+= 1" }"""
    level = satplan.explore(text, moves=1).level_text
    assert "n = 1\nhard = false\n\n# The only move\n" in level


@pytest.mark.parametrize("name", ["level.toml", "level.json"])
def test_a_level_of_what_only_a_dict_can_hold(tmp_path, name):
    fill = {"for": {"k": range(1, 3)}, "effects": {"n[k]": "+= rate[k]"}, "cost": np.int64(2)}
    rules = {
        "kind": "goap",
        "objects": {"slot": range(1, 3)},
        "tables": {"rate": {1: 1, 2: 2}},
        "variables": {"n[slot]": range(3), "lit": bool},
        "initial": {"n": 0},
        "goal": {"n": 2},
        "actions": {"fill": fill},
    }
    assert satplan.solve(satplan.explore(rules, moves=2, output=tmp_path / name).output).cost == 4


def test_a_level_of_a_problem_with_its_domain_apart(tmp_path):
    folder = EXAMPLES / "river-crossing"
    result = satplan.explore(folder / "problem.pddl", hardest=True, output=tmp_path / "p.pddl")
    assert satplan.solve(folder / "domain.pddl", result.output).length == 7


def test_the_hardest_level_with_a_single_solution():
    counts = satplan.explore(TOWER).distances
    assert satplan.explore(TOWER, hardest=True).level.length == len(counts) - 1
    level = satplan.explore(TOWER, hardest=True, unique=True)
    assert satplan.count(level.level_text, at_most=level.level.length).count == 1
    harder = satplan.explore(TOWER, moves=len(counts))
    assert (harder.status, harder.level) == ("no_level", None)


def test_only_an_earlier_level_is_replaced(tmp_path):
    (mine := tmp_path / "mine.toml").write_text(CORRIDOR)
    with pytest.raises(satplan.InputError, match="delete it first"):
        satplan.explore(TOWER, hardest=True, output=mine)
    assert mine.read_text() == CORRIDOR


def test_a_large_space_is_sampled():
    result = satplan.explore(CORRIDOR, max_states=3)
    assert (result.status, result.states, result.trap) == ("sampled", None, ["(walk)", "(back)"])
    assert "too large" in result.message
    result = satplan.explore(TOWER, max_states=3, moves=6)
    assert (result.status, result.level.status, result.level.length) == ("sampled", "optimal", 6)


def surveyed(source, wanted=None, states=1000):
    explorer = survey.Survey(satplan.load_problem(source), Query(), Settings(), lambda _: None)
    return explorer.run(wanted, Budget(states, 1000, 60, None), "")


def test_finding_no_trap_proves_nothing(monkeypatch):
    monkeypatch.setattr(tuning, "SAMPLING_SECONDS", 0.1)
    result = surveyed(TOWER, states=3)
    assert (result.status, result.trap, result.dead_ends) == ("unknown", None, None)


@pytest.mark.parametrize("wanted", [None, Wanted(3, False, 0)])
def test_a_wrong_census_is_withheld(monkeypatch, wanted):
    def one_too_far(census):
        distances, ways = right(census)
        return distances + 1, ways

    right = Census.from_the_goals
    monkeypatch.setattr(Census, "from_the_goals", one_too_far)
    monkeypatch.setattr(tuning, "LISTING_CHECK_SECONDS", 0 if wanted else 60)
    with pytest.raises(satplan.InternalError, match="a level of 3" if wanted else "reference"):
        surveyed(TOWER, wanted)
