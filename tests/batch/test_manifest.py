from decimal import Decimal
from pathlib import Path

import pytest

from satplan import InputError
from satplan.batch import tasks
from satplan.batch.entry import Reply
from satplan.batch.manifest import read_manifest
from satplan.batch.sources import read_input
from tests.batch.problems import write


def read(tmp_path, name, text):
    write(tmp_path / name, text)
    return list(read_manifest(str(tmp_path / name), {}))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("m.csv", "problem,at_most,no_revisit,expected\nset/a.toml,5,true,0.3\n"),
        (
            "m.csv",
            "\ufeffProblem;At most;No-Revisit;Expected cost\r\nset\\a.toml;5;YES;0.30\r\n;;;\r\n",
        ),
        (
            "m.csv",
            'Spring run\n\nproblem, --at-most, no_revisit, expected,\n"set/a.toml", 5.0, 1, .3,',
        ),
        ("m.tsv", "problem\texactly\tat_most\tno_revisit\texpected\nset/a.toml\t\t5\tx\t0.3\n"),
        (
            "m.jsonl",
            '\n{"problem": "set/a.toml", "at_most": 5, "no_revisit": true, "expected": 0.3}',
        ),
    ],
)
def test_spellings_of_one_row(tmp_path, name, text):
    (entry,) = read(tmp_path, name, text)
    assert Path(entry.problem) == tmp_path / "set" / "a.toml"
    assert entry.options == {"at_most": 5, "no_revisit": True}
    assert (entry.expected, entry.labels) == (Decimal("0.3"), {})


def test_plans_are_paths_or_actions(tmp_path):
    plans = ['"a (1).plan"', '"(go a b)"', '["(go a b)", "(go b c)"]', "[]", "null"]
    entries = read(tmp_path, "m.jsonl", "".join(f'{{"problem":"p","plan":{p}}}\n' for p in plans))
    assert entries[0].plan == str(tmp_path / "a (1).plan")
    assert [(entry.plan.text, entry.plan.is_blank) for entry in entries[1:]] == [
        ("(go a b)", False),
        ("(go a b)\n(go b c)", False),
        ("", False),
        ("", True),
    ]


def test_a_column_of_files_holds_no_word_as_a_reply(tmp_path):
    entries = read(tmp_path, "m.csv", "problem,plan_file\np,ada\np,\n")
    assert [entry.plan for entry in entries] == [str(tmp_path / "ada"), None]


def test_a_cell_can_name_several_actions(tmp_path):
    (entry,) = read(tmp_path, "m.csv", 'problem,forbid\np,"(go a b) move(a, b, c); rest"')
    assert entry.options["forbid"] == ("(go a b)", "move(a, b, c)", "rest")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("m.csv", "file,exactly\na,1", ":1: .*column named 'problem'"),
        ("m.csv", "problem,exactlly\na,1", "did you mean 'exactly'"),
        ("m.csv", "problem,problem_id,max_length\na,1,1", "no column 'max_length'"),
        ("m.csv", "problem,exactly\na,1\nb,1.000", ":3: exactly must be a whole number"),
        ("m.csv", "problem;expected\na;1,5", ":2: expected must be a cost"),
        ("m.csv", "problem,time_limit\na,0", ":2: time-limit must be"),
        ("m.csv", "problem,engine\na,fast", ":2: engine must be one of"),
        ("m.csv", "problem,strategy\na,few-shot", ":2: strategy must be .*'label:strategy'"),
        ("m.csv", "problem,jobs\na,4", "option of the whole batch.*'label:jobs'"),
        ("m.csv", "problem,proof\na,refutation", ":2: .*needs --certificate"),
        ("m.csv", "problem,expected\na,1,5", ":2: .*more cells"),
        ("m.csv", 'problem\na\n"b\nc\n', ":3: a quote"),
        ("m.csv", "problem,exactly\n,4", ":2: the row names no problem"),
        ("m.csv", "p\0r\0", ":1: .*not UTF-8"),
        ("m.jsonl", '{"problem": "a"}\n{"problem"', ":2: each line must be one JSON object"),
        ("m.jsonl", '{"problem": "a", "exactly": 1, "exactly": 2}', "exactly is given twice"),
        ("m.jsonl", '{"satplan_batch": 1, "problem": "a"}', "holds results"),
        pytest.param("m.jsonl", "[" * 100_000, "JSON object", id="deep"),
    ],
)
def test_a_bad_manifest_names_line_and_cause(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, text)


