"""PDDL text as nested lists of lower-case words.

The lists carry no positions. An error finds its place afterwards, by counting the tokens that come
before the offending list, so correct files pay nothing for lines and columns.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from satplan.errors import InputError, error_at_offset

MAX_NESTING = 100
"""Brackets within brackets. Formulas are walked recursively."""

Node = list[Any]
"""Each item is a word or another node."""

_COMMENT = re.compile(r";.*")
_COMMENT_OR_TOKEN = re.compile(r";.*|([()]|\??[^\s();?]+|\?)")
_SECTIONS = (":action", ":derived", ":predicates", ":functions", ":objects", ":init", ":goal")


class Syntax:
    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text
        self.root: Node = []
        self._parse()

    def error(self, cause: str, node: Node, item: int | None = None) -> InputError:
        """An error at the node's opening bracket, or at one of its items."""
        before = next(index for index, token in enumerate(_tokens(self.root)) if token is node)
        if item is not None:
            before += 1 + sum(1 for part in node[:item] for _ in _tokens(part))
        return self._error_at_token(cause, max(0, before - 1))  # the root has no bracket

    def _error_at_token(self, cause: str, index: int) -> InputError:
        offsets = (match.start() for match in _COMMENT_OR_TOKEN.finditer(self.text) if match[1])
        return error_at_offset(cause, self.path, self.text, next(islice(offsets, index, None), 0))

    def _parse(self) -> None:
        code = _COMMENT.sub("", self.text).lower()
        tokens = code.replace("(", " ( ").replace(")", " ) ").replace("?", " ?").split()
        node = self.root
        enclosing: list[Node] = []
        for index, token in enumerate(tokens):
            if token == "(":
                child: Node = []
                node.append(child)
                enclosing.append(node)
                node = child
                if len(enclosing) > MAX_NESTING:
                    cause = f"brackets are nested deeper than the limit of {MAX_NESTING}"
                    raise self._error_at_token(cause, index)
            elif token != ")":
                node.append(token)
            elif enclosing:
                node = enclosing.pop()
            else:
                raise self._surplus_bracket(index)
        if enclosing:
            raise self._missing_bracket(node, tokens)

    def _surplus_bracket(self, index: int) -> InputError:
        """What was pushed out of its list shows better where the fault is than the file's end."""
        for parent in (*self.root[:1], self.root):
            for item, part in enumerate(parent):
                head = part[0] if part and isinstance(part, list) and parent is self.root else part
                if isinstance(head, str) and head.startswith(":"):
                    return self.error(f"there is one ')' too many before {head}", parent, item)
        return self._error_at_token("this ')' closes nothing", index)

    def _missing_bracket(self, innermost: Node, tokens: list[str]) -> InputError:
        """Blame the list that swallowed the next keyword, if there is one."""
        opened: list[int] = []
        for index, token in enumerate(tokens):
            if token == "(":
                opened.append(index)
            elif token == ")":
                opened.pop()
            elif token in (*_SECTIONS, ":metric", ":precondition", ":effect") and len(opened) > 2:
                cause = f"this '(' is not closed before {token}"
                return self._error_at_token(cause, opened[-2 if opened[-1] == index - 1 else -1])
        return self.error("this '(' is never closed", innermost)


def _tokens(part: Node | str) -> Iterator[Node | str]:
    """In the order of the text, with each list in the place of its opening bracket."""
    yield part
    if isinstance(part, list):
        for inner in part:
            yield from _tokens(inner)
        yield ")"
