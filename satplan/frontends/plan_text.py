"""Plans as planners, people and language models write them."""

import json
import os
import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from satplan.errors import InputError
from satplan.model.calls import join_call, split_call
from satplan.model.plans import WrittenPlan
from satplan.runtime.files import read_text

PlanSource = str | Path | Sequence[str]
"""A plan file, the text of one, or a list of actions."""

_Line = tuple[int, str]
_Step = tuple[float, int, list[str]]
"""The number or time that a line is labelled with, its line number, and its actions."""

_FENCE = re.compile(r"\s*(```|~~~)[^`]*")
_MARKDOWN = re.compile(r"`|\*\*|^##++(?=\s*step\s*\d.*\()", re.IGNORECASE)
_JSON = re.compile(r'\s*(\{|\[\s*["\]{])')
_THOUGHTS = re.compile(r"\s*+<(think|thinking)>.*?</\1>", re.DOTALL)
_INVISIBLE = dict.fromkeys([0xFEFF, 0x200B, 0x2060])
_ONE_ACTION = re.compile(r"\([^();]++\)")
_CAPTION = re.compile(
    r"(?:the |final |optimal )?(?:plan|answer|solution)\s*+[:=]\s*+(?=.*\()", re.IGNORECASE
)
_LABEL = re.compile(
    r"""(?P<bullet>[-*+•>]\s+)?
    (?: (?:step|action|move)\s*+\#?\s*+(?P<step>\d{1,9})\s*(?:[:.)]|[-\u2013\u2014]\s)
      | (?P<time>\d{1,9}\.\d{1,30})\s*:
      | [\[(]?(?P<number>\d{1,9})(?:\s*[:.)\]]|(?=\s))
    )?\s*""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_CALL = r"(?:[^\s(),;\"'\[\]]++\([^()]*+\)|\([^()]++\))"
_SEPARATOR = r"(?:[\s,.\"'\[\]→]|->)*+"
_NEXT_CALL = re.compile(rf"{_SEPARATOR}({_CALL})(?:\s*\[[^\]()]*\]|\s+\([\d.]+\))?")
_ONLY_CALLS = re.compile(rf"(?:;?{_SEPARATOR}{_CALL})++[\s;.]*")
_REMARK = re.compile(rf"(?:\s*(?::|[-\u2013\u2014]+\s)[^()]*|{_SEPARATOR})")
_BARE = re.compile(r"(?P<name>\w[\w\-' \t]*+)(?:\((?P<arguments>[^()]*)\))?[,.]?")
_COMMENT = re.compile(r";|(?<!\S)(?:#(?!\d)|//|%)")


def read_plan(plan: PlanSource) -> WrittenPlan:
    """A string is the plan itself if it has a line break or a bracket and names no file."""
    if isinstance(plan, str) and (not plan or re.search(r"[\n(\[]", plan)):
        with_that_name = os.path.exists(plan)  # noqa: PTH110 - Path.exists raises on long text
        if not with_that_name:
            return parse_plan(plan, "the plan")
    if isinstance(plan, str | os.PathLike):
        return parse_plan(read_text(plan), os.fspath(plan))
    return WrittenPlan(_listed(list(plan), "the plan"))


def parse_plan(text: str, source: str) -> WrittenPlan:
    return WrittenPlan(_plan_actions(text, source))


def _plan_actions(text: str, source: str) -> list[str]:
    """The actions, each as `(name argument ...)`. `source` names the text in messages."""
    text = text.translate(_INVISIBLE)
    if thoughts := _THOUGHTS.match(text):  # a model's drafts; their lines still count in messages
        text = "\n" * thoughts[0].count("\n") + text[thoughts.end() :]
    lines = list(enumerate(text.splitlines(), 1))
    blocks: list[list[_Line]] = [[]]
    for line in lines:
        if _FENCE.fullmatch(line[1]):
            blocks.append([])
        else:
            blocks[-1].append(line)
    fenced = blocks[1::2] or blocks
    plans = [_parse_block(block, source) for block in fenced]
    for block, plan in zip(fenced, plans, strict=True):
        if plan != plans[0]:
            cause = "the code blocks hold different plans; keep only one"
            raise InputError(cause, source, block[0][0] if block else None)
    return plans[0]


def _parse_block(lines: list[_Line], source: str) -> list[str]:
    text = "\n".join(line for _, line in lines)
    if _JSON.match(text):
        return _parse_json(text, source, lines[0][0])
    steps: list[_Step] = []
    prose: list[_Line] = []
    bare: list[_Line] = []  # among bracketed actions these could as well be sentences
    all_timed, any_bracketed = True, False
    for number, written in lines:
        label, line = _label_and_rest(written.strip(), may_open=not steps)
        if not line.strip("[],-=*_ "):
            continue
        actions = _actions(line, is_labelled=bool(label[0]))
        if actions is None and (label[0] or re.search(r"\w\(|\([^\W\d]|^\(", line)):
            raise _unreadable((number, written), source)
        if actions is None:
            prose.append((number, written))
            continue
        if steps and prose and prose[-1][0] > steps[-1][1]:
            raise _unreadable(prose[-1], source)
        if "(" in line:
            any_bracketed = True
        elif " " in line or not label[0]:
            bare.append((number, written))
        place = label["step"] or label["time"] or label["number"]
        all_timed &= label["time"] is not None
        steps.append((float(place) if place else steps[-1][0] if steps else 0, number, actions))
    if prose and not steps:
        raise _unreadable(prose[0], source)
    if bare and any_bracketed:
        raise _unreadable(bare[0], source)
    return _in_order(sorted(steps) if all_timed else steps, source)


def _label_and_rest(line: str, may_open: bool) -> tuple[re.Match[str], str]:
    """An action alone in its brackets is taken as it is: a GOAP name may hold any mark.

    Only the line that opens the plan may have a caption, since a second one offers another plan.
    """
    is_verbatim = _ONE_ACTION.fullmatch(line)
    if not is_verbatim:
        line = _without_comment(_MARKDOWN.sub("", line).strip())
        if may_open and (caption := _CAPTION.match(line)):
            line = line[caption.end() :]
    label = _LABEL.match("" if is_verbatim else line)
    assert label  # every part of the pattern is optional
    return label, line[label.end() :]


def _in_order(steps: list[_Step], source: str) -> list[str]:
    for earlier, later in pairwise(steps):
        if later[0] < earlier[0]:
            cause = "the step numbers go back here; give one plan, in order"
            raise InputError(cause, source, later[1])
    return [action for _, _, actions in steps for action in actions]


def _without_comment(line: str) -> str:
    """A semicolon starts a comment, except between actions as in `a(x); b(y)`."""
    comment = _COMMENT.search(line)
    if comment is None:
        return line
    before, after = line[: comment.start()], line[comment.start() :]
    if before.endswith(")") and comment[0] == ";" and _ONLY_CALLS.fullmatch(after):
        return line.replace(";", " ")
    return before.rstrip()


def _actions(line: str, is_labelled: bool) -> list[str] | None:
    """The actions on a line, or None if it is something else."""
    calls, position = [], 0
    while call := _NEXT_CALL.match(line, position):
        calls.append(call[1])
        position = call.end()
    if calls:
        is_one_style = len({text[0] == "(" for text in calls}) == 1  # not `go(a) (a remark)`
        is_clear = is_one_style and _REMARK.fullmatch(line, position)
        return [join_call(split_call(text)) for text in calls] if is_clear else None
    bare = _BARE.fullmatch(line)
    if bare is None or (line.endswith(".") and not is_labelled):
        return None
    words, arguments = bare["name"].split(), bare["arguments"] or ""
    if arguments.isdigit():  # Fast Downward's log puts the cost there
        return [join_call(words)]
    if len(words) > 1 and arguments:
        return None
    return [join_call([*words, *split_call(arguments)])]


def _parse_json(text: str, source: str, first_line: int) -> list[str]:
    try:
        data = json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InputError(f"not valid JSON: {error.msg}", source, line, error.colno) from None
    except (RecursionError, ValueError):
        raise InputError("the JSON is too deeply nested, or has a huge number", source) from None
    plan = data.get("plan", data.get("actions")) if isinstance(data, dict) else data
    if not isinstance(plan, list):
        raise InputError("the JSON has no list of actions under 'plan'", source, first_line)
    return _listed(plan, source)


def _listed(actions: Sequence[object], source: str) -> list[str]:
    for step, action in enumerate(actions, 1):
        if not isinstance(action, str):
            raise InputError(f"step {step} must be text, such as '(move e d table)'", source)
    return [join_call(split_call(str(action))) for action in actions]


def _unreadable(line: _Line, source: str) -> InputError:
    cause = "expected an action such as (move e d table); put ';' before a remark"
    return InputError(cause, source, line[0], None, line[1])
