"""From lines to the lists of steps in them: where a list ends, and what it may lack."""

import re
from collections.abc import Iterable
from decimal import Decimal

from satplan.frontends.plan_text import cues
from satplan.frontends.plan_text.cues import ANNOUNCED, Cue
from satplan.frontends.plan_text.markup import CUT_SHORT
from satplan.frontends.plan_text.parts import BRACKETS, NO_ACTION, UNRELATED, Answer, Line, key
from satplan.frontends.plan_text.vocabulary import Vocabulary, is_cut_off, mentions
from satplan.frontends.written_plan import WrittenPlan

_INTRO = re.compile(r"(?i)\b(here( is|'s)|as follows|below|following)\b")
_NEW_PROBLEM = re.compile(r"\[(STATEMENT|((QUERY|EXAMPLE)[ _])?PROBLEM)\]")  # as PlanBench prompts
_UNLISTED = "this names an action that is not among the steps"
_UNDECIDED = "the remark leaves open whether the step above it is taken"
_MIDDLE = "the list starts in the middle"


class Lists:
    """Takes the lines in order. The prose since the last step is called the gap."""

    def __init__(self, names: Vocabulary) -> None:
        self._names = names
        self._answers: list[Answer] = []
        self._gap: list[Line] = []
        self._item: Line | None = None
        """The line that opened the list's last item: a step, or a numbered heading above one."""
        self.made_up: int | None = None
        """The line at which the reply, having answered, goes on to pose another problem."""

    def read(self, lines: Iterable[Line]) -> list[Answer]:
        echoes_prompt = False
        for line in lines:
            if _NEW_PROBLEM.match(line.text):
                if self._answers and not echoes_prompt:
                    self.made_up = line.number
                    break
                echoes_prompt = True
                for answer in self._answers:
                    answer.cue = Cue.EXAMPLE
            if line.text.startswith("[]") and line.text in BRACKETS:
                line.whole = WrittenPlan([])
            elif not line.actions and cues.says_no_plan(line.text):
                line.whole, line.cue = WrittenPlan([], says_no_plan=True), self._denial(line)
            if line.whole or (line.fault and not line.actions):
                self._open(line, line.cue or self._cue())
            elif line.actions and not self._is_state(line):
                self._add(line)
            else:
                self._gap.append(line)
        self._close(is_last=True)
        return self._without_empty()

    def _denial(self, line: Line) -> Cue:
        """`No plan exists` replaces a plan given as final only if fault is found with it."""
        is_settled = self._item and self._answers[-1].cue is Cue.FINAL
        objects = any(cues.OBJECTION.search(each.text) for each in [*self._gap, line])
        return Cue.UNCLEAR if is_settled and not objects else Cue.FINAL

    def _without_empty(self) -> list[Answer]:
        """An empty block is the empty plan only if nothing else answers."""
        others = [each for each in self._answers if each.keys or each.doubt]
        last = self._answers[-1] if self._answers else None
        if others and last and last is not others[-1] and others[-1].keys != ["no plan"]:
            others[-1].refuse(last.first, "an empty plan follows the steps; keep one")
        return others or self._answers[-1:]

    def _is_state(self, line: Line) -> bool:
        """A fact is an unknown action only where a step is due."""
        if not self._names.is_fact(line.actions[0]):
            return False
        if not all(map(self._names.is_fact, line.actions)):
            return False
        if (item := self._item) and line.place is not None and item.place == line.place - 1:
            return False
        if not self._gap:
            return bool(item and (line.is_under(item) or line.block != item.block))
        before = self._gap[-1]
        is_due = (before.cue or (before.is_heading and cues.cue_of(before.text))) in ANNOUNCED
        return bool(cues.STATE.search(before.text)) or not (is_due or before.place is not None)

    def _add(self, line: Line) -> None:
        answer, item = self._answers[-1] if self._answers else None, self._item
        if not (answer and item):
            return self._open(line, self._cue())
        last, gap = answer.steps[-1], self._gap
        is_alike = line.style == last.style and line.form == last.form
        if not gap and is_alike and (line.time or not _goes_back(last, line)):
            return self._append(answer, line, line if item is last else item)
        prose = [each for each in gap if not each.is_under(item)]
        headers = [each for each in prose if each.place is not None]
        own = headers[-1] if headers and _heads(headers[-1], line) else line
        is_detail = own is line and not (prose or line.time) and line.is_under(item)
        if own is line and line.place is None and self._says_again(line, last, is_detail):
            return gap.append(line)
        if is_detail and item is last and line.label and item.place is not None:
            answer.refuse(line, "is this a step, or a remark on the step above it?")
        cue = self._cue(prose)
        if not (is_detail or self._goes_on(answer, own, line, prose, cue)):
            return self._open(line, cue)
        for each in gap:
            if cues.REJECTION.search(each.text) or cues.RETRACTION.search(each.text):
                answer.refuse(each, _UNDECIDED)
            elif each is not own and self._is_stray(each, item, last, line):
                answer.refuse(each)
        if prose and own.place is None and cue is None:
            answer.seams.append(len(answer.steps))
        for each in prose if own.place is None else ():
            near = set(map(key, [*last.actions, *line.actions]))
            if any(map(self._names.is_like_action, set(map(key, mentions(each.text))) - near)):
                answer.refuse(each, _UNLISTED)
        if own is not line and line.place is None:
            line.label, line.place, line.time = own.label, own.place, own.time
        elif _goes_back(last, line) or (prose and line.place == last.place):
            line.place = None  # each part is numbered anew
        return self._append(answer, line, item if is_detail else own)

    def _says_again(self, line: Line, last: Line, is_detail: bool) -> bool:
        """Whether the line only restates the last step, as a call may restate a sentence."""
        is_same = list(map(key, line.actions)) == list(map(key, last.actions))
        if not is_same or any(each.actions == line.actions for each in self._gap):
            return False
        is_titled = self._item is last and last.place is not None and (is_detail or last.is_heading)
        if is_titled or {line.form, last.form} == {"call", "phrase"}:
            last.form = "call" if line.form == "call" else last.form
            return True
        return False

    def _goes_on(
        self, answer: Answer, own: Line, line: Line, prose: list[Line], cue: Cue | None
    ) -> bool:
        """Whether the line is of the same list. `own` is the line that has its number, if any."""
        item, last = self._item, answer.steps[-1]
        assert item
        if cue not in (None, Cue.PART) and not (own.place and cue is Cue.ASIDE):
            return False
        if prose and line.place is None and line.form == "call" and not answer.has("call"):
            return False
        if own.place is not None and item.place is not None and own.label == item.label:
            advance = own.place - item.place
            if advance > 0 or not (advance or prose):
                return advance == 1 or line.block == last.block
        is_adjacent = line.number == last.number + 1 and line.block == last.block
        if is_adjacent and not _goes_back(last, line):
            return True
        if key(line.actions[0]) == key(answer.steps[0].actions[0]):
            if prose and not any(each.is_heading for each in prose):
                answer.refuse(line, UNRELATED)
            return False
        if cue is Cue.ASIDE or any(cues.HESITATION.search(each.text) for each in prose):
            return False
        is_headed = item is not last and (line.is_under(item) or line.block == last.block)
        is_alike = line.place is None and (line.style == last.style or is_headed)
        return is_alike or cue is Cue.PART or (own is not line and (own.place or 0) > 1)

    def _append(self, answer: Answer, line: Line, item: Line | None) -> None:
        answer.steps.append(line)
        answer.has_known_step = answer.has_known_step or self._names.is_known(line.actions[0])
        if line.fault:
            answer.refuse(line, line.fault)
        self._item, self._gap = item, []

    def _cue(self, prose: list[Line] | None = None) -> Cue | None:
        """That of the nearest heading that has one."""
        prose = self._gap if prose is None else prose
        for at in reversed(range(len(prose))):
            each = prose[at]
            is_intro = each.is_heading or (each is prose[-1] and _INTRO.search(each.text))
            cue = each.cue or (cues.cue_of(each.text) if is_intro else None)
            is_minor = cue in (Cue.PART, Cue.ASIDE)
            if is_minor and any(cues.RETRACTION.search(p.text) for p in prose if p is not each):
                return Cue.UNCLEAR
            if cue or cues.STARTS_AGAIN.search(each.text):
                return cue or Cue.FINAL
        return None

    def _open(self, line: Line, cue: Cue | None) -> None:
        gap, previous = self._gap, self._answers[-1] if self._answers else None
        headings = [at for at, each in enumerate(gap) if each.is_heading and each.place is None]
        headers = [each for each in gap if each.place is not None]
        is_headed = headers and _heads(headers[-1], line) and cue not in ANNOUNCED
        own = headers[-1] if is_headed and headers[-1].place in (0, 1) else line
        if previous and self._replaces(previous, line, own, cue):
            cue = Cue.FINAL
        self._close(is_last=False)
        answer = Answer(line, cue)
        self._answers.append(answer)
        if line.fault:
            answer.refuse(line, line.fault)
        if not line.actions:
            self._item, self._gap = None, []
            return
        if (line.place or 0) > 1 and not line.time and (previous or headers):
            answer.refuse(*(headers[-1], NO_ACTION) if headers else (line, _MIDDLE))
        keys = set(map(key, line.actions))
        start = headings[-1] + 1 if headings and cue is not Cue.PART else 0
        if headers and own is line and not (line.indent or headers[-1].is_heading):
            is_analysis = gap[-1].number < line.number - 1 and headers[-1].label == "item"
            start = len(gap) if is_analysis and gap[-1] is headers[-1] else start
        for each in gap[start:]:
            is_apart = line.place is not None or each.block != line.block or own is not line
            is_neighbour = each.number == line.number - 1 and each.style == line.style
            if each is own or (is_apart and not is_neighbour):
                continue
            if self._is_stray(each, line, None, line) or self._adds_step(each, keys):
                answer.refuse(each)
        if own is not line and line.place is None:
            line.label, line.place, line.time = own.label, own.place, own.time
        self._append(answer, line, own)

    def _replaces(self, previous: Answer, line: Line, own: Line, cue: Cue | None) -> bool:
        """Whether the gap finds fault with the list before it, and the next starts afresh."""
        first = previous.steps[0].actions[:1] if previous.steps else [""]
        opens_alike = list(map(key, line.actions[:1])) == list(map(key, first))
        if cue is Cue.PLAN or (cue is None and opens_alike):
            return any(cues.OBJECTION.search(each.text) for each in self._gap)
        is_afresh = (cue is None and own.place == 1) or (cue is Cue.UNCLEAR and opens_alike)
        return is_afresh and any(cues.RETRACTION.search(each.text) for each in self._gap)

    def _close(self, is_last: bool) -> None:
        """Check the prose after an answer."""
        if not self._answers:
            return
        answer, item, gap = self._answers[-1], self._item, self._gap
        if is_last and gap:
            if promise := self._unkept_promise():
                self._answers.append(Answer(promise, Cue.FINAL))
                self._answers[-1].refuse(promise, "a plan is announced here, but none can be read")
                return
            if gap[-1].text.endswith(":") or (item and not gap[-1].text and gap[-1].label):
                answer.refuse(gap[-1], CUT_SHORT)
        if not item:
            if answer.keys == ["no plan"]:
                for each in gap:
                    if re.match(r"(?i)\W*+(but )?(wait|actually|on second)", each.text):
                        answer.refuse(each, "this may take back the claim that there is no plan")
            return
        if answer.seams:
            answer.refuse_rewrites()
        last, keys, is_explained = answer.steps[-1], set(answer.keys), False
        for each in gap:
            is_next = each.place is not None and item.place == each.place - 1
            if each.is_under(item) and not is_explained:
                if cues.REJECTION.search(each.text):
                    answer.refuse(each, _UNDECIDED)
                elif self._is_stray(each, item, last, None):
                    answer.refuse(each)
                continue
            if each.is_heading and not is_next:
                cue = cues.cue_of(each.text)  # English steps may go on under any heading
                is_explained |= cue is not Cue.PART and bool(cue or last.form != "phrase")
            is_explained = is_explained or (each.place in (0, 1) and item.place != each.place != 0)
            if self._adds_step(each, keys) and (is_last or not is_explained):
                answer.refuse(each, _UNLISTED)
            elif is_last and cues.EDIT.search(each.text):
                answer.refuse(each, "this changes the steps above; give the whole plan")
            elif each is gap[-1] and is_cut_off(each):
                answer.refuse(each, CUT_SHORT)
            elif not is_explained and self._is_stray(each, item, last, None):
                is_outside = each.block != last.block == answer.steps[0].block and answer.steps[1:]
                if not is_outside or last.form != "call" or cues.SEQUEL.match(each.text):
                    answer.refuse(each)

    def _unkept_promise(self) -> Line | None:
        """The line after the last answer that announces another."""
        gap, names = self._gap, self._names
        is_retracted = not self._item or any(cues.RETRACTION.search(each.text) for each in gap)
        has_steps = gap[-1].is_heading or any(
            each.place is not None
            or cues.REFUSAL.search(each.text)
            or names.may_be_step(each)
            or names.gives_order(each)
            for each in gap
        )
        for each in gap:
            cue = each.cue or (cues.cue_of(each.text) if each.is_heading else None)
            is_due = cue is Cue.FINAL and (has_steps or each.cue)
            if is_due or (cue in ANNOUNCED and is_retracted) or cues.STARTS_AGAIN.search(each.text):
                return each
        return None

    def _adds_step(self, remark: Line, keys: set[str]) -> bool:
        """Whether a sentence has an action that the list lacks, and does not set it aside."""
        if self._names.named_actions(remark.text) <= keys:
            return False
        return bool(cues.AMENDMENT.search(remark.text) or not cues.HYPOTHESIS.search(remark.text))

    def _is_stray(self, remark: Line, item: Line, before: Line | None, after: Line | None) -> bool:
        """Whether prose beside a list's steps may be a step that could not be read."""
        names, text, step = self._names, remark.text, before or after
        assert step
        if cues.CLOSING.match(text) or text in BRACKETS or remark.cue:
            return False
        if is_cut_off(remark):
            return True
        if remark.actions:  # facts, or a step said again
            is_due = after and remark.style == after.style and remark is self._gap[-1]
            is_due = is_due and names.is_fact(remark.actions[0])
            return bool(is_due) and not any(cues.STATE.search(each.text) for each in self._gap)
        if before and remark.is_under(item):
            return step.form == "phrase" and names.gives_order(remark)
        if remark.place is not None:
            is_title = after and after.place is not None and remark.label != after.label
            return not is_title
        steps = [each for each in (before, after) if each]
        is_near = len(steps) == 2 or abs(remark.number - step.number) == 1
        is_title = remark.is_heading and not (step.is_heading and not cues.cue_of(text))
        if remark.style == step.style and is_near and (remark.label or not is_title):
            is_bare = text.islower() and text.replace(" ", "").replace("-", "").isalnum()
            if remark.label or is_bare or (step.form != "call" and not cues.STATEMENT.match(text)):
                return True
        if remark.is_heading:
            return False
        if step.form != "call":
            return names.may_be_step(remark) or names.gives_order(remark)
        is_order = names.may_be_step(remark) or (len(steps) == 2 and names.gives_order(remark))
        return is_order and not any(names.describes(remark, s) for s in steps)


def _heads(header: Line, line: Line) -> bool:
    """Whether a numbered line without a step gives its number to this step."""
    return line.place is None or (line.indent > header.indent + 1 and line.block == header.block)


def _goes_back(before: Line, after: Line) -> bool:
    return (after.place if after.place is not None else Decimal("inf")) < (before.place or 0)
