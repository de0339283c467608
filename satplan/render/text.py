"""What the text renderers share."""

from collections.abc import Iterable, Sequence
from decimal import Decimal

from satplan.query import Query

WIDTH = 100


def printable(text: str) -> str:
    """The text with escape codes, line breaks and other invisible characters spelled out."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def number(value: int | Decimal) -> str:
    """Every digit, with no exponent. `str` refuses integers of over 4,300 digits."""
    return f"{Decimal(value):f}"


def plural(count: int | Decimal, noun: str) -> str:
    """Such as `1 move` and `5 moves`."""
    return f"{number(count)} {noun}{'' if count == 1 else 's'}"


def action_noun(kind: str | None) -> str:
    """What a problem of this kind calls its actions."""
    return "move" if kind == "blocks" else "action"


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


def describe_bounds(query: Query, kind: str | None) -> str:
    """The bounds as words that follow "plan", with a leading space; empty if there are none."""
    noun = action_noun(kind)
    lengths = {"exactly": query.exactly, "at most": query.at_most}
    sizes = [f"{how} {plural(k, noun)}" for how, k in lengths.items() if k is not None]
    phrases = [f" of {' and '.join(sizes)}"] if sizes else []
    if query.max_cost is not None:
        phrases.append(f" costing at most {number(query.max_cost)}")
    if query.require:
        phrases.append(f" with {' and '.join(query.require)}")
    if query.forbid:
        phrases.append(f" without {' or '.join(query.forbid)}")
    if query.no_revisit:
        phrases.append(" without revisiting a state")
    return ",".join(phrases)
