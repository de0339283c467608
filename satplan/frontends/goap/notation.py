"""How the users of a GOAP model write its actions, and see its states."""

from collections.abc import Mapping, Set
from typing import Any

from satplan.errors import did_you_mean
from satplan.frontends.goap.board import Board
from satplan.model.calls import Notation, split_call
from satplan.model.schemas import Model


class GoapNotation(Notation):
    """Without parameters, a name may have several words. Case is kept, but does not count."""

    kind = "goap"

    def __init__(self, model: Model, board: Board | None, undeclared: Set[str]) -> None:
        """The `undeclared` booleans exist only because `initial` names them."""
        self._undeclared = undeclared
        self._names = {name.casefold(): name for name in model.schemas}
        self._objects = {word.casefold(): word for word in model.objects}
        self._objects |= {word: word for word in model.objects}
        self._verbs = {name.casefold() for name, s in model.schemas.items() if s.parameters}
        self._board, self.has_board = board, board is not None

    def words(self, action: str) -> list[str]:
        verb, *arguments = words = split_call(action) or [""]
        if verb.casefold() not in self._verbs:
            return [self._names.get(" ".join(words).casefold(), " ".join(words))]
        objects = [self._objects.get(w) or self._objects.get(w.casefold(), w) for w in arguments]
        return [self._names[verb.casefold()], *objects]

    def fault(self, words: list[str]) -> str | None:
        verb, *rest = words[0].split() or [""]
        hint = (
            did_you_mean(verb, self._verbs)
            if rest and words[0].casefold() not in self._names
            else ""
        )
        return f"unknown action '{verb}'{hint}" if hint else None

    def draw(self, values: Mapping[str, object]) -> list[str] | None:
        return self._board.draw(values) if self._board else None

    def start(self, values: Mapping[str, object]) -> dict[str, Any]:
        rows, drawn = self._board.starting_from(values) if self._board else (None, {})
        initial = {
            name: value
            for name, value in values.items()
            if str(value) != str(drawn.get(name, False)) or name in self._undeclared
        }
        return {"initial": initial} | ({"rows": rows} if rows else {})
