"""The reports of `validate` and `decode` as text."""

from satplan.model.replay import Validation
from satplan.render.text import numbered
from satplan.results import Status
from satplan.results.words import number, plural


def describe(validation: Validation) -> list[str]:
    if validation.valid is None:
        return [f"Unknown: {validation.message}."]
    if validation.failed_step is not None:
        return [f"Invalid at step {validation.failed_step}: {validation.reason}."]
    if not validation.valid:
        goals = [f"  {goal}" for goal in validation.unmet_goals]
        return ["Invalid: every step is legal, but the goal is not reached.", "Unmet:", *goals]
    headline = f"Valid: {plural(validation.length, 'step')}, cost {number(validation.cost or 0)}."
    return [headline, *_comparison(validation)]


def describe_decoded(validation: Validation) -> list[str]:
    lines = [*describe(validation), *numbered(validation.plan)]
    if validation.valid is False:
        lines.append("Do the problem, the formula and the model belong together?")
    return lines


def _comparison(validation: Validation) -> list[str]:
    if validation.best_cost is None:
        return []
    if validation.optimal:
        return ["No plan is cheaper."]
    limit = validation.message
    if not validation.gap:
        bound = number(validation.lower_bound or 0)
        return [f"No cheaper plan was found, and none costs under {bound}: {limit}."]
    difference = f"costs {number(validation.best_cost)}, which is {number(validation.gap)} less"
    verdict = (
        f"Not optimal: the best plan {difference}."
        if validation.best_status is Status.OPTIMAL
        else f"Not optimal: this plan {difference}, and may not be the best ({limit})."
    )
    return [verdict, *numbered(validation.best_plan or [])]
