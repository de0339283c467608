"""The lines and the answers of a reply, and the rule that takes one answer.

Nothing here runs a plan, so the choice cannot depend on which answer is valid.
"""

import re
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import pairwise
from typing import Literal

from satplan.frontends.plan_text.cues import ANNOUNCED, Cue
from satplan.frontends.written_plan import WrittenPlan
from satplan.model.calls import split_call

Form = Literal["call", "words", "phrase"]
UNRELATED = "other steps start here, and nothing says whether they replace those before"
NO_ACTION = "expected an action such as (move e d table); put ';' before a remark"
BRACKETS = ("[", "]", "].", "[]", "[].")


@dataclass(slots=True)
class Line:
    number: int
    written: str
    text: str
    """What is left without the label, markup and comment."""
    block: int
    """Differs between lines that a fence, tag or wrapper parts."""
    actions: list[str] = field(default_factory=list)
    form: Form = "call"
    label: Literal["", "bullet", "item", "step", "time"] = ""
    place: Decimal | None = None
    """The time or number in the label."""
    time: str | None = None
    indent: int = 0
    is_heading: bool = False
    cue: Cue | None = None
    """Set where markup, and not the text, says what follows."""
    whole: WrittenPlan | None = None
    """If the line stands for a whole answer, as JSON does."""
    fault: str | None = None

    @property
    def is_timed(self) -> bool:
        return "." in (self.time or "")

    @property
    def start(self) -> Decimal | None:
        """Neither `1.` nor `Step 1: first(a), second(b)` says that actions are simultaneous."""
        if self.place is None or self.is_timed:
            return self.place
        is_sequence = self.form == "phrase" or re.search(
            r"\)\s*+(,|→|->|and|then)\s*+\S", self.text
        )
        return None if self.label == "item" or is_sequence else self.place

    @property
    def style(self) -> tuple[int, str, int]:
        return self.block, self.label, 0 if self.place is not None else self.indent

    def is_under(self, other: "Line") -> bool:
        """Whether it is laid out as a detail of the other."""
        is_bullet = self.label == "bullet" and other.label != "bullet"
        is_deeper = self.indent > other.indent + (self.place is not None)  # ` 9.` aligns with `10.`
        return self.block == other.block and (is_deeper or is_bullet)


@dataclass
class Answer:
    first: Line
    cue: Cue | None
    steps: list[Line] = field(default_factory=list)
    doubt: tuple[Line, str] | None = None
    """The first reason why it cannot be read. It matters only if this answer is taken."""
    seams: list[int] = field(default_factory=list)
    """The steps, by index, that follow prose and that no number or cue ties to those before."""
    has_known_step: bool = False
    """Whether some step has the problem's names, unlike a schema or a plan in other terms."""

    @property
    def keys(self) -> list[str]:
        if whole := self.first.whole:
            return ["no plan"] if whole.says_no_plan else list(map(key, whole.actions))
        return [key(action) for step in self.steps for action in step.actions]

    def has(self, form: Form) -> bool:
        return any(step.form == form for step in self.steps)

    def refuse(self, line: Line, cause: str = NO_ACTION) -> None:
        self.doubt = self.doubt or (line, cause)

    def refuse_rewrites(self) -> None:
        """Steps that mostly come again after a seam may have been a draft."""
        keys = [key(step.actions[-1]) for step in self.steps]
        last_place = {step: at for at, step in enumerate(keys)}
        for start, seam in pairwise([0, *self.seams]):
            again = sum(last_place[step] >= seam for step in keys[start:seam])
            if seam - start > 1 and (2 * again >= seam - start or keys[seam - 1] == keys[-1]):
                self.refuse(self.steps[seam], UNRELATED)


def choose(answers: list[Answer]) -> tuple[Answer, str | None]:
    """The last answer, examples and explanations aside; and the choice in words, if it matters."""
    chosen, *later = [each for each in answers if each.cue is not Cue.EXAMPLE] or answers
    if chosen.cue is Cue.EXAMPLE:
        chosen.refuse(chosen.first, "these steps are given as an example, and no plan follows")
    if len(answers) == 1:
        return chosen, None
    keys = chosen.keys
    for answer in later:
        own = answer.keys
        if own == keys and not answer.doubt:
            chosen = answer if answer.cue in ANNOUNCED else chosen
        elif _replaces(answer, chosen, keys):
            chosen, keys = answer, own
        elif not _explains(answer, chosen, keys):
            chosen.refuse(*answer.doubt or (answer.first, UNRELATED))
    if all(each.keys == keys for each in answers):
        return chosen, None
    what = "the claim that there is no plan" if keys == ["no plan"] else "the list"
    rule = "the last one, examples and explanations aside"
    return chosen, f"of {len(answers)} answers, took {what} at line {chosen.first.number}: {rule}"


def _replaces(later: Answer, chosen: Answer, keys: list[str]) -> bool:
    """`keys` are those of the chosen answer."""
    is_english = not chosen.has("call") and (chosen.doubt is not None or chosen.has("phrase"))
    if later.cue in (None, Cue.PLAN) and is_english and later.has("call"):
        return True
    if later.cue is not Cue.PLAN:
        return later.cue is Cue.FINAL
    is_rewrite = not (_is_excerpt(later, keys) or set(later.keys).isdisjoint(keys))
    is_foreign = bool(chosen.steps) and later.has_known_step and not chosen.has_known_step
    is_sketch = is_foreign or (chosen.cue not in ANNOUNCED and chosen.doubt is not None)
    return is_rewrite or is_sketch or chosen.cue is Cue.ASIDE or keys == ["no plan"]


def _explains(later: Answer, chosen: Answer, keys: list[str]) -> bool:
    if later.cue is Cue.ASIDE:
        return chosen.cue is Cue.FINAL or _is_excerpt(later, keys)
    is_prose = later.doubt is not None and later.doubt[1] == NO_ACTION and chosen.cue in ANNOUNCED
    is_english = chosen.has("call") and later.has("phrase")
    return later.cue is None and (is_prose or is_english) and _is_excerpt(later, keys)


def _is_excerpt(answer: Answer, keys: list[str]) -> bool:
    rest = iter(keys)
    return all(step in rest for step in answer.keys)


def key(call: str) -> str:
    return " ".join(split_call(call)).casefold()
