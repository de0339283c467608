"""How a check fails, and the record of what it has verified."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from satplan.errors import SatplanError

if TYPE_CHECKING:  # a caller that only reads a verdict loads no numpy
    from satplan.rows import Ints


class Rejected(SatplanError):
    """The certificate does not prove its claim."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Rejected(otherwise)


def require_within(values: "Ints", least: int, limit: int, what: str) -> None:
    """Kernels check no bounds, so each number that a certificate supplies passes through here."""
    inside = not len(values) or least <= int(values.min()) <= int(values.max()) < limit
    require(inside, f"{what} is out of range")


@dataclass(frozen=True)
class Condition:
    """Something that the checker verified, and how many times."""

    description: str
    count: int


class Audit:
    def __init__(self) -> None:
        self.conditions: list[Condition] = []

    def passed(self, description: str, count: int) -> None:
        if count:
            self.conditions.append(Condition(description, int(count)))
