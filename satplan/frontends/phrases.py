"""A file of phrases, by which steps in English are read.

Phrases are matched word by word without backtracking, so the time is linear in the text.
"""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from satplan.errors import InputError, did_you_mean
from satplan.frontends.load import SourceText, path_of
from satplan.frontends.model_file import decode, error_at
from satplan.model import expressions as ex
from satplan.model.calls import join_call
from satplan.model.schemas import Model, Schema
from satplan.runtime.files import read_text

PhraseSource = str | Path | SourceText | Mapping[str, Any]
"""A phrase file, the text of one, or its content."""

_UNNAMED = "the phrases"
_MAX_WORDS = 50
"""Of a phrase or a name."""
_SYNONYMS = {"on top of": "on", "onto": "on", "from on top of": "from", "into": "in"}
_TOKEN = re.compile(r"(?:from )?on top of\b|[^\W_]++|[,;.:(?→\u2013\u2014]|(?<= )-")
_ARTICLES = {"the", "an"}
_STOPS = {",", ";", "."}
_ASIDES = {":", "(", "-", "\u2013", "\u2014", "→"}
_MARKS = {*_STOPS, *_ASIDES, "?", ""}
_LINKS = {"and", "then", "next", "finally"}
_LEAD_INS = {*_LINKS, ",", "first", "now", "we", "you"}
_PLACES = {"on", "from", "in", "at", "to", "with", "using", "of", "off", "up", "down", "out", "by"}
_CAUSES = {"so", "because", "since", "which"}
_CONDITIONS = {"if", "unless", "or", "?"}
_NO_VERBS = {"now", "first", "after", "before", "once", "if", "but", "not", "that", "for", "also"}
_VAGUE = {"a", "it", "other", "another", "same", "next", "top", "each", "this", "that", "any"}

_Words = tuple[str, ...]


class _Slot(NamedTuple):
    place: int
    """Among the action's parameters."""
    objects: frozenset[str]
    """Those that the parameter can ever stand for."""
    noun: str | None = None
    """As `block` in `the {x} block`. It may be on either side of the name, or left out."""


class _Phrase(NamedTuple):
    action: str
    parts: tuple[str | _Slot, ...]


class _Match(NamedTuple):
    end: int
    fits: bool
    call: _Words


class Phrases:
    def __init__(self, phrases: list[_Phrase], names: dict[_Words, str], facts: set[str]) -> None:
        """`facts` has the names of the predicates."""
        self._phrases, self._names = phrases, names
        self._no_verbs = {*_NO_VERBS, *_PLACES, *_LINKS, *_CAUSES, *_ARTICLES, *_MARKS, *facts}
        self._longest_name = max(map(len, names), default=0)
        self._nouns = {p.noun for each in phrases for p in each.parts if isinstance(p, _Slot)}
        self.verbs = {each.parts[0] for each in phrases if isinstance(each.parts[0], str)}

    def actions(self, text: str) -> list[str]:
        """The steps with which the text opens. None, if the rest could change them."""
        words, at = [*_tokens(text), ""], 0
        calls: list[_Words] = []
        while match := self._match(words, at, calls[-1] if calls else ()):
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
        words = [*_tokens(text), ""]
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
            return rest[1] in _PLACES
        start = int(rest[0] in ("up", "down"))
        start += rest[start] in _ARTICLES
        return not verb.endswith("ing") and self._is_named(rest, start)

    def _is_remark(self, words: list[str], start: int, call: _Words) -> bool:
        rest = words[start:]
        length = next(at for at, word in enumerate(rest) if word in _MARKS or word in _CAUSES)
        is_purpose = rest[0] == "to" and rest[1] not in _ARTICLES and not self._is_named(rest, 1)
        if length and not is_purpose:  # as in `put down red on the table`
            names_more = any(self._is_named(rest, at) for at in range(length))
            if rest[0] not in _PLACES or length == 1 or names_more:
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

    def _match(self, words: list[str], start: int, previous: _Words) -> _Match | None:
        """The longest phrase. Actions that share one are told apart by the kinds of objects."""
        found = {m for each in self._phrases if (m := self._follow(each, words, start, previous))}
        best = max(found, default=None)
        is_tied = best and best.fits and sum(match[:2] == best[:2] for match in found) > 1
        return None if is_tied else best

    def _follow(
        self, phrase: _Phrase, words: list[str], at: int, previous: _Words
    ) -> _Match | None:
        arguments, fits = {}, True
        for part in phrase.parts:
            if isinstance(part, str):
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
        return _Match(at, fits, (phrase.action, *map(arguments.__getitem__, sorted(arguments))))

    def _object(self, words: list[str], at: int, noun: str | None) -> tuple[str, int] | None:
        """An object and where it ends. An unknown one is read if it clearly is a name."""
        if words[at] == "a" and words[at + 1] == noun:
            return None
        at += words[at] in _ARTICLES or (words[at] == "a" and bool(self._name(words, at + 1)))
        name = self._name(words, at)
        if has_noun := not name and words[at] == noun:
            at += 1
            name = self._name(words, at)
        if name is None:
            if (word := words[at]) in _MARKS or word in _VAGUE or word in _PLACES:
                return None
            end = at + 1
            while words[end].isdigit() and end - at < _MAX_WORDS:
                end += 1
            is_symbol = len(word) == 1 or not "".join(words[at:end]).isalpha()
            if not (is_symbol or has_noun or words[end] == noun):
                return None
            name = "_".join(words[at:end]), end
        return name[0], name[1] + (not has_noun and words[name[1]] == noun)

    def _name(self, words: list[str], at: int) -> tuple[str, int] | None:
        for end in range(min(at + self._longest_name, len(words)), at, -1):
            if name := self._names.get(tuple(words[at:end])):
                return name, end
        return None


