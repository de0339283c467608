"""Telling actions, facts and prose apart by the problem's names."""

import re
from typing import Literal

from satplan.frontends.plan_text import cues
from satplan.frontends.plan_text.parts import Line, key
from satplan.frontends.sentences import Phrases
from satplan.model.calls import split_call
from satplan.model.schemas import Model

_MENTION = re.compile(r"(?<![\w-])[\w-]++\((?!s\))[^()]*+\)|\((?!s\))\s*+[^\W\d][^()]*+\)")
# Marks that no name has; marks of a sentence; words of a phrase.
_GARBLED = re.compile(r"""[=:"→…\ufffd\0-\x1f]| '|->|^\W|^[\d.]++( |$)|[.!?]$""")
_SENTENCE = re.compile(r"(?i)[a-z]{2}[.!?]$|: | = |^\d++ [a-z]| (is|are|was|were|has|have) ")
ENGLISH = re.compile(
    r"(?i)(?<!\S)(the|from|to|on|onto|in|into|at|of|with|via|through|and|then|no|not|this|both) "
    r"|(?<!\S)(plan|solution|steps|moves|done|none|optimal|unsolvable|impossible|empty)$"
    r"|^(all|each|every|cost|total|goal|end|note|qed|success|final|best|optimal|minimal)( |$)"
    r"|^(finished|completed?|solved|reached|achieved|verified|shortest|cheapest|fastest)( |$)"
)


class Vocabulary:
    """Without a model, prose is told from actions by shape alone."""

    def __init__(self, model: Model | None, phrases: Phrases | None) -> None:
        schemas = model.schemas if model else {}
        self.arities = {key(name): len(schema.parameters) for name, schema in schemas.items()}
        self.objects = {name.casefold() for name in (model.objects if model else ())}
        self.verbs = {name.partition(" ")[0] for name in self.arities}
        self.phrases = phrases
        self._predicates = {name.casefold() for name in (model.arities if model else ())}
        self.openers = self.verbs | (phrases.verbs if phrases else set())
        self.openers |= {verb.partition("-")[0] for verb in self.verbs}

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
        is_prose = arity != len(words) - 1 and (is_phrase or is_english(text))
        return "doubtful" if self.arities and (is_prose or _GARBLED.search(text)) else "action"

    def is_fact(self, call: str) -> bool:
        name, *arguments = key(call).split() or [""]
        is_predicate = name in self._predicates and name not in self.verbs
        return is_predicate and self.objects.issuperset(arguments)

    def is_like_action(self, call: str) -> bool:
        """Whether it applies some name to the problem's objects, and is no fact."""
        arguments = key(call).split()[1:]
        has_objects = bool(arguments) and self.objects.issuperset(arguments)
        return has_objects and not (self.is_fact(call) or is_english(key(call)))

    def is_known(self, call: str) -> bool:
        """Whether the problem has its name and its objects."""
        name, *arguments = key(call).split() or [""]
        return key(call) in self.arities or (name in self.verbs and self.objects >= {*arguments})

    def named_actions(self, text: str) -> set[str]:
        """The keys of the actions that prose names. `(stack b on c)` names `stack b c`."""
        named = set()
        for call in map(key, mentions(text)):
            verb, *words = call.split()
            if verb in self.verbs and (is_english(call) or self.verbs & {*words}):
                call = " ".join([verb, *(word for word in words if word in self.objects)])
            is_like = len(words) > 1 and self.is_like_action(call)  # not `(block a)`
            if (self.may_be_known(call) or is_like) and (" " in call or not self.arities.get(call)):
                named.add(call)
        return named

    def may_be_action(self, call: str) -> bool:
        return self.may_be_known(call) or self.is_like_action(call)

    def may_be_known(self, call: str) -> bool:
        if self.arities:
            return key(call).partition(" ")[0] in self.verbs
        return not is_english(key(call))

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
            return is_cut or not (cues.STATEMENT.match(text) or self.openers.isdisjoint(words))
        if self.opens_with_verb(text):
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

    def opens_with_verb(self, text: str) -> bool:
        opening = re.match(r"(?i)\W*+(?:first\W++|now\W++)?([\w-]++)", text)
        return bool(opening and opening[1].casefold() in self.openers)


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


def is_english(text: str) -> bool:
    return bool(ENGLISH.search(text) or _SENTENCE.search(text))
