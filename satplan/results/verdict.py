"""The answer of `check`."""

from dataclasses import dataclass, field
from enum import StrEnum

from satplan.verify.checker.audit import Condition


class Decision(StrEnum):
    CHECKED = "checked"
    REJECTED = "rejected"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Verdict:
    verdict: Decision
    claim: str | None = None
    """In words; None if the certificate could not be read."""
    proof: str | None = None
    """The kind of proof that rules plans out, if the claim needs one."""
    conditions: list[Condition] = field(default_factory=list)
    trusted: list[str] = field(default_factory=list)
    reason: str | None = None
    """Why the certificate was rejected, or the limit that came first."""
    seconds: float = 0.0
