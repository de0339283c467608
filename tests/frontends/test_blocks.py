import json
import re

import pytest

from satplan.errors import InputError
from satplan.task.question import Question
from tests.support.brute_force import plans

TOWER = ["on(a, table)", "on(b, a)", "on(c, b)", "on(d, c)", "on(e, d)"]
GOAL = ["on(a, table)", "on(b, a)", "on(c, table)", "on(d, c)", "on(e, d)"]


def toml(initial, goal=()):
    return f'kind = "blocks"\ninitial = {json.dumps(initial)}\ngoal = {json.dumps(list(goal))}\n'


def test_the_tower_has_the_known_numbers_of_plans(load):
    task = load(toml(TOWER, GOAL), "tower.toml").task
    assert [len(list(plans(task, Question(k, k)))) for k in (4, 5, 6)] == [0, 2, 12]


def test_json_case_and_punctuation_change_nothing(load):
    model = {"kind": "Blocks", "initial": ["ON( A,Table )", "(on b a)"], "goal": ["clear a"]}
    problem = load(json.dumps(model), "two.json")
    task = problem.task
    assert problem.describe_state(task.initial_state()) == ["(on a table)", "(on b a)"]
    assert problem.describe_literal(task.goal[0]) == "nothing is on a"
    assert problem.replay(["Move(B, A, TABLE)"]).valid


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (toml(["on(a, b)", "on(b, a)"]), 2, "cycle"),
        (toml([*TOWER, "on(f, d)"]), 2, "two blocks, e and f, are on d"),
        (toml([*TOWER, "on(e, table)"]), 2, "e is on both"),
        (toml(["on(a, tabel)"]), 2, "did you mean 'table'"),
        (toml([*TOWER, "clear(a)"]), 2, "a is not clear"),
        (toml(TOWER, ["on(z, a)"]), 3, "no block 'z'"),
        (toml(TOWER, ["on(a, a)"]), 3, "on itself"),
        (toml(TOWER, ["under(a, b)"]), 3, "is not a fact"),
        (toml(TOWER, [7]), 3, "expected 'str'"),
        (toml(TOWER).replace("goal", "gaol"), 3, "did you mean 'goal'"),
        (toml(TOWER).replace("blocks", "block"), 1, "did you mean 'blocks'"),
        (toml(TOWER).replace("goal =", "goal"), 3, "not valid TOML"),
        ('{"kind": "blocks",\n"kind": "goap"}', 2, "given twice"),
    ],
)
def test_a_bad_model_is_refused_at_its_line(text, line, words, load):
    with pytest.raises(InputError, match=re.escape(words)) as raised:
        load(text, "bad.toml")
    assert raised.value.line == line


def test_too_many_blocks_are_refused(load):
    problem = load(toml([f"on(b{i}, table)" for i in range(200)]), "many.toml")
    with pytest.raises(InputError, match="over the limit"):
        _ = problem.task
