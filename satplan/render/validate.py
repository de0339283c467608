"""The reports of `validate` and `decode` as text."""

from satplan.commands.validate import JudgedPlan
from satplan.model.replay import Validation
from satplan.render.schedule import chart, exactly
from satplan.render.text import numbered, sentence
from satplan.results import Status
from satplan.results.words import number, plural


def describe(validation: Validation) -> list[str]:
    choice = validation.choice if isinstance(validation, JudgedPlan) else None
    mistake = [f"Mistake: {validation.mistake.words}."] if validation.mistake else []
    return [*_verdict(validation), *mistake, *sentence(choice)]


def _verdict(validation: Validation) -> list[str]:
    if isinstance(validation, JudgedPlan) and validation.says_no_plan:
        claim = "the reply says that there is no plan"
        if validation.valid is None:
            return [f"Unknown: {claim}, which is not settled: {validation.message}."]
        if validation.valid:
            return [f"Valid: {claim}, and that is proved."]
        plan = chart(validation.best_schedule or []) or numbered(validation.best_plan or [])
        return [
            f"Invalid: {claim}, but {'here is one:' if plan else 'the goal holds at the start.'}",
            *plan,
        ]
    if validation.valid is None:
        return [f"Unknown: {validation.message}."]
    if validation.time is not None:  # the reason opens with it
        return [f"Invalid {validation.reason}.".replace(",", ":", 1).replace("?.", "?")]
    if validation.failed_step is not None:
        return [f"Invalid at step {validation.failed_step}: {validation.reason}."]
    if not validation.valid:
        goals = [f"  {goal}" for goal in validation.unmet_goals]
        values = [
            f"  {name} {'has no value' if value is None else f'is {number(value)}'}"
            for name, value in validation.values.items()
        ]
        headline = "Invalid: every step is legal, but the goal is not reached."
        return [headline, "Unmet:", *goals, *["At the end:"] * bool(values), *values]
    maximises = isinstance(validation, JudgedPlan) and validation.maximises
    value = f"{'metric' if maximises else 'cost'} {number(validation.cost or 0)}"
    if validation.makespan is not None:
        is_same = validation.cost == validation.makespan and not maximises
        value = f"makespan {exactly(validation.makespan)}{f', {value}' * (not is_same)}"
    headline = f"Valid: {plural(validation.length, 'step')}, {value}."
    return [headline, *_comparison(validation, maximises)]


def describe_decoded(validation: Validation) -> list[str]:
    lines = [*_verdict(validation), *numbered(validation.plan)]
    if validation.valid is False:
        lines.append("Do the problem, the formula and the model belong together?")
    return lines


def _comparison(validation: Validation, maximises: bool) -> list[str]:
    if validation.best_cost is None:
        return []
    better, verb, beyond, less = (
        ("better", "reaches", "over", "more")
        if maximises
        else ("cheaper", "costs", "under", "less")
    )
    if validation.optimal:
        return [f"No plan is {better}."]
    limit = validation.message
    if not validation.gap:
        bound = validation.lower_bound
        proved = "" if bound is None else f", and none {verb} {beyond} {number(bound)}"
        return [f"No {better} plan was found{proved}: {limit}."]
    difference = f"{verb} {number(validation.best_cost)}, which is {number(validation.gap)} {less}"
    verdict = (
        f"Not optimal: the best plan {difference}."
        if validation.best_status is Status.OPTIMAL
        else f"Not optimal: this plan {difference}, and may not be the best ({limit})."
    )
    schedule = validation.best_schedule if isinstance(validation, JudgedPlan) else None
    return [verdict, *(chart(schedule or []) or numbered(validation.best_plan or []))]
