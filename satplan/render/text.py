"""What the text renderers share."""

from collections.abc import Iterable, Sequence

from satplan.results.words import action_noun as action_noun
from satplan.results.words import describe_bounds as describe_bounds
from satplan.results.words import number as number
from satplan.results.words import plural as plural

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
