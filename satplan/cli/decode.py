"""`satplan decode`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import satplan
from satplan.cli import options
from satplan.cli.outcome import Exit, answer
from satplan.cli.paths import is_input
from satplan.render.encoded import describe_decoded

_Formula = Annotated[
    Path,
    Option(callback=is_input, metavar="FILE", readable=False, help="From 'satplan encode'."),
]
_Model = Annotated[
    Path, Option(callback=is_input, metavar="FILE", readable=False, help="The solver's output.")
]


def decode(
    problem: options.Problem,
    *,
    formula: _Formula,
    model: _Model,
    plan_file: options.PlanFile = None,
    time_limit: options.TimeLimit = None,
    memory_limit: options.MemoryLimit = None,
    as_json: options.AsJson = False,
) -> Exit:
    """Turn an outside solver's model into a checked plan."""
    validation = satplan.decode(
        *problem, formula=formula, model=model, time_limit=time_limit, memory_limit=memory_limit
    )
    if plan_file and validation.valid:
        found = satplan.Result(satplan.Status.FEASIBLE, validation.plan, validation.cost)
        satplan.write_plan(found, plan_file)
    return answer(validation, describe_decoded, as_json)