@pytest.mark.parametrize(
    ("cell", "is_text"),
    [
        ('"[""(go a b)""]"', True),
        ("go a b", True),
        ("1. (go a b) ; first", True),
        ("I cannot solve this.", True),
        ("Sorry", True),
        ("N/A", True),
        ("The cost is 2.5", True),
        ("<answer>go a b</answer>", True),
        ("I would go left and/or right", True),
        ("...", True),
        ("ada.pln", False),
        ("sas_plan.1", False),
        ("plans\\ada", False),
        ("my plans/first", False),
        ("first try.plan", False),
        ("try (2)", False),
    ],
)
def test_a_plan_on_one_line_is_told_from_a_path(tmp_path, cell, is_text):
    write(tmp_path / "try (2)", "(go a b)")
    (entry,) = read(tmp_path, "m.csv", f"problem,plan\np,{cell}")
    assert isinstance(entry.plan, Reply) == is_text


def test_the_settings_of_a_language_model_are_labels(tmp_path):
    row = '{"problem": "p", "max_tokens": 100, "meta": {"model": "x", "seen": [true]}}'
    (entry,) = read(tmp_path, "m.jsonl", row)
    assert entry.labels == {"max_tokens": "100", "meta": '{"model": "x", "seen": [true]}'}


NEAR_MISSES = """exact forbidden required requires Forbidden-Actions exact_length exactSteps
    atmost_k cost_max cost_limit max_steps at_least time_limit_s timeout_sec mem_limit revisits
    strategies objectives uniqueness crosschecked exaclty plna domian plans expectation plan_text"""
LABELS = """model experiment prompt student problem_id domain_name plan_length planner temperature
    exact_match unique_id prompt_strategy decoding time seconds category request job engineer n"""


@pytest.mark.parametrize("name", NEAR_MISSES.split())
def test_a_near_miss_is_refused_unless_marked_as_a_label(tmp_path, name):
    with pytest.raises(InputError, match=f"no column '{name}'.*'label:{name}'"):
        read(tmp_path, "m.csv", f"problem,{name}\np,1")
    (entry,) = read(tmp_path, "m.csv", f"problem,Label: {name}\np,1")
    assert entry.labels == {name: "1"}


def test_honest_labels_stay_labels(tmp_path):
    names = LABELS.split()
    (entry,) = read(tmp_path, "m.csv", f"problem,{','.join(names)}\np{',x' * len(names)}")
    assert list(entry.labels) == names


@pytest.mark.parametrize("name", ["m.csv", "m.jsonl"])
def test_a_manifest_in_another_encoding_is_refused(tmp_path, name):
    first = "problem,student" if name == "m.csv" else '{"problem": "p"}'
    (tmp_path / name).write_bytes(f"{first}\n\np,Müller\n".encode("cp1252"))
    with pytest.raises(InputError, match=r":3: the file is not UTF-8"):
        list(read_manifest(str(tmp_path / name), {}))


@pytest.mark.parametrize("cell", ["never,true", "always,3", "unordered,true", "exact_cost,high"])
def test_a_label_named_like_a_newer_option_is_pointed_out(tmp_path, cell):
    name, value = cell.split(",")
    with pytest.raises(InputError, match=f"name the column 'label:{name}'"):
        read(tmp_path, "m.csv", f"problem,{name}\np.pddl,{value}\n")


def test_a_condition_that_cannot_be_read_may_be_a_label():
    model = read_input(str(Path(__file__).parents[2] / "encodings" / "dragon-boss.toml"))
    assert tasks.solve([model], always=["easy"]).endswith("name the column 'label:always'")


def test_a_table_may_be_pasted_with_its_code_fence(tmp_path):
    (path := tmp_path / "m.csv").write_text("```csv\nproblem,model\np.pddl,a\n```\n")
    assert [entry.labels for entry in read_manifest(str(path), {})] == [{"model": "a"}]
