"""Answering a query: run the portfolio, replay each plan, and cross-check the answer."""

import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, NamedTuple

from satplan import tuning
from satplan.errors import InputError, InternalError
from satplan.lifted_solving import solve_by_either_route
from satplan.options import Encoding, Engine, Objective, Query, Settings, Strategy
from satplan.portfolio.settle import BEYOND_THE_ENGINE, require_settled, settle, solve_task
from satplan.problem import Problem
from satplan.results import (
    COMPILING,
    Attempt,
    Cost,
    CrossCheck,
    Result,
    Statistics,
    Status,
    without_plan,
)
from satplan.runtime import counters, log
from satplan.runtime.clock import process_time
from satplan.runtime.native import one_job
from satplan.runtime.workers import warming_spare_after
from satplan.search.simulation import Simulation
from satplan.strategies.evidence import Evidence
from satplan.strategies.gap import INFINITY, Credit, Gap, Incumbent, News
from satplan.task import Task
from satplan.task.interference import split_into_steps
from satplan.task.polynomials import Number
from satplan.task.question import Question
from satplan.transforms import Transformed
from satplan.transforms.monitors import pose
from satplan.verify.cross_check import CrossChecker
from satplan.verify.plan_sets import PlanSetCheck, Replays

_TEAM = "satplan.portfolio.workers"
_ENDLESS = (
    "the metric may improve without end, so no plan need be best; "
    "give --at-most, or --objective length"
)


def solve_problem(
    problem: Problem,
    query: Query,
    settings: Settings,
    report: Callable[[Result], None] = lambda _: None,
) -> Result:
    """`report` takes the result that stands if the run is stopped now."""
    problem = problem.under(query)
    if problem.model.is_temporal:
        from satplan.timed_solving import solve_timed

        return solve_timed(problem, query, settings, report)
    return solve_by_either_route(problem, query, settings, report, _solve_ground)


def _solve_ground(
    problem: Problem,
    query: Query,
    settings: Settings,
    known: Result | None,
    report: Callable[[Result], None],
) -> Result:
    evidence: list[Evidence] | None = [] if settings.certificate or settings.cross_check else None
    result = _answer(problem, query, settings, known, report, evidence)
    if settings.certificate is None or result.status is Status.UNKNOWN:
        return result
    from satplan.verify.certificates import with_certificate

    report(replace(result, message="no certificate was written"))
    log.say("making the certificate")
    return with_certificate(problem, result, settings, evidence[0] if evidence else None)


def _answer(
    problem: Problem,
    query: Query,
    settings: Settings,
    known: Result | None,
    report: Callable[[Result], None],
    evidence: list[Evidence] | None,
) -> Result:
    counters.clear()
    with warming_spare_after(tuning.SLOW_GROUNDING, _TEAM) if settings.jobs > 1 else nullcontext():
        progress = _Progress(problem, query, report)
    checker = CrossChecker(problem, query, settings)
    gap, start = progress.gap, process_time()
    with one_job(progress.note_compiling):
        if known is not None and known.plan:
            used = set(known.plan)
            numbers = {name: i for i, name in enumerate(gap.task.action_names) if name in used}
            gap.working = Credit(str(known.strategy), str(known.engine))
            gap.offer_plan([numbers[name] for name in known.plan])
        seconds = 0 if settings.engine is Engine.ASTAR else checker.start()
        if query.exact_cost is not None and settings.strategy is Strategy.AUTO:
            _start_from_cheaper(gap, problem, query, settings)
        is_free = settings.engine is Engine.AUTO and settings.strategy is Strategy.AUTO
        if seconds and is_free and not gap.task.numbers:
            settle(gap, replace(settings, engine=Engine.SAT, jobs=1), seconds)
        _settle_in_any_form(gap, problem, query, settings, evidence)
    if not gap.is_settled and settings.strategy is not Strategy.AUTO:
        message = f"{settings.strategy} ended without settling the question"
        return replace(progress.result, message=message, statistics=Statistics(**counters))
    if not gap.is_settled and gap.incumbent and gap.task.numbers:
        is_endless = gap.task.numbers.cost_may_fall and gap.question.max_length is None
        message = _ENDLESS if is_endless else BEYOND_THE_ENGINE
        return replace(progress.result, message=message, statistics=Statistics(**counters))
    require_settled(gap)

    result = replace(progress.settled_result(), cross_check=CrossCheck.GAVE_UP)
    unchecked = replace(progress.result, message="the cross-check did not finish")
    report(unchecked if settings.cross_check else result)
    log.say(f"{result.status}; checking the answer")
    method = checker.check(result, process_time() - start, evidence[0] if evidence else None)
    log.say(f"the check by {method} agrees" if method else "no check finished")
    result = replace(result, cross_check=CrossCheck.of(method), checked_by=method)
    if settings.unique and result.plan is not None:
        report(replace(result, message="whether the plan is unique was not settled"))
        result = _with_uniqueness(result, problem, gap, settings)
    return result


