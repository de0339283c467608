import pytest

import satplan
from satplan.frontends.plan_text import parse_plan


@pytest.mark.parametrize(
    "text",
    [
        "(go a b)\n(stop)\n; cost = 2 (unit cost)\n",
        "\ufeff(GO A B)\r\n(STOP )\r\n",
        "0: (go a b) [1]\n1: (stop) [1]",
        "1.500: (stop) [1.000]\n0.001: (go a b) [1.000]",
        "step    0: GO A B\n        1: STOP",
        "go a b (1)\nstop  (1)",
        "1) go(a, b)\n2) stop()",
        "- **Step 1:** `go(a, b)` - this frees a\n- **Step 2:** `stop`",
        "Here is the plan:\n\n1. go (a, b)\n2. stop\n\nThat reaches the goal.",
        "First (go b a) fails, so:\n```lisp\n(go a b) ; not (go b a)\n(stop)\n```\nDone (2 steps).",
        "## Plan\n### Step 1: go(a, b)\nStep 2:\nstop()",
        "go(a, b), stop()",
        "**Plan:** go(a, b), stop()",
        "plan = [go(a, b), stop()]",
        "<think>\nTry (go b a)? No.\n```\n(stop)\n```\n</think>\n(go a b)\n(stop)",
        "(go a b)\u200b\n(stop)",
        '{"actions": ["(go a b)", "(stop)"]}',
        "go(a, b); stop()",
        "[go(a,b), stop()]",
        "['go(a, b)', 'stop()']",
        "(go a b) -> (stop)",
        "# a plan\n(go a b) // first\n(stop)",
        '{"status": "optimal", "plan": ["(go a b)", "(stop)"]}',
        '```json\n["go(a, b)", "stop"]\n```',
    ],
)
def test_plans_as_they_are_written(text):
    assert [action.lower() for action in parse_plan(text, "p").actions] == ["(go a b)", "(stop)"]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("(go a b)\n(stop", 2),
        ("(go a b)\nThen we wait, I think.\n(stop)", 2),
        ("Do not use go(a, b) here.\n(stop)", 1),
        ("1. (go a b)\n2. (stop)\n1. (stop)", 3),
        ("```\n(go a b)\n```\nor\n```\n(stop)\n```", 6),
        ("Here is the plan\n(go a b)", 1),
        ("1. go(a, b) (frees a)", 1),
        ("Sorry, there is no plan.", 1),
        ('{"plan": null}', 1),
        ("<think>\nHm.\n</think>\n(stop", 4),
        ("Plan: (go a b)\nPlan: (stop)", 2),
        ('{"plan":\n[', 2),
    ],
)
def test_a_doubtful_plan_is_refused(text, line):
    with pytest.raises(satplan.InputError) as raised:
        parse_plan(text, "p")
    assert (raised.value.file, raised.value.line) == ("p", line)
