"""The answer of `encode`."""

from dataclasses import dataclass

from satplan.options import Encoding
from satplan.results import Status


@dataclass(frozen=True)
class Encoded:
    path: str | None = None
    encoding: Encoding | None = None
    steps: int = 0
    variables: int = 0
    clauses: int = 0
    status: Status | None = None
    """`unknown` if a limit came first, and nothing was written."""
    message: str | None = None
