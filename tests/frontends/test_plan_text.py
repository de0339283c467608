import pickle
import random
from decimal import Decimal

import pytest

from satplan import InputError
from satplan.frontends.plan_text import UnreadablePlan, parse_plan, read_plan
from satplan.model.expressions import TRUE
from satplan.model.schemas import Model, Schema


def model_of(arities, objects=()):
    schemas = {name: Schema(name, [("?x", ())] * k, TRUE, []) for name, k in arities.items()}
    return Model("hall", schemas, objects=list(objects))


NAMES = model_of({"go": 2, "stop": 0}, ["a", "b", "c", "home"])
PLAN = ["(go a b)", "(stop)"]

LOGS = {
    "FF": """
ff: parsing domain file
domain 'HALL' defined
 ... done.

Cueing down from goal distance:    2 into depth [1]
                                   1            [1]
                                   0

ff: found legal plan as follows

step    0: GO A B
        1: STOP
     \n
time spent:    0.00 seconds instantiating 2 easy, 0 hard action templates
               0.00 seconds total time
""",
    "Metric-FF": "ff: found legal plan as follows\nstep 0: GO A B\n 1: STOP\nplan cost: 2.000000\n",
    "Fast Downward": """\
[t=0.01s, 9 KB] f = 2, 3 evaluated, 2 expanded
[t=0.01s, 9 KB] Solution found!
[t=0.01s, 9 KB] Actual search time: 0.00s
go a b (1)
stop  (1)
[t=0.01s, 9 KB] Plan length: 2 step(s).
[t=0.01s, 9 KB] Plan cost: 2
Solution found.
""",
    "LPG": """\
Plan computed:
   Time: (ACTION) [action Duration; action Cost]
 0.0000: (GO A B) [D:1.00; C:1.00]
 1.0000: (STOP) [D:1.00; C:1.00]

Solution number: 1
""",
    "OPTIC": """\
b (1.000 | 0.000)(G)
; Plan found with metric 0.001
; Time 0.00
0.000: (go a b)  [0.001]
0.001: (stop)  [0.001]

 * All goal deadlines now no later than 0.001
b (1.000 | 0.000);;;; Solution Found
; Cost: 0.001
0.000: (go a b)  [0.001]
0.001: (stop)  [0.001]
""",
    "Madagascar": """\
Horizon 5: 17 variables
PLAN FOUND: 2 steps
STEP 0: go(a,b)
STEP 1: stop()
2 actions in the plan.
total time 0.01 preprocess 0.00
""",
    "ENHSP": """\
 g(n)= 1.0 h(n)=1.0
Problem Solved

Found Plan:
0.0: (go a b)
1.0: (stop)

Plan-Length:2
Metric (Search):2.0
""",
}


def actions_of(text, names=NAMES):
    return [action.lower() for action in parse_plan(text, "p", names).actions]


