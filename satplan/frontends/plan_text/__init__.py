"""Plans as planners, people and language models write them. What is in doubt is refused.

`markup` and `lisp` cut the text into `lines`, whose steps are told from prose by the problem's
`vocabulary`. `lists` groups the steps into answers by the `cues` in the prose between them, and
`parts.choose` takes one.
"""

import os
import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import accumulate, pairwise
from pathlib import Path

from satplan.errors import InputError
from satplan.frontends.load import SourceText
from satplan.frontends.plan_text import cues
from satplan.frontends.plan_text.lists import Lists
from satplan.frontends.plan_text.markup import CUT_SHORT, Scanner
from satplan.frontends.plan_text.parts import NO_ACTION, Line, choose, key
from satplan.frontends.plan_text.vocabulary import Vocabulary, are_symbols
from satplan.frontends.sentences import Phrases
from satplan.frontends.written_plan import TimedSteps, WrittenPlan
from satplan.model.schemas import Model
from satplan.results import TimedAction
from satplan.runtime.files import read_text

PlanSource = str | Path | Sequence[str | TimedAction]
"""A plan file, the text of one, or a list of actions."""

_MAX_ANSWERS = 1000
_THOUGHT = re.compile(r"(?i)(?<!`)<(/?)(?:think|thinking|thought|reasoning|scratchpad)>")
_INVISIBLE = re.compile("[\ufeff\u200b\u2060]")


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
    try:
        return _Reader("the plan", model, phrases).scanner.listed(plan)
    except ValueError as error:
        raise UnreadablePlan(str(error), "the plan") from None


def parse_plan(
    text: str, source: str, model: Model | None = None, phrases: Phrases | None = None
) -> WrittenPlan:
    """`source` names the text in messages. Without a model, prose is told by shape alone."""
    text = "\n".join(line.rstrip() for line in _INVISIBLE.sub("", text).splitlines()).rstrip()
    return _Reader(source, model, phrases).read(_without_thoughts(text, source))


def _without_thoughts(text: str, source: str) -> str:
    """Every line keeps its number. The first opening tag may have been part of the prompt."""
    kept, position, opening = [], 0, None
    for tag in _THOUGHT.finditer(text):
        if tag[1]:
            start = opening.start() if opening else position
            kept += [text[position:start], "\n" * text.count("\n", start, tag.end())]
            position, opening = tag.end(), None
        else:
            opening = opening or tag
    answer = "".join([*kept, text[position:]])
    if opening or (position and not answer.strip()):
        line = 1 + text.count("\n", 0, opening.start() if opening else position)
        raise UnreadablePlan("the reply ends before it gives a plan", source, line)
    return answer


