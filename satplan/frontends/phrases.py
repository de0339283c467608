"""A file of phrases, by which steps in English are read."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from satplan.errors import InputError, did_you_mean
from satplan.frontends.load import SourceText, path_of
from satplan.frontends.model_file import decode, error_at
from satplan.frontends.sentences import (
    MAX_WORDS,
    PLACES,
    Phrase,
    Phrases,
    Slot,
    Words,
    plain,
    tokens,
)
from satplan.model import expressions as ex
from satplan.model.schemas import Model, Schema
from satplan.runtime.files import read_text

PhraseSource = str | Path | SourceText | Mapping[str, Any]
"""A phrase file, the text of one, or its content."""

_UNNAMED = "the phrases"
_Fault = Callable[..., InputError]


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
    if not (phrases := _phrases(content, model, fault)):
        raise InputError('no phrases; write [actions], then lines such as go = "go to {1}"', path)
    names = _names(content, model, fault)
    own: dict[Words, str] = {}
    for name in model.objects:  # `a-1` and `a_1` read alike, and then neither is read
        words = plain(name)[:MAX_WORDS]
        own[words] = "" if words in own else name
    facts = {name.casefold() for name in model.arities}
    return Phrases(phrases, own | names, facts, {*model.objects} <= {*names.values()})


def _phrases(content: Mapping[str, Any], model: Model, fault: _Fault) -> list[Phrase]:
    schemas = {name.casefold(): schema for name, schema in model.schemas.items()}
    phrases: dict[tuple[object, ...], Phrase] = {}
    for key, wording in _entries(content, "actions", fault):
        if (schema := schemas.get(key.casefold())) is None:
            hint = did_you_mean(key, model.schemas) or f"; there are {', '.join([*schemas][:20])}"
            raise fault(f"unknown action '{key}'{hint}", "actions", key)
        try:
            phrase = Phrase(schema.name, _parts(wording, schema, model))
        except ValueError as error:
            raise fault(f"'{wording}' {error}", "actions", key, wording) from None
        if (other := phrases.setdefault(_outline(phrase), phrase)) != phrase:
            cause = f"'{wording}' reads like another phrase, of '{other.action}'"
            raise fault(cause, "actions", key, wording)
    for phrase in [*phrases.values()]:
        for variant in _variants(phrase, model):
            phrases.setdefault(_outline(variant), variant)
    return [*phrases.values()]


def _outline(phrase: Phrase) -> tuple[object, ...]:
    return tuple(part if isinstance(part, str) else part[1:] for part in phrase.parts)


def _variants(phrase: Phrase, model: Model) -> Iterator[Phrase]:
    """Other wordings that count unless the file gives them a meaning of their own."""
    if "in" in phrase.parts:  # load it onto the truck
        yield phrase._replace(parts=tuple("on" if part == "in" else part for part in phrase.parts))
    match phrase.parts:
        case (str(verb), ("up" | "down" | "off" | "out") as particle, Slot() as slot, *rest):
            yield phrase._replace(parts=(verb, slot, particle, *rest))  # pick it up
            yield phrase._replace(parts=(verb + particle, slot, *rest))  # pickup
        case (*parts, str(), Slot() as slot) if any(isinstance(part, Slot) for part in parts):
            if facts := _facts_that_fix(slot, model.schemas[phrase.action], model):
                complete = partial(_completed, slot, facts, model)
                yield Phrase(phrase.action, tuple(parts), complete)  # without `in {city}`


def _facts_that_fix(slot: Slot, schema: Schema, model: Model) -> list[tuple[str, list[int]]]:
    """The static preconditions on a parameter, with their terms' places, if nothing else has it."""
    parameters = [*schema.parameters]
    name, facts = parameters[slot.place], list[ex.Atom]()
    others: list[ex.Formula | ex.Expression] = []
    for part in ex.conjuncts(schema.precondition):
        if isinstance(part, ex.Atom) and part.predicate in model.init and model.is_static(part):
            (facts if part.positive and name in part.terms else others).append(part)
        else:
            others.append(part)
    for effect in schema.effects:
        others += [effect.condition, *effect.literals, *effect.costs]
    is_plain = not (schema.outcome or schema.assignments or schema.name in model.durative)
    if not (is_plain and slot.objects) or any(name in ex.terms_in(part) for part in others):
        return []
    if not {term for fact in facts for term in fact.terms} <= {*parameters}:
        return []
    return [(fact.predicate, [*map(parameters.index, fact.terms)]) for fact in facts]