@pytest.mark.parametrize("names", [NAMES, None])
@pytest.mark.parametrize(
    "text",
    [
        *(pytest.param(log, id=planner) for planner, log in LOGS.items()),
        "(go a b)\n(stop)\n; cost = 2 (unit cost)\n",
        "\ufeff(GO A B)\r\n(STOP )\r\n",
        "0: (go a b) [1]\n1: (stop) [1]",
        "1.500: (stop) [1.000]\n0.001: (go a b) [1.000]",
        " 0.0000: (GO A B) [D:1.000; C:1.000]\n 1.0000: (STOP) [D:1.000; C:1.000]",
        "; Version LPG-td-1.4\n0.0003:   (GO A B) [1.0000])\n1.0005:   (STOP) [1.0000])",
        "step    0: GO A B\n        1: STOP",
        "step    0: GO A B\n        1: STOP\n        2: REACH-GOAL",
        "Try this:\n```\n(stop)\n```\nNo.\n</think>\n(go a b)\n(stop)",
        "Found Plan:\n\ngo a b\nstop",
        "go a b\nstop",
        "go a b (1)\nstop  (1)",
        "1) go(a, b)\n2) stop()",
        "1. go(a, b)\n1. stop()",
        "(1) (go a b)\n(2) (stop)",
        "- **Step 1:** `go(a, b)` - this frees a\n- **Step 2:** `stop`",
        "Here is the plan:\n\n1. go (a, b)\n2. stop\n\nThat reaches the goal.",
        "Here is the plan\n(go a b)\n(stop)\n---\nTotal: 2 step(s)",
        "First we go to b, and then we stop:\n(go a b)\n(stop)\n2 steps in all.",
        "First (go b a) fails, so:\n```lisp\n(go a b) ; not (go b a)\n(stop)\n```\nDone (2 steps).",
        "```(go a b)\n(stop)```",
        "## Plan\n### Step 1: go(a, b)\nStep 2:\nstop()",
        "### Step 1: Go to the next room\n(go a b)\n### Step 2: Rest there\n(stop)",
        "go(a, b), stop()",
        "Step 1: go(a, b), stop()",
        "**Plan:** go(a, b), stop()",
        "Plan: go a b\nstop",
        "plan = [go(a, b), stop()]",
        "P = [go(a, b), stop()] ;\nfalse.",
        "[\n  go(a, b),\n  stop()\n]",
        "plan(name, [go(a, b), stop()]).",
        "plan(name,\n  [go(a, b),\n   stop()]).",
        "(plan\n  (go a b)\n  (stop)\n)",
        "((go a b) (stop))",
        "(:plan hall (go a b) (stop))",
        "<think>\nTry (go b a)? No.\n```\n(stop)\n```\n</think>\n(go a b)\n(stop)",
        "<answer>(go a b)\n(stop)\n</answer>",
        "Not (go b a).\n<PLAN>\n```\n(go a b)\n(stop)\n```\n</PLAN>",
        "[PLAN]\n(go a b)\n(stop)\n[PLAN END]",
        "(go a b)\n(stop)\n(Both doors are open.)",
        "(both doors are open)\n(go a b)\n(stop)\n(2 steps)",
        "(go a b) (The door is open.)\n(stop)",
        "(go a b)\n(stop)\n\nThis crosses two doors (a-b and b-c) in all.",
        "(go a b)\u200b\n(stop)",
        '{"actions": ["(go a b)", "(stop)"]}',
        "go(a, b); stop()",
        "go(a, b); then stop()",
        "Do not use go(b, a) here.\n(go a b)\n(stop)",
        "(go a b)\n(stop)\nSo the steps are:\n(go a b)\n(stop)",
        "| 1 | go(a, b) |\n| 2 | stop() |",
        "(go a b) ; (go b c)\n;(go b a)\n(stop); we are there",
        "[go(a,b), stop()]",
        "['go(a, b)', 'stop()']",
        "(go a b) -> (stop)",
        "# a plan\n(go a b) // first\n(stop)",
        '{"status": "optimal", "plan": ["(go a b)", "(stop)"]}',
        '```json\n["go(a, b)", "stop"]\n```',
    ],
)
def test_plans_as_they_are_written(text, names):
    assert actions_of(text, names) == PLAN
    assert parse_plan(text, "p", names).starts is None


@pytest.mark.parametrize(
    "text",
    [
        "SequentialPlan:\n    go(a, b)\n    stop",
        "SequentialPlan([go(a, b), stop])",
        "TimeTriggeredPlan:\n    0.0: go(a, b) [1.0]\n    1.0: stop",
        "plan(name, [go(a, b), stop]).",
        "Go a b\nStop",
        "(go a b)\n(stop)\nThat is the shortest way (two actions), and (at b) holds.",
    ],
)
def test_plans_that_need_the_names(text):
    assert actions_of(text) == PLAN


