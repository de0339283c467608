import pytest

import satplan
from satplan.cli.app import run
from satplan.frontends.phrases import load_phrases
from tests.frontends.replies import BLOCKS, PHRASES, PROBLEMS, TOWER, reading

MODEL = PROBLEMS["blocks"].model
FILE = """\
[actions]
pick-up = "pick up the {x} block"
put-down = ["put down the {1} block", "drop {x}"]
stack = "cover the {y} block with the {x} block"
unstack = "take {x} off {y}"

[objects]
b = "light blue"
c = ["orange", "light"]
"""
REPLY = "1. Take light blue off light\n2. Toss it\n"
SOLUTION = (
    "Take light blue off orange and drop it.\nPick up C.\nCover block b with the orange block."
)


@pytest.mark.parametrize(
    ("text", "actions"),
    [
        ("PICK UP THE RED BLOCK!", ["(pick-up a)"]),
        ("pick-up a", ["(pick-up a)"]),
        ("Pick up a red block", ["(pick-up a)"]),
        ("pick up block a from the table", ["(pick-up a)"]),
        ("stack red onto blue (it is clear)", ["(stack a b)"]),
        ("pick up red; then stack it on blue", ["(pick-up a)", "(stack a b)"]),
        ("pick up red. Pick up red.", ["(pick-up a)"] * 2),
        ("pick up red: pick up the red block", ["(pick-up a)"]),
        ("pick up the purple block", ["(pick-up purple)"]),
        ("pickup red and put it down", ["(pick-up a)", "(put-down a)"]),
        ("stack red (now held) on the top of blue", ["(stack a b)"]),
        ("pick up a block", []),
        ("pick up the other block", []),
        ("pick up red and blue", []),
        ("pick up red or blue", []),
        ("pick up red from the blue block", []),
        ("pick up red?", []),
        ("pick up red twice", []),
        ("pick up red: pick up blue", []),
        ("never pick up red", []),
        ("stack it on blue", []),
        ("stack red", []),
    ],
)
def test_sentences(text, actions):
    assert load_phrases(PHRASES["blocks"], MODEL).actions(text) == actions


def test_letters_stand_for_parameters_in_alphabetical_order():
    phrases = load_phrases({"actions": {"stack": "cover {q} with {p}"}}, MODEL)
    assert phrases.actions("cover b with c") == ["(stack c b)"]


def test_a_name_that_the_file_may_lack_is_no_unknown_object():
    phrases = load_phrases({**PHRASES["blocks"], "objects": {"a": "red"}}, MODEL)
    assert phrases.actions("pick up the blue block") == []
    assert phrases.actions("pick up the z block") == ["(pick-up z)"]


def test_only_a_parameter_without_effect_may_be_left_out():
    step = "drive truck_0 from location_0_1 to location_0_0"
    assert reading("logistics", step) == "(drive-truck t0 l0-1 l0-0 c0)"
    assert reading("logistics", f"{step} in city_7") == "(drive-truck t0 l0-1 l0-0 city_7)"
    assert reading("logistics", "load package_0 into truck_0") == "doubt"


def test_a_sentence_that_fits_two_actions_is_no_step():
    actions = {"pick-up": "move the {x} left", "put-down": "move the {x} right"}
    phrases = load_phrases({"actions": actions}, MODEL)
    assert phrases.actions("move b left") == ["(pick-up b)"]
    assert phrases.actions("move b") == []


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("unstack =", "unstak =", 5, "did you mean 'unstack'"),
        ("[objects]", "[names]", 7, "unknown key 'names'"),
        ("take {x} off {y}", "take {x} off", 5, "each parameter of 'unstack' once: {x} or {1}"),
        ("take {x} off {y}", "take {x} off {z}", 5, "each parameter"),
        ("take {x} off {y}", "take {x} off {y", 5, "brace"),
        ('"drop {x}"', '"{x}"', 3, "needs a word"),
        ('"drop {x}"', "3", 3, "must be a text"),
        ('"drop {x}"', '"pick up the {x} block"', 3, "another phrase, of 'pick-up'"),
        ('"light"]', '"light blue"]', 9, "already names 'b'"),
        ('b = "light blue"\nc =', 'blue = "b"\nred =', 8, 'write b = "blue"'),
        ('b = "light blue"', "b = light", 8, "not valid TOML"),
    ],
)
def test_faults_name_their_place(tmp_path, old, new, line, cause):
    (path := tmp_path / "phrases.toml").write_text(FILE.replace(old, new))
    with pytest.raises(satplan.InputError) as raised:
        load_phrases(path, MODEL)
    assert (raised.value.file, raised.value.line) == (str(path), line)
    assert cause in raised.value.cause


def test_the_library_takes_text_and_dicts():
    assert satplan.validate(BLOCKS, TOWER, plan=SOLUTION, phrases=FILE).valid
    steps = ["Unstack blue from orange", "(put-down b)"]
    found = satplan.validate(BLOCKS, TOWER, plan=steps, phrases=PHRASES["blocks"], time_limit=60)
    assert (found.plan, found.mistake) == (["(unstack b c)", "(put-down b)"], "goal")
    with pytest.raises(satplan.UnreadablePlan, match=r"the plan:2: .* matches no phrase"):
        satplan.validate(BLOCKS, TOWER, plan=REPLY, phrases=FILE)


@pytest.mark.parametrize("command", ["validate", "explain"])
def test_commands(tmp_path, monkeypatch, capsys, command):
    monkeypatch.chdir(tmp_path)
    reply = f"Pick up C.\nThat fails. Final plan:\n{SOLUTION}"
    for name, text in {"d.pddl": BLOCKS, "p.pddl": TOWER, "words": FILE, "reply": reply}.items():
        (tmp_path / name).write_text(text)
    assert run([command, "d.pddl", "p.pddl", "--plan", "reply", "--phrases", "words"]) == 0
    assert "took the list at line 3" in capsys.readouterr().out