def opened_phrases(source: PhraseSource) -> SourceText | Mapping[str, Any]:
    """With its file read, so that another process can load it."""
    if isinstance(source, Mapping | SourceText):
        return source
    if isinstance(source, str) and re.match(r"\s*+\[(actions|objects)\]|actions\.\S+ *=", source):
        return SourceText(_UNNAMED, source)
    path = path_of(source)
    return SourceText(path, read_text(path)) if path else SourceText(_UNNAMED, str(source))


def load_phrases(source: PhraseSource, model: Model) -> Phrases:
    """It may name objects that the problem lacks, so that one file serves a whole domain."""
    source = opened_phrases(source)
    path, text = source if isinstance(source, SourceText) else (_UNNAMED, "")
    content = decode(text, path) if isinstance(source, SourceText) else source

    def fault(cause: str, *trail: str) -> InputError:
        return error_at(cause, path, text, trail)

    for key in sorted(content.keys() - {"actions", "objects"}, key=str):
        raise fault(f"unknown key '{key}'; the tables are [actions] and [objects]", str(key))
    schemas = {name.casefold(): schema for name, schema in model.schemas.items()}
    phrases: dict[tuple[object, ...], _Phrase] = {}
    for key, wording in _entries(content, "actions", fault):
        if (schema := schemas.get(key.casefold())) is None:
            raise fault(f"unknown action '{key}'{did_you_mean(key, model.schemas)}", "actions", key)
        try:
            phrase = _Phrase(schema.name, _parts(wording, schema, model))
        except ValueError as error:
            raise fault(f"'{wording}' {error}", "actions", key, wording) from None
        shape = tuple(part if isinstance(part, str) else part[1:] for part in phrase.parts)
        if (other := phrases.setdefault(shape, phrase)) != phrase:
            cause = f"'{wording}' reads like another phrase, of '{other.action}'"
            raise fault(cause, "actions", key, wording)
    if not phrases:
        raise InputError('no phrases; write [actions], then lines such as go = "go to {1}"', path)
    objects = {name.casefold(): name for name in model.objects}
    names: dict[_Words, str] = {}
    for key, name in _entries(content, "objects", fault):
        meant = key if key in model.objects else objects.get(key.casefold(), key)
        if names.setdefault(_plain(name), meant) != meant:
            raise fault(f"'{name}' already names '{names[_plain(name)]}'", "objects", key, name)
    own: dict[_Words, str] = {}
    for name in model.objects:  # `a-1` and `a_1` read alike, and then neither is read
        words = _plain(name)[:_MAX_WORDS]
        own[words] = "" if words in own else name
    return Phrases(list(phrases.values()), own | names, {name.casefold() for name in model.arities})


def _entries(
    content: Mapping[str, Any], table: str, fault: Callable[..., InputError]
) -> list[tuple[str, str]]:
    if not isinstance(entries := content.get(table, {}), Mapping):
        raise fault(f"'{table}' must be a table", table)
    found = []
    for key, value in entries.items():
        for text in value if isinstance(value, list | tuple) and value else [value]:
            if not (isinstance(text, str) and 0 < len(_plain(text)) <= _MAX_WORDS):
                cause = f"'{key}' must be a text of 1 to {_MAX_WORDS} words, or a list of such"
                raise fault(cause, table, str(key))
            found.append((str(key), text))
    return found


def _parts(wording: str, schema: Schema, model: Model) -> tuple[str | _Slot, ...]:
    parameters = [name.lstrip("?").casefold() for name in schema.parameters]
    places = {name: at for at, each in enumerate(parameters) for name in (each, str(at + 1))}
    pieces = re.split(r"\{([^{}]*+)\}", wording)
    texts, slots = pieces[::2], [name.strip(" ?").casefold() for name in pieces[1::2]]
    if re.search("[{}]", "".join(texts)):
        raise ValueError("has a brace without its partner")
    if sorted(places.get(slot, -1) for slot in slots) != list(range(len(parameters))):
        wanted = ", ".join(f"{{{name}}} or {{{at}}}" for at, name in enumerate(parameters, 1))
        raise ValueError(f"must have each parameter of '{schema.name}' once: {wanted or 'none'}")
    parts: list[str | _Slot] = [*_plain(texts[0])]
    for slot, before, after in zip(slots, texts, texts[1:], strict=False):
        following, noun = list(_plain(after)), None
        if _tokens(before)[-1:] == ["the"] and following and following[0] not in _PLACES:
            noun = following.pop(0)
        elif len(parts) > 1 and isinstance(parts[-1], str) and parts[-1] not in _PLACES:
            noun = str(parts.pop())
        parts += [_Slot(places[slot], _objects(schema, places[slot], model), noun), *following]
    if not any(isinstance(part, str) for part in parts):
        raise ValueError("needs a word besides its parameters")
    return tuple(parts)


def _objects(schema: Schema, place: int, model: Model) -> frozenset[str]:
    """By type, and by the static predicates that stand for types in an untyped domain."""
    parameter, types = list(schema.parameters.items())[place]
    objects = frozenset(model.members[types])
    for part in ex.conjuncts(schema.precondition):
        is_unary = isinstance(part, ex.Atom) and part[1:] == ((parameter,), True)
        if is_unary and isinstance(part, ex.Atom) and model.is_static(part):
            objects &= {row[0] for row in model.init[part.predicate]}
    return objects


def _tokens(text: str) -> list[str]:
    return [_SYNONYMS.get(word, word) for word in _TOKEN.findall(" ".join(text.casefold().split()))]


def _plain(text: str) -> _Words:
    return tuple(word for word in _tokens(text) if word not in _ARTICLES and word not in _MARKS)
