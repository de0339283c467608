import json
import pickle
import tomllib
from pathlib import Path
from types import MappingProxyType

import pytest

from satplan.errors import InputError
from satplan.frontends.load import SourceText, load_problem, path_of

ENCODINGS = Path(__file__).parents[2] / "encodings"
DOMAIN, PROBLEM = ((ENCODINGS / f"hanoi/{name}.pddl").read_text() for name in ("domain", "problem"))


def content(problem):
    task = problem.task
    return list(task.action_names), task.goal.tolist(), task.costs.tolist(), task.effects.lists()


@pytest.mark.parametrize("name", ["sussman.toml", "dragon-boss.toml"])
def test_a_model_as_text_or_as_a_dict(name):
    text = (ENCODINGS / name).read_text()
    data = tomllib.loads(text)
    read = pickle.loads(pickle.dumps(SourceText("gone.toml", text)))
    windows = "\ufeff" + text.replace("\n", "\r\n")
    for source in (text, windows, json.dumps(data), data, MappingProxyType(data), read):
        assert content(load_problem(source)) == content(load_problem([ENCODINGS / name]))
    assert data == tomllib.loads(text)


def test_pddl_as_one_text_or_two():
    path = ENCODINGS / "hanoi/problem.pddl"
    read = SourceText(str(path), PROBLEM)
    for sources in ([DOMAIN + PROBLEM], [PROBLEM, DOMAIN], [DOMAIN, path], [read]):
        assert content(load_problem(sources)) == content(load_problem(path))


def test_what_names_a_file():
    for path in ("a.toml", "(old) p.pddl", "{x}.json", "kind = goap"):
        assert path_of(path) == path
    for text in (" ( DEFINE (domain d))", '{ "kind": "goap"}', "a\nb", {}):
        assert path_of(text) is None


@pytest.mark.parametrize(
    ("sources", "message"),
    [
        (['kind = "blocks"\ninitial = 3\ngoal = []'], "^the problem:2:1: initial: expected"),
        ([{"kind": "blocks", "initial": ["on(a)"], "goal": []}], "^the problem: initial: 'on"),
        ([{"kind": "goap", "goal": {"x": True}}], "^the problem: goal.x: "),
        ([{"goal": {}}], "^the problem: a model file needs kind"),
        (["(define (domain d)\n(:typs))", PROBLEM], "^the domain:2:2: "),
        ([PROBLEM], "^the problem: give both"),
        ([{"kind": "goap"}, PROBLEM], "^give one model"),
        ([7], "^give one model"),
    ],
)
def test_errors_name_the_line_or_the_key(sources, message, monkeypatch):
    monkeypatch.chdir(ENCODINGS / "hanoi")  # a text must not pick up the domain.pddl here
    with pytest.raises(InputError, match=message):
        load_problem(sources)


def test_names_in_another_encoding_are_not_taken_for_one(tmp_path):
    path = tmp_path / "doors.toml"
    text = 'kind = "goap"\ninitial = { "t\xfcr" = true }\ngoal = { "t\xf6r" = true }\n'
    path.write_bytes(text.encode("cp1252"))
    with pytest.raises(InputError, match=r"doors.toml:2:.*UTF-8"):
        load_problem(path)
