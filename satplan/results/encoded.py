"""The answer of `encode`."""

from dataclasses import dataclass

from satplan.query import Encoding


@dataclass(frozen=True)
class Encoded:
    path: str
    encoding: Encoding
    steps: int
    variables: int
    clauses: int
