"""Plans as planners, people and language models write them. What is in doubt is refused."""

import json
import os
import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Literal, NamedTuple

from satplan.errors import InputError
from satplan.frontends.load import SourceText
from satplan.frontends.phrases import Phrases
from satplan.frontends.written_plan import TimedSteps, WrittenPlan
from satplan.model.calls import join_call, split_call
from satplan.model.schemas import Model
from satplan.results import TimedAction
from satplan.runtime.files import read_text

PlanSource = str | Path | Sequence[str | TimedAction]
"""A plan file, the text of one, or a list of actions."""

_LOG_END = r"(?i)(?=\n\n *+(?!step)[^\s\d(]|^(\[t=.*\] )?plan[ -](length|cost):|^\d++ actions |\Z)"
_ENCLOSURES = {  # what opens a plan and what closes it; the text around is ignored
    r"(?:```++|^ *+~~~++)(?:[\w+-]++$)?": r"```++|~~~++",
    r"(?i:<(?:final.?)?answer>)": r"(?i)</(final.?)?answer>",
    r"(?i:<(?:plan|solution|actions|output)>)": r"(?i)</(plan|solution|actions|output)>",
    r"ff: found legal plan as follows|The empty plan solves it": _LOG_END,  # FF, Metric-FF
    r"Solution found!\n.*Actual search time:.*": _LOG_END,  # Fast Downward
    r"Time: \(ACTION\) \[action Duration; action Cost\]": _LOG_END,  # LPG
    r";;;; Solution Found|^; Plan found with metric.*": _LOG_END,  # POPF and OPTIC
    r"^PLAN FOUND: \d++ steps": _LOG_END,  # Madagascar
    r"^(?:Found Plan:|Problem Solved)(?=\n\d++\.\d++:)": _LOG_END,  # ENHSP
    r"^(?:Found new plan|Rescheduled Plan):$(?=\n\d++\.\d++:)": r"(?=\n\D)|\Z",  # TFD
}
_FIRST_LOG = 3
"""The enclosures from this one on are planners' logs."""
_OPENING = re.compile("|".join(f"({opening})" for opening in _ENCLOSURES), re.MULTILINE)
_CLOSINGS = [re.compile(closing, re.MULTILINE) for closing in _ENCLOSURES.values()]
_WRAPPER = re.compile(
    r"""(?imx) ^\ *+\((?::?(?:plan|solution)(?:\ [\w-]++)?)?\ *+(?=[\n(])  # (plan ...) or (...)
    ((?:[^()]|\([^()]*+\))*+) \)
    | ^\ *+\w*plan\((?:[\w-]++,)? (\s*+\[[^\[\]]*+\]\s*+) \)  # plan(name, [...])"""
)
_THOUGHTS = re.compile(r"(?s)(?:\s*+<(think|thinking|reasoning)>.*?</\1>)++|[^<]*+</think>")
_INVISIBLE = dict.fromkeys([0xFEFF, 0x200B, 0x2060])
_JSON = re.compile(r'\s*+(\{|\[\s*+["{])')

