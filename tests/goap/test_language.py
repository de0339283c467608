"""What expressions mean, in the replay and in the ground task, and how mistakes are reported."""

import pickle
from decimal import Decimal

import pytest

import satplan
from satplan import InputError
from satplan.frontends.load import SourceText

CAMP = {
    "kind": "goap",
    "objects": {"tool": ["axe", "rope", "lamp"], "slot": "1..3"},
    "tables": {
        "weight": {"axe": 3, "rope": 1},
        "beast": {"wolf": {"bite": 4, "fears": "lamp"}, "rat": {"bite": 1, "fears": "axe"}},
        "primes": [2, 3, 5],
    },
    "variables": {
        "hp": {"min": 0, "max": 10, "clamp": True},
        "gold": {"min": 0, "max": 1000},
        "debt": {"min": -500, "max": 500, "clamp": True},
        "hand": "tool",
        "has[tool]": "bool",
        "wear[tool, slot]": {"min": 0, "max": "slot + 1"},
        "my mood": ["none", "very glad"],
    },
    "let": {"load": "sum(weight[t] for t in weight if has[t])", "fit(t)": "wear[t, 1] == 0"},
    "initial": {"hp": 7, "gold": 100, "debt": 40, "hand": "rope", "has": ["axe", "rope"]}
    | {"wear": 0, "wear[axe, slot]": 2, "my mood": "none", "lit": True},
    "goal": {},
}


def after(**action):
    """What changes, or None if the action does not apply."""
    problem = satplan.load_problem(CAMP | {"actions": {"act": action}})
    task, start = problem.task, problem.task.initial_state()
    assert problem.replay(["(act)"]).valid == task.is_applicable(0, start)
    if not task.is_applicable(0, start):
        return None
    facts = set(problem.describe_state(task.successor(0, start)))
    return sorted(facts.difference(problem.describe_state(start)))


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("hp = 7 and not has[lamp] and lit", True),
        ("5 < hp < 7 or gold - 2 * debt != 20", False),
        ("load == 4 and fit(hand) and not fit(axe)", True),
        ("-7 // 2 == -4 and -7 % 4 == 1 and abs(hp - 9) == 2", True),
        ("debt * hp == 280 and gold // hp == 14", True),
        ("beast.wolf.bite + beast[rat, 'bite'] == 5 and has[beast.rat.fears]", True),
        ("max(weight[t] for t in tool) == 3 and min(hp, gold, 9) == 7", True),
        ("weight[lamp] < 9 or weight[lamp] >= 9 or primes[3] > 0 or hp // 0 >= 0", False),
        ("hp in primes or hand not in (axe, rope)", False),
        ("len([t for t in tool if has[t]]) == sum(has[t] for t in tool) == 2", True),
        ("all(wear[axe, s] == 2 for s in slot) and any(p > 4 for p in primes)", True),
        ("'my mood' == none and 'my mood' != 'very glad'", True),
        ("hp > 6.5", True),
        ({"has[hand]": True, "hp": "weight[axe]..gold", "hand": ["axe", "rope"]}, True),
        ([{"gold + debt": ">= 141"}, "true"], False),
    ],
)
def test_conditions(condition, holds):
    assert (after(requires=condition) is not None) == holds


@pytest.mark.parametrize(
    ("effects", "changes"),
    [
        ({"hp": "+= 5"}, ["hp = 10"]),
        ({"hp": "-= gold"}, ["hp = 0"]),
        ({"debt": "-= 9 * gold"}, ["debt = -500"]),
        ({"gold": "-= 3 * debt"}, None),
        ({"gold": "debt", "debt": "gold"}, ["debt = 100", "gold = 40"]),
        ({"has[lamp]": "toggle", "hand": "beast.wolf.fears"}, ["hand = lamp", "has[lamp] = true"]),
        ({"wear[axe, 2]": "+= 1"}, ["wear[axe, 2] = 3"]),
        ({"wear[axe, 1]": "+= 1"}, None),
        ({"wear[hand, hp]": 1}, None),
        ({"gold": "weight[lamp]"}, None),
        ({"for": {"t": "tool"}, "when": "has[t]", "gold": "+= 10"}, ["gold = 120"]),
        ([{"hp": 1}, {"when": "hp == 7", "hp": "+= 2"}, {"when": "hp == 1", "hp": 9}], ["hp = 3"]),
        ([{"gold": "-= 500"}, {"gold": "+= 401"}], ["gold = 1"]),
        ({"my mood": "very glad", "lit": "hp > 9"}, ["my mood = very glad"]),
    ],
)
def test_effects(effects, changes):
    assert after(effects=effects) == changes


