"""`satplan.check`."""

from dataclasses import replace
from pathlib import Path
from typing import Unpack

from satplan.api.options import LimitOptions, Source, parse_limits, reject_unknown
from satplan.results.verdict import Decision, Verdict
from satplan.runtime.workers import run_limited


def check(
    *problem: Source,
    certificate: str | Path,
    dimacs: str | Path | None = None,
    drat: str | Path | None = None,
    **options: Unpack[LimitOptions],
) -> Verdict:
    """Decide whether a certificate proves its claim about this problem, without solving it.

    A damaged or false certificate is `rejected`, and a limit gives `unknown`. Once a refutation is
    checked, its formula is written to `dimacs` and its lemmas to `drat`, if these are given.
    """
    reject_unknown(options, LimitOptions)
    arguments = (problem, certificate, dimacs, drat)
    outcome = run_limited("satplan.answers.check:check_sources", arguments, parse_limits(options))
    verdict: Verdict = outcome.value or Verdict(Decision.UNKNOWN)
    if outcome.stop is not None:
        verdict = replace(verdict, reason=outcome.message)
    return replace(verdict, seconds=outcome.seconds)
