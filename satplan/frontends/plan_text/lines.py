"""One line of a plan or a reply: its label, and the actions that it gives as steps."""

import re
from decimal import Decimal

from satplan.frontends.plan_text import cues
from satplan.frontends.plan_text.parts import BRACKETS, Line, key
from satplan.frontends.plan_text.vocabulary import (
    ENGLISH,
    Vocabulary,
    are_symbols,
    is_english,
    mentions,
)
from satplan.model.calls import join_call, split_call

_MARKUP = re.compile(
    r"`|\*\*|^##++|^>(?= )|^&|(?<![\w*])\*(?=[\w(])|(?<=[\w).:])\*(?![\w*])|[✓✔✅]"
    r"|(?<!\S)_++(?=\()|(?<=\))_++|</?(?:step|action|li)\b[^<>]*+>|<br ?/?>"
    r"|\$?\\(?:boxed|text\w*+)\{|\}++\$?(?=[\s.,]|$)|\\\\$|\\(?=_)|\\[,;]|\\(?= )"
    r"|\[D:[\d.]++; C:[\d.]++\]|(?<=\d\])\)$"  # LPG
)
_COMMENT = re.compile(r"(?<!\S)(?:#(?!\d)|//|%).*")
_CAPTION = re.compile(
    r"(?i)[^()]{0,200}?\b(plan|answer|solution|sequence|actions|steps)( is| are| would be)?"
    r"(\s*+[:=]\s*+|(?<=is) (?=\())|\w++ = (?=\[)"
)
_LABEL = re.compile(
    r"""(?aix) (?P<bullet>[-*+•>]\s+)?
    (?: (?P<time>\d{1,30}(?:\.\d{1,30})?)\s*+:
      | (?:step|action|move)\s*+\#?\s*+(?P<step>\d{1,9})(?:\.(?P<part>\d{1,3}))?
        \s*+(?:[:.)]|[-\u2013\u2014]\s|$|(?=\())
      | [\[(]?(?P<item>\d{1,9})(?:\s*+[:.)\]](?!\d)|(?=\s(?!steps|actions|moves)))
    )?\s*+"""
)
_LEAD_IN = re.compile(
    r"(?i)(?:(?:first|second|third|and|then|next|now|finally|lastly|after that),? )*+"
    r"((we|i|you) (will |need to )?)?((do|use|apply|execute|perform):? (?=\()|(pddl|action): )?"
)
_SEPARATOR = r"(?:[\s,.\"'\[\]→]|->)*+"
_CALL = r"[^\s(),;\"'\[\]]++\([^()]*+\)|\([^()]++\)|[\w-]++(?='?[,\]])"
_NEXT_CALL = re.compile(
    rf"{_SEPARATOR}(?:(?:and |then )++)?({_CALL})(?:\s*+\[[^\[\]()]*+\]|\s++\([\d.]++\))?"
)
_ONE_ACTION = re.compile(r"\([^();]++\)")
_NESTED = re.compile(r"\(([\w-]++) ?\(([^()]*+)\)\)")
_DESCRIBED = re.compile(r"([^()]*?)(:|\s[-\u2013\u2014→]|->|(?=\s\())\s++(?=\(|[\w-]++\()")
# What may follow the actions on a line: a remark behind a mark or a conjunction, or in brackets.
_REMARK = re.compile(
    r"\s*+(:|[-\u2013\u2014]++\s|[\u2014→⇒|]|[-=]>"
    r"|,? ?(to|so|because|since|which)\s|\. +[A-Z]|\[[^\]]*+\]$)"
)
_BRACKET = re.compile(rf"{_SEPARATOR}(\((?:[^()]|\([^()]*+\))*+\)\.?)?")
# `go a b`, perhaps with Fast Downward's cost `(1)`; or `go (a, b)`.
_BARE = re.compile(r"(\w[\w\-'\s]*+)(?:\((?:([\d.]++)|([\w\-,\s]*+))\))?[,.]?")
_TITLE = re.compile(
    r"(?i)^(\w+ )?(plan|answer|solution|explanation|verification)$|\b(is|are|would be|becomes)$"
)
_NOISE = re.compile(r"(?i)[-=_*\[\]).$\\ ]*+(?<!\.\.\.)|\\(begin|end)\b.*|\(\)")