_MARKUP = re.compile(r"`|\*\*|^##++|\[D:[\d.]++; C:[\d.]++\]|(?<=\d\])\)$")  # the last two: LPG
_COMMENT = re.compile(r"(?<!\S)(?:#(?!\d)|//|%).*")
_CAPTION = re.compile(
    r"(?i)(the |final |optimal )*+(plan|answer|solution)( is)?\s*+[:=]\s*+|\w++ = (?=\[)"
)
_LABEL = re.compile(
    r"""(?aix) (?:[-*+•>]\s+)?
    (?: (?P<time>\d{1,30}(?:\.\d{1,30})?)\s*+:
      | (?:step|action|move)\s*+\#?\s*+(?P<step>\d{1,9})(?:\.(?P<part>\d{1,3}))?
        \s*+(?:[:.)]|[-\u2013\u2014]\s)
      | [\[(]?(?P<item>\d{1,9})(?:\s*+[:.)\]](?!\d)|(?=\s))
    )?\s*+"""
)
_SEPARATOR = r"(?:[\s,.\"'\[\]→]|->)*+"
_CALL = r"[^\s(),;\"'\[\]]++\([^()]*+\)|\([^()]++\)|[\w-]++(?='?[,\]])"
_NEXT_CALL = re.compile(rf"{_SEPARATOR}({_CALL})(?:\s*+\[[^\[\]()]*+\]|\s++\([\d.]++\))?")
_ONE_ACTION = re.compile(r"\([^();]++\)")
# After the actions on a line: a remark behind a colon or dash, or one in brackets.
_TAIL = re.compile(rf"\s*+(?::|[-\u2013\u2014]++\s)[^()]*+|{_SEPARATOR}(\([^()]*+\)\.?)?")
# `go a b`, perhaps with Fast Downward's cost `(1)`; or `go (a, b)`.
_BARE = re.compile(r"(\w[\w\-'\s]*+)(?:\((?:([\d.]++)|([\w\-,\s]*+))\))?[,.]?")
# Marks that no name has; marks of a sentence; words of a phrase; words that go on with a plan.
_GARBLED = re.compile(r"""[=:"→…\ufffd\0-\x1f]| '|->|^\W|^[\d.]++( |$)|[.!?]$""")
_SENTENCE = re.compile(r"(?i)[a-z]{2}[.!?]$|: | = |^\d++ [a-z]| (is|are|was|were|has|have) ")
_ENGLISH = re.compile(
    r"(?i)(?<!\S)(the|from|to|on|onto|in|into|at|of|with|via|through|and|then|no|not|this|both) "
    r"|(?<!\S)(plan|solution|steps|moves|done|none|optimal|unsolvable|impossible|empty)$"
    r"|^(all|each|every|cost|total|goal|end|note|qed|success|final|best|optimal|minimal)( |$)"
    r"|^(finished|completed?|solved|reached|achieved|verified|shortest|cheapest|fastest)( |$)"
)
_SEQUEL = re.compile(r"(?i)\W*+(and|then|next|finally|lastly|also|after that|afterwards)\b")
_NO_ACTION = "expected an action such as (move e d table); put ';' before a remark"
_CUT_SHORT = "the plan seems to be cut short"


class UnreadablePlan(InputError):
    """Text that holds no plan, or could mean several. It is neither valid nor invalid."""


def opened(plan: PlanSource) -> SourceText | list[str | TimedAction]:
    """The plan with its file read, so that another process can parse it.

    A string is the plan itself if it has a line break or a bracket and names no file.
    """
    if isinstance(plan, str) and (not plan or re.search(r"[\n(\[]", plan)):
        with_that_name = os.path.exists(plan)  # noqa: PTH110 - Path.exists raises on long text
        if not with_that_name:
            return SourceText("the plan", plan)
    if isinstance(plan, str | os.PathLike):
        return SourceText(os.fspath(plan), read_text(plan))
    return plan if isinstance(plan, SourceText) else list(plan)


def read_plan(
    plan: PlanSource, model: Model | None = None, phrases: Phrases | None = None
) -> WrittenPlan:
    if isinstance(plan := opened(plan), SourceText):
        return parse_plan(plan.text, plan.path, model, phrases)
    return _Reader("the plan", model).listed(plan, None)


def parse_plan(
    text: str, source: str, model: Model | None = None, phrases: Phrases | None = None
) -> WrittenPlan:
    """`source` names the text in messages. Without a model, prose is told by shape alone."""
    text = "\n".join(line.rstrip() for line in text.translate(_INVISIBLE).splitlines())
    start = thoughts.end() if (thoughts := _THOUGHTS.match(text)) else 0
    line = 1 + text.count("\n", 0, start)
    if re.match(r"\s*+<(think|reasoning)", text[start:]) or (start and not text[start:].strip()):
        raise UnreadablePlan("the reply ends before it gives a plan", source, line)
    return _Reader(source, model).enclosed(text[start:], line)