def test_an_action_without_a_cost_does_not_apply():
    take = {"for": {"t": "tool"}, "cost": "weight[t] * 0.5", "effects": {"hand": "t"}}
    problem = pickle.loads(pickle.dumps(satplan.load_problem(CAMP | {"actions": {"take": take}})))
    assert list(problem.task.action_names) == ["(take axe)", "(take rope)"]
    assert problem.replay(["take(AXE)"]).cost == Decimal("1.5")
    assert "the cost weight[lamp] * 0.5" in problem.replay(["take(lamp)"]).reason


def test_simultaneous_steps_must_not_touch_what_the_other_reads():
    drop = {"for": {"t": "tool"}, "requires": "t == axe or has[axe]", "effects": {"has[t]": False}}
    rules = CAMP | {"actions": {"drop": drop}}
    assert satplan.validate(rules, plan="0: (drop rope)\n0: (drop lamp)").valid
    assert "has[axe]" in satplan.validate(rules, plan="0: (drop rope)\n0: (drop axe)").reason


def test_a_file_without_declarations_may_name_a_boolean_anything():
    effects = {"at[home]": True, "when": True, "a + b": True}
    rules = {"kind": "goap", "actions": {"go": {"effects": effects}}, "goal": effects}
    assert sorted(satplan.load_problem(rules).task.fact_names) == [
        "(a + b)",
        "(at[home])",
        "(when)",
    ]


