"""`satplan.encode` and `satplan.decode`."""

import os
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

from satplan.api.options import Source, parse_query, parse_settings
from satplan.errors import InputError
from satplan.query import Encoding
from satplan.results.encoded import Encoded
from satplan.results.validation import Validation


def encode(
    *problem: Source,
    output: str | Path,
    exactly: int | None = None,
    at_most: int | None = None,
    steps: int | None = None,
    max_cost: int | float | str | Decimal | None = None,
    no_revisit: bool = False,
    require: Sequence[str] = (),
    forbid: Sequence[str] = (),
    encoding: str = Encoding.AUTO,
) -> Encoded:
    """Write a DIMACS formula whose models are the plans within the bounds, with a legend.

    `steps` limits the steps of the encoding, which by default is then forall-step.
    """
    from satplan.answers.encode import encode_problem
    from satplan.frontends.load import load_problem

    bounds = {"exactly": exactly, "at_most": at_most, "max_cost": max_cost}
    query = parse_query({**bounds, "no_revisit": no_revisit, "require": require, "forbid": forbid})
    chosen = parse_settings({"encoding": encoding}).encoding
    if steps is not None and (type(steps) is not int or steps < 0):
        raise InputError(f"steps must be a whole number from 0 up, not {steps!r}")
    return encode_problem(load_problem(problem), query, chosen, steps, os.fspath(output))


def decode(*problem: Source, formula: str | Path, model: str | Path) -> Validation:
    """Read the plan in a solver's model of a formula from `encode`, and replay it."""
    from satplan.answers.encode import decode_model
    from satplan.frontends.load import load_problem

    return decode_model(load_problem(problem), os.fspath(formula), os.fspath(model))
