"""PDDL text as nested lists of lower-case words, and the sections of its domain and problem.

The lists carry no positions. An error finds its place afterwards, by counting the tokens that come
before the offending list, so correct files pay nothing for lines and columns.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from satplan.errors import InputError, did_you_mean, error_at_offset
from satplan.runtime.files import read_text

MAX_NESTING = 100
"""Brackets within brackets. Formulas are walked recursively."""

Node = list[Any]
"""Each item is a word or another node."""

NAME = re.compile(r"\w[\w\-.+*/'@#$%&!^~:<>=|]*")
_COMMENT = re.compile(r";.*")
_COMMENT_OR_TOKEN = re.compile(r";.*|([()]|\??[^\s();?]+|\?)")
_OPENERS = (":action", ":derived", ":predicates", ":functions", ":objects", ":init", ":goal")
_KEYS = (":metric", ":precondition", ":effect", ":durative-action", ":duration", ":condition")

_DOMAIN = (":types", ":constants", ":predicates", ":functions", ":action", ":derived", ":timeless")
_SECTIONS = {
    "domain": (*_DOMAIN, ":durative-action", ":constraints"),
    "problem": (":domain", ":objects", ":init", ":goal", ":constraints", ":metric"),
}
_IGNORED = (":requirements", ":length")
_UNSUPPORTED = {
    ":process": "processes",
    ":event": "events",
    **dict.fromkeys([":task", ":method", ":htn"], "hierarchical tasks"),
    ":axiom": "PDDL 1.2 axioms (write :derived)",
}


class Syntax:
    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text
        node: Node = []
        self.root, enclosing = node, list[Node]()
        pieces = _COMMENT.sub("", text).lower().replace("?", " ?").split("(")
        for index, piece in enumerate(pieces):  # by lists, as most hold several words and no list
            words, *tails = piece.split(")")
            if index:
                enclosing.append(node)
                node.append(node := words.split())
                if len(enclosing) > MAX_NESTING:
                    cause = f"brackets are nested deeper than the limit of {MAX_NESTING}"
                    raise self.error(cause, node)
            else:
                node += words.split()
            for tail in tails:
                if not enclosing:
                    raise self._surplus_bracket()
                node = enclosing.pop()
                node += tail.split()
        if enclosing:
            raise self._missing_bracket(node)

    def error(self, cause: str, node: Node, item: int | None = None) -> InputError:
        """An error at the node's opening bracket, or at one of its items."""
        before = next(index for index, token in enumerate(_tokens(self.root)) if token is node)
        if item is not None:
            before += 1 + sum(1 for part in node[:item] for _ in _tokens(part))
        return self._error_at_token(cause, max(0, before - 1))  # the root has no bracket

    def name(self, node: Node, item: int, what: str, prefix: str = "") -> str:
        word = node[item] if item < len(node) else None
        if not isinstance(word, str):
            raise self.error(f"expected {what}", node, item)
        if not (word.startswith(prefix) and NAME.fullmatch(word, len(prefix))):
            hint = "; PDDL separates names by spaces, not commas" if "," in word else ""
            raise self.error(f"expected {what}, not {word!r}{hint}", node, item)
        return word

    def bracketed(self, parent: Node, item: int, what: str) -> Node:
        node: Node | str = parent[item]
        if isinstance(node, str):
            raise self.error(f"expected {what} in brackets, not {node!r}", parent, item)
        return node

    def keyed(self, node: Node, keys: Sequence[str]) -> list[int | None]:
        """In an action, where the value of each key is."""
        place: dict[str, int] = {}
        for item in range(2, len(node), 2):
            key = node[item]
            if key not in keys:
                hint = "; is 'and' missing?" if type(key) is list else did_you_mean(key, keys)
                *first, last = (key for key in keys if key != ":vars")
                raise self.error(f"expected {', '.join(first)} or {last}{hint}", node, item)
            if key in place or item + 1 == len(node):
                raise self.error(f"{key} must be given once, with a value", node, item)
            place[key] = item + 1
        return list(map(place.get, keys))

    def replaced(self, nodes: Sequence[Node], new: str, parent: Node) -> str:
        """The text with `new` in place of these lists or, if there are none, before the goal."""
        tokens, offsets = list(_tokens(self.root))[1:], list(self._offsets())
        firsts = {id(token): index for index, token in enumerate(tokens)}
        if not nodes:
            at = offsets[firsts[id(next(part for part in parent[2:] if part[0] == ":goal"))]]
            return f"{self.text[:at]}{new}\n  {self.text[at:]}"
        text = self.text
        for node in reversed(nodes):
            first = firsts[id(node)]
            last = first + sum(1 for _ in _tokens(node)) - 1
            text = text[: offsets[first]] + new * (node is nodes[0]) + text[offsets[last] + 1 :]
        return text

    def _offsets(self) -> Iterator[int]:
        return (match.start() for match in _COMMENT_OR_TOKEN.finditer(self.text) if match[1])

    def _error_at_token(self, cause: str, index: int) -> InputError:
        offset = next(islice(self._offsets(), index, None), 0)
        return error_at_offset(cause, self.path, self.text, offset)

    def _surplus_bracket(self) -> InputError:
        """What was pushed out of its list shows better where the fault is than the file's end."""
        for parent in (*self.root[:1], self.root):
            for item, part in enumerate(parent):
                head = part[0] if part and isinstance(part, list) and parent is self.root else part
                if isinstance(head, str) and head.startswith(":"):
                    return self.error(f"there is one ')' too many before {head}", parent, item)
        return self.error("this ')' closes nothing", self.root, len(self.root))

    def _missing_bracket(self, innermost: Node) -> InputError:
        """Blame the list that swallowed the next keyword, if there is one."""
        opened: list[int] = []
        for index, token in enumerate(filter(None, _COMMENT_OR_TOKEN.findall(self.text.lower()))):
            if token == "(":
                opened.append(index)
            elif token == ")":
                opened.pop()
            elif token in (*_OPENERS, *_KEYS) and len(opened) > 2:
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


