"""Matching English sentences with phrases, word by word, so that the time is linear in the text."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from satplan.model.calls import join_call, split_call

MAX_WORDS = 50
"""Of a phrase or a name."""
_SYNONYMS = {"onto": "on", "atop": "on", "upon": "on", "into": "in", "within": "in"}
_TOP_OF = re.compile(r"\b(from|off|on)(?: on| of)?(?: the)? top of\b|\b(off) of\b")
_TOKEN = re.compile(r"[^\W_]++|[,;.:()?→\u2013\u2014]|(?<= )-")
_ARTICLES = {"the", "an"}
_STOPS = {",", ";", "."}
_ASIDES = {":", "(", ")", "-", "\u2013", "\u2014", "→"}
_MARKS = {*_STOPS, *_ASIDES, "?", ""}
_LINKS = {"and", "then", "next", "finally"}
_LEAD_INS = {*_LINKS, ",", "first", "now", "we", "you"}
PLACES = {"on", "from", "in", "at", "to", "with", "using", "of", "off", "up", "down", "out", "by"}
_DOING = {"perform", "execute", "apply", "use", "do"}
_CAUSES = {"so", "because", "since", "which"}
_CONDITIONS = {"if", "unless", "or", "?"}
_NO_VERBS = {"now", "first", "after", "before", "once", "if", "but", "not", "that", "for", "also"}
_VAGUE = {"a", "it", "other", "another", "same", "next", "top", "each", "this", "that", "any"}

Words = tuple[str, ...]


class Slot(NamedTuple):
    place: int
    """Among the action's parameters."""
    objects: frozenset[str]
    """Those that the parameter can ever stand for."""
    noun: str | None = None
    """As `block` in `the {x} block`. It may be on either side of the name, or left out."""


class Phrase(NamedTuple):
    action: str
    parts: tuple[str | Slot, ...]
    complete: Callable[[dict[int, str]], dict[int, str]] | None = None
    """Adds the argument that the parts leave out."""


class _Match(NamedTuple):
    end: int
    fits: bool
    call: Words


