"""What a batch needs to know of a file without parsing it."""

import re
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from satplan.errors import InputError
from satplan.runtime.files import read_text

MODEL_SUFFIXES = (".toml", ".json")


class Glance(NamedTuple):
    digest: str
    domain: str = ""
    """The name of the PDDL domain, or the model's kind."""
    is_domain: bool = False
    is_pddl_problem: bool = False


def digest(*parts: object) -> str:
    return blake2b(ascii(parts).encode(), digest_size=16).hexdigest()


@lru_cache(maxsize=64)
def glance(path: str) -> Glance:
    """Never fails: whoever solves the problem reports what is wrong with the file."""
    try:
        text = read_text(path) if Path(path).is_file() else ""
    except (InputError, OSError) as error:
        return Glance(digest(str(error)))
    if path.lower().endswith(MODEL_SUFFIXES):
        kind = re.search(r"""kind["']?\s*[=:]\s*["'](\w{1,80})""", text)
        return Glance(digest(text), kind[1].lower() if kind else "")
    code = re.sub(r";.*", "", text).lower()
    name = re.search(r"\(\s*+:?domain\s++([^\s()]{1,80})", code)
    defined = re.findall(r"\(\s*+define\s*+\(\s*+(domain|problem)\b", code)
    return Glance(
        digest(text), name[1] if name else "", defined == ["domain"], defined == ["problem"]
    )
