"""The answer of `encode` in words."""

from satplan.commands.encode import Encoded
from satplan.results.words import plural


def describe(encoded: Encoded) -> list[str]:
    if encoded.path is None:
        return [f"Nothing was written: {encoded.message}."]
    return [
        f"Wrote {encoded.path}: {plural(encoded.steps, f'{encoded.encoding} step')}, "
        f"{plural(encoded.variables, 'variable')}, {plural(encoded.clauses, 'clause')}."
    ]
