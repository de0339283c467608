"""Answering a query about a task that may be too large to ground.

An estimate of the ground task's size picks the route. A small task is ground at once. For a larger
one the lifted strategies get a head start, and for a huge one they then race the ground route.
Whatever the grounder refuses is left to them.
"""

from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from fractions import Fraction
from math import log10

from satplan import tuning
from satplan.analysis.relations import Relations, is_relational, most_instances
from satplan.errors import InputError, TooLargeToGround
from satplan.model.calls import join_call
from satplan.model.costs import cost_of
from satplan.model.replay import bind_action
from satplan.model.world import World
from satplan.options import Objective, Query, Settings, Strategy
from satplan.portfolio.lifted import LiftedPortfolio
from satplan.problem import Problem
from satplan.results import (
    COMPILING,
    Cost,
    CrossCheck,
    Result,
    Statistics,
    Status,
    as_written,
    without_plan,
)
from satplan.runtime import clock, counters
from satplan.runtime.files import discard_drafts
from satplan.runtime.native import one_job
from satplan.strategies import LIFTED_STRATEGIES
from satplan.strategies.gap import INFINITY, Credit, Incumbent, News
from satplan.strategies.lifted.job import LiftedJob
from satplan.task.polynomials import exact

_ANY_ROUTE = ("engine", "strategy", "jobs", "solver", "seed", "verbose", "certificate")
_Report = Callable[[Result], None]
_Solve = Callable[[Problem, Query, Settings, Result | None, _Report], Result]


def solve_by_either_route(
    problem: Problem, query: Query, settings: Settings, report: _Report, ground: _Solve
) -> Result:
    """`ground` answers on the ground task. It starts from the plan of a result, if it is given one.

    A worker must be able to import it.
    """
    if settings.strategy in LIFTED_STRATEGIES:
        if obstacle := _obstacle(problem, query, settings):
            raise InputError(f"strategy {settings.strategy} does not support {obstacle}")
        return _Routes(problem, query, settings, report).answer(None)
    is_large = most_instances(problem.model) > tuning.GROUND_AT_ONCE
    if is_large and not _obstacle(problem, query, settings):
        return _Routes(problem, query, settings, report).answer(ground)
    try:
        return ground(problem, query, settings, None, report)
    except TooLargeToGround as refusal:
        if obstacle := _obstacle(problem, query, settings):
            refusal.cause += f"; without grounding, there is no support for {obstacle}"
            raise
    return _Routes(problem, query, settings, report).answer(None)


def _obstacle(problem: Problem, query: Query, settings: Settings) -> str | None:
    """What keeps the lifted strategies from the question. They get only what is named here."""
    objectives = (Objective.COST, Objective.LENGTH, Objective.NONE)
    asked = Query(exactly=query.exactly, at_most=query.at_most, objective=query.objective)
    is_replay_enough = query.objective is Objective.NONE and not query.is_narrowed
    plain = Settings(**{name: getattr(settings, name) for name in _ANY_ROUTE})
    if not is_relational(problem.model):
        return "anything but PDDL's predicates and action costs"
    if query != asked or query.objective not in objectives:
        return "parallel steps, or bounds other than --exactly and --at-most"
    if settings != replace(plain, cross_check=settings.cross_check and is_replay_enough):
        return "--encoding, --proof, --unique or the cross-check of a proof"
    if settings.strategy not in (Strategy.AUTO, *LIFTED_STRATEGIES):
        return f"strategy {settings.strategy}"
    return None


def _excess(ground_size: float) -> float:
    """By how many powers of ten it is beyond the size that is raced."""
    return log10(min(max(1, ground_size / tuning.RACED_SIZE), 1e30))


class _Settled(Exception):
    """The ground route has brought the bound or the plan that was lacking, and need not go on."""


