"""A file of phrases, by which steps in English are read."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from satplan.frontends.load import SourceText, path_of
from satplan.frontends.model_file import decode
from satplan.model.schemas import Model
from satplan.runtime.files import read_text

PhraseSource = str | Path | Mapping[str, Any]
"""A phrase file, the text of one, or its content."""


class Phrases(NamedTuple):
    content: Mapping[str, Any]


def load_phrases(source: PhraseSource | SourceText, model: Model) -> Phrases:
    if isinstance(source, Mapping):
        return Phrases(source)
    if isinstance(source, SourceText):
        return Phrases(decode(source.text, source.path))
    path = path_of(source)
    return Phrases(decode(read_text(path) if path else str(source), path or "the phrases"))
