"""The errors that users see."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction


class SatplanError(Exception):
    """Base of every error that satplan raises on purpose."""


@dataclass(eq=False)
class InputError(SatplanError):
    """A bad file or a bad question. Lines and columns count from 1."""

    cause: str
    file: str | None = None
    line: int | None = None
    column: int | None = None
    source_line: str | None = None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line, self.column) if part)
        message = f"{place}: {self.cause}" if place else self.cause
        if self.source_line is None:
            return message
        column = (self.column or 1) - 1
        first = max(0, column - 60)  # generated files can be a single huge line
        excerpt = self.source_line[first : first + 120].replace("\t", " ").rstrip()
        caret = f"\n    {' ' * (column - first)}^" if self.column else ""
        return f"{message}\n    {excerpt}{caret}"

    def __reduce__(self) -> tuple[type["InputError"], tuple[object, ...]]:
        return type(self), (self.cause, self.file, self.line, self.column, self.source_line)


class TooLargeToGround(InputError):
    """The grounder's refusal. Some questions can be answered without it."""


def error_at_offset(cause: str, path: str, text: str, offset: int) -> InputError:
    """Lines and columns are worked out only when there is an error to report."""
    start = text.rfind("\n", 0, offset) + 1
    end = text.find("\n", offset)
    line = text[start:] if end < 0 else text[start:end]
    return InputError(cause, path, text.count("\n", 0, offset) + 1, offset - start + 1, line)


class InternalError(SatplanError):
    """Our bug: the engines disagree, or a plan fails replay. No answer is given."""


class NoProof(SatplanError):
    """No kind of proof fits an answer, though nothing speaks against it."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A suffix for an error message that offers the nearest known name, if one is near."""
    from difflib import get_close_matches

    nearest = get_close_matches(name, list(known), n=1, cutoff=0.5)
    return f"; did you mean '{nearest[0]}'?" if nearest else ""


MAX_DIGITS = 1000
"""Of a numerator or a denominator. Repeated squaring would otherwise fill the memory."""
_TOO_LARGE: int = 10**MAX_DIGITS


def is_too_large(number: int | Fraction) -> bool:
    return max(abs(number.numerator), number.denominator) >= _TOO_LARGE


def too_many_digits(name: str) -> InputError:
    return InputError(f"{name} reaches the limit on numbers, {MAX_DIGITS:,} digits")
