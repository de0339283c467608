"""From the folders, globs, files and manifests that the user named to a batch's entries."""

import glob
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from satplan.batch.entry import Entry
from satplan.batch.glance import MODEL_SUFFIXES, glance
from satplan.batch.manifest import SUFFIXES, read_manifest
from satplan.errors import InputError
from satplan.frontends.pddl.files import domain_beside
from satplan.runtime.files import read_text

_PROBLEM_SUFFIXES = (".pddl", *MODEL_SUFFIXES)


def find_entries(
    paths: Sequence[str], domain_file: str | None, options: dict[str, Any]
) -> Iterator[Entry]:
    """A manifest's own options win over `options`, and its own domain over `domain_file`."""
    glance.cache_clear()
    if domain_file is not None:
        read_text(domain_file)  # refuse at once, not once for each problem
    named_domains = defaultdict(list)
    for path in paths:
        if path.lower().endswith(".pddl") and glance(path).is_domain:
            named_domains[glance(path).domain].append(path)
    for path in paths:
        for entry in _expand(path):
            found = entry.domain_file
            if found is None and (seen := glance(entry.problem)).is_pddl_problem:
                found = domain_file or _domain_of(entry.problem, named_domains.get(seen.domain, []))
            yield replace(entry, domain_file=found, options=options | entry.options)


def _expand(path: str) -> Iterator[Entry]:
    if os.path.isdir(path):  # noqa: PTH112
        files = _walk(path)
    elif os.path.lexists(path):
        if path.lower().endswith(SUFFIXES):
            yield from read_manifest(path)
        elif not glance(path).is_domain:
            yield Entry(path)
        return
    elif glob.escape(path) != path:
        files = _matches(path)
    else:
        raise InputError("there is no such file or folder", path)
    is_empty = True
    for file in filter(_is_problem, files):
        is_empty = False
        yield Entry(file)
    if is_empty:
        raise InputError("no problem (.pddl, .toml or .json) was found here", path)


def _matches(pattern: str) -> Iterator[str]:
    for path in glob.iglob(pattern, recursive=True):  # noqa: PTH207
        yield from _walk(path) if os.path.isdir(path) else [path]  # noqa: PTH112


def _walk(folder: str, above: frozenset[str] = frozenset()) -> Iterator[str]:
    """The files that are not hidden. Unlike `os.walk`, this never holds a folder's whole list."""
    if (real := os.path.realpath(folder)) in above:  # a link that leads in a circle
        return
    try:
        with os.scandir(folder) as items:
            for item in items:
                if not item.name.startswith("."):
                    yield from _walk(item.path, above | {real}) if item.is_dir() else [item.path]
    except OSError as error:
        raise InputError(f"cannot read the folder: {error.strerror}", folder) from None


def _is_problem(path: str) -> bool:
    """A broken file counts, so that it gets its row. A sound file of other data does not."""
    if not path.lower().endswith(_PROBLEM_SUFFIXES) or glance(path).is_domain:
        return False
    if not path.lower().endswith(MODEL_SUFFIXES) or glance(path).domain:
        return True
    import json
    import tomllib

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