@pytest.mark.parametrize("names", [NAMES, None])
@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("Sorry", 1),
        ("## Plan", 1),
        ("Plan:", 1),
        ("go from a to b\ngo from b to c", 1),
        ("1. go a b\n2. go to c", 2),
        ("(go a b); (go b c)", 1),
        ("1. (go a b); 2. (go b c)", 1),
        ("go a b; go b c", 1),
        ("go(a, b) ; go(b, c)", 1),
        ("(go a b)\nThen we wait, I think.\n(stop)", 2),
        ("(go a b)\n(Or else use (go a c).)", 2),
        ("(go a b)\ngo b c", 2),
        ("1. go(a, b) (frees a)", 1),
        ("### Step 1: Go to b\n### Step 2: stop()", 1),
        ("1. (go a b)\n2. (stop)\n1. (stop)", 3),
        ("0.0: (go a b)\n1.0: (stop)\n0.0: (go a b)\n1.0: (stop)", 3),
        ("Plan: (go a b)\nPlan: (stop)", 2),
        ("```\n(go a b)\n```\nOr:\n```\n(stop)\n```", 6),
        ("(plan (go a b))\nOr:\n(stop)", 3),
        ("plan(one, [go(a, b)]).\nplan(two, [stop()]).", 2),
        ("(go a b)\n(stop", 2),
        ("(go a b)\n...", 2),
        ("(go a b)\nThen", 2),
        ("(go a b)\nA better one is:", 2),
        ("1. (go a b)\n2.", 2),
        ("[go(a, b), go(b, c),", 1),
        ("(plan\n(go a b)", 1),
        ("Here:\n```\n(go a b)", 2),
        ("<answer>\n(go a b)", 1),
        ("<think>\n(go a b)", 1),
        ("<think>\n(go a b)\n</think>", 3),
        ("<think>\nHm.\n</think>\n(stop", 4),
        ('{"plan": null}', 1),
        ('{"plan":\n[', 2),
        ('["(go a b) (stop)"]', 1),
        ("[" * 10 + '"', 1),
    ],
)
def test_a_doubtful_plan_is_refused(text, line, names):
    with pytest.raises(UnreadablePlan) as raised:
        parse_plan(text, "p", names)
    assert (raised.value.file, raised.value.line) == ("p", line)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("sorry", 1),
        ("walk over there", 1),
        ("(go a b)\n(cost 1)", 2),
        ("(go from a to b)", 1),
        ('go("a", "b")', 1),
        ("go(source=a, target=b)", 1),
        ("(go a m\ufffdller)", 1),
        ('["go from a to b"]', 1),
        ('["1. go(a, b)"]', 1),
        ("(go a b)\n(Shortest route)", 2),
        ("(go a b) (frees a)\n(stop)", 1),
        ("(go a b) - then go to c", 1),
        ("(go a b)\nThen we go from b to c.", 2),
        ("Go from a to b.\n(go b c)", 1),
        ("Like this: go a b\ngo b c", 1),
        ("go a b\nteleport home", 2),
        ("go a b\n<answer></answer>", 2),
        ("(go a b)\n```\n(door a b)\n```", 3),
        ("(go a b)\nThen (fly b c).", 2),
    ],
)
def test_prose_that_only_the_names_reveal(text, line):
    with pytest.raises(UnreadablePlan) as raised:
        parse_plan(text, "p", NAMES)
    assert raised.value.line == line


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("(fly a b)", "(fly a b)"),
        ("(go a b)\n(teleport home)", "(teleport home)"),
        ("(go a b) (fly hall kitchen)", "(fly hall kitchen)"),
        ("```\nFly(a, b)\n```", "(fly a b)"),
        ("(go a)", "(go a)"),
        ("go(a, b, c)", "(go a b c)"),
        ("go a attic", "(go a attic)"),
        ("go a b\nfly b c", "(fly b c)"),
        ("step 0: FLY HALL KITCHEN", "(fly hall kitchen)"),
        ('["fly hall kitchen"]', "(fly hall kitchen)"),
    ],
)
def test_a_wrong_action_is_read_so_that_the_replay_can_reject_it(text, last):
    assert actions_of(text)[-1] == last


