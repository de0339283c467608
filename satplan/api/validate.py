"""`satplan.validate`."""

from dataclasses import replace
from typing import Unpack

from satplan.api.options import (
    EngineOptions,
    LimitOptions,
    Source,
    parse_limits,
    parse_settings,
    reject_unknown,
)
from satplan.frontends.plan_text import PlanSource, read_plan
from satplan.model.plans import Validation
from satplan.results import Status
from satplan.runtime.workers import Limits, run_limited


class ValidateOptions(LimitOptions, EngineOptions, total=False):
    pass


def validate(
    *problem: Source, plan: PlanSource, optimal: bool = False, **options: Unpack[ValidateOptions]
) -> Validation:
    """Say whether a plan is legal and reaches the goal; if not, which step fails and why.

    `plan` is a plan file, its text or a list of actions. It runs on the problem as written, without
    grounding. With `optimal`, the problem is also solved, to say how far a valid plan is from the
    best.
    """
    reject_unknown(options, ValidateOptions)
    settings, limits, actions = (
        parse_settings(options),
        parse_limits(options),
        read_plan(plan).actions,
    )
    if not optimal and limits == Limits():  # starting a worker would take longer than the replay
        from satplan.answers.validate import validate_sources

        return validate_sources(problem, actions, None)
    arguments = (problem, actions, settings if optimal else None)
    outcome = run_limited("satplan.answers.validate:validate_sources", arguments, limits)
    unknown = Validation(None, actions, len(actions), status=Status.UNKNOWN)
    validation: Validation = outcome.value or unknown
    return replace(validation, message=outcome.message)
