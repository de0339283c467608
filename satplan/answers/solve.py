"""Solving: run the engines, replay each plan, and cross-check the answer."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from satplan.answers.replays import Replays
from satplan.errors import InternalError
from satplan.frontends.load import load_problem
from satplan.model.problem import Problem
from satplan.options import Objective, Proof, Query, Settings
from satplan.portfolio.settle import settle
from satplan.results import Attempt, Cost, CrossCheck, Result, Status, without_plan
from satplan.runtime.native import one_job
from satplan.search.playback import Playback
from satplan.strategies.gap import Found, Gap, News
from satplan.task import Task
from satplan.task.interference import split_into_steps
from satplan.task.question import Question
from satplan.transforms.monitors import pose
from satplan.verify.reference import GaveUp, reference_plan

Report = Callable[[Result], None]
"""Takes the result that stands if the run is stopped now."""

_ATTEMPTS_KEPT = 200
_CHEAP_RULE_CHECKS = 50_000


def _ignore(_: object) -> None:
    pass


def solve_sources(
    sources: Sequence[str | Path | Problem], query: Query, settings: Settings, report: Report
) -> Result:
    return solve_problem(load_problem(sources), query, settings, report)


def solve_task(task: Task, question: Question, settings: Settings) -> Gap:
    """A settled gap."""
    gap = Gap(task, question)
    _settle_fully(gap, settings)
    return gap


def solve_problem(
    problem: Problem, query: Query, settings: Settings, report: Report = _ignore
) -> Result:
    gap = Gap(*pose(problem, query))
    progress = _Progress(problem, query, gap, report)
    gap.announce = progress.update
    with one_job(progress.note_compiling):
        _settle_fully(gap, settings)

    result = progress.settled_result()
    if settings.cross_check:
        report(replace(progress.result, message="the cross-check did not finish"))
    else:
        report(result)
    result = replace(result, cross_check=_cross_check(gap, settings.cross_check))
    if settings.unique and result.plan is not None:
        from satplan.answers.unique import second_best

        report(replace(result, message="whether the plan is unique was not settled"))
        alternative = second_best(problem, query, result)
        result = replace(result, unique=alternative is None, alternative=alternative)
    if settings.certificate is not None:
        from satplan.answers.certificate import write_certificate

        report(replace(result, message="no certificate was written"))
        refutation = settings.proof is Proof.REFUTATION
        write_certificate(problem, query, result, settings.certificate, refutation=refutation)
        result = replace(result, certificate=settings.certificate)
    return result


def _settle_fully(gap: Gap, settings: Settings) -> None:
    settle(gap, settings)
    if not gap.is_settled:
        raise InternalError("every strategy ended without settling the question")


def _cross_check(gap: Gap, must_finish: bool) -> CrossCheck:
    try:
        plan = reference_plan(gap.task, gap.question, must_finish)
    except GaveUp:
        return CrossCheck.GAVE_UP
    reference = Gap(gap.task, gap.question)
    if plan is not None:
        reference.offer_plan(plan, "the A* reference")
    ours, theirs = (
        "no plan" if found is None else f"a best plan of value {found.value}"
        for found in (gap.incumbent, reference.incumbent)
    )
    if ours != theirs:
        raise InternalError(
            f"the engines disagree: {gap.settled_by} found {ours}, the A* reference {theirs}"
        )
    return CrossCheck.AGREES


class _Progress:
    """Turns the gap's news into results."""

    def __init__(self, problem: Problem, query: Query, gap: Gap, report: Report) -> None:
        self._problem = problem
        self._query = query
        self._gap = gap
        self._replays = Replays(problem, query)
        self._report = report
        self._reported_at = 0.0
        self.result = Result(Status.UNKNOWN, query=query, kind=problem.kind)

    def update(self, news: News) -> None:
        gap = self._gap
        if isinstance(news, Found):
            self.result = self._with_plan(news)
        elif gap.is_settled and gap.incumbent is None:
            return
        self.result = replace(
            self.result,
            lower_bound=self._written(gap.lower_bound),
            attempts=gap.attempts[-_ATTEMPTS_KEPT:],
        )
        is_stale = time.perf_counter() - self._reported_at > 0.05
        if not gap.is_settled and (is_stale or not isinstance(news, Attempt)):
            self._reported_at = time.perf_counter()
            self._report(self.result)

    def note_compiling(self, is_compiling: bool) -> None:
        advice = "compiling a kernel, which `satplan compile` does once for all of them"
        self._report(replace(self.result, message=advice if is_compiling else None))

    def settled_result(self) -> Result:
        result = replace(self.result, engine=self._gap.settled_by)
        if self._gap.incumbent is None:
            status = without_plan(self._query)
            start = self._describe_ends(Playback(self._problem.task, ()))[0]
            return replace(result, status=status, lower_bound=None, initial_state=start)
        if self._query.objective is Objective.NONE:
            return result
        return replace(result, status=Status.OPTIMAL)

    def _written(self, value: int) -> Cost | None:
        if self._query.objective is Objective.COST:
            return self._gap.task.written_cost(value)
        return None if self._query.objective is Objective.NONE else value

    def _with_plan(self, found: Found) -> Result:
        problem, query, task = self._problem, self._query, self._problem.task
        names = [task.action_names[action] for action in found.plan]
        cost = task.written_cost(task.plan_cost(found.plan))
        replayed = problem.replay(names)
        if not replayed.valid:
            fault = replayed.reason
        elif replayed.cost != cost:
            fault = f"it costs {replayed.cost}, not {cost}"
        else:
            fault = self._replays.broken_bound(found.plan, names, cost)
        if fault is not None:
            raise InternalError(f"a plan found by {found.engine} fails replay: {fault}")

        playback, steps = Playback(task, found.plan), None
        is_cheap = len(task.rules.heads) * len(names) < _CHEAP_RULE_CHECKS
        if is_cheap or query.objective is Objective.STEPS:
            unplaced = iter(names)
            cut = split_into_steps(playback.task, playback.plan.tolist())
            steps = [[next(unplaced) for _ in step] for step in cut]
        start, end = self._describe_ends(playback)
        return replace(
            self.result,
            status=Status.FEASIBLE,
            plan=names,
            cost=cost,
            length=len(names),
            engine=found.engine,
            steps=steps,
            initial_state=start,
            final_state=end,
        )

    def _describe_ends(self, playback: Playback) -> list[list[str]]:
        ends = playback.states()[[0, -1]]
        return [self._problem.describe_state(playback.unpacked(state)) for state in ends]