class _Line(NamedTuple):
    number: int
    written: str
    label: re.Match[str]
    text: str
    """What is left without the label, markup and comment."""
    actions: list[str]

    @property
    def is_timed(self) -> bool:
        return "." in (self.label["time"] or "")

    @property
    def place(self) -> Decimal | None:
        """The time or number in the label."""
        time, step, part, item = self.label.groups()
        written = f"{step}.{part:0>3}" if part else time or step or item  # part 10 follows part 9
        return Decimal(written) if written else None

    @property
    def start(self) -> Decimal | None:
        """Neither `1.` nor `Step 1: first(a), second(b)` says that actions are simultaneous."""
        is_sequence = not self.is_timed and re.search(r"\)\s*+(,|→|->)\s*+\S", self.text)
        return None if self.label["item"] or is_sequence else self.place


class _Reader:
    def __init__(self, source: str, model: Model | None) -> None:
        self.source = source
        schemas = model.schemas if model else {}
        self.arities = {_key(name): len(schema.parameters) for name, schema in schemas.items()}
        self.objects = {name.casefold() for name in (model.objects if model else ())}
        self.verbs = {name.partition(" ")[0] for name in self.arities}
        self.timed = TimedSteps(model) if model and model.is_temporal else None

    def enclosed(self, text: str, line: int, depth: int = 3) -> WrittenPlan:
        """The plan in the fences, tags or planner's log, if there are any; they must agree."""
        plan, around, position, first_line = None, [], 0, line
        while depth and (opening := _OPENING.search(text, position)):
            around.append(text[position : opening.start()])
            line += text.count("\n", position, opening.end())
            closing = _CLOSINGS[(opening.lastindex or 0) - 1].search(text, opening.end())
            if not closing:
                raise UnreadablePlan(f"{_CUT_SHORT}: {opening[0]} is not closed", self.source, line)
            inner = self.enclosed(text[opening.end() : closing.start()], line, depth - 1)
            if self.timed and (opening.lastindex or 0) > _FIRST_LOG:
                plan = None  # a temporal planner logs ever better plans
            if plan and list(map(_key, inner.actions)) != list(map(_key, plan.actions)):
                raise UnreadablePlan("another plan starts here; keep one", self.source, line + 1)
            plan, position = plan or inner, closing.end()
            line += text.count("\n", opening.end(), position)
        if plan is None:
            return self._json(text, line) if _JSON.match(text) else self._lines(text, line)
        outside = "\n".join([*around, text[position:]]).split("\n")
        if not any(map(self._may_be_known, plan.actions)) and any(map(self._holds_action, outside)):
            cause = "there are actions around the code block or tag, but none in it"
            raise UnreadablePlan(cause, self.source, first_line)
        if text.endswith(("```", "~~~"), 0, position):  # unlike a tag, a fence may not be final
            after = [
                self._line(*each, True) for each in enumerate(text[position:].split("\n"), line)
            ]
            steps = [step for step in after if any(map(self._may_be_known, step.actions))]
            keys = [_key(action) for step in steps for action in step.actions]
            if steps and keys != list(map(_key, plan.actions)):
                raise self._refuse(steps[0], "other steps follow the code block; keep one plan")
        return plan

    def _json(self, text: str, line: int) -> WrittenPlan:
        try:
            data = json.loads(text, parse_float=Decimal if self.timed else None)
        except json.JSONDecodeError as error:
            cause, line = f"not valid JSON: {error.msg}", line + error.lineno - 1
            raise UnreadablePlan(cause, self.source, line, error.colno) from None
        except (RecursionError, ValueError):
            cause = "the JSON is too deeply nested, or has a huge number"
            raise UnreadablePlan(cause, self.source, line) from None
        plan = data.get("plan", data.get("actions")) if isinstance(data, dict) else data
        if self.timed and isinstance(data, dict):
            plan = data.get("schedule", plan)
        if not isinstance(plan, list):
            raise UnreadablePlan("the JSON has no list of actions under 'plan'", self.source, line)
        return self.listed(plan, line)

    def listed(self, items: Sequence[object], line: int | None) -> WrittenPlan:
        if self.timed:
            try:
                return WrittenPlan.timed(list(map(self.timed.of_item, items)))
            except ValueError as error:
                raise UnreadablePlan(str(error), self.source, line) from None
        for step, item in enumerate(items, 1):
            text = item if isinstance(item, str) else ""
            is_one = _key(text) and not re.search(r"\)[^\w)]*+\w|\n.", text)
            if not (_key(text) in self.arities or (is_one and self._kind(text) == "action")):
                cause = f"step {step} must be one action as text, such as '(move e d table)'"
                raise UnreadablePlan(cause, self.source, line)
        return WrittenPlan([join_call(split_call(str(item))) for item in items])

    def _lines(self, text: str, first_line: int) -> WrittenPlan:
        """A run of steps, perhaps with prose before and after it."""
        steps: list[_Line] = []
        prose: list[_Line] = []
        heading, unclosed = None, 0  # a label that waits for its action; open square brackets
        text = _WRAPPER.sub(r"\1\2", text, count=1)
        for number, written in enumerate(text.rstrip().split("\n"), first_line):
            line = self._line(number, written, may_open=not steps)
            if heading and heading.text and line.place is not None:
                raise self._refuse(heading)
            if line.actions:
                if steps and prose and prose[-1].number > steps[-1].number:
                    raise self._refuse(prose[-1], "text between two steps; put ';' before a remark")
                is_headed = heading and line.place is None
                steps.append(line._replace(label=heading.label) if heading and is_headed else line)
                heading = None
            elif line.place is not None and (not line.text or written.startswith("##")):
                heading = line
            elif line.text not in ("", "[", "]", "].", "[]", "[]."):
                if line.label[0].strip("0123456789 ") or self._holds_action(line.text):
                    raise self._refuse(line)
                prose.append(line)
            if not _ONE_ACTION.fullmatch(line.text):
                unclosed += line.text.count("[") - line.text.count("]")
        if prose and not steps:
            raise self._refuse(prose[0])
        if not steps and re.match(r"\s*+#", text):  # a comment, or the heading of a refusal?
            raise self._refuse(line)
        is_announced = prose and prose[-1].number > steps[-1].number and prose[-1].text[-1] == ":"
        if heading or is_announced or unclosed > 0:
            raise self._refuse(heading or line, _CUT_SHORT)
        self._refuse_doubts(steps, prose)
        return self._in_order(steps)

    def _refuse_doubts(self, steps: list[_Line], prose: list[_Line]) -> None:
        """Lines that read well alone, but could be something else beside the others."""
        is_bare = not any("(" in step.text for step in steps)
        for step in steps:
            is_name = _key(step.text) in self.arities or (step.label[0] and " " not in step.text)
            if not (is_bare or is_name or "(" in step.text):
                raise self._refuse(step)
            known = [self._may_be_known(action) for action in step.actions]
            if len(steps) > 1 and known[0] and not all(known) and self.arities:
                raise self._refuse(step)  # such as (go a b) (frees a)
            words = [] if known[0] or step.label[0] else _key(step.actions[0]).split()[1:]
            is_foreign = words and self.objects and self.objects.isdisjoint(words)
            if is_foreign and not _are_symbols(words):
                raise self._refuse(step)  # such as (doors open)
        for line in prose:
            is_words = _BARE.fullmatch(line.text) and not re.search(r"^#|[.)]$", line.written)
            if is_words and (is_bare or line.text[0].islower()):  # perhaps an unknown action
                raise self._refuse(line)

    def _in_order(self, steps: list[_Line]) -> WrittenPlan:
        """Timed lines may come in any order, unless a repeat shows them to be two plans."""
        if steps and steps[-1].text == "REACH-GOAL" and "reach-goal" not in self.arities:
            steps = steps[:-1]  # FF's own step for a goal with alternatives
        has_repeat = len({(step.place, *step.actions) for step in steps}) < len(steps)
        if (self.timed or all(step.is_timed for step in steps)) and not has_repeat:
            steps = sorted(steps, key=lambda step: step.place or 0)
        for earlier, later in pairwise(step for step in steps if step.place is not None):
            if (later.place or 0) < (earlier.place or 0):
                raise self._refuse(later, "the step numbers go back here; give one plan, in order")
        if timed := self.timed:
            return WrittenPlan.timed([self._timed_step(timed, step) for step in steps])
        actions = [action for step in steps for action in step.actions]
        starts = [start for step in steps for start in [step.start] * len(step.actions)]
        is_later = [after is None or after != before for before, after in pairwise(starts)]
        if all(is_later):
            return WrittenPlan(actions)
        times = [start for start in starts if start is not None]
        ranks = accumulate(is_later, initial=1)
        return WrittenPlan(actions, times if times == starts else list(map(Decimal, ranks)))

    def _timed_step(self, timed: TimedSteps, line: _Line) -> TimedAction:
        if len(line.actions) > 1:
            raise self._refuse(line, "give each action of a timed plan its own line")
        try:
            return timed.of_line(line.label["time"], line.actions[0], line.written)
        except ValueError as error:
            raise self._refuse(line, str(error)) from None

    def _line(self, number: int, written: str, may_open: bool) -> _Line:
        """Only the line that opens the plan may have a caption: a second offers another plan."""
        text, comment = written.strip(), ""
        if not _ONE_ACTION.fullmatch(text):  # else taken as it is: a GOAP name may hold any mark
            text, _, comment = _COMMENT.sub("", _MARKUP.sub("", text).lstrip()).partition(";")
            if may_open and (caption := _CAPTION.match(text)) and caption.end() < len(text):
                text = text[caption.end() :]
        label = _LABEL.match("" if _ONE_ACTION.fullmatch(text) else text)
        assert label  # every part of the pattern is optional
        text = text[label.end() :]
        line = _Line(number, written, label, text.rstrip(), self._actions(text.rstrip(), label))
        following = comment.partition(";")[0].strip()
        if not (line.actions and following) or (text[0] == "(" and text[-1].isspace()):
            return line  # `(go a b) ; (go b c)` is a comment to every validator
        if self._actions(following, label) or ("(" in following and self._holds_action(following)):
            if not (re.match(r"\W*+\S*\w\(", text) and text.endswith(")")):
                cause = "is an action or a comment meant after ';'? Give the action its own line"
                raise self._refuse(line, cause)
            text = f"{text},{comment.replace(';', ',')}".rstrip()  # go(a, b); stop()
            return line._replace(text=text, actions=self._actions(text, label))
        return line

    def _actions(self, text: str, label: re.Match[str]) -> list[str]:
        """The actions in the text, or none if it is something else."""
        calls, position = [], 0
        while call := _NEXT_CALL.match(text, position):
            is_atom = "(" not in call[1]
            if not (_key(call[1]) in self.arities if is_atom else self._kind(call[1]) == "action"):
                break
            calls.append(call[1])
            position = call.end()
        if calls:
            is_one_style = len({call[0] == "(" for call in calls}) == 1  # not `go(a) (a remark)`
            tail = _TAIL.fullmatch(text, position)
            if not (is_one_style and tail) or self._is_sequel(tail[0]):
                return []
            if tail[1] and self._holds_action(tail[1]):
                return []
            return [join_call(split_call(call)) for call in calls]
        bare = _BARE.fullmatch(text)
        if not bare or (text[-1] == "." and not label[0]) or (bare[3] and " " in bare[1].strip()):
            return []
        words = split_call(f"{bare[1]} {bare[3] or ''}")
        is_logged = bare[2] or (text.isupper() and (label["time"] or label["step"]))  # FD, FF
        return [join_call(words)] if self._is_bare_action(words, bool(is_logged)) else []

    def _kind(self, call: str) -> Literal["action", "remark", "doubtful"]:
        """What a bracket holds. An action need not be one that the problem has."""
        words = split_call(call) or [""]
        text, arity = " ".join(words), self.arities.get(words[0].casefold())
        is_known = arity == len(words) - 1 and self.objects.issuperset(map(str.casefold, words[1:]))
        if is_known or text.casefold() in self.arities:
            return "action"
        if arity is None and _SENTENCE.search(text):
            return "remark"
        is_phrase = arity is None and text == text.capitalize() and not _are_symbols(words[1:])
        is_english = arity != len(words) - 1 and (is_phrase or _is_english(text))
        return "doubtful" if self.arities and (is_english or _GARBLED.search(text)) else "action"

    def _is_bare_action(self, words: list[str], is_logged: bool = False) -> bool:
        """Words without brackets are prose unless something shows them to be an action."""
        text, arity = " ".join(words), self.arities.get(words[0].casefold())
        if text.casefold() in self.arities:
            return True
        if arity == len(words) - 1:
            return is_logged or not _ENGLISH.search(" ".join(["", *words[1:-1], ""]))  # go to b
        if _is_english(text):
            return False
        is_symbolic = _are_symbols(words[1:]) and (arity is not None or len(words) > 2)
        return is_logged or is_symbolic or not (self.arities or words[0].istitle())

    def _holds_action(self, text: str) -> bool:
        """Whether skipping this prose might drop a step."""
        if re.search(r"\w\((?!s\))", text) or text.count("(") > text.count(")"):
            return True
        brackets = re.findall(r"\((?!s\))\s*+[^\W\d][^()]*+", text)
        if any(map(self._may_be_known, brackets)) or self._is_sequel(text):
            return True
        if text.startswith("(") and self._kind(text.partition(")")[0]) != "remark":
            return True
        opening = re.match(r"(?i)\W*+(?:first\W++|now\W++)?([\w-]++)", text)
        if opening and opening[1].casefold() in self.verbs and not text.endswith(":"):
            return True
        clauses = (clause.casefold().split() for clause in re.split(r"[,:.|]", text))
        return text in ("...", "…") or any(
            self.arities.get(word) == len(words) - at - 1
            and (not at or _are_symbols(words[at + 1 :]))
            for words in clauses
            for at, word in enumerate(words)
        )

    def _is_sequel(self, text: str) -> bool:
        """Whether the text goes on with the plan, as `Then go to c` does."""
        words = re.findall(r"\((?=[^\W\d])|[\w-]++", text.casefold()) if _SEQUEL.match(text) else []
        return len(words) == 1 or any(word == "(" or word in self.verbs for word in words)

    def _may_be_known(self, call: str) -> bool:
        if self.arities:
            return _key(call).partition(" ")[0] in self.verbs
        return not _is_english(_key(call))

    def _refuse(self, line: _Line, cause: str = _NO_ACTION) -> UnreadablePlan:
        return UnreadablePlan(cause, self.source, line.number, None, line.written)


def _key(call: str) -> str:
    return " ".join(split_call(call)).casefold()


def _is_english(text: str) -> bool:
    return bool(_ENGLISH.search(text) or _SENTENCE.search(text))


def _are_symbols(words: list[str]) -> bool:
    """Whether there are words and none is English, as with `b` and `room2`."""
    return bool(words) and all(len(word) == 1 or not word.isalpha() for word in words)
