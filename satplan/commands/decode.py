"""`satplan.decode`."""

import os
from pathlib import Path
from typing import Annotated, Any

from satplan.commands import LIMITS, Request, command
from satplan.frontends.load import Source
from satplan.model.replay import Validation
from satplan.options import Option
from satplan.problem import Problem
from satplan.results import Status


@command(*LIMITS)
def decode(
    *problem: Source,
    formula: Annotated[str | Path, Option("The file that 'satplan encode' wrote.", reads=True)],
    model: Annotated[str | Path, Option("The solver's output.", reads=True)],
    **options: Any,
) -> Validation:
    """Turn an outside solver's model into a checked plan."""
    outcome = Request.of(problem, options).run_brief(_decode, os.fspath(formula), os.fspath(model))
    return outcome.value or Validation(None, status=Status.UNKNOWN, message=outcome.message)


def _decode(problem: Problem, formula: str, model: str, report: object) -> Validation:
    from satplan.encoding.legend import read_legend
    from satplan.solvers.dimacs import read_model

    legend = read_legend(formula)
    true = read_model(model, legend.num_vars)
    return problem.replay([name for variable, name in legend.actions if variable in true])