def _start_from_cheaper(gap: Gap, problem: Problem, query: Query, settings: Settings) -> None:
    """Ask "at most C" before "exactly C": it has no sum to count, and its "no" is ours too."""
    if query.exact_cost is None or gap.question.max_cost is None:  # it became a length, or a "no"
        return
    total = gap.task.cost_in_units(query.exact_cost)
    task = pose(problem, looser := replace(query, exact_cost=None))[0].task
    cheaper = Gap(task, replace(gap.question, objective=Objective.NONE))
    _settle_in_any_form(cheaper, problem, looser, settings)
    gap.working = cheaper.settled_by or gap.working
    if cheaper.is_settled and cheaper.incumbent is None:
        gap.rule_out_better()
    elif cheaper.incumbent and task.plan_cost(cheaper.incumbent.plan) == total:
        numbers = {name: action for action, name in enumerate(gap.task.action_names)}
        gap.offer_plan([numbers[task.action_names[action]] for action in cheaper.incumbent.plan])
    if query.objective is Objective.COST:
        gap.raise_bound(total)


def _settle_in_any_form(
    gap: Gap,
    problem: Problem,
    query: Query,
    settings: Settings,
    evidence: list[Evidence] | None = None,
) -> None:
    if not gap.is_settled and (numeric := _numeric_form(problem, query, settings)):
        _settle_in_both_forms(gap, pose(numeric, query)[0].task, settings, evidence)
    settle(gap, settings, evidence=evidence)


def _numeric_form(problem: Problem, query: Query, settings: Settings) -> Problem | None:
    """Named strategies and encodings work on bits, and so does the count of parallel steps."""
    is_free = settings.strategy is Strategy.AUTO and settings.encoding is Encoding.AUTO
    may_differ = settings.engine is not Engine.SAT and query.objective is not Objective.STEPS
    return problem.with_numbers if is_free and may_differ else None


def _settle_in_both_forms(
    gap: Gap, numeric: Task, settings: Settings, evidence: list[Evidence] | None
) -> None:
    """Numbers are mostly far quicker, but bits have the stronger methods for the Boolean part."""
    twin, seconds = Gap(numeric, gap.question, gap.publish), tuning.NUMERIC_FORM_SECONDS
    while not gap.is_settled:
        for news in (gap.incumbent, gap.bound):
            if news is not None:
                twin.absorb(news)
        settle(twin, settings, seconds, evidence)
        settle(gap, settings, seconds, evidence)
        seconds *= 4


def any_plan(settings: Settings, task: Task, question: Question) -> tuple[int, ...] | None:
    found = solve_task(task, replace(question, objective=Objective.NONE), settings).incumbent
    return None if found is None else found.plan


class Narrowed(NamedTuple):
    """A question about all plans, or all that are no worse than one."""

    query: Query
    posed: Transformed
    question: Question
    metric: Cost | None = None
    """Under `maximize`, the least that a plan must reach. No bound of a query can say so."""


def as_good_as(problem: Problem, query: Query, known: Incumbent | None) -> Narrowed:
    """To the plans that are no worse than this one, if one is given. No bound speaks of steps."""
    posed, question = pose(problem, query)
    if known is not None and query.objective is Objective.LENGTH:
        query = replace(query, at_most=len(known.plan))
        question = replace(question, max_length=len(known.plan))
    elif known is not None and query.objective is Objective.COST:
        question = replace(question, max_cost=(units := posed.task.plan_cost(known.plan)))
        cost: Any = posed.task.written_cost(units)
        if posed.task.metric.factor < 0:
            return Narrowed(query, posed, question, cost)
        query = replace(query, max_cost=cost)
    return Narrowed(query, posed, question)


def best_plan(problem: Problem, query: Query, settings: Settings) -> Incumbent | None:
    """In the numbers of the posed task."""
    posed, question = pose(problem, query)
    if query.exact_cost is not None and query.objective is Objective.COST:
        question = replace(question, objective=Objective.NONE)  # every plan is a best one
    is_endless = question.objective is Objective.COST and question.max_length is None
    if is_endless and posed.task.numbers.cost_may_fall:
        raise InputError(_ENDLESS)
    return solve_task(posed.task, question, settings).incumbent


