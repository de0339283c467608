"""One line of a plan or a reply: its label, and the actions that it gives as steps."""

import re
from decimal import Decimal
from typing import Literal

from satplan.frontends.plan_text import cues
from satplan.frontends.plan_text.parts import BRACKETS, Line, key
from satplan.frontends.sentences import Phrases
from satplan.model.calls import join_call, split_call
from satplan.model.schemas import Model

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
_MENTION = re.compile(r"(?<![\w-])[\w-]++\((?!s\))[^()]*+\)|\((?!s\))\s*+[^\W\d][^()]*+\)")
_ONE_ACTION = re.compile(r"\([^();]++\)")
_DESCRIBED = re.compile(r"([^()]*?)(:|\s[-\u2013\u2014→]|->|(?=\s\())\s++(?=\(|[\w-]++\()")
# What may follow the actions on a line: a remark behind a mark or a conjunction, or in brackets.
_REMARK = re.compile(
    r"\s*+(:|[-\u2013\u2014]++\s|[\u2014→⇒|]|[-=]>"
    r"|,? ?(to|so|because|since|which)\s|\. +[A-Z]|\[[^\]]*+\]$)"
)
_BRACKET = re.compile(rf"{_SEPARATOR}(\((?:[^()]|\([^()]*+\))*+\)\.?)?")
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
_TITLE = re.compile(
    r"(?i)^(\w+ )?(plan|answer|solution|explanation|verification)$|\b(is|are|would be|becomes)$"
)
_NOISE = re.compile(r"(?i)[-=_*\[\]).$\\ ]*+(?<!\.\.\.)|\\(begin|end)\b.*|\(\)")


