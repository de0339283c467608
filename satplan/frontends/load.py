"""From what the user named to a `Problem`."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from satplan.errors import InputError, did_you_mean
from satplan.model.problem import Problem
from satplan.runtime.files import read_text

_KINDS = ("blocks", "goap")
_USAGE = "give one model file (.toml or .json), or a PDDL domain and problem"


def load_problem(sources: Sequence[str | Path | Problem]) -> Problem:
    """One model file, a PDDL domain and problem in either order, or a lone PDDL problem."""
    if len(sources) == 1 and isinstance(sources[0], Problem):
        return sources[0]
    paths = [os.fspath(source) for source in sources if isinstance(source, str | os.PathLike)]
    if not 1 <= len(paths) == len(sources) <= 2:
        raise InputError(_USAGE)
    files = [(path, read_text(path)) for path in paths]
    models = [path for path, text in files if _is_model_file(path, text)]
    if not models:
        from satplan.frontends.pddl.files import read_pddl

        return read_pddl(files)
    if len(files) > 1:
        raise InputError(f"a model file is a whole problem; {_USAGE}", models[0])
    return _read_model(*files[0])


def _is_model_file(path: str, text: str) -> bool:
    """By its suffix or, for a pipe or an unusual name, by how it begins."""
    suffix = Path(path).suffix.lower()
    if suffix in (".toml", ".json", ".pddl"):
        return suffix != ".pddl"
    return re.match(r"\s*+[^(;]", text) is not None


def _read_model(path: str, text: str) -> Problem:
    from satplan.frontends.model_file import decode, error_at

    data = decode(text, path)
    if "kind" not in data:
        raise InputError('a model file needs kind = "blocks" or kind = "goap"', path, 1)
    kind = str(data["kind"]).strip().lower()
    if kind not in _KINDS:
        cause = f"kind must be 'blocks' or 'goap', not '{kind}'{did_you_mean(kind, _KINDS)}"
        raise error_at(cause, path, text, ["kind"])
    data["kind"] = kind
    if kind == "blocks":
        from satplan.frontends.blocks.model_file import read
    else:
        from satplan.frontends.goap.model_file import read
    return read(data, path, text)
