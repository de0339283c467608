"""`satplan.validate`. Its result is that of the model's replay."""

from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import Annotated, Any

from satplan.commands import LIMITS, Report, Request, command
from satplan.errors import InternalError
from satplan.frontends.load import Source, load_problem
from satplan.frontends.phrases import PhraseSource, load_phrases, opened_phrases
from satplan.frontends.plan_text import PlanSource, opened, read_plan
from satplan.frontends.written_plan import WrittenPlan
from satplan.model.replay import Validation
from satplan.options import CONDITIONS, Limits, Objective, Option, Query, Settings
from satplan.problem import Problem
from satplan.results import Cost, Result, Status, TimedAction, difference
from satplan.results.mistakes import Mistake

_NEGLIGIBLE = Fraction(1, 10**6)
"""What rounded times may add to a cost."""

PhraseFile = Annotated[
    PhraseSource | None, Option("Read steps in English by the phrases in this file.", reads=True)
]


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


@command(
    *CONDITIONS,
    "epsilon",
    "engine",
    "solver",
    "seed",
    "encoding",
    "cross_check",
    "verbose",
    *LIMITS,
)
def validate(
    *problem: Source,
    plan: Annotated[PlanSource, Option("The plan, as text or JSON.", reads=True)],
    optimal: Annotated[bool, Option("Also say how far it is from the best plan.")] = False,
    phrases: PhraseFile = None,
    **options: Any,
) -> JudgedPlan:
    """Say whether a plan is legal, or which step fails and why.

    `plan` is a plan file, its text or a list of actions, which are `TimedAction`s if the
    problem has durative ones. It runs on the problem as written, without grounding,
    unless `optimal`, or a reply that there is no plan, has the problem solved too.
    `phrases` is a phrase file, its text or its content.
    """
    request = Request.of(problem, options)
    given = opened(plan), None if phrases is None else opened_phrases(phrases), request.query
    if not optimal and request.limits == Limits():  # a replay is done sooner than a worker starts
        loaded = load_problem(request.problem)
        if not (replayed := _validate(loaded, *given, None, False, lambda _: None)).says_no_plan:
            return replayed
        request = request._replace(problem=[loaded])  # a pipe can be read only once
    outcome = request.run(_validate, *given, request.settings, optimal)
    validation: JudgedPlan = outcome.value or JudgedPlan(None, status=Status.UNKNOWN)
    return replace(validation, message=outcome.message or validation.message)


def read_given(problem: Problem, plan: PlanSource, phrases: PhraseSource | None) -> WrittenPlan:
    model = problem.model
    return read_plan(plan, model, None if phrases is None else load_phrases(phrases, model))


def _validate(
    problem: Problem,
    plan: PlanSource,
    phrases: PhraseSource | None,
    query: Query,
    settings: Settings | None,
    optimal: bool,
    report: Report[JudgedPlan],
) -> JudgedPlan:
    problem, written = problem.under(query), read_given(problem, plan, phrases)
    steps = written.actions
    unknown = JudgedPlan(None, steps, len(steps), status=Status.UNKNOWN)
    report(unknown := replace(unknown, choice=written.choice, says_no_plan=written.says_no_plan))
    if settings is not None and written.says_no_plan:
        return _judge_no_plan(unknown, problem, query, settings)
    validation = JudgedPlan.of(written, problem, query.epsilon)
    if settings is None or not (optimal and validation.valid):
        return validation
    least = 0 if problem.model.metric is None else None
    compared = partial(_compared, replace(validation, best_schedule=written.schedule))
    report(compared(Result(Status.UNKNOWN, lower_bound=least)))

    from satplan.solving import solve_problem

    best = solve_problem(problem, query, settings, lambda so_far: report(compared(so_far)))
    if best.status is Status.UNSOLVABLE and validation.is_rounded:
        best = Result(Status.UNKNOWN, message="the plan works only because its times are rounded")
    return replace(compared(best), message=best.message)


def _judge_no_plan(
    claim: JudgedPlan, problem: Problem, query: Query, settings: Settings
) -> JudgedPlan:
    from satplan.solving import solve_problem

    found = solve_problem(
        problem, replace(query, objective=Objective.NONE), settings, lambda _: None
    )
    if found.plan is not None:
        reason = "the reply says that there is no plan, but there is one"
        refuted = replace(
            claim, valid=False, status=None, mistake=Mistake.PLAN_EXISTS, reason=reason
        )
        return replace(
            refuted,
            best_status=found.status,
            best_plan=found.plan,
            best_cost=found.cost,
            best_schedule=found.schedule,
            maximises=problem.model.maximises,
        )
    if found.status is Status.UNKNOWN:
        return replace(claim, message=found.message)
    return replace(claim, valid=True, status=None, best_status=found.status)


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
