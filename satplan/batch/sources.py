"""From the folders, globs, files and manifests that the user named to a batch's entries."""

import glob
import json
import os
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path
from typing import Any, NamedTuple

from satplan import tuning
from satplan.batch.entry import Entry
from satplan.batch.manifest import SUFFIXES, read_manifest
from satplan.errors import InputError
from satplan.frontends.pddl.syntax import domain_beside
from satplan.runtime.files import read_text

_MODEL_SUFFIXES = (".toml", ".json")


class InputFile(NamedTuple):
    """A file as one reading found it, with what can be told without parsing it."""

    path: str
    digest: str
    text: str = ""
    error: InputError | None = None
    domain: str = ""
    """The name of the PDDL domain, or the model's kind."""
    defines: str = ""
    """`domain` or `problem`, if the file is PDDL and holds just that."""


def digest(*parts: object) -> str:
    return blake2b(ascii(parts).encode(), digest_size=16).hexdigest()


def read_input(path: str) -> InputFile:
    """Never fails: an error belongs in the row of whatever needs the file."""
    is_file = os.path.isfile(path)  # noqa: PTH113
    try:
        if not is_file and os.path.exists(path):  # noqa: PTH110 - a pipe could block for ever
            raise InputError("cannot read the file: a batch needs a regular file", path)
        text = read_text(path)
    except InputError as error:
        return InputFile(path, digest(str(error) if is_file else ""), error=error)
    if path.lower().endswith(_MODEL_SUFFIXES):
        kind = re.search(r"""kind["']?\s*[=:]\s*["'](\w{1,80})""", text)
        return InputFile(path, digest(text), text, domain=kind[1].lower() if kind else "")
    code = re.sub(r";.*", "", text).lower()
    name = re.search(r"\(\s*+:?domain\s++([^\s()]{1,80})", code)
    defines = " ".join(re.findall(r"\(\s*+define\s*+\(\s*+(domain|problem)\b", code))
    return InputFile(path, digest(text), text, None, name[1] if name else "", defines)


recent = lru_cache(maxsize=4)(read_input)
"""Problems that share a domain or phrases come one after another."""


@lru_cache(maxsize=tuning.REMEMBERED_FILES)
def listed(path: str) -> InputFile:
    """The file while the batch is being listed. Only the start of its text is kept."""
    file = read_input(path)
    return file._replace(text=file.text[:100])


def read_sources(entry: Entry) -> list[InputFile]:
    """All that a worker may see: left to look for a domain, it would read a text with no digest."""
    files = [*map(recent, entry.sources)]
    if [file.defines for file in files] == ["problem"]:
        try:
            domain_beside(Path(entry.problem))
            raise InputError("its files changed during the batch; run it again", entry.problem)
        except InputError as error:
            return [files[0]._replace(error=error)]
    return files


def find_entries(
    paths: Sequence[str], domain_file: str | None, phrases: str | None, options: dict[str, Any]
) -> Iterator[Entry]:
    """A manifest's own domain, phrases and options win over these."""
    listed.cache_clear()
    recent.cache_clear()
    for path in filter(None, (domain_file, phrases)):
        if error := listed(path).error:
            raise error  # at once, not once for each problem
    named_domains = defaultdict(list)
    for path in paths:
        if path.lower().endswith(".pddl") and listed(path).defines == "domain":
            named_domains[listed(path).domain].append(path)

    @lru_cache(maxsize=tuning.REMEMBERED_FILES)
    def domain_of(problem: str) -> str | None:
        if (file := listed(problem)).defines != "problem":
            return None
        return domain_file or _domain_of(problem, named_domains.get(file.domain, []))

    for entry in (entry for path in paths for entry in _expand(path, options)):
        found = entry.domain_file or domain_of(entry.problem)
        yield replace(entry, domain_file=found, phrases=entry.phrases or phrases)


def _expand(path: str, options: dict[str, Any]) -> Iterator[Entry]:
    if os.path.isdir(path):  # noqa: PTH112
        files = _walk(path)
    elif os.path.lexists(path):
        if path.lower().endswith(SUFFIXES):
            yield from read_manifest(path, options)
        elif listed(path).defines != "domain":
            yield Entry(path, options=options)
        return
    elif glob.escape(path) != path:
        files = (file for match in glob.iglob(path, recursive=True) for file in _walk(match))  # noqa: PTH207
    else:
        raise InputError("there is no such file or folder", path)
    is_empty = True
    for file in filter(_is_problem, files):
        is_empty = False
        yield Entry(file, options=options)
    if is_empty:
        raise InputError("no problem (.pddl, .toml or .json) was found here", path)


def _walk(folder: str, above: frozenset[str] = frozenset()) -> Iterator[str]:
    """The files that are not hidden. Unlike `os.walk`, this never holds a folder's whole list."""
    if (real := os.path.realpath(folder)) in above:  # a link that leads in a circle
        return
    try:
        with os.scandir(folder) as items:
            for item in items:
                if not item.name.startswith("."):
                    yield from _walk(item.path, above | {real}) if item.is_dir() else [item.path]
    except (NotADirectoryError, FileNotFoundError):  # a glob matches files and broken links too
        yield folder
    except OSError as error:
        raise InputError(f"cannot read the folder: {error.strerror}", folder) from None


def _is_problem(path: str) -> bool:
    """A broken file counts, so that it gets its row. A sound file of other data does not."""
    if not path.lower().endswith((".pddl", *_MODEL_SUFFIXES)):
        return False
    if (file := listed(path)).defines == "domain" or file.text.startswith('{"satplan_batch"'):
        return False
    if not path.lower().endswith(_MODEL_SUFFIXES) or file.domain:
        return True
    try:
        data = (tomllib if path.lower().endswith(".toml") else json).loads(read_text(path))
    except (InputError, ValueError, RecursionError):
        return True
    return not data or (isinstance(data, dict) and bool({"kind", "initial", "goal"} & {*data}))


def _domain_of(problem: str, named: list[str]) -> str | None:
    """`named` holds the files among the user's paths that define the domain it asks for."""
    try:
        beside = str(domain_beside(Path(problem)))
    except InputError:
        return named[0] if len(named) == 1 else None
    if named and not any(map(Path(beside).samefile, named)):
        cause = f"its domain could be {named[0]} or {beside}; choose one with --domain"
        raise InputError(cause, problem)
    return beside
