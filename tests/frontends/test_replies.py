import random
import re

import pytest

from satplan.frontends.plan_text import UnreadablePlan, parse_plan
from tests.frontends.replies import PLANS, PROBLEMS, corpus, reading

REPLIES = [(name, *reply) for name in ("tuning", "held_out") for reply in corpus(name)]
KNOWN_UNREADABLE = 1
BLOCKS = PROBLEMS["blocks"].model
GOOD, DRAFT = (plan.replace(") ", ")\n") for plan in PLANS["blocks"])


def test_no_reply_is_misread_and_few_are_unreadable():
    unreadable = set()
    for name, line, domain, in_english, label, reply in REPLIES:
        for with_phrases in {True, in_english}:
            found = reading(domain, reply, with_phrases)
            assert found in (label, "doubt"), f"{name}.txt:{line}"
            if found != label:
                unreadable.add(f"{name}.txt:{line}")
    answers = [reply for *_, label, reply in REPLIES if label != "doubt"]
    assert len(unreadable) <= KNOWN_UNREADABLE < 0.02 * len(answers), unreadable


@pytest.mark.parametrize("wrong", ["(teleport c b)", "(pick-up c b)", "(pick-up z)"])
def test_a_wrong_step_is_never_dropped(wrong):
    replies = [
        reply.replace("(pick-up c)", wrong)
        for _, _, domain, _, label, reply in REPLIES
        if label == PLANS["blocks"][0] and "(pick-up c)" in reply
    ]
    readings = [reading("blocks", reply, False) for reply in replies]
    expected = PLANS["blocks"][0].replace("(pick-up c)", wrong)
    assert [r for r, f in zip(replies, readings, strict=True) if f not in (expected, "doubt")] == []
    assert readings.count(expected) > 0.9 * len(readings) > 30


def test_a_sentence_that_matches_no_phrase_is_never_dropped():
    for _, line, domain, in_english, label, reply in REPLIES:
        if in_english and label == PLANS["blocks"][0]:
            for verb in ("unstack", "put down", "pick up", "(?<!un)stack"):
                changed = re.sub(f"(?i){verb}", "juggle", reply)
                assert changed == reply or reading(domain, changed) == "doubt", (line, verb)


@pytest.mark.parametrize(("first", "last"), [(DRAFT, GOOD), (GOOD, DRAFT)])
def test_the_choice_is_stated_and_ignores_validity(first, last):
    plan = parse_plan(f"{first}\nThat is wrong. Final plan:\n{last}", "r", BLOCKS)
    assert plan.actions == last.split("\n")
    line = len(first.split("\n")) + 2
    assert plan.choice.startswith(f"of 2 answers, took the list at line {line}: the last")


def test_a_plan_that_is_given_twice_is_no_choice():
    assert parse_plan(f"{GOOD}\nFinal plan:\n{GOOD}", "r", BLOCKS).choice is None


def test_lines_keep_their_numbers_after_thoughts_and_blocks():
    with pytest.raises(UnreadablePlan) as raised:
        parse_plan(
            "<think>\n\n</think>\n```\n(on a b)\n```\nPlan:\n(pick-up a)\n(stack", "r", BLOCKS
        )
    assert raised.value.line == 9


def test_replies_spliced_at_random_are_read_or_refused():
    rng = random.Random(0)
    for _ in range(1500):
        one, other = (rng.choice(REPLIES)[-1] for _ in range(2))
        text = one[: rng.randrange(len(one))] + other[rng.randrange(len(other)) :]
        assert reading(rng.choice(list(PROBLEMS)), text, rng.random() < 0.5)


@pytest.mark.parametrize("between", ["Take 2:", "Here we go.", "Cleaned up:"])
def test_a_rewrite_is_not_joined_to_its_draft(between):
    assert reading("blocks", f"{DRAFT}\n{between}\n{GOOD}") == "doubt"


@pytest.mark.parametrize(
    "text",
    [
        "(unstack b c)\nTeleport b to the table.\n(pick-up c)",
        "(unstack b c) - then (teleport b)\n(pick-up c)",
        "(unstack b c)\n(:action put-down b)\n(pick-up c)",
        f"(pick-up c) - wrong\n{GOOD}",
        f"{GOOD}\nWe also (teleport a d).",
        f"{GOOD}\n(done)",
        f"{GOOD}\n(stack c",
        f"{GOOD}\n\nExplanation:\n(stack c",
        f"(plan\n{GOOD}",
        f"```\n{GOOD}\n```\nThen stack a on c.",
        f"Final plan:\n{GOOD}\nThe goal cannot be achieved by those actions.",
        "```\n(define (problem p) (:domain blocks) (:goal (on c b)))\n```",
        "; Sorry, I cannot do this",
        f"{GOOD}\n\n(on c b)",
    ],
)
def test_what_may_be_a_step_is_neither_taken_nor_dropped(text):
    assert reading("blocks", text) == reading("blocks", text, False) == "doubt"


def test_english_steps_under_a_later_heading_are_not_dropped():
    assert reading("blocks", "- Pick up red\n\n### The end\n\nToss the red block away") == "doubt"


def test_a_plan_may_follow_the_example():
    assert reading("blocks", f"Following the example, the plan is:\n{GOOD}") == PLANS["blocks"][0]