def _completed(
    slot: Slot, facts: list[tuple[str, list[int]]], model: Model, arguments: dict[int, str]
) -> dict[int, str]:
    """Any object that meets the facts gives the same step. If none does, the step fails anyway."""

    def met(filled: dict[int, str]) -> int:
        return sum(tuple(filled[at] for at in places) in model.init[name] for name, places in facts)

    return max((arguments | {slot.place: each} for each in sorted(slot.objects)), key=met)


def _names(content: Mapping[str, Any], model: Model, fault: _Fault) -> dict[Words, str]:
    objects = {name.casefold(): name for name in model.objects}
    entries = _entries(content, "objects", fault)
    if not any(key.casefold() in objects for key, _ in entries):
        for key, name in entries:
            if name.casefold() in objects:
                raise fault(f'the object comes first: write {name} = "{key}"', "objects", key)
    names: dict[Words, str] = {}
    for key, name in entries:
        meant = key if key in model.objects else objects.get(key.casefold(), key)
        if names.setdefault(plain(name), meant) != meant:
            raise fault(f"'{name}' already names '{names[plain(name)]}'", "objects", key, name)
    return names


def _entries(content: Mapping[str, Any], table: str, fault: _Fault) -> list[tuple[str, str]]:
    if not isinstance(entries := content.get(table, {}), Mapping):
        raise fault(f"'{table}' must be a table", table)
    found = []
    for key, value in entries.items():
        for text in value if isinstance(value, list | tuple) and value else [value]:
            if not (isinstance(text, str) and 0 < len(plain(text)) <= MAX_WORDS):
                cause = f"'{key}' must be a text of 1 to {MAX_WORDS} words, or a list of such"
                raise fault(cause, table, str(key))
            found.append((str(key), text))
    return found


def _parts(wording: str, schema: Schema, model: Model) -> tuple[str | Slot, ...]:
    parameters = [name.lstrip("?").casefold() for name in schema.parameters]
    places = {name: at for at, each in enumerate(parameters) for name in (each, str(at + 1))}
    pieces = re.split(r"\{([^{}]*+)\}", wording)
    texts, slots = pieces[::2], [name.strip(" ?").casefold() for name in pieces[1::2]]
    if re.search("[{}]", "".join(texts)):
        raise ValueError("has a brace without its partner")
    is_lettered = all(len(slot) == 1 and slot.isalpha() for slot in slots)
    if places.keys().isdisjoint(slots) and (is_lettered or len(parameters) == 1):
        places = {slot: at for at, slot in enumerate(sorted(slots))}  # {x} {y}, for any parameters
    if sorted(places.get(slot, -1) for slot in slots) != list(range(len(parameters))):
        wanted = ", ".join(f"{{{name}}} or {{{at}}}" for at, name in enumerate(parameters, 1))
        raise ValueError(f"must have each parameter of '{schema.name}' once: {wanted or 'none'}")
    parts: list[str | Slot] = [*plain(texts[0])]
    for slot, before, after in zip(slots, texts, texts[1:], strict=False):
        following, noun = list(plain(after)), None
        if tokens(before)[-1:] == ["the"] and following and following[0] not in PLACES:
            noun = following.pop(0)
        elif len(parts) > 1 and isinstance(parts[-1], str) and parts[-1] not in PLACES:
            noun = str(parts.pop())
        parts += [Slot(places[slot], _objects(schema, places[slot], model), noun), *following]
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
