"""The one-shot planner, anytime planner and plan validator."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from queue import SimpleQueue
from typing import IO, Any
from warnings import warn

from unified_planning import engines
from unified_planning.engines import PlanGenerationResultStatus as UpStatus
from unified_planning.engines import mixins
from unified_planning.exceptions import UPUsageError
from unified_planning.model import ProblemKind
from unified_planning.plans import PlanKind

from satplan.commands.solve import solve
from satplan.errors import InputError, did_you_mean
from satplan.model.calls import Notation
from satplan.model.expressions import show
from satplan.model.replay import bind_action
from satplan.model.world import World
from satplan.options import SHARED, Objective, parse_cost
from satplan.problem import Problem
from satplan.render.solve import headline
from satplan.results import Result, Status
from satplan.runtime.workers import cancelled_when
from satplan.up.metrics import measured, priced
from satplan.up.translation import FEATURES, Translation

_ROUNDED = "the costs have no common unit of which each is at most 10^12, so they were rounded"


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
        for name in sorted(options.keys() - SHARED.keys()):
            raise UPUsageError(f"satplan has no parameter '{name}'{did_you_mean(name, SHARED)}")
        self._options = options

    @property
    def name(self) -> str:
        return "satplan"

    @staticmethod
    def supported_kind() -> Any:
        return ProblemKind(FEATURES, version=3)

    @staticmethod
    def supports(problem_kind: Any) -> bool:
        has_two_metrics = (
            len(problem_kind.features & {"PLAN_LENGTH", "ACTIONS_COST", "FINAL_VALUE"}) > 1
        )
        return bool(problem_kind <= SatplanEngine.supported_kind()) and not has_two_metrics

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
        first, *others = problem.quality_metrics or [None]
        options = {"objective": Objective.COST if first else Objective.NONE, **self._options}
        if timeout is not None:
            options["time_limit"] = timeout
        if options.get("time_limit") == 0 or (timeout or 0) < 0:
            yield engines.PlanGenerationResult(UpStatus.TIMEOUT, None, self.name)
            return
        try:
            translation = Translation(problem)
            model, scale, is_exact = priced(translation, first)
            ours = Problem(translation.with_invariants(model))
            if options.get("max_cost") is not None and scale != 1:
                if not is_exact:
                    raise InputError(f"max_cost cannot be kept: {_ROUNDED}", ours.model.path)
                options["max_cost"] = int(Fraction(parse_cost(options["max_cost"])) * scale)
            doubts = [_ROUNDED] * (not is_exact)
            doubts += ["only the first metric is optimised"] * any(m != first for m in others)
            for result, is_final in _improvements(ours, options):
                if output_stream is not None:
                    note = f" Costs are multiplied by {scale}." * (scale != 1)
                    print(headline(result) + note, file=output_stream)
                status = _status(result, not doubts) if is_final else UpStatus.INTERMEDIATE
                plan = None if result.plan is None else translation.plan_from(result.plan)
                metrics = {"engine_internal_time": str(result.seconds)}
                logs = _logs(engines.LogLevel.INFO, result.message, *doubts)
                yield engines.PlanGenerationResult(status, plan, self.name, metrics, logs)
        except InputError as error:
            if error.file is None:  # the fault is not in the problem
                raise UPUsageError(f"satplan's params: {error}") from None
            logs = _logs(engines.LogLevel.ERROR, str(error))
            yield engines.PlanGenerationResult(
                UpStatus.UNSUPPORTED_PROBLEM, None, self.name, log_messages=logs
            )

    def _validate(self, problem: Any, plan: Any) -> Any:
        statuses, reasons = engines.ValidationResultStatus, engines.FailedValidationReason
        try:
            translation = Translation(problem)
            models = {m: measured(translation, m) for m in problem.quality_metrics or [None]}
        except InputError as error:
            logs = _logs(engines.LogLevel.ERROR, str(error))
            return engines.ValidationResult(statuses.UNKNOWN, self.name, logs)
        actions, values = translation.actions_of(plan), {}
        for metric, model in models.items():
            replayed = Problem(model).replay(actions)
            step, reason = replayed.failed_step, replayed.reason
            if step is None and len(actions) < len(plan.actions):
                step, reason = len(actions) + 1, translation.foreign(plan.actions[len(actions)])
            legal = actions[: step - 1] if step else actions
            step, reason = _broken_invariant(translation, legal) or (step, reason)
            if reason:
                return engines.ValidationResult(
                    statuses.INVALID,
                    self.name,
                    _logs(engines.LogLevel.INFO, reason),
                    reason=reasons.INAPPLICABLE_ACTION if step else reasons.UNSATISFIED_GOALS,
                    inapplicable_action=plan.actions[step - 1] if step else None,
                )
            if metric is not None:
                value = Fraction(replayed.cost or 0)
                values[metric] = value if value.denominator > 1 else int(value)
        return engines.ValidationResult(statuses.VALID, self.name, [], values or None)


def _broken_invariant(translation: Translation, legal: list[str]) -> tuple[int, str] | None:
    """The first step after which an invariant is false, or 0 for the start, and which it is."""
    world = World(model := translation.model)
    for step in range(len(legal) + 1 if translation.invariants else 0):
        if step:
            world.update(world.changes(*bind_action(model, Notation(), legal[step - 1])))
        for invariant in translation.invariants:
            if not world.holds(invariant, {}):
                return (
                    step,
                    f"{legal[step - 1] if step else 'the start'} breaks {show(invariant, {})}",
                )
    return None


def _improvements(problem: Problem, options: dict[str, Any]) -> Iterator[tuple[Result, bool]]:
    """Results, and whether each is the last. Closing the iterator ends the search."""
    reports: SimpleQueue[Result | None] = SimpleQueue()
    cancel = threading.Event()

    def search() -> Result:
        with cancelled_when(cancel.is_set):
            return solve(problem, progress=reports.put, **options)

    with ThreadPoolExecutor(1) as thread:
        run = thread.submit(search)
        run.add_done_callback(lambda _: reports.put(None))
        try:
            best, sign = None, -1 if problem.model.maximises else 1
            while (partial := reports.get()) is not None:
                if partial.cost is not None and (
                    best is None or sign * Fraction(partial.cost) < best
                ):
                    best = sign * Fraction(partial.cost)
                    yield partial, False
        finally:
            cancel.set()
    yield run.result(), True


def _status(result: Result, is_their_metric: bool) -> Any:
    """Optimal and unsolvable are claimed only of the problem itself, without extra bounds."""
    query = result.query
    is_their_question = not query.is_narrowed and query.objective is Objective.COST
    match result.status:
        case Status.OPTIMAL if is_their_question and is_their_metric:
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
    if "without settling" in message:
        return UpStatus.UNSOLVABLE_INCOMPLETELY
    return UpStatus.MEMOUT if "memory" in message else UpStatus.INTERNAL_ERROR


def _logs(level: Any, *messages: str | None) -> list[Any]:
    return [engines.LogMessage(level, message) for message in messages if message]