def _with_uniqueness(result: Result, problem: Problem, gap: Gap, settings: Settings) -> Result:
    """Look for another plan that is as good; without an objective, for any other plan."""
    from satplan.enumeration.listing import another_plan, another_with_steps_of

    assert gap.incumbent is not None
    task, known, unordered = gap.task, gap.incumbent.plan, settings.unordered
    result = replace(result, unordered=unordered)
    query, posed, question, metric = as_good_as(problem, result.query, gap.incumbent)
    by_steps = query.objective is Objective.STEPS
    other = (another_with_steps_of if by_steps else another_plan)(task, question, known, unordered)
    if other is not None:
        names = [task.action_names[action] for action in other]
        Replays(problem, query, posed).check(other, names, task.written_cost(task.plan_cost(other)))
        return replace(result, unique=False, alternative=names)
    if by_steps or not PlanSetCheck(problem, query, Engine.ASTAR, settings, metric).count(1):
        result = replace(result, cross_check=CrossCheck.GAVE_UP, checked_by=None)
    return replace(result, unique=True)


class _Progress:
    """Turns the gap's news into results."""

    def __init__(self, problem: Problem, query: Query, report: Callable[[Result], None]) -> None:
        self._problem = problem
        self._query = query
        self._posed, question = pose(problem, query)
        self._replays = Replays(problem, query, self._posed)
        self._report = report
        self._quiet_until = time.perf_counter() + tuning.REPORT_SECONDS / 2
        self.gap = Gap(self._posed.task, question, self.update)
        self.result = Result(
            Status.UNKNOWN, query=query, kind=problem.kind, maximises=problem.model.maximises
        )

    def update(self, news: News) -> None:
        gap = self.gap
        if isinstance(news, Incumbent):
            self.result = self._with_plan(news)
        elif gap.is_settled and gap.incumbent is None:
            gap.log(news, self.result)
            return
        self.result = replace(
            self.result,
            lower_bound=self._written(gap.lower_bound),
            attempts=gap.attempts,
            statistics=Statistics(**counters),
        )
        gap.log(news, self.result)
        now = time.perf_counter()
        is_due = now > self._quiet_until + tuning.REPORT_SECONDS * isinstance(news, Attempt)
        if not gap.is_settled and (is_due or isinstance(news, Incumbent)):
            self._quiet_until = now
            self._report(self.result)

    def note_compiling(self, is_compiling: bool) -> None:
        self._report(replace(self.result, message=COMPILING if is_compiling else None))

    def settled_result(self) -> Result:
        assert self.gap.settled_by is not None
        credit = self.gap.settled_by._asdict()
        result = replace(self.result, statistics=Statistics(**counters), **credit)
        if self.gap.incumbent is None:
            status = without_plan(self._query)
            task = self._problem.task.unconstrained
            start = Simulation(task, ()).ends()[0]
            result = replace(result, initial_state=self._problem.describe_state(start))
            board = self._problem.draw(start)
            return replace(result, status=status, lower_bound=None, initial_board=board)
        if self._query.objective is Objective.NONE:
            return result
        return replace(result, status=Status.OPTIMAL)

    def _written(self, value: Number) -> Cost | None:
        if value == -INFINITY:
            return None
        if self._query.objective is Objective.COST:
            return self.gap.task.written_cost(value)
        return None if self._query.objective is Objective.NONE else value

    def _with_plan(self, found: Incumbent) -> Result:
        problem, query, task = self._problem, self._query, self._problem.task.unconstrained
        plan = self._posed.plan_back(found.plan)
        names = [task.action_names[action] for action in plan]
        cost = task.written_cost(task.plan_cost(plan))
        replayed = problem.replay(names)
        if not replayed.valid:
            fault = replayed.reason
        elif replayed.cost != cost:
            fault = f"it costs {replayed.cost}, not {cost}"
        else:
            fault = self._replays.broken_bound(found.plan, names, cost)
        if fault is not None:
            raise InternalError(f"a plan found by {found.by.strategy} fails replay: {fault}")

        simulation, steps = Simulation(task, plan), None
        is_cheap = (len(task.rules.heads) + len(task.numbers.conditions)) * len(
            names
        ) < tuning.CHEAP_RULE_CHECKS
        if is_cheap or query.objective is Objective.STEPS:
            unplaced = iter(names)
            run = Simulation(self.gap.task, found.plan) if problem.task.constraints else simulation
            cut = split_into_steps(run.task, run.plan.tolist())
            steps = [[next(unplaced) for _ in step] for step in cut]
        start, end = simulation.ends()
        return replace(
            self.result,
            status=Status.FEASIBLE,
            plan=names,
            cost=cost,
            costs=task.written_costs(plan),
            length=len(names),
            engine=found.by.engine,
            strategy=found.by.strategy,
            steps=steps,
            initial_state=problem.describe_state(start),
            final_state=problem.describe_state(end),
            initial_board=problem.draw(start),
            final_board=problem.draw(end),
        )
