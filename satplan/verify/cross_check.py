"""Checking an answer by a method that shares no search, encoding or transformation with it.

The reference A* checks a solver. A certificate checks either engine, since its checker poses the
question and steps through states by itself. With numbers neither is sure to end, so search and
CP-SAT also check each other, on the task before it is simplified. All trust the grounder.
"""

from contextlib import suppress
from dataclasses import replace
from itertools import islice
from math import inf

from satplan import tuning
from satplan.errors import InternalError, NoProof
from satplan.options import Engine, Objective, ProofKind, Query, Settings
from satplan.portfolio.schedules import schedule_for
from satplan.portfolio.workers import run_schedule
from satplan.problem import Problem
from satplan.results import Result
from satplan.runtime.clock import process_time
from satplan.runtime.native import one_job
from satplan.runtime.scheduler import Turn, Work, finish, take_turns, within
from satplan.runtime.workers import Channel, Worker, WorkerDied, warm_spare
from satplan.strategies.evidence import Evidence
from satplan.strategies.job import Job
from satplan.task.polynomials import Number
from satplan.transforms.monitors import pose
from satplan.verify.reference import Reference


class CrossChecker:
    def __init__(self, problem: Problem, query: Query, settings: Settings) -> None:
        self._problem, self._settings = problem.under(query), settings
        self._reference = Reference(self._problem, query)
        self._evidence: Evidence | None = None
        self._wants_any_plan = query.objective is Objective.NONE and not query.is_narrowed

    def start(self) -> float:
        """Give the reference a moment. Returns the seconds for which to leave the question to SAT.

        They are 0 unless the question is small, which is to say that the reference has settled it.
        """
        task, reference = self._problem.task, self._reference
        if (
            task.num_actions + len(task.rules.heads) + len(task.constraints)
            > tuning.REFERENCE_ACTIONS
        ):
            return 0
        if task.num_actions * len(task.numbers.conditions) > tuning.REFERENCE_COMPARISONS:
            return 0
        most = tuning.ANY_PLAN_SLICES if self._wants_any_plan else tuning.REFERENCE_SLICES
        for slices, _ in enumerate(islice(reference.steps, most)):
            if slices == 0 and self._settings.jobs > 1:  # a second core will probably be needed
                warm_spare("satplan.portfolio.workers")
        if not reference.is_finished:
            return 0
        is_short = reference.length <= tuning.SHORT_PLAN
        if task.numbers:
            return 0  # search is quicker than CP-SAT here, and the reference checks it
        if is_short:
            return tuning.SMALL_SECONDS
        return 0 if self._problem.with_numbers else tuning.LONG_PLAN_SECONDS

    def check(
        self, result: Result, seconds_taken: float = 0, evidence: Evidence | None = None
    ) -> str | None:
        """The method that agrees, if one finished. Raises `InternalError` if one differs."""
        by_search, must_finish = result.engine == Engine.ASTAR, self._settings.cross_check
        has_numbers = bool(self._problem.task.numbers)
        if self._reference.is_finished:
            self._compare(result)
            if not by_search or (has_numbers and not must_finish):
                return Engine.ASTAR.value
        is_any_plan = result.plan is not None and result.query.objective is Objective.NONE
        if is_any_plan and (has_numbers or self._problem.task.constraints):
            return "replay"  # of the plan on the problem as written, and nothing more is claimed
        if must_finish:
            self._evidence = evidence
            # Where no kind of proof fits, the reference is all that is left, even for search.
            return finish(self._race(result, inf)) or finish(self._by_reference(result))
        is_quick = seconds_taken < tuning.QUICK_ANSWER or result.query.objective is Objective.NONE
        task = self._problem.task
        is_quick &= len(result.plan or ()) * len(task.rules.heads) <= tuning.CHECKED_RULE_STEPS
        if self._reference.is_finished or (is_quick and task.num_actions <= tuning.CHECKED_ACTIONS):
            with suppress(_NotCompiled), one_job(_refuse_to_wait):
                return finish(self._race(result, tuning.CHECK_SECONDS))
        return None

    def _race(self, result: Result, seconds: float) -> Work[str | None]:
        has_numbers = bool(self._problem.task.numbers)
        is_thorough = seconds == inf and result.query.objective is not Objective.STEPS
        turns: list[Turn[str]] = []
        if is_thorough or not has_numbers:
            turns.append(Turn(self._by_certificate(result)))
        if result.engine != Engine.ASTAR or has_numbers:
            turns.append(Turn(self._by_reference(result), 0.2))
        if self._settings.jobs > 1 and not has_numbers:
            turns.append(Turn(_on_idle_core(self._problem, result, seconds), 0.001, 0.05))
        numeric = self._problem if has_numbers else None
        if is_thorough and not has_numbers:
            numeric = self._problem.with_numbers
        if seconds == inf and numeric is not None:
            other = CrossChecker(numeric, result.query, self._settings)._by_other_engine(result)
            turns.append(Turn(other, 0.5, tuning.OTHER_ENGINE_SECONDS))
        return within(seconds, take_turns(turns))

    def _by_other_engine(self, result: Result) -> Work[str | None]:
        engine = Engine.CPSAT if result.engine == Engine.ASTAR else Engine.ASTAR
        posed, question = pose(self._problem, result.query)
        is_open_no = result.plan is None and question.objective is Objective.NONE
        if is_open_no and question.max_length is not None:  # only rising horizons prove it soon
            question = replace(question, objective=Objective.LENGTH)
        job, seconds = Job.of(posed.task, question), tuning.OTHER_ENGINE_SECONDS
        gap, schedule = job.gap, schedule_for(job, Settings(engine, jobs=1))

        def is_done() -> bool:
            return gap.is_settled or process_time() > deadline

        while True:
            deadline, seconds = process_time() + seconds, 2 * seconds
            run_schedule(job, schedule, is_done)
            if gap.is_settled:
                self._agree(result, gap.incumbent.value if gap.incumbent else None, engine.value)
                return "search" if engine is Engine.ASTAR else engine.value
            if not is_done():
                return None
            yield

    def _by_certificate(self, result: Result) -> Work[str | None]:
        return _by_certificate(self._problem, result, ProofKind.AUTO, self._evidence)

    def _by_reference(self, result: Result) -> Work[str]:
        for _ in self._reference.steps:  # not `yield from`: closing this must not end the search
            yield
        self._compare(result)
        return Engine.ASTAR.value

    def _compare(self, result: Result) -> None:
        self._agree(result, self._reference.value, "the A* reference")

    def _agree(self, result: Result, value: Number | None, method: str) -> None:
        objective = result.query.objective
        if value is not None and objective is Objective.COST:
            theirs: object = self._problem.task.written_cost(value)
        else:
            theirs = value
        values = {
            Objective.COST: result.cost,
            Objective.LENGTH: result.length,
            Objective.STEPS: len(result.steps or ()),
        }
        ours = None if result.plan is None else values.get(objective, 0)
        if ours != theirs:
            said = ["no plan" if v is None else f"a best plan of value {v}" for v in (ours, theirs)]
            raise InternalError(
                f"the engines disagree: {result.engine} found {said[0]}, {method} {said[1]}"
            )


def _by_certificate(
    problem: Problem, result: Result, kind: ProofKind, evidence: Evidence | None = None
) -> Work[str | None]:
    from satplan.verify.certificates import certify

    try:
        yield from certify(problem, result, kind, checked=True, evidence=evidence)
    except NoProof:
        return None
    return "certificate"


def _on_idle_core(problem: Problem, result: Result, seconds: float) -> Work[str | None]:
    """The answer is settled, so the second core is free to seek a refutation."""
    with Worker.borrow() as worker, suppress(WorkerDied, MemoryError):
        worker.start(f"{__name__}:_refute", (problem, replace(result, attempts=[]), seconds))
        while (end := worker.receive(0.001)) is None:
            yield
        return end.value  # type: ignore[no-any-return]
    return None


def _refute(problem: Problem, result: Result, seconds: float, channel: Channel) -> str | None:
    with suppress(_NotCompiled), one_job(_refuse_to_wait if seconds < inf else lambda _: None):
        return finish(within(seconds, _by_certificate(problem, result, ProofKind.REFUTATION)))
    return None


class _NotCompiled(Exception):
    """A check that was not asked for never waits for the compiler."""


def _refuse_to_wait(_: bool) -> None:
    raise _NotCompiled
