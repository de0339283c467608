"""What the text renderers share."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from satplan.results import CrossCheck

WIDTH = 100
LONGEST_ROUND = 12
SHORTEST_RUN = 10
"""Repeats are collapsed once they have this many items, in three rounds or more."""


def printable(text: str) -> str:
    """The text with escape codes, line breaks and other invisible characters spelled out."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


class Repeat(NamedTuple):
    """Items in a row that are one round several times over, or else a single item."""

    first: int
    """Counted from 1."""
    items: Sequence[str]
    times: int = 1

    @property
    def last(self) -> int:
        return self.first + len(self.items) * self.times - 1

    @property
    def numbers(self) -> str:
        return f"{self.first}-{self.last}" if self.times > 1 else str(self.first)

    def __str__(self) -> str:
        text = " ".join(self.items) if len(self.items) == 1 else f"[{' '.join(self.items)}]"
        return f"{text} x {self.times:,}" if self.times > 1 else text


def repeats(items: Sequence[str]) -> Iterator[Repeat]:
    start = 0
    while start < len(items):
        best = Repeat(start + 1, items[start : start + 1])
        for size in range(1, min(LONGEST_ROUND, (len(items) - start) // 3) + 1):
            end = start + size
            while end < len(items) and items[end] == items[end - size]:
                end += 1
            if (times := (end - start) // size) >= 3 and times * size >= SHORTEST_RUN:
                found = Repeat(start + 1, items[start : start + size], times)
                best = max(best, found, key=lambda repeat: repeat.last)
        yield best
        start = best.last


def numbered(items: Sequence[str], remarks: Sequence[str] = ()) -> list[str]:
    """One indented line for each item, counted from 1, or for each long repeat.

    Remarks, one for each line, are written as comments, so the lines still read as a plan.
    """
    rows = list(repeats(items))
    width = max((len(row.numbers) for row in rows), default=0)
    lines = [f"  {row.numbers:>{width}}. {row}" for row in rows]
    if not remarks:
        return lines
    column = min(max(map(len, lines)), WIDTH - 30)
    return [f"{line:{column}}  ; {remark}" for line, remark in zip(lines, remarks, strict=True)]


def filled(items: Iterable[str], separator: str = " ") -> list[str]:
    """The items on as few indented lines as fit, with no item broken."""
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1]) + len(separator) + len(item) <= WIDTH:
            lines[-1] += separator + item
        else:
            lines.append(f"  {item}")
    return lines


def abridged(items: list[str], most: int, hint: str = " (--json lists all)") -> list[str]:
    return [*items[:most], f"and {len(items) - most} more{hint}"] if len(items) > most else items


def sentence(message: str | None) -> list[str]:
    """A message with its capital and its full stop; no line if there is none."""
    return [f"{message[0].upper()}{message[1:].rstrip('.')}."] if message else []


def paragraphs(*blocks: list[str]) -> list[str]:
    """The blocks that are not empty, with a blank line between each two."""
    return [line for lines in blocks if lines for line in ["", *lines]][1:]


def describe_check(cross_check: CrossCheck, checked_by: str | None) -> list[str]:
    """A sentence on the cross-check; no line if it was skipped."""
    if cross_check is not CrossCheck.AGREES:
        return ["No cross-check finished."] if cross_check is CrossCheck.GAVE_UP else []
    methods = {"astar": "The A* reference", "certificate": "A checked certificate"}
    methods |= {"cpsat": "CP-SAT", "search": "Search", "replay": "The replay"}
    return [f"{methods.get(str(checked_by), f'Enumerating with {checked_by}')} agrees."]