class LineReader:
    """Without a model, prose is told from actions by shape alone."""

    def __init__(self, model: Model | None, phrases: Phrases | None) -> None:
        schemas = model.schemas if model else {}
        self.arities = {key(name): len(schema.parameters) for name, schema in schemas.items()}
        self.objects = {name.casefold() for name in (model.objects if model else ())}
        self.verbs = {name.partition(" ")[0] for name in self.arities}
        self.phrases = phrases
        self._predicates = {name.casefold() for name in (model.arities if model else ())}
        self._last_step = ""
        self._openers = self.verbs | (phrases.verbs if phrases else set())
        self._openers |= {verb.partition("-")[0] for verb in self.verbs}

    def read(
        self, number: int, written: str, block: int, may_have_caption: bool = True
    ) -> list[Line]:
        """No line for a rule or a comment, and two for a caption with steps after it."""
        text, comment = written.strip(), ""
        line = Line(number, written, text, block, indent=len(written) - len(written.lstrip()))
        if _ONE_ACTION.fullmatch(text):  # taken as it is: a GOAP name may hold any mark
            line.actions = [join_call(split_call(text))] * (self.kind(text) == "action")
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

    def _read_steps(self, line: Line, whole: str = "") -> str | None:
        """Set the line's actions, and return any doubt about them."""
        text, is_listed = line.text, bool(line.label)
        lead_in = _LEAD_IN.match(text)
        start = lead_in.end() if lead_in and key(text) not in self.arities else 0
        line.actions = self._calls(text[start:])
        described = _DESCRIBED.match(text) if is_listed and not line.actions else None
        is_plain = described and not cues.HYPOTHESIS.search(described[1])
        is_sentence = described and " " in described[1] and self._opens_with_verb(text)
        if described and is_plain and (described[2] or is_sentence):
            start, line.actions = described.end(), self._calls(text[described.end() :])
        if start and line.actions:  # inside a sentence, a bracket is more often a remark
            call = line.actions[0]
            is_like = line.place is not None and self.is_like_action(call)
            line.actions *= (is_like or self.may_be_known(call)) and "?" not in call
        if not line.actions and self.phrases:
            english = (whole or text)[lead_in.end() if lead_in else 0 :]
            line.actions = self.phrases.actions(english.lstrip("("), self._last_step)
            line.form = "phrase"
        if not line.actions:
            line.actions, line.form = self._bare(text, line), "words"
        if line.actions or is_listed:  # after a step that is not read, `it` is unknown
            self._last_step = line.actions[-1] if line.actions else ""
        is_rejected = line.actions and key(text) not in self.arities and cues.REJECTION.search(text)
        if is_rejected and is_rejected[0].casefold() not in " ".join(line.actions).casefold():
            return "the remark leaves open whether this step is taken"
        return None

    def _read_comment(self, line: Line, text: str, comment: str) -> None:
        following = _LABEL.sub("", comment.partition(";")[0].strip(), count=1)
        if not following or (text[0] == "(" and text[-1].isspace()):
            return  # `(go a b) ; (go b c)` is a comment to every validator
        calls = self._calls(following) or self._bare(following, line)
        if not all(map(self.is_fact, calls)) or any(map(self.may_be_known, mentions(following))):
            if re.match(r"\W*+\S*\w\(", text) and text.endswith(")"):  # go(a, b); stop()
                line.text = f"{text},{comment.replace(';', ',')}"
                if actions := self._calls(line.text):
                    line.actions = actions
                    return
            line.fault = "is an action or a comment meant after ';'? Give the action its own line"

    def _calls(self, text: str) -> list[str]:
        """The calls with which the text opens, if the rest is a remark."""
        calls: list[str] = []
        position = 0
        while call := _NEXT_CALL.match(text, position):
            is_atom = "(" not in call[1]
            if not (key(call[1]) in self.arities if is_atom else self.kind(call[1]) == "action"):
                break
            if calls and _REMARK.match(call[0]) and self.is_fact(call[1]):
                break
            calls.append(call[1])
            position = call.end()
        actions, tail = [join_call(split_call(call)) for call in calls], text[position:]
        if not calls or len({call[0] == "(" for call in calls}) > 1:  # `go(a) (a remark)`
            return []
        if bracket := _BRACKET.fullmatch(tail):
            is_step = bracket[1] and self._opens_with_verb(tail) and not _is_english(tail[2:])
            if is_step or (bracket[1] and self.kind(tail) == "action"):
                return []
        elif not _REMARK.match(tail):
            return []
        others = (call for call in mentions(tail) if key(call) != key(calls[-1]))
        is_listed = re.match(r"\s*+(→|->)\s*+(\(|[\w-]++\()", tail)
        if any(not self.is_fact(c) if is_listed else self._may_be_action(c) for c in others):
            return []
        sequels = re.finditer(r"(?i)(^\W*+and|\bthen)\b\W*+(\w++ ){0,3}", tail)
        return [] if any(self._openers & {*s[0].casefold().split()} for s in sequels) else actions

    def _bare(self, text: str, line: Line) -> list[str]:
        """Words without brackets are prose unless something shows them to be an action."""
        bare = _BARE.fullmatch(text)
        if not bare or (text[-1] == "." and not line.label) or (bare[3] and " " in bare[1].strip()):
            return []
        words = split_call(f"{bare[1]} {bare[3] or ''}")
        is_logged = bare[2] or (text.isupper() and line.label in ("time", "step"))  # FD, FF
        text, arity = " ".join(words), self.arities.get(words[0].casefold())
        if text.casefold() in self.arities:
            is_action = True
        elif arity == len(words) - 1:  # but not `go to b`
            is_action = bool(is_logged or not _ENGLISH.search(" ".join(["", *words[1:-1], ""])))
        else:
            is_symbolic = are_symbols(words[1:]) and (arity is not None or len(words) > 2)
            is_plain = is_logged or is_symbolic or not (self.arities or words[0].istitle())
            is_action = bool(is_plain) and not _is_english(text)
        return [join_call(words)] * is_action

    def kind(self, call: str) -> Literal["action", "remark", "doubtful"]:
        """What a bracket holds. An action need not be one that the problem has."""
        words = split_call(call) or [""]
        text, arity = " ".join(words), self.arities.get(words[0].casefold())
        is_known = arity == len(words) - 1 and self.objects.issuperset(map(str.casefold, words[1:]))
        if is_known or text.casefold() in self.arities or self.is_fact(call):
            return "action"
        if arity is None and (_SENTENCE.search(text) or cues.says_no_plan(text)):
            return "remark"
        is_phrase = arity is None and text == text.capitalize() and not are_symbols(words[1:])
        is_english = arity != len(words) - 1 and (is_phrase or _is_english(text))
        return "doubtful" if self.arities and (is_english or _GARBLED.search(text)) else "action"

    def is_fact(self, call: str) -> bool:
        name, *arguments = key(call).split() or [""]
        is_predicate = name in self._predicates and name not in self.verbs
        return is_predicate and self.objects.issuperset(arguments)

    def is_like_action(self, call: str) -> bool:
        """Whether it applies some name to the problem's objects, and is no fact."""
        arguments = key(call).split()[1:]
        has_objects = bool(arguments) and self.objects.issuperset(arguments)
        return has_objects and not (self.is_fact(call) or _is_english(key(call)))

    def is_known(self, call: str) -> bool:
        """Whether the problem has its name and its objects."""
        name, *arguments = key(call).split() or [""]
        return key(call) in self.arities or (name in self.verbs and self.objects >= {*arguments})

    def named_actions(self, text: str) -> set[str]:
        """The keys of the actions that prose names. `(stack b on c)` names `stack b c`."""
        named = set()
        for call in map(key, mentions(text)):
            verb, *words = call.split()
            if verb in self.verbs and (_is_english(call) or self.verbs & {*words}):
                call = " ".join([verb, *(word for word in words if word in self.objects)])
            is_like = len(words) > 1 and self.is_like_action(call)  # not `(block a)`
            if (self.may_be_known(call) or is_like) and (" " in call or not self.arities.get(call)):
                named.add(call)
        return named

    def _may_be_action(self, call: str) -> bool:
        return self.may_be_known(call) or self.is_like_action(call)

    def may_be_known(self, call: str) -> bool:
        if self.arities:
            return key(call).partition(" ")[0] in self.verbs
        return not _is_english(key(call))

    def may_be_step(self, line: Line) -> bool:
        """Whether skipping this prose might drop a step."""
        text = line.text
        if cues.CLOSING.match(text) or re.match(r"\((and|not|:(?!action|step)\w+)\b", text):
            return False
        if text.startswith(("...", "…", "(:")) or text.count("(") > text.count(")"):
            return True
        if (opening := _MENTION.match(text)) and not self.is_fact(opening[0]):
            is_subject = cues.STATEMENT.match(text[opening.end() :])
            return self.kind(opening[0]) != "remark" and not is_subject
        if cues.SEQUEL.match(text):
            words = re.findall(r"[\w-]++", text.casefold())
            is_cut = len(words) == 1 or not all(map(self.is_fact, mentions(text)))
            return is_cut or not (cues.STATEMENT.match(text) or self._openers.isdisjoint(words))
        if self._opens_with_verb(text):
            return True
        clauses = (clause.casefold().split() for clause in re.split(r"[,:.|]", text))
        return any(
            len(words) > 1 and self.arities.get(words[0]) == len(words) - 1 for words in clauses
        )

    def gives_order(self, line: Line) -> bool:
        """Whether the prose opens as a step does, with any verb: `Throw b away`."""
        if self.phrases:
            return self.phrases.gives_order(line.text)
        verb, name, *_ = [*line.text.casefold().rstrip(".").split(), "", ""]
        is_verb = verb.isalpha() and not (
            re.search("([^s]s|ing)$", verb) or verb in self._predicates
        )
        return is_verb and name in self.objects and not cues.STATEMENT.match(line.text)

    def describes(self, remark: Line, step: Line) -> bool:
        """Whether the prose has the step's verb and no other object, as if to describe it."""
        words = set(re.findall(r"[\w-]++", remark.text.casefold()))
        verb, *arguments = key(step.actions[0]).split()
        has_verb = not words.isdisjoint((verb, verb.partition("-")[0]))
        return has_verb and (words & self.objects) <= set(arguments)

    def _opens_with_verb(self, text: str) -> bool:
        opening = re.match(r"(?i)\W*+(?:first\W++|now\W++)?([\w-]++)", text)
        return bool(opening and opening[1].casefold() in self._openers)


def mentions(text: str) -> list[str]:
    """The calls inside prose, but for those with variables."""
    return [call for call in _MENTION.findall(text) if "?" not in call] if "(" in text else []


def is_cut_off(line: Line) -> bool:
    """Whether it opens as a call does, and leaves the bracket open."""
    text = line.text
    opens = re.match(r"\((?!and\b|not\b|:)|[\w-]++\(", text)
    return bool(opens) and text.count("(") > text.count(")")


def are_symbols(words: list[str]) -> bool:
    """Whether there are words and none is English, as with `b` and `room2`."""
    return bool(words) and all(len(word) == 1 or not word.isalpha() for word in words)


def _is_english(text: str) -> bool:
    return bool(_ENGLISH.search(text) or _SENTENCE.search(text))
