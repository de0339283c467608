"""The one-shot planner, anytime planner and plan validator."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from typing import IO, Any
from warnings import warn

from unified_planning import engines
from unified_planning.engines import PlanGenerationResultStatus as UpStatus
from unified_planning.engines import mixins
from unified_planning.model import ProblemKind
from unified_planning.plans import PlanKind

import satplan
from satplan.errors import InputError
from satplan.options import Objective
from satplan.render.solve import headline
from satplan.results import Result, Status
from satplan.runtime.workers import cancelled_when
from satplan.up.translation import Translation

FEATURES = (
    "ACTION_BASED",
    "FLAT_TYPING",
    "HIERARCHICAL_TYPING",
    "NEGATIVE_CONDITIONS",
    "DISJUNCTIVE_CONDITIONS",
    "EQUALITIES",
    "EXISTENTIAL_CONDITIONS",
    "UNIVERSAL_CONDITIONS",
    "CONDITIONAL_EFFECTS",
    "FORALL_EFFECTS",
    "STATIC_FLUENTS_IN_BOOLEAN_ASSIGNMENTS",
    "FLUENTS_IN_BOOLEAN_ASSIGNMENTS",
    "PLAN_LENGTH",
    "ACTIONS_COST",
    "INT_NUMBERS_IN_ACTIONS_COST",
    "REAL_NUMBERS_IN_ACTIONS_COST",
    "STATIC_FLUENTS_IN_ACTIONS_COST",
    "UNDEFINED_INITIAL_NUMERIC",
)


class SatplanEngine(
    engines.Engine,  # type: ignore[misc]
    mixins.OneshotPlannerMixin,  # type: ignore[misc]
    mixins.AnytimePlannerMixin,  # type: ignore[misc]
    mixins.PlanValidatorMixin,  # type: ignore[misc]
):
    """Its parameters are the options of `satplan.solve`, such as `engine` or `at_most`."""

    def __init__(self, **options: Any) -> None:
        engines.Engine.__init__(self)
        mixins.OneshotPlannerMixin.__init__(self)
        mixins.AnytimePlannerMixin.__init__(self)
        self._options = options

    @property
    def name(self) -> str:
        return "satplan"

    @staticmethod
    def supported_kind() -> Any:
        return ProblemKind(FEATURES, version=3)

    @staticmethod
    def supports(problem_kind: Any) -> bool:
        return bool(problem_kind <= SatplanEngine.supported_kind())

    @staticmethod
    def supports_plan(plan_kind: Any) -> bool:
        return bool(plan_kind == PlanKind.SEQUENTIAL_PLAN)

    @staticmethod
    def satisfies(optimality_guarantee: Any) -> bool:
        return True

    @staticmethod
    def ensures(anytime_guarantee: Any) -> bool:
        return bool(anytime_guarantee == mixins.AnytimeGuarantee.INCREASING_QUALITY)

    def _solve(
        self,
        problem: Any,
        heuristic: Callable[[Any], float | None] | None = None,
        timeout: float | None = None,
        output_stream: IO[str] | None = None,
    ) -> Any:
        if heuristic is not None:
            warn("satplan ignores the heuristic", stacklevel=3)
        *_, final = self._get_solutions(problem, timeout, output_stream)
        return final

    def _get_solutions(
        self, problem: Any, timeout: float | None = None, output_stream: IO[str] | None = None
    ) -> Iterator[Any]:
        """Each better plan as it is found, then the final result."""
        objective = Objective.COST if problem.quality_metrics else Objective.NONE
        options = {"objective": objective, **self._options}
        if timeout is not None:
            options["time_limit"] = timeout
        try:
            translation = Translation(problem)
            for result, is_final in _improvements(translation, options):
                if output_stream is not None:
                    print(headline(result), file=output_stream)
                status = _status(result, translation) if is_final else UpStatus.INTERMEDIATE
                plan = None if result.plan is None else translation.plan_from(result.plan)
                metrics = {"engine_internal_time": str(result.seconds)}
                logs = _logs(engines.LogLevel.INFO, result.message)
                yield engines.PlanGenerationResult(status, plan, self.name, metrics, logs)
        except InputError as error:
            logs = _logs(engines.LogLevel.ERROR, str(error))
            yield engines.PlanGenerationResult(
                UpStatus.UNSUPPORTED_PROBLEM, None, self.name, log_messages=logs
            )

    def _validate(self, problem: Any, plan: Any) -> Any:
        statuses, reasons = engines.ValidationResultStatus, engines.FailedValidationReason
        try:
            translation = Translation(problem)
        except InputError as error:
            logs = _logs(engines.LogLevel.ERROR, str(error))
            return engines.ValidationResult(statuses.UNKNOWN, self.name, logs)
        replayed = translation.problem.replay(translation.actions_of(plan))
        if replayed.valid:
            values = {
                metric: translation.quality(metric, plan) for metric in problem.quality_metrics
            }
            return engines.ValidationResult(statuses.VALID, self.name, [], values or None)
        step = replayed.failed_step
        return engines.ValidationResult(
            statuses.INVALID,
            self.name,
            _logs(engines.LogLevel.INFO, replayed.reason),
            reason=reasons.INAPPLICABLE_ACTION if step else reasons.UNSATISFIED_GOALS,
            inapplicable_action=plan.actions[step - 1] if step else None,
        )


def _improvements(
    translation: Translation, options: dict[str, Any]
) -> Iterator[tuple[Result, bool]]:
    """Results, and whether each is the last. Closing the iterator ends the search."""
    reports: SimpleQueue[Result | None] = SimpleQueue()
    cancel = threading.Event()

    def search() -> Result:
        with cancelled_when(cancel.is_set):
            return satplan.solve(translation.problem, progress=reports.put, **options)

    with ThreadPoolExecutor(1) as thread:
        run = thread.submit(search)
        run.add_done_callback(lambda _: reports.put(None))
        try:
            best = None
            while (partial := reports.get()) is not None:
                if partial.cost is not None and (best is None or partial.cost < best):
                    best = partial.cost
                    yield partial, False
        finally:
            cancel.set()
    yield run.result(), True


def _status(result: Result, translation: Translation) -> Any:
    """Optimal and unsolvable are claimed only of the problem itself, without extra bounds."""
    query = result.query
    is_their_question = not query.is_narrowed and query.objective is Objective.COST
    match result.status:
        case Status.OPTIMAL if is_their_question and translation.has_exact_costs:
            return UpStatus.SOLVED_OPTIMALLY
        case Status.OPTIMAL | Status.FEASIBLE:
            return UpStatus.SOLVED_SATISFICING
        case Status.UNSOLVABLE:
            return UpStatus.UNSOLVABLE_PROVEN
        case Status.NO_PLAN:
            return UpStatus.UNSOLVABLE_INCOMPLETELY
    message = result.message or ""
    if "time limit" in message:
        return UpStatus.TIMEOUT
    return UpStatus.MEMOUT if "memory" in message else UpStatus.INTERNAL_ERROR


def _logs(level: Any, message: str | None) -> list[Any]:
    return [engines.LogMessage(level, message)] if message else []
