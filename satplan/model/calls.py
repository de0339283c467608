"""How actions, facts and values are spelled. A call is a name with its arguments."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

_WORD = re.compile(r"[^\s(),]+")


def split_call(text: str) -> list[str]:
    """The words of `(move e d table)`, `move(e, d, table)` or `move e d table`."""
    return _WORD.findall(text)


def join_call(words: Iterable[str]) -> str:
    return f"({' '.join(words)})"


def show_value(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


class Notation:
    """How a front end's users write actions and read facts. This is PDDL's; it has no semantics."""

    kind = "pddl"
    unlisted: tuple[str, ...] = ("<",)
    """How the facts begin that a description of a state leaves out."""
    has_board = False

    def words(self, action: str) -> list[str]:
        """The schema's name and the arguments, as the model spells them."""
        return split_call(action.lower()) or [""]

    def fault(self, words: list[str]) -> str | None:
        """Why this is no action, where that can be said better than in general terms."""
        return None

    def describe(self, fact: str, is_true: bool) -> str:
        return fact if is_true else f"(not {fact})"

    def draw(self, values: Mapping[str, object]) -> list[str] | None:
        """The rows of the board, if there is one, when the state variables have these values."""
        return None

    def start(self, values: Mapping[str, object]) -> dict[str, Any]:
        """What a model file says to start there: its `initial`, and the `rows` of any board."""
        return {}
