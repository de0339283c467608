"""The outline of a PDDL file: its `define`s and their sections."""

from dataclasses import dataclass

from satplan.errors import InputError, did_you_mean
from satplan.frontends.pddl.syntax import Node, Syntax
from satplan.frontends.pddl.vocabulary import checked_name

_SECTIONS = {
    "domain": (":types", ":constants", ":predicates", ":functions", ":action", ":derived"),
    "problem": (":domain", ":objects", ":init", ":goal", ":metric"),
}
_IGNORED = (":requirements", ":length")
_UNSUPPORTED = {
    ":durative-action": "durative actions",
    ":constraints": "constraints and preferences",
    ":process": "processes",
    ":event": "events",
    ":task": "hierarchical tasks",
    ":method": "hierarchical tasks",
    ":htn": "hierarchical tasks",
    ":axiom": "PDDL 1.2 axioms (write :derived)",
}


@dataclass(frozen=True)
class Outline:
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


def outlines(source: Syntax) -> list[Outline]:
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
    kind, name = title[0], checked_name(source, title, 1, "a name")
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
