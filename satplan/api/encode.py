"""`satplan.encode` and `satplan.decode`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryDirectory
from typing import Unpack

from satplan.api.options import (
    LimitOptions,
    Source,
    parse_limits,
    parse_query,
    parse_settings,
    reject_unknown,
)
from satplan.errors import InputError
from satplan.model.plans import Validation
from satplan.options import Encoding
from satplan.results import Status
from satplan.results.encoded import Encoded
from satplan.runtime.files import write_atomically
from satplan.runtime.workers import Limits, run_limited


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
    **options: Unpack[LimitOptions],
) -> Encoded:
    """Write a DIMACS formula whose models are the plans within the bounds, with a legend.

    `steps` limits the steps of the encoding, which by default is then forall-step.
    """
    reject_unknown(options, LimitOptions)
    bounds = {"exactly": exactly, "at_most": at_most, "max_cost": max_cost}
    query = parse_query({**bounds, "no_revisit": no_revisit, "require": require, "forbid": forbid})
    chosen = parse_settings({"encoding": encoding}).encoding
    if steps is not None and (type(steps) is not int or steps < 0):
        raise InputError(f"steps must be a whole number from 0 up, not {steps!r}")
    arguments, limits = (problem, query, chosen, steps), parse_limits(options)
    if limits == Limits():
        from satplan.answers.encode import encode_sources

        return encode_sources(*arguments, os.fspath(output))
    # A worker may be ended halfway through a file, and cannot reach our standard output.
    with TemporaryDirectory() as folder:
        draft = Path(folder, "formula.cnf")
        outcome = run_limited(
            "satplan.answers.encode:encode_sources", (*arguments, str(draft)), limits
        )
        if outcome.stop is not None:
            return Encoded(status=Status.UNKNOWN, message=outcome.message)
        with draft.open("rb") as source, write_atomically(output) as target:
            copyfileobj(source, target)
    encoded: Encoded = outcome.value
    return replace(encoded, path=os.fspath(output))


def decode(
    *problem: Source, formula: str | Path, model: str | Path, **options: Unpack[LimitOptions]
) -> Validation:
    """Read the plan in a solver's model of a formula from `encode`, and replay it."""
    reject_unknown(options, LimitOptions)
    arguments, limits = (problem, os.fspath(formula), os.fspath(model)), parse_limits(options)
    if limits == Limits():
        from satplan.answers.encode import decode_sources

        return decode_sources(*arguments)
    outcome = run_limited("satplan.answers.encode:decode_sources", arguments, limits)
    return outcome.value or Validation(None, status=Status.UNKNOWN, message=outcome.message)
