"""`satplan.validate`. Its result is that of the model's replay."""

from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import Annotated, Any

from satplan.commands import LIMITS, Report, Request, command
from satplan.errors import InternalError
from satplan.frontends.load import Source
from satplan.frontends.plan_text import PlanSource, opened, read_plan
from satplan.frontends.written_plan import WrittenPlan
from satplan.model.replay import Validation
from satplan.options import CONDITIONS, Option, Query, Settings
from satplan.problem import Problem
from satplan.results import Cost, Result, Status, TimedAction, difference

_NEGLIGIBLE = Fraction(1, 10**6)
"""What rounded times may add to a cost."""


@dataclass(frozen=True)
class JudgedPlan(Validation):
    maximises: bool = False
    """Whether `cost` is a metric of which more is better. `lower_bound` then limits it from above,
    and `gap` is how much it falls short."""
    best_schedule: list[TimedAction] | None = None
    """With durative actions: `best_plan` with its times."""
    choice: str | None = None
    """If the reply has several lists that differ: which was taken, and by what rule."""
    says_no_plan: bool = False
    """Whether the answer is that no plan exists. `valid` then says whether that is so."""

    @staticmethod
    def of(written: WrittenPlan, problem: Problem, epsilon: Decimal) -> "JudgedPlan":
        """No replay settles the answer that there is no plan, so that leaves `valid` None."""
        if written.says_no_plan:
            return JudgedPlan(None, choice=written.choice, says_no_plan=True)
        replayed, maximises = written.replay(problem, epsilon), problem.model.maximises
        return JudgedPlan(**vars(replayed), maximises=maximises, choice=written.choice)

    def shortfall(self, value: Cost, best: Cost) -> Cost:
        """A plan with rounded times may seem a little worse than it is, or better by any amount.

        Rounding can meet a window that no exact plan meets, so such a plan refutes no bound.
        """
        gap = difference(best, value) if self.maximises else difference(value, best)
        return 0 if self.is_rounded and gap < _NEGLIGIBLE else gap


@command(*CONDITIONS, "epsilon", "engine", "solver", "seed", "encoding", "cross_check", *LIMITS)
def validate(
    *problem: Source,
    plan: Annotated[PlanSource, Option("The plan, as text or JSON.", reads=True)],
    optimal: Annotated[bool, Option("Also say how far it is from the best plan.")] = False,
    **options: Any,
) -> JudgedPlan:
    """Say whether a plan is legal, or which step fails and why.

    `plan` is a plan file, its text or a list of actions, which are `TimedAction`s if the
    problem has durative ones. It runs on the problem as written, without grounding,
    unless `optimal` has the problem solved too.
    """
    request, written = Request.of(problem, options), opened(plan)
    if optimal:
        outcome = request.run(_validate, written, request.query, request.settings)
    else:
        outcome = request.run_brief(_validate, written, request.query, None)
    validation: JudgedPlan = outcome.value or JudgedPlan(None, status=Status.UNKNOWN)
    return replace(validation, message=outcome.message or validation.message)


def _validate(
    problem: Problem,
    plan: PlanSource,
    query: Query,
    settings: Settings | None,
    report: Report[JudgedPlan],
) -> JudgedPlan:
    problem, written = problem.under(query), read_plan(plan, problem.model)
    report(JudgedPlan(None, written.actions, len(written.actions), status=Status.UNKNOWN))
    validation = JudgedPlan.of(written, problem, query.epsilon)
    if settings is None or not validation.valid:
        return validation
    least = 0 if problem.model.metric is None else None
    compared = partial(_compared, replace(validation, best_schedule=written.schedule))
    report(compared(Result(Status.UNKNOWN, lower_bound=least)))

    from satplan.solving import solve_problem

    best = solve_problem(problem, query, settings, lambda so_far: report(compared(so_far)))
    if best.status is Status.UNSOLVABLE and validation.is_rounded:
        best = Result(Status.UNKNOWN, message="the plan works only because its times are rounded")
    return replace(compared(best), message=best.message)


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
        validation = replace(validation, best_schedule=best.schedule)
    is_proved = lower_bound is not None and not validation.shortfall(best_cost, lower_bound)
    return replace(
        validation,
        best_status=Status.OPTIMAL if is_proved else Status.FEASIBLE,
        optimal=False if best_cost != cost else is_proved or None,
        best_cost=best_cost,
        best_plan=best_plan,
        lower_bound=lower_bound,
        gap=validation.shortfall(cost, best_cost),
    )