class _Reader:
    def __init__(self, source: str, model: Model | None, phrases: Phrases | None) -> None:
        self._source, self._names = source, Vocabulary(model, phrases)
        self._timed = TimedSteps(model) if model and model.is_temporal else None
        self.scanner = Scanner(self._names, self._timed)

    def read(self, text: str) -> WrittenPlan:
        lines, lists = list(self.scanner.lines(text)), Lists(self._names)
        if not (answers := lists.read(lines)):
            return self._without_steps(text, lines)
        if len(answers) > _MAX_ANSWERS:
            cause = f"the reply is over the limit of {_MAX_ANSWERS:,} lists"
            raise self._refuse(answers[_MAX_ANSWERS].first, cause)
        answer, choice = choose(answers)
        if answer.doubt:
            raise self._refuse(*answer.doubt)
        if lists.made_up:
            choice = (
                choice
                or f"took the answer before line {lists.made_up}, which poses another problem"
            )
        if whole := answer.first.whole:
            if whole.actions or whole.says_no_plan:
                return whole._replace(choice=choice)
            for line in lines:  # an empty block may also stand for giving up
                if self._names.may_be_step(line) or cues.REFUSAL.search(line.text):
                    raise self._refuse(line)
            return self._in_order([])
        block = [line for line in lines if line.block == answer.steps[-1].block]
        texts = "".join(re.sub(r"\([^()]*+\)", "", line.text) for line in block)
        if texts.count("[") > texts.count("]"):
            raise self._refuse(block[-1], CUT_SHORT)
        self._refuse_doubts(answer.steps)
        return self._in_order(answer.steps)._replace(choice=choice)

    def _without_steps(self, text: str, lines: list[Line]) -> WrittenPlan:
        if not lines and cues.says_no_plan(text):  # in a comment
            return WrittenPlan([], says_no_plan=True)
        is_markup = re.search(r"(?m)\A\s*+#|^ *+[^\s;#%/]", text)  # a heading or a rule
        if not lines and (is_markup or cues.REFUSAL.search(text)):
            raise UnreadablePlan(NO_ACTION, self._source, 1, None, text.strip().split("\n")[0])
        steps = [line for line in lines if line.label or self._names.may_be_step(line)]
        is_empty = [line.text for line in lines] in ([], ["[", "]"])
        if steps or not (is_empty or any(cues.says_nothing_to_do(line.text) for line in lines)):
            raise self._refuse((steps or lines)[0])
        return self._in_order([])

    def _refuse_doubts(self, steps: list[Line]) -> None:
        """Lines that read well alone, but could be something else beside the others."""
        names, has_calls = self._names, any(step.form == "call" for step in steps)
        is_apart = (
            steps[2:] and steps[-1].number - steps[-2].number > steps[1].number - steps[0].number
        )
        if is_apart and not steps[-1].label and names.is_fact(steps[-1].actions[0]):
            raise self._refuse(steps[-1], "is this a step, or a fact that the plan reaches?")
        for step in steps:
            if step.form == "words" and has_calls and "(" not in step.text:
                is_name = key(step.text) in names.arities or (step.label and " " not in step.text)
                if not is_name:
                    raise self._refuse(step)
            if step.form == "phrase" and has_calls:
                raise self._refuse(step, "is this sentence a step, or a remark on the calls?")
            known = [names.may_be_known(action) for action in step.actions]
            if len(steps) > 1 and known[0] and not all(known) and names.arities:
                raise self._refuse(step)  # such as (go a b) (frees a)
            words = [] if known[0] or step.label else key(step.actions[0]).split()[1:]
            is_foreign = words and names.objects and names.objects.isdisjoint(words)
            if is_foreign and not are_symbols(words):
                raise self._refuse(step)  # such as (doors open)

    def _in_order(self, steps: list[Line]) -> WrittenPlan:
        """Timed lines may come in any order, unless a repeat shows them to be two plans."""
        if steps and steps[-1].text == "REACH-GOAL" and "reach-goal" not in self._names.arities:
            steps = steps[:-1]  # FF's own step for a goal with alternatives
        is_timed = self._timed or all(step.is_timed for step in steps)
        if is_timed and len({(step.place, *step.actions) for step in steps}) == len(steps):
            steps = sorted(steps, key=lambda step: step.place or 0)
        for earlier, later in pairwise(step for step in steps if step.time):
            if (later.place or 0) < (earlier.place or 0):
                raise self._refuse(later, "the times go back here; give one plan, in order")
        if timed := self._timed:
            return WrittenPlan.timed([self._timed_step(timed, step) for step in steps])
        actions = [action for step in steps for action in step.actions]
        starts = [start for step in steps for start in [step.start] * len(step.actions)]
        is_later = [after is None or after != before for before, after in pairwise(starts)]
        if all(is_later):
            return WrittenPlan(actions)
        times = [start for start in starts if start is not None]
        ranks = accumulate(is_later, initial=1)
        return WrittenPlan(actions, times if times == starts else list(map(Decimal, ranks)))

    def _timed_step(self, timed: TimedSteps, line: Line) -> TimedAction:
        if len(line.actions) > 1:
            raise self._refuse(line, "give each action of a timed plan its own line")
        try:
            return timed.of_line(line.time, line.actions[0], line.written)
        except ValueError as error:
            raise self._refuse(line, str(error)) from None

    def _refuse(self, line: Line, cause: str = NO_ACTION) -> UnreadablePlan:
        if cause == NO_ACTION and self._names.phrases:
            cause = "this may be a step, but it matches no phrase, or a name in it is unknown"
        return UnreadablePlan(cause, self._source, line.number, None, line.written or None)
