"""A name with arguments, such as an action or a fact, however it is punctuated."""

import re
from collections.abc import Iterable

_WORD = re.compile(r"[^\s(),]+")


def split_call(text: str) -> list[str]:
    """The words of `(move e d table)`, `move(e, d, table)` or `move e d table`."""
    return _WORD.findall(text)


def join_call(words: Iterable[str]) -> str:
    return f"({' '.join(words)})"
