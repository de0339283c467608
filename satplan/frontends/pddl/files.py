"""Which file is the domain and which the problem."""

from collections.abc import Sequence
from pathlib import Path

from satplan.errors import InputError
from satplan.frontends.pddl.problem import PddlProblem
from satplan.frontends.pddl.reader import read_definition
from satplan.frontends.pddl.sections import outlines
from satplan.frontends.pddl.syntax import Syntax
from satplan.runtime.files import read_text


def read_pddl(files: Sequence[tuple[str, str]], may_look_beside: bool = False) -> PddlProblem:
    """`files` holds paths and texts. One file may hold both the domain and the problem."""
    found = [outline for path, text in files for outline in outlines(Syntax(path, text))]
    if may_look_beside and [outline.kind for outline in found] == ["problem"]:
        path = str(domain_beside(Path(files[0][0])))
        found += outlines(Syntax(path, read_text(path)))
    parts = []
    for kind in ("domain", "problem"):
        matching = [outline for outline in found if outline.kind == kind]
        if len(matching) > 1:
            cause = f"this is a second {kind}; give one domain and one problem"
            raise matching[1].source.error(cause, matching[1].node)
        parts += matching
    if len(parts) < 2:
        raise InputError("give both a PDDL domain and a problem", files[-1][0])
    return PddlProblem(read_definition(*parts))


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