class LineReader:
    def __init__(self, names: Vocabulary) -> None:
        self._names, self._last_step = names, ""

    def read(
        self, number: int, written: str, block: int, may_have_caption: bool = True
    ) -> list[Line]:
        """No line for a rule or a comment, and two for a caption with steps after it."""
        text = _NESTED.sub(self._unnested, written.strip())
        line = Line(number, written, text, block, indent=len(written) - len(written.lstrip()))
        if _ONE_ACTION.fullmatch(text):  # taken as it is: a GOAP name may hold any mark
            line.actions = [join_call(split_call(text))] * (self._names.kind(text) == "action")
            line.fault = None if line.actions else self._read_steps(line)
            return [line]
        if text.startswith("# ") and (cues.cue_of(text[2:]) or _LABEL.fullmatch(text[2:9])):
            text = f"#{text}"  # Markdown's heading, and no comment
        is_title = text.startswith("##") or (text.startswith("**") and text.endswith("**"))
        text = _COMMENT.sub("", _MARKUP.sub("", text).lstrip())
        label = _LABEL.match(text)
        assert label  # every part of the pattern is optional
        _, line.time, step, part, item = label.groups()
        place = f"{step}.{part:0>3}" if part else line.time or step or item  # part 10 follows 9
        line.place = Decimal(place) if place else None
        line.label = "item" if item else "step" if step else "time" if place else ""
        line.label = line.label or ("bullet" if label["bullet"] else "")
        whole = text[label.end() :].rstrip()
        text, _, comment = whole.partition(";")
        line.text = text.rstrip()
        if line.place is None and _NOISE.fullmatch(line.text):
            return [line] if line.text in BRACKETS else []
        caption = _CAPTION.match(text) if may_have_caption and not line.label else None
        if caption and caption.end() < len(line.text):
            for rest in self.read(number, whole[caption.end() :], block, False):
                if rest.actions:
                    rest.written = written
                    return [Line(number, written, caption[0], block, is_heading=True), rest]
        line.fault = self._read_steps(line, whole)
        if line.actions and line.form != "phrase" and comment:
            self._read_comment(line, text, comment)
        elif not line.actions and line.text:
            line.text = whole
        line.is_heading = is_title or line.text.endswith(":")
        line.is_heading |= not line.actions and bool(_TITLE.search(line.text[-40:]))
        return [line]

    def _unnested(self, call: re.Match[str]) -> str:
        """`(go (a b))` is `(go a b)`."""
        return f"({call[1]} {call[2]})" if call[1].casefold() in self._names.verbs else call[0]

    def _read_steps(self, line: Line, whole: str = "") -> str | None:
        """Set the line's actions, and return any doubt about them."""
        names = self._names
        text, is_listed = line.text, bool(line.label)
        lead_in = _LEAD_IN.match(text)
        start = lead_in.end() if lead_in and key(text) not in names.arities else 0
        line.actions = self._calls(text[start:])
        described = _DESCRIBED.match(text) if is_listed and not line.actions else None
        is_plain = described and not cues.HYPOTHESIS.search(described[1])
        is_sentence = described and " " in described[1] and names.opens_with_verb(text)
        if described and is_plain and (described[2] or is_sentence):
            start, line.actions = described.end(), self._calls(text[described.end() :])
        if start and line.actions:  # inside a sentence, a bracket is more often a remark
            call = line.actions[0]
            is_like = line.place is not None and names.is_like_action(call)
            line.actions *= (is_like or names.may_be_known(call)) and "?" not in call
        if not line.actions and names.phrases:
            english = (whole or text)[lead_in.end() if lead_in else 0 :]
            line.actions = names.phrases.actions(english.lstrip("("), self._last_step)
            line.form = "phrase"
        if not line.actions:
            line.actions, line.form = self._bare(text, line), "words"
        if line.actions or is_listed:  # after a step that is not read, `it` is unknown
            self._last_step = line.actions[-1] if line.actions else ""
        is_rejected = (
            line.actions and key(text) not in names.arities and cues.REJECTION.search(text)
        )
        if is_rejected and is_rejected[0].casefold() not in " ".join(line.actions).casefold():
            return "the remark leaves open whether this step is taken"
        return None

    def _read_comment(self, line: Line, text: str, comment: str) -> None:
        names = self._names
        following = _LABEL.sub("", comment.partition(";")[0].strip(), count=1)
        if not following or (text[0] == "(" and text[-1].isspace()):
            return  # `(go a b) ; (go b c)` is a comment to every validator
        calls = self._calls(following) or self._bare(following, line)
        if not all(map(names.is_fact, calls)) or any(map(names.may_be_known, mentions(following))):
            if re.match(r"\W*+\S*\w\(", text) and text.endswith(")"):  # go(a, b); stop()
                line.text = f"{text},{comment.replace(';', ',')}"
                if actions := self._calls(line.text):
                    line.actions = actions
                    return
            line.fault = "is an action or a comment meant after ';'? Give the action its own line"

    def _calls(self, text: str) -> list[str]:
        """The calls with which the text opens, if the rest is a remark."""
        names = self._names
        calls: list[str] = []
        position = 0
        while call := _NEXT_CALL.match(text, position):
            is_atom = "(" not in call[1]
            if not (key(call[1]) in names.arities if is_atom else names.kind(call[1]) == "action"):
                break
            if calls and _REMARK.match(call[0]) and names.is_fact(call[1]):
                break
            calls.append(call[1])
            position = call.end()
        actions, tail = [join_call(split_call(call)) for call in calls], text[position:]
        if not calls or len({call[0] == "(" for call in calls}) > 1:  # `go(a) (a remark)`
            return []
        if bracket := _BRACKET.fullmatch(tail):
            is_step = bracket[1] and names.opens_with_verb(tail) and not is_english(tail[2:])
            if is_step or (bracket[1] and names.kind(tail) == "action"):
                return []
        elif not _REMARK.match(tail):
            return []
        others = (call for call in mentions(tail) if key(call) != key(calls[-1]))
        is_listed = re.match(r"\s*+(→|->)\s*+(\(|[\w-]++\()", tail)
        if any(not names.is_fact(c) if is_listed else names.may_be_action(c) for c in others):
            return []
        sequels = re.finditer(r"(?i)(^\W*+and|\bthen)\b\W*+(\w++ ){0,3}", tail)
        return [] if any(names.openers & {*s[0].casefold().split()} for s in sequels) else actions

    def _bare(self, text: str, line: Line) -> list[str]:
        """Words without brackets are prose unless something shows them to be an action."""
        names = self._names
        bare = _BARE.fullmatch(text)
        if not bare or (text[-1] == "." and not line.label) or (bare[3] and " " in bare[1].strip()):
            return []
        words = split_call(f"{bare[1]} {bare[3] or ''}")
        is_logged = bare[2] or (text.isupper() and line.label in ("time", "step"))  # FD, FF
        text, arity = " ".join(words), names.arities.get(words[0].casefold())
        if text.casefold() in names.arities:
            is_action = True
        elif arity == len(words) - 1:  # but not `go to b`
            is_action = bool(is_logged or not ENGLISH.search(" ".join(["", *words[1:-1], ""])))
        else:
            is_symbolic = are_symbols(words[1:]) and (arity is not None or len(words) > 2)
            is_plain = is_logged or is_symbolic or not (names.arities or words[0].istitle())
            is_action = bool(is_plain) and not is_english(text)
        return [join_call(words)] * is_action
