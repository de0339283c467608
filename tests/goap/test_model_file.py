import json
import pickle
import tomllib

import pytest

from satplan import InputError, load_problem

HUNT = """\
kind = "goap"

[variables]
arrows = { min = 0, max = 3 }
place = ["camp", "ridge"]

[initial]
arrows = 0
place = "camp"
deer_alive = true

[goal]
deer_alive = false

[actions.whittle]
cost = 2
requires = { place = "camp" }
effects = { arrows = "+= 1" }

[actions."Climb up"]
effects = { place = "ridge" }

[actions.shoot]
requires = { place = "ridge", arrows = ">= 1" }
effects = { arrows = "-= 1", deer_alive = false }
"""


@pytest.fixture
def read(tmp_path):
    def read(text, name="hunt.toml"):
        (tmp_path / name).write_text(text)
        return load_problem([tmp_path / name])

    return read


def test_toml_json_and_pickles_agree(read):
    problem = read(HUNT)
    assert list(problem.task.action_names) == ["(whittle)", "(Climb up)", "(shoot)"]
    twins = read(json.dumps(tomllib.loads(HUNT)), "hunt.json"), pickle.loads(pickle.dumps(problem))
    for twin in twins:
        for part in ("schemas", "values", "goal"):
            assert getattr(twin.model, part) == getattr(problem.model, part)


def test_replay(read):
    problem = read(HUNT)
    good = problem.replay(["WHITTLE", "(climb up)", "shoot()"])
    assert (good.valid, good.cost, good.plan) == (True, 4, ["(whittle)", "(Climb up)", "(shoot)"])
    late = problem.replay(["(whittle)", "(climb up)", "(climb up)", "(whittle)"])
    assert (late.failed_step, late.condition, late.caused_by) == (4, "place = camp", 2)
    assert problem.replay(["(whittle)"] * 4).condition == "arrows <= 2"
    assert problem.replay([]).unmet_goals == ["deer_alive = false"]
    assert "did you mean 'shoot'" in problem.replay(["(shot)"]).reason


def test_a_whole_number_may_have_a_point(read):
    problem = read(HUNT.replace("max = 3", "max = 3.0").replace("arrows = 0", "arrows = 1.0"))
    assert problem.replay(["(climb up)", "(shoot)"]).valid


def test_a_wide_range_stays_small(read):
    task = read(HUNT.replace("max = 3", "max = 1_000_000_000")).task
    assert task.num_actions == 3
    assert task.num_facts + len(task.conditional.actions) < 300


def test_an_impossible_requirement_keeps_its_action_and_its_words(read):
    problem = read(HUNT.replace(">= 1", ">= 4"))
    (lit,) = problem.task.preconditions.row(2)
    assert "arrows >= 4" in problem.describe_literal(lit)
    assert not problem.task.is_applicable(2, problem.task.initial_state())


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("[goal]\ndeer", "[goal]\ndear", 13, "goal.dear_alive: .* did you mean 'deer_alive'"),
        ("cost = 2", "cost = -2", 16, "actions.whittle.cost: a cost must be a number"),
        ("cost = 2", "cost = true", 16, "actions.whittle.cost"),
        ("cost = 2", "cost = inf", 16, "actions.whittle.cost"),
        ("cost = 2", "cost = 1e-20", 20, "round the costs"),
        ("cost = 2", "costs = 2", 16, "actions.whittle: unknown key 'costs'; did you mean 'cost'"),
        ('{ place = "camp" }', '["camp"]', 17, "actions.whittle.requires: expected true or"),
        ('"+= 1"', '"+ 1"', 18, "actions.whittle.effects.arrows: .*such as"),
        ('"+= 1"', "9", 18, "from 0 to 3"),
        ('">= 1"', '"=> 1"', 24, "actions.shoot.requires.arrows"),
        ('{ place = "ridge" }', '{ place = "rigde" }', 21, "did you mean 'ridge'"),
        ("arrows = { min = 0, max = 3 }", "", 18, "declared under 'variables'"),
        ("max = 3", "max = -1", 4, "above max"),
        ("max = 3", "max = 10_000_000_000", 4, "variables.arrows"),
        ("max = 3", "max = 2.5", 4, "expected a whole number"),
        ("max = 3", "max = nan", 4, "expected a whole number"),
        ("max = 3", "top = 3", 4, "variables.arrows"),
        ('"camp", "ridge"', '"camp", "camp"', 5, "listed twice"),
        ("arrows = 0\n", "", 7, "'arrows' needs a value"),
        ("deer_alive = true", 'deer_alive = "true"', 10, "initial.deer_alive"),
        ('"Climb up"', "Whittle", 20, "could not tell this action from 'whittle'"),
        ('"Climb up"', '"climb;"', 20, "without ';'"),
        ("[goal]", "[goals]", 12, "did you mean 'goal'"),
    ],
)
def test_errors_name_the_key_and_the_line(read, old, new, line, words):
    with pytest.raises(InputError, match=words) as caught:
        read(HUNT.replace(old, new))
    assert (caught.value.file.endswith("hunt.toml"), caught.value.line) == (True, line)