@pytest.mark.parametrize(
    ("text", "starts"),
    [
        ("0.000: (go a b)\n0.000: (go b c)", [0, 0]),
        ("0.5: (stop)\n0.25: (go a b)\n0.50: (go b c)", ["0.25", "0.5", "0.5"]),
        ("0: (go a b)\n0: (go b c)\n1: (stop)", [0, 0, 1]),
        ("0.0: (go a b), (go b c)", [0, 0]),
        ("STEP 0: go(a,b) go(b,c)\nSTEP 1: stop()", [0, 0, 1]),
        ("Step 1: (go a b)\nStep 1: (go b c)\n(stop)", [1, 1, 2]),
        ("STEP 0.1: go(a,b)\nSTEP 0.9: go(b,c)\nSTEP 0.10: stop()", None),
        ("Step 1:\n(go a b)\n(go b c)", None),
        ("1: go(a, b), go(b, c)", None),
        ("1. (go a b) (go b c)", None),
        ("(go a b) (go b c)", None),
    ],
)
def test_actions_at_one_time_are_simultaneous(text, starts):
    assert parse_plan(text, "p", NAMES).starts == (starts and list(map(Decimal, starts)))


@pytest.mark.parametrize(
    "text",
    ["", " \n", "; cost = 0", "[]", "plan(name, []).", "ff: The empty plan solves it\n\n"],
)
def test_the_empty_plan(text):
    assert actions_of(text) == []


@pytest.mark.parametrize("name", ["Go to the shop", "Say: it is late.", "3", "a [b", "Eat (fast)"])
def test_a_goap_name_is_never_prose(name):
    call = f"({name.replace('(', '').replace(')', '')})"
    assert parse_plan(f"{call}\n{call}", "p", model_of({name: 0})).actions == [call, call]
    assert read_plan([name], model_of({name: 0})).actions == [call]


def test_a_bare_goap_name():
    assert actions_of("1. Go to the shop", model_of({"go to the shop": 0})) == ["(go to the shop)"]


@pytest.mark.parametrize(
    "reply",
    [
        "<answer>\n(go a b)\n(stop)\n</answer>",
        "plan(x, [go(a, b), stop])",
        "(plan (go a b) (stop))",
    ],
)
def test_a_wrapped_reply_that_is_cut_anywhere_is_refused(reply):
    assert actions_of(reply) == PLAN
    for end in range(1, len(reply)):
        with pytest.raises(UnreadablePlan):
            actions_of(reply[:end])


def test_any_text_is_read_or_refused_with_a_line():
    pieces = [
        "(",
        ")",
        "[",
        "]",
        "go",
        " a",
        "stop",
        "\n",
        "1",
        ".",
        ":",
        ";",
        ",",
        " ",
        "```",
        '"',
    ]
    pieces += ["(go a b)", "(plan", "<plan>", "</plan>", "Step 1:", "Then", "#", "Plan:", "-"]
    rng = random.Random(0)
    for _ in range(3000):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 8)))
        try:
            plan = parse_plan(text, "p", rng.choice([NAMES, None]))
            assert plan.starts is None or len(plan.starts) == len(plan.actions)
        except UnreadablePlan as error:
            assert 1 <= error.line <= text.count("\n") + 2


def test_the_error_crosses_processes():
    copy = pickle.loads(pickle.dumps(UnreadablePlan("why", "p", 3)))
    assert isinstance(copy, UnreadablePlan) and isinstance(copy, InputError)
    assert str(copy) == "p:3: why"


@pytest.mark.parametrize(
    "text",
    [
        "```\n(go a b)\n```\n(stop)",
        "(go a b)\n(stop)\n(finished)",
        "(go a b)\n(stop)\n(shortest path)",
        "(go a b)\n(stop)\n(doors open)",
        "# Sorry, no plan\n",
    ],
)
def test_afterthoughts_and_headings_get_no_verdict(text):
    with pytest.raises(UnreadablePlan):
        parse_plan(text, "reply", NAMES)


@pytest.mark.parametrize(
    "after", ["1. (go a b): sets out\n2. (stop): ends", "Note that (go a c) would not do."]
)
def test_a_fenced_plan_may_be_explained(after):
    assert parse_plan(f"```\n(go a b)\n(stop)\n```\n{after}", "reply", NAMES).actions == PLAN
