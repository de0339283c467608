"""From what the user gave to a `Problem`."""

import os
import re
from collections.abc import Mapping, Sequence
from enum import Enum, EnumType
from pathlib import Path
from typing import Any, NamedTuple

from satplan.errors import InputError, did_you_mean
from satplan.problem import Problem
from satplan.runtime.files import MAX_INPUT_BYTES, read_text

_KINDS = ("blocks", "goap")
_USAGE = "give one model file (.toml or .json), or a PDDL domain and problem"
_UNNAMED = "the problem"
"""What errors say in place of a path, when there is no file."""

_IS_TEXT = re.compile(r'[\r\n]|^\ufeff?\s*(\(\s*define\b|\{\s*")', re.IGNORECASE)


class SourceText(NamedTuple):
    """A file that has already been read."""

    path: str
    text: str


Source = str | os.PathLike[str] | SourceText | Mapping[str, Any] | Problem
"""A path, a problem's text, a file already read, a model file's content, or a loaded problem."""


def path_of(source: Source) -> str | None:
    """The file that a source names, if any.

    A string is no path but the problem itself if it has a line break, or starts with `(define`
    or `{"`.
    """
    if isinstance(source, SourceText):
        return source.path
    if isinstance(source, str):
        return None if _IS_TEXT.search(source) else source
    return os.fspath(source) if isinstance(source, os.PathLike) else None


def without_enums(value: Any) -> Any:
    """A dict as a worker can take it, which cannot import the classes of the caller's script."""
    if isinstance(value, Mapping):
        return {without_enums(key): without_enums(each) for key, each in value.items()}
    if type(value) in (list, tuple) or isinstance(value, EnumType):
        return [*map(without_enums, value)]
    return value.value if isinstance(value, Enum) and isinstance(value, str | int) else value


def load_problem(sources: Source | Sequence[Source]) -> Problem:
    """One model, a PDDL domain and problem in either order, or a lone PDDL problem's file."""
    if isinstance(sources, str | SourceText) or not isinstance(sources, Sequence):
        sources = [sources]
    if not 1 <= len(sources) <= 2:
        raise InputError(_USAGE)
    if len(sources) == 1 and isinstance(sources[0], Problem):
        return sources[0]
    if len(sources) == 1 and isinstance(sources[0], Mapping):
        problem = _read_model(_UNNAMED, "", sources[0])
        problem.sources = [without_enums(sources[0])]
        return problem
    files = [_text_of(source) for source in sources]
    problem = _read_files(files, path_of(sources[0]) is not None)
    problem.sources = files
    return problem


def _read_files(files: list[SourceText], is_file: bool) -> Problem:
    models = [file for file in files if _is_model_file(*file)]
    if not models:
        from satplan.frontends.pddl.reader import read_problem
        from satplan.frontends.pddl.syntax import domain_and_problem

        return read_problem(*domain_and_problem(files, is_file))
    if len(files) > 1:
        raise InputError(f"a model file is a whole problem; {_USAGE}", models[0].path)
    return _read_model(*files[0])


def _text_of(source: Source) -> SourceText:
    if isinstance(source, SourceText):
        return source
    if (path := path_of(source)) is not None:
        return SourceText(path, read_text(path))
    if not isinstance(source, str):
        raise InputError(_USAGE)
    if len(source) > MAX_INPUT_BYTES:
        raise InputError(f"the text is over the limit of {MAX_INPUT_BYTES >> 20} MB", _UNNAMED)
    text = re.sub(r"\r\n?", "\n", source.removeprefix("\ufeff"))
    kinds = set(re.findall(r"\(\s*define\s*\(\s*(domain|problem)\b", text.lower()))
    return SourceText("the domain" if kinds == {"domain"} else _UNNAMED, text)


def _is_model_file(path: str, text: str) -> bool:
    """By its suffix or, for a pipe or an unusual name, by how it begins."""
    suffix = Path(path).suffix.lower()
    if suffix in (".toml", ".json", ".pddl"):
        return suffix != ".pddl"
    return re.match(r"\s*+[^(;]", text) is not None


def _read_model(path: str, text: str, content: Mapping[str, Any] | None = None) -> Problem:
    from satplan.frontends.model_file import decode, error_at

    data = decode(text, path) if content is None else dict(content)
    if "kind" not in data:
        cause = 'a model file needs kind = "blocks" or kind = "goap"'
        raise InputError(cause, path, 1 if text else None)
    kind = str(data["kind"]).strip().lower()
    if kind not in _KINDS:
        cause = f"kind must be 'blocks' or 'goap', not '{kind}'{did_you_mean(kind, _KINDS)}"
        raise error_at(cause, path, text, ["kind"])
    data["kind"] = kind
    if kind == "blocks":
        from satplan.frontends.blocks import read
    else:
        from satplan.frontends.goap.model_file import read
    return read(data, path, text)