LEVEL = """\
kind = "goap"
goal = "all(box[c] for c in cell if mark[c])"

[board]
rows = ["#@$.#"]
legend = { "@" = "hero", "$" = "box", "." = "mark" }

[objects]
jug = ["big", "small"]

[tables]
size = { big = 8, small = 3 }

[variables]
hero = "cell"
"box[cell]" = "bool"
"level[jug]" = { min = 0, max = "size[jug]" }

[initial]
level = { big = 8, small = 0 }

[actions.push]
for = { way = "direction", j = "jug" }
let = { near = "step(hero, way)" }
requires = [
    "box[near]",
    "level[j] > 0",
]
effects = { hero = "near", "level[j]" = "-= 1" }
cost = "size[j]"
"""
NESTED = "sum(1 for x in range(999) for y in range(999) for z in range(999))"


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("if mark", "if mrak", 2, "goal: unknown name 'mrak'; did you mean 'mark'"),
        ("all(box", "every(box", 2, "unknown function 'every'"),
        ('goal = "all(box[c] for c in cell if mark[c])"', "", None, "missing key 'goal'"),
        ("#@$.#", "#@$x#", 5, "board.rows: the legend lacks 'x', in row 1 and column 4"),
        ("#@$.#", "#@@.#", 5, "'hero' is on two cells"),
        ("#@$.#", "# $.#", 19, "'hero' needs a value"),
        ("#@$.#", "@" + "." * 1000, 5, "at most 1,000 cells"),
        ('.#"]', '.#", "###"]\ngoal = "box[r1c4]"', 6, "expected 2 rows, not 1; in TOML"),
        ('["#@$.#"]', '"""\n#####\n#@$x#\n"""', 7, "the legend lacks 'x'"),
        ('"$" = "box"', '"$" = "boxes"', 6, "no rule reads 'boxes'; did you mean 'box'"),
        ('"mark" }', '"marks", "*" = ["box", "mark"] }', 6, "no rule reads 'marks'"),
        ('j = "jug"', 'j = "jug", n = "1-3"', 23, 'a range is written "1..3"'),
        ('j = "jug"', 'j = "jug", n = "3..1"', 23, 'written low to high: "1..3"'),
        ('"direction"', '["left", "rigth"]', 23, "for.way: unknown object 'rigth'; .* 'right'"),
        ('j = "jug"', 'j = ["big", "smal"]', 23, "for.j: unknown object 'smal'; .* 'small'"),
        ('cost = "size[j]"', 'cost = "1 - 2"', 30, "cost: a cost cannot be negative"),
        ("legend =", "legends =", 6, "did you mean 'legend'"),
        ('"big", "small"', '"big", "very small"', 9, "cannot name an object"),
        ('["big", "small"]', '"1..99999999"', 9, "1 to 10,000 objects"),
        ("small = 3", "smal = 3", 12, "tables.size: unknown object 'smal'; did you mean 'small'"),
        ("size = {", "row = {", 12, "the name 'row' is already in use"),
        ('"level[jug]"', '"level[jugs]"', 17, "did you mean 'jug'"),
        ('"size[jug]"', '"1 + box[hero]"', 17, "a range cannot depend on a variable"),
        ("small = 0", "small = 4", 20, "initial.level: expected a whole number from 0 to 3"),
        ("small = 0", "smal = 0", 20, "has no 'smal'; did you mean 'small'"),
        ("{ big = 8, small = 0 }", "[8]", 20, "expected 2 values, not 1"),
        ('"direction"', '"directoin"', 23, "actions.push.for.way: .* did you mean 'direction'"),
        ("step(hero, way)", "step(way, hero)", 24, r"let.near: the arguments do not fit step\(c"),
        ("step(hero, way)", "near", 24, "uses itself"),
        ("let =", "lets =", 24, "did you mean 'let'"),
        ("box[near]", "box[way]", 26, "the index of 'box' is a name such as 'r1c2', but 'way'"),
        ("box[near]", "box", 26, r"needs an index, as in box\[cell\]"),
        ("level[j] > 0", "level[j]", 27, "expected true or false, but .* is a number"),
        ("level[j] > 0", "level[j] == big", 27, "is a number, and is compared with a name"),
        ("level[j] > 0", "level[j] / 2 > 0", 27, "divide with //"),
        ("level[j] > 0", "level[j] > 0 && true", 27, "cannot read"),
        ("level[j] > 0", "__import__('os').getcwd()", 27, "is not in the language"),
        ("level[j] > 0", "2 ** 2 ** 99 > 0", 27, "is not in the language"),
        ("level[j] > 0", "not " * 500 + "true", 25, "nested over 80 deep"),
        ("level[j] > 0", "(" * 500 + "true" + ")" * 500, 25, "nested over 80 deep"),
        ("level[j] > 0", "1 + " * 4000 + "1 > 0", 25, "nested over 80 deep"),
        ("level[j] > 0", "true or " * 4000 + "true", 25, "at most 20,000 characters"),
        ("level[j] > 0", f"{NESTED} > 0", 25, "over 2,000,000 combinations"),
        ("level[j] > 0", "5 in range(99999999)", 25, "a range has at most 10,000"),
        ('hero = "near"', 'hero = "way"', 29, "effects.hero: 'hero' is a name .*, but 'way'"),
        ('hero = "near"', '"mark[near]" = true', 29, "cannot change"),
        ('"-= 1"', '"toggle"', 29, "is a number"),
        ('"-= 1"', '"-= 0.5"', 29, "is a fraction"),
        ('"size[j]"', '"j"', 30, "actions.push.cost: expected a number"),
        ('"size[j]"', '"size[j] - 5"', 30, r"push.cost: the cost of \(push right small\) is neg"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_errors_name_the_key_and_the_line(old, new, line, words):
    text = LEVEL.replace(old, new, 1).replace("small = 0", "small = 1")
    with pytest.raises(InputError, match=words) as caught:
        satplan.load_problem(SourceText("level.toml", text)).task  # noqa: B018
    assert (caught.value.file, caught.value.line) == ("level.toml", line)


def test_a_new_name_in_a_list_is_refused_only_if_it_looks_misspelt():
    def moves(*places, **declared):
        go = {"for": {"to": list(places)}, "effects": {"at": "to"}}
        rules = {"kind": "goap", "variables": {"at": ["home", "shop", "well"]}, "goal": {}}
        rules |= {"initial": {"at": "home"}, "actions": {"go": go}, "objects": declared}
        return list(satplan.load_problem(rules).task.action_names)

    with pytest.raises(InputError, match="unknown object 'shoop'; did you mean 'shop'"):
        moves("well", "shoop")
    assert moves("well", "shoop", other=["shoop"]) == moves("well", "away") == ["(go well)"]
    assert moves("well", "wall") == ["(go well)"]


def test_a_variable_that_the_board_leaves_out_is_shown_where_it_is_declared():
    text = 'kind = "goap"\ngoal = {}\nboard = { rows = "." }\nvariables = { hero = "cell" }'
    with pytest.raises(InputError, match=r":4:15: initial: 'hero' needs a value"):
        satplan.load_problem(text)


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("hero in mark", False),
        ("r1c4 in mark and len(mark) == 1", True),
        ("all(c == r1c4 for c in mark)", True),
        ("mark[hero] == box[hero] and mark[hero] + mark[r1c4] == 1", True),
    ],
)
def test_a_mark_of_the_legend_is_also_the_set_of_its_cells(condition, holds):
    problem = satplan.load_problem(LEVEL.replace("all(box[c] for c in cell if mark[c])", condition))
    assert problem.replay([]).valid == problem.task.is_goal(problem.task.initial_state()) == holds


