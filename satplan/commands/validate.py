"""`satplan.validate`. Its result is that of the model's replay."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

from satplan.commands import LIMITS, Report, Request, command
from satplan.errors import InternalError
from satplan.frontends.load import Source
from satplan.frontends.plan_text import PlanSource, opened, read_plan
from satplan.model.replay import Validation
from satplan.options import Option, Query, Settings
from satplan.problem import Problem
from satplan.results import Cost, Result, Status, difference


@dataclass(frozen=True)
class JudgedPlan(Validation):
    maximises: bool = False
    """Whether `cost` is a metric of which more is better. `lower_bound` then limits it from above,
    and `gap` is how much it falls short."""

    def shortfall(self, value: Cost, best: Cost) -> Cost:
        return difference(best, value) if self.maximises else difference(value, best)


@command("engine", "encoding", "cross_check", *LIMITS)
def validate(
    *problem: Source,
    plan: Annotated[PlanSource, Option("The plan, as text or JSON.", reads=True)],
    optimal: Annotated[bool, Option("Also say how far it is from the best plan.")] = False,
    **options: Any,
) -> JudgedPlan:
    """Say whether a plan is legal, or which step fails and why.

    `plan` is a plan file, its text or a list of actions. It runs on the problem as written, without
    grounding, unless `optimal` has the problem solved too.
    """
    request, written = Request.of(problem, options), opened(plan)
    if optimal:
        outcome = request.run(_validate, written, request.settings)
    else:
        outcome = request.run_brief(_validate, written, None)
    validation: JudgedPlan = outcome.value or JudgedPlan(None, status=Status.UNKNOWN)
    return replace(validation, message=outcome.message or validation.message)


def _validate(
    problem: Problem, plan: PlanSource, settings: Settings | None, report: Report[JudgedPlan]
) -> JudgedPlan:
    written = read_plan(plan, problem.model)
    report(JudgedPlan(None, written.actions, len(written.actions), status=Status.UNKNOWN))
    validation = JudgedPlan(**vars(problem.replay(*written)), maximises=problem.model.maximises)
    if settings is None or not validation.valid:
        return validation
    least = 0 if problem.model.metric is None else None
    report(_compared(validation, Result(Status.UNKNOWN, lower_bound=least)))

    from satplan.solving import solve_problem

    best = solve_problem(problem, Query(), settings, lambda r: report(_compared(validation, r)))
    return replace(_compared(validation, best), message=best.message)


def _compared(validation: JudgedPlan, best: Result) -> JudgedPlan:
    cost = validation.cost
    assert cost is not None
    lower_bound = best.cost if best.status is Status.OPTIMAL else best.lower_bound
    is_beyond = lower_bound is not None and validation.shortfall(cost, lower_bound) < 0
    if best.status is Status.UNSOLVABLE or is_beyond:
        raise InternalError(f"the search ruled out a plan of cost {cost}, which replays as valid")
    best_cost, best_plan = cost, validation.plan
    if (
        best.cost is not None
        and best.plan is not None
        and validation.shortfall(cost, best.cost) > 0
    ):
        best_cost, best_plan = best.cost, best.plan
    is_proved = best_cost == lower_bound
    return replace(
        validation,
        best_status=Status.OPTIMAL if is_proved else Status.FEASIBLE,
        optimal=False if best_cost != cost else is_proved or None,
        best_cost=best_cost,
        best_plan=best_plan,
        lower_bound=lower_bound,
        gap=validation.shortfall(cost, best_cost),
    )
