"""What the text renderers share."""

from collections.abc import Iterable, Sequence

from satplan.results import CrossCheck

WIDTH = 100


def printable(text: str) -> str:
    """The text with escape codes, line breaks and other invisible characters spelled out."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def numbered(items: Sequence[str]) -> list[str]:
    """One indented line for each item, counted from 1."""
    width = len(str(len(items)))
    return [f"  {index:>{width}}. {item}" for index, item in enumerate(items, 1)]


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