class _Routes:
    """Turns the news of both routes into results."""

    def __init__(self, problem: Problem, query: Query, settings: Settings, report: _Report) -> None:
        counters.clear()
        self._job = job = LiftedJob(problem, query, Relations(problem.model))
        self._settings, self._report = settings, report
        self._portfolio = LiftedPortfolio(job, settings)
        self._result = Result(Status.UNKNOWN, query=query, kind=problem.kind)
        job.announce = self._update

    def answer(self, ground: _Solve | None) -> Result:
        with closing(self._portfolio), one_job(self._note_compiling):
            with suppress(TooLargeToGround, _Settled):
                if ground is not None and (result := self._with_grounding(ground)):
                    self._job.announce = lambda _: None
                    self._take_in(result)
                    return result
            self._portfolio.work()
        result, settings = self._final_result(), self._settings
        if settings.certificate is None:
            return result
        from satplan.verify.certificates import with_lifted_certificate

        discard_drafts(settings.certificate)  # of the ground route, if it was cut short
        self._report(replace(result, message="no certificate was written"))
        patience = tuning.LIFTED_SET_SECONDS * (1 + _excess(self._job.relations.ground_size()))
        return with_lifted_certificate(self._job.problem, result, settings, self._report, patience)

    def _with_grounding(self, ground: _Solve) -> Result | None:
        job, portfolio, settings = self._job, self._portfolio, self._settings
        size = job.relations.ground_size()
        excess = _excess(size)
        if size > tuning.GROUND_AT_ONCE:
            seconds = min(tuning.HEAD_START * size, tuning.UNSURE_HEAD_START)
            portfolio.work(seconds + tuning.RACE_DELAY * excess)
            if portfolio.may_settle:
                portfolio.work(tuning.HEAD_START * self._size_worth_waiting_for(size) - seconds)
        if job.is_settled:
            return None
        known = self._result if job.best else None
        if excess and portfolio.may_settle and clock.is_counted():  # a race is not repeatable
            portfolio.work(tuning.UNRACED_SECONDS * 3**excess)
            if job.is_settled:
                return None
            known = self._result if job.best else None
        elif excess and portfolio.may_settle:
            others = replace(settings, jobs=max(1, settings.jobs - 1))
            arguments = job.problem, job.query, others, known
            target = f"{ground.__module__}:{ground.__name__}"
            return portfolio.race(target, arguments, self._hear, max(1, excess))
        return ground(
            job.problem, job.query, settings, known, self._hear if known else self._report
        )

    def _size_worth_waiting_for(self, size: float) -> float:
        """All of it if a proof is near. For a plan alone, as much as is sure to be there."""
        job = self._job
        if job.longest_wanted >= tuning.SHORT_PROOF:
            is_any = job.query.objective is Objective.NONE
            size = job.relations.ground_size(at_start=True) if is_any else 0
        return min(size, tuning.RACED_SIZE / 2)

    def _take_in(self, theirs: Result) -> None:
        """This raises if the routes disagree."""
        job = self._job
        job.working = Credit(theirs.strategy or "", theirs.engine or "")
        if theirs.plan is not None:
            job.offer_replayed(theirs)
        if theirs.plan == self._result.plan:
            self._result = replace(self._result, steps=theirs.steps)
        if theirs.status is without_plan(job.query):
            job.raise_bound(INFINITY)
        elif theirs.lower_bound is not None:
            job.raise_bound(exact(Fraction(theirs.lower_bound)))

    def _hear(self, theirs: Result) -> None:
        self._take_in(theirs)
        is_open = theirs.plan is None or theirs.query.objective is not Objective.NONE
        if theirs.status not in (Status.UNKNOWN, Status.FEASIBLE) or not is_open:
            self._report(theirs)
        elif self._job.is_settled:
            raise _Settled

    def _note_compiling(self, is_compiling: bool) -> None:
        self._report(replace(self._result, message=COMPILING if is_compiling else None))

    def _update(self, news: News) -> None:
        job = self._job
        if isinstance(news, Incumbent):
            self._result = self._with_plan(news.by)
        is_finite = -INFINITY < job.lower_bound < INFINITY
        has_bound = is_finite and job.query.objective is not Objective.NONE
        self._result = replace(
            self._result,
            lower_bound=as_written(job.lower_bound) if has_bound else None,
            attempts=job.attempts,
            statistics=Statistics(**counters),
        )
        if job.working.strategy in LIFTED_STRATEGIES:  # the ground route logs its own news
            job.log(news, self._result)
        if not job.is_settled:
            self._report(self._result)

    def _with_plan(self, by: Credit) -> Result:
        """A plan of the ground route comes with its states and steps."""
        best = self._job.best
        assert best is not None and best.plan is not None
        start, end, costs = best.initial_state, best.final_state, best.costs
        if end is None:
            start, end, costs = _run(self._job.problem, best.plan)
        return replace(
            self._result,
            status=Status.FEASIBLE,
            plan=best.plan,
            cost=best.cost,
            costs=costs,
            length=len(best.plan),
            engine=by.engine,
            strategy=by.strategy,
            steps=best.steps,
            initial_state=start,
            final_state=end,
        )

    def _final_result(self) -> Result:
        job, strategy = self._job, self._settings.strategy
        result = replace(self._result, statistics=Statistics(**counters))
        if result.plan is None:
            result = replace(result, initial_state=_run(job.problem, [])[0])
        if job.settled_by is None:
            who = "the task is too large to ground, and the lifted strategies"
            who = who if strategy is Strategy.AUTO else strategy
            return replace(result, message=f"{who} ended without settling the question")
        if job.settled_by.strategy:  # a bound from the ground route comes without a name
            result = replace(result, **job.settled_by._asdict())
        if result.plan is not None and job.query.objective is Objective.NONE:
            return replace(result, cross_check=CrossCheck.AGREES, checked_by="replay")
        status = without_plan(job.query) if result.plan is None else Status.OPTIMAL
        return replace(result, status=status, cross_check=CrossCheck.GAVE_UP)


def _run(problem: Problem, plan: list[str]) -> tuple[list[str], list[str], list[Cost]]:
    """The states before and after the plan, and what each action costs."""
    world = World(problem.model)
    ends, costs = [world.facts()], []
    for name in plan:
        action = bind_action(problem.model, problem.notation, name)
        costs.append(as_written(cost_of(world, *action)))
        world.update(world.changes(*action))
    ends.append(world.facts())
    start, end = (sorted(join_call([name, *row]) for name, row in facts) for facts in ends)
    return start, end, costs
