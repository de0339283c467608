"""A model as PDDL."""

from collections.abc import Sequence
from pathlib import Path

from satplan.errors import InputError
from satplan.frontends.export import as_pddl
from satplan.frontends.load import load_problem
from satplan.model.problem import Problem


def export_sources(sources: Sequence[str | Path | Problem], report: object) -> tuple[str, str]:
    """The texts of the domain and the problem."""
    problem = load_problem(sources)
    if problem.kind == "pddl":
        raise InputError("the problem is PDDL already; export takes a blocks or GOAP model")
    return as_pddl(problem)