def test_a_legend_key_of_several_characters():
    board = {"rows": "21ba", "legend": {"12": "height", "ab": "grass"}}
    rules = {"kind": "goap", "board": board, "goal": "height[r1c1] > height[r1c2] and grass[r1c3]"}
    problem = satplan.load_problem(rules | {"initial": {"lit": True}})
    assert problem.replay([]).valid
    assert problem.draw(problem.task.initial_state()) == ["21ba"]


def test_a_space_that_ends_the_last_row_is_a_cell():
    board = {"rows": "\n  12\n  3 \n  ", "pieces": True}
    rules = {"kind": "goap", "board": board, "goal": "empty(r2c2)"}
    assert satplan.load_problem(rules).replay([]).valid


WIDE = """\
kind = "goap"
goal = "x == 1"
variables = { x = "0..100000", y = "0..3" }
initial = { x = 0, y = 0 }
[actions.first]
for = { n = "1..2" }
requires = "y < n"
effects = { x = "+= n" }
[actions.last]
for = { n = "1..40" }
effects = { y = "n % 3" }
"""


@pytest.mark.parametrize(
    ("old", "new", "place"),
    [
        ("x == 1", "x % 2 == 1", ":2:1: goal: x has over"),
        ("1..2", "1..x", ":6:9: actions.first.for.n: x . 1 has over"),
        ("y < n", "x * x * x < n", ":7:1: actions.first.requires: at most 2"),
        ("+= n", "x // n", ":8:1: actions.first.effects: x has over"),
        ("y < n", "sum(i * n for i in range(550)) > 0", ":7:1: actions.first.requires: too large"),
    ],
)
def test_errors_in_grounding_name_the_key_and_the_line(monkeypatch, old, new, place):
    for module in ("cases", "instances"):
        monkeypatch.setattr(f"satplan.grounding.{module}.MAX_WORK", 9000)  # passed in `last`
    problem = pickle.loads(pickle.dumps(satplan.load_problem(WIDE.replace(old, new))))
    with pytest.raises(InputError, match=place):
        problem.task  # noqa: B018


def test_a_quotient_of_wide_integers_is_refused():
    with pytest.raises(InputError, match=r"actions\.act\.requires: too large"):
        after(requires="gold // debt == 2")


def test_definitions_that_double_take_no_exponential_time():
    doubling = {f"d{i}(n)": f"max(d{i - 1}(n), d{i - 1}(n))" for i in range(1, 35)}
    rules = CAMP | {"let": doubling | {"d0(n)": "n + 1"}, "goal": "d34(hp) == 8"}
    problem = satplan.load_problem(rules)
    assert problem.replay([]).valid
    assert problem.task.is_goal(problem.task.initial_state())


def test_a_legend_with_values_and_a_goal_with_gaps():
    legend = {"12": "height", "~": {"toll": 3, "height": 0}, "o": ["lit"], "@": "hero"}
    rules = {
        "kind": "goap",
        "board": {
            "rows": "\n  @~1\n  o 2\n",
            "goal": ["??@", ". ?"],
            "walls": " ",
            "legend": legend,
        },
        "variables": {"hero": "cell", "height[cell]": "0..2", "lit[cell]": "bool"},
        "initial": {"height": {"r1c1": 0, "r2c1": 0}},
        "actions": {
            "go": {
                "for": {"to": "neighbours[hero]"},
                "cost": "max(1, toll[to]) + distance(to, r1c3)",
                "effects": {"hero": "to", "lit[to]": False},
            }
        },
    }
    result = satplan.solve(rules, jobs=1)
    assert result.plan == ["(go r2c1)", "(go r1c1)", "(go r1c2)", "(go r1c3)"]
    assert (result.cost, result.final_board) == (4 + 3 + 4 + 1, [".~@", ". 2"])
