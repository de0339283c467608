"""Which `define` is the domain and which the problem, and the sections of each."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from satplan.errors import InputError, did_you_mean
from satplan.frontends.pddl.syntax import Node, Syntax
from satplan.frontends.pddl.vocabulary import checked_name
from satplan.runtime.files import read_text

_DOMAIN = (":types", ":constants", ":predicates", ":functions", ":action", ":derived", ":timeless")
_SECTIONS = {"domain": _DOMAIN, "problem": (":domain", ":objects", ":init", ":goal", ":metric")}
_IGNORED = (":requirements", ":length")
_UNSUPPORTED = {
    ":durative-action": "durative actions",
    ":constraints": "constraints and preferences",
    ":process": "processes",
    ":event": "events",
    **dict.fromkeys([":task", ":method", ":htn"], "hierarchical tasks"),
    ":axiom": "PDDL 1.2 axioms (write :derived)",
}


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
    kind, name = title[0], checked_name(source, title, 1, "a name")
    sections: dict[str, list[Node]] = {keyword: [] for keyword in _SECTIONS[kind]}
    for item, section in enumerate(node[2:], 2):
        if isinstance(section, str) or not section or not isinstance(section[0], str):
            raise source.error(f"expected a section such as ({_SECTIONS[kind][2]} ...)", node, item)
        keyword = section[0]
        if keyword in sections:
            sections[keyword].append(section)
        elif keyword == ":constraints" and _is_empty(["and", *section[1:]]):
            continue
        elif keyword in _UNSUPPORTED:
            raise source.error(f"{keyword}: {_UNSUPPORTED[keyword]} are not supported", section, 0)
        elif keyword not in _IGNORED:
            nearest = did_you_mean(keyword, [*sections, *_IGNORED])
            raise source.error(f"a {kind} has no section {keyword!r}{nearest}", section, 0)
        elif any(isinstance(part, list) for part in section) and keyword == ":requirements":
            raise source.error("expected only words such as :strips here", section)
    return Outline(source, node, kind, name, sections)


def _is_empty(part: Node | str) -> bool:
    return isinstance(part, list) and part[:1] in ([], ["and"]) and all(map(_is_empty, part[1:]))
