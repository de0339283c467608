"""The actions that a user means by a name, a name with wildcards, or one word."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from fnmatch import translate
from functools import cache

from satplan.errors import InputError, did_you_mean
from satplan.model.calls import Notation, join_call
from satplan.model.replay import bind_action
from satplan.model.schemas import Model, Schema
from satplan.results.words import plural

Case = list[Collection[str] | None]
"""For each parameter of a schema, the objects that it may have. None is for any."""


class ActionPattern:
    """`*` stands for any text. A single word that names no schema picks the actions that have it
    as an argument, or as a word of their name. Raises `InputError` if no action could match."""

    def __init__(self, model: Model, notation: Notation, text: str) -> None:
        self._notation, self._name = notation, join_call(words := notation.words(text))
        self.cases: dict[str, list[Case]] = {}
        """By schema. An action matches if it fits one of them."""
        self._is_one = False
        is_word = len(words) == 1 and " " not in words[0]
        if len(words) == 1 and (schema := model.schemas.get(words[0])):
            self.cases = {schema.name: [[None] * len(schema.parameters)]}
            self._is_one = not schema.parameters
        elif is_word or "*" in text:
            words = " ".join(words).split(" ")  # a notation may take them for one name
            fitting = _with_word if is_word else _with_arguments
            found = {name: list(fitting(model, s, words)) for name, s in model.schemas.items()}
            self.cases = {name: cases for name, cases in found.items() if cases}
            if not self.cases:
                raise InputError(_why_none(model, words))
        else:
            schema, binding = bind_action(model, notation, text)
            self.cases = {schema.name: [[(value,) for value in binding.values()]]}
            self._is_one = True

    def __contains__(self, action: object) -> bool:
        if self._is_one:
            return action == self._name
        name, *objects = self._notation.words(str(action))
        return name in self.cases and any(
            all(fit is None or value in fit for fit, value in zip(case, objects, strict=True))
            for case in self.cases[name]
        )

    def __str__(self) -> str:
        return self._name


def names_test(
    required: Sequence[ActionPattern], forbidden: Sequence[ActionPattern]
) -> Callable[[Collection[str]], bool]:
    """Whether a plan has a match of each required pattern, and none of a forbidden one."""
    patterns, wanted = [*required, *forbidden], set(range(len(required)))
    matched = cache(lambda action: {i for i, each in enumerate(patterns) if action in each})
    return lambda plan: not patterns or set().union(*map(matched, plan)) == wanted


def _like(word: str, names: Collection[str]) -> dict[str, None]:
    """Only `*` is special, and not in a name that has one."""
    if word in names:
        return {word: None}
    pattern = re.compile(translate(re.sub(r"([?[])", r"[\1]", word)), re.IGNORECASE)
    return dict.fromkeys(filter(pattern.match, names))


def _words_of(name: str) -> list[str]:
    return [name, *name.split(), *re.split(r"[ _-]", name)]


def _with_word(model: Model, schema: Schema, words: Sequence[str]) -> Iterator[Case]:
    """With parameters, an action's items are its arguments, so the name must match as a whole."""
    free: Case = [None] * len(schema.parameters)
    if _like(words[0], [schema.name] if free else _words_of(schema.name)):
        yield free
        return
    for place, types in enumerate(schema.parameters.values()):
        if objects := _like(words[0], model.members[types]):
            yield [*free[:place], objects, *free[place + 1 :]]


def _with_arguments(model: Model, schema: Schema, words: Sequence[str]) -> Iterator[Case]:
    if not schema.parameters:
        yield from ([] for _ in _like(" ".join(words), [schema.name]))
    elif len(words) == len(schema.parameters) + 1 and _like(words[0], [schema.name]):
        places = zip(words[1:], schema.parameters.values(), strict=True)
        case: Case = [None if w == "*" else _like(w, model.members[types]) for w, types in places]
        if {} not in case:
            yield case


def _why_none(model: Model, words: Sequence[str]) -> str:
    name, *arguments = words
    schema = model.schemas.get(name)
    if schema and len(arguments) != len(schema.parameters):
        return f"'{name}' takes {plural(len(schema.parameters), 'argument')}, not {len(arguments)}"
    if not arguments and "*" not in name:
        return f"unknown action '{name}'{did_you_mean(name, [*model.schemas, *model.objects])}"
    known = [*(word for each in model.schemas for word in _words_of(each)), *model.objects]
    strange = (word for word in " ".join(words).split() if not _like(word, known))
    return f"no action matches '{' '.join(words)}'{did_you_mean(next(strange, ''), known)}"