class Outline(NamedTuple):
    """One `(define ...)`."""

    source: Syntax
    node: Node
    kind: str
    """`domain` or `problem`."""
    name: str
    sections: dict[str, list[Node]]

    def single(self, keyword: str) -> Node | None:
        found = self.sections[keyword]
        if len(found) > 1:
            raise self.source.error(f"there is more than one {keyword} section", found[1])
        return found[0] if found else None


def domain_and_problem(files: Sequence[tuple[str, str]], is_file: bool) -> list[Outline]:
    """`files` holds paths and texts. One may hold both parts. If the only one is a problem and
    `is_file`, its domain is sought beside it."""
    found = [outline for path, text in files for outline in _outlines(Syntax(path, text))]
    if is_file and [outline.kind for outline in found] == ["problem"]:
        path = str(domain_beside(Path(files[0][0])))
        found += _outlines(Syntax(path, read_text(path)))
    parts = []
    for kind in ("domain", "problem"):
        matching = [outline for outline in found if outline.kind == kind]
        if len(matching) > 1:
            cause = f"this is a second {kind}; give one domain and one problem"
            raise matching[1].source.error(cause, matching[1].node)
        parts += matching
    if len(parts) < 2:
        raise InputError("give both a PDDL domain and a problem", files[-1][0])
    return parts


def domain_beside(problem: Path) -> Path:
    """The domain file, under the names that the planning competitions use."""
    names = [
        pattern.format(stem)
        for stem in dict.fromkeys([problem.stem, problem.stem.partition("-")[0]])
        for pattern in ("{}-domain.pddl", "domain_{}.pddl", "domain-{}.pddl")
    ]
    for name in [*names, "domain.pddl"]:
        if problem.with_name(name).is_file():
            return problem.with_name(name)
    tried = ", ".join(["domain.pddl", *names[:3]])
    raise InputError(f"no domain file was given, and none of {tried} is beside it", str(problem))


def _outlines(source: Syntax) -> list[Outline]:
    if not source.root:
        raise InputError("the file holds no (define ...)", source.path, 1)
    found: list[Outline] = []
    for item, node in enumerate(source.root):
        if isinstance(node, list) and node[:1] == ["in-package"]:  # the earliest files are Lisp
            continue
        if isinstance(node, str) or node[:1] != ["define"]:
            cause = "expected (define (domain NAME) ...) or (define (problem NAME) ...)"
            if found:
                cause = "this comes after the ')' that closes the definition"
            raise source.error(cause, source.root, item)
        found.append(_outline(source, node))
    return found


def _outline(source: Syntax, node: Node) -> Outline:
    title = node[1] if len(node) > 1 else None
    if not isinstance(title, list) or len(title) != 2 or title[0] not in ("domain", "problem"):
        raise source.error("expected (domain NAME) or (problem NAME)", node, 1)
    kind, name = title[0], source.name(title, 1, "a name")
    sections: dict[str, list[Node]] = {keyword: [] for keyword in _SECTIONS[kind]}
    for item, section in enumerate(node[2:], 2):
        if isinstance(section, str) or not section or not isinstance(section[0], str):
            raise source.error(f"expected a section such as ({_SECTIONS[kind][2]} ...)", node, item)
        keyword = section[0]
        if keyword in sections:
            sections[keyword].append(section)
        elif keyword in _UNSUPPORTED:
            raise source.error(f"{keyword}: {_UNSUPPORTED[keyword]} are not supported", section, 0)
        elif keyword not in _IGNORED:
            nearest = did_you_mean(keyword, [*sections, *_IGNORED])
            raise source.error(f"a {kind} has no section {keyword!r}{nearest}", section, 0)
        elif any(isinstance(part, list) for part in section) and keyword == ":requirements":
            raise source.error("expected only words such as :strips here", section)
    return Outline(source, node, kind, name, sections)