class Phrases:
    def __init__(
        self, phrases: list[Phrase], names: Mapping[Words, str], facts: set[str], knows_all: bool
    ) -> None:
        """`facts` has the names of the predicates. `knows_all` if every object was given a name."""
        self._shapes = None if knows_all else set(map(_shape, names))
        self._phrases, self._names = phrases, names
        self._no_verbs = {*_NO_VERBS, *PLACES, *_LINKS, *_CAUSES, *_ARTICLES, *_MARKS, *facts}
        self._longest_name = max(map(len, names), default=0)
        self._nouns = {p.noun for each in phrases for p in each.parts if isinstance(p, Slot)}
        self.verbs = {each.parts[0] for each in phrases if isinstance(each.parts[0], str)}

    def actions(self, text: str, previous: str = "") -> list[str]:
        """The steps with which the text opens. None, if the rest could change them."""
        words, at = [*tokens(text), ""], 0
        if words[0] in _DOING and words[0] not in self.verbs:  # `Perform the feast action on b`
            at = 1
        calls: list[Words] = []
        while match := self._match(words, at, calls[-1] if calls else (*split_call(previous),)):
            calls.append(match.call)
            end = at = match.end
            while words[at] in _STOPS or words[at] in _LINKS:
                at += 1
            if at == end:
                break
        is_read = calls and self._is_remark(words, end, calls[-1])
        return list(map(join_call, calls)) if is_read else []

    def gives_order(self, text: str) -> bool:
        """Whether the text opens as a step does, with any verb: `move the red block ...`."""
        words = [*tokens(text), ""]
        return self._is_order(words, next(at for at, w in enumerate(words) if w not in _LEAD_INS))

    def _is_order(self, words: list[str], at: int) -> bool:
        verb, *rest = words[at : at + self._longest_name + 4]
        if (
            verb in self._no_verbs
            or re.search(r"([^s]s|[^e]ed)$", verb)
            or self._is_named(words, at)
        ):
            return False
        if rest[0] == "it":
            return rest[1] in PLACES
        start = int(rest[0] in ("up", "down"))
        start += rest[start] in _ARTICLES
        return not verb.endswith("ing") and self._is_named(rest, start)

    def _is_remark(self, words: list[str], start: int, call: Words) -> bool:
        rest = words[start:]
        length = next(at for at, word in enumerate(rest) if word in _MARKS or word in _CAUSES)
        is_purpose = rest[0] == "to" and rest[1] not in _ARTICLES and not self._is_named(rest, 1)
        if length and not is_purpose:  # as in `put down red on the table`
            names_more = any(self._is_named(rest, at) for at in range(length))
            if rest[0] not in PLACES or length == 1 or names_more:
                return False
        opening = [word for word in rest[: length + 2] if word not in _MARKS]
        if not (_CONDITIONS | _LINKS).isdisjoint(opening) or "then" in rest or "?" in rest:
            return False
        for at in range(1, len(rest)):
            may_go_on = rest[at - 1] in _STOPS or rest[at - 1] in _LINKS
            is_verb = rest[at] in self.verbs and (may_go_on or rest[at - 1] in _MARKS)
            if is_verb or (may_go_on and self._is_order(rest, at)):
                again = self._match(rest, at, call)
                if not again or again.call != call:
                    return False
        return True

    def _is_named(self, words: list[str], at: int) -> bool:
        return words[at] in self._nouns or self._name(words, at) is not None

    def _match(self, words: list[str], start: int, previous: Words) -> _Match | None:
        """The longest phrase. Actions that share one are told apart by the kinds of objects."""
        found = {m for each in self._phrases if (m := self._follow(each, words, start, previous))}
        best = max(found, default=None)
        is_tied = best and best.fits and sum(match[:2] == best[:2] for match in found) > 1
        return None if is_tied else best

    def _follow(self, phrase: Phrase, words: list[str], at: int, previous: Words) -> _Match | None:
        arguments, fits = {}, True
        for index, part in enumerate(phrase.parts):
            if index == 1 and isinstance(part, Slot):
                for filler in ("action", "on"):
                    at += words[at] == filler and not self._name(words, at)
            if isinstance(part, str):
                if index and words[at] == "(" and ")" in (aside := words[at : at + MAX_WORDS]):
                    at += aside.index(")") + 1
                at += words[at] != part and words[at] in ("the", "an", "a", ",")
                if words[at] != part:
                    return None
                at += 1
            elif words[at] == "it" and len(previous) > 1:
                arguments[part.place], at = previous[1], at + 1
            elif found := self._object(words, at, part.noun):
                arguments[part.place], at = found
                fits = fits and found[0] in part.objects
            else:
                return None
        arguments = phrase.complete(arguments) if phrase.complete else arguments
        return _Match(at, fits, (phrase.action, *map(arguments.__getitem__, sorted(arguments))))

    def _object(self, words: list[str], at: int, noun: str | None) -> tuple[str, int] | None:
        """An object and where it ends.

        An unknown one is read if it clearly is a name, and not one that the file may have left out.
        """
        if words[at] == "a" and words[at + 1] == noun:
            return None
        at += words[at] in _ARTICLES or (words[at] == "a" and bool(self._name(words, at + 1)))
        name = self._name(words, at)
        if has_noun := not name and words[at] == noun:
            at += 1
            name = self._name(words, at)
        if name is None:
            if (word := words[at]) in _MARKS or word in _VAGUE or word in PLACES:
                return None
            end = at + 1
            while words[end].isdigit() and end - at < MAX_WORDS:
                end += 1
            is_symbol = len(word) == 1 or not "".join(words[at:end]).isalpha()
            if not (is_symbol or has_noun or words[end] == noun):
                return None
            if self._shapes is not None and _shape(tuple(words[at:end])) not in self._shapes:
                return None
            name = "_".join(words[at:end]), end
        return name[0], name[1] + (not has_noun and words[name[1]] == noun)

    def _name(self, words: list[str], at: int) -> tuple[str, int] | None:
        for end in range(min(at + self._longest_name, len(words)), at, -1):
            if name := self._names.get(tuple(words[at:end])):
                return name, end
        return None


def tokens(text: str) -> list[str]:
    text = _TOP_OF.sub(lambda found: found[1] or found[2], " ".join(text.casefold().split()))
    return [_SYNONYMS.get(word, word) for word in _TOKEN.findall(text)]


def plain(text: str) -> Words:
    return tuple(word for word in tokens(text) if word not in _ARTICLES and word not in _MARKS)


def _shape(name: Words) -> str:
    """The same for `truck 1` and `truck 20`, and for `a` and `e`."""
    return re.sub(r"\b[a-z]\b", "x", re.sub(r"\d++", "0", " ".join(name)))
