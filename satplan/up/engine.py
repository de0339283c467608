"""The one-shot planner, anytime planner and plan validator."""

from collections.abc import Callable, Iterator
from typing import IO, Any
from warnings import warn

from unified_planning import engines
from unified_planning.engines import PlanGenerationResultStatus as UpStatus
from unified_planning.engines import mixins
from unified_planning.exceptions import UPUsageError
from unified_planning.model import ProblemKind
from unified_planning.plans import PlanKind

from satplan.errors import InputError, did_you_mean
from satplan.options import SHARED, Objective
from satplan.render.solve import headline
from satplan.up.answers import answers
from satplan.up.metrics import measured
from satplan.up.translation import FEATURES, Translation
from satplan.up.validation import replay_schedule, replay_sequence

_METRICS = {"PLAN_LENGTH", "ACTIONS_COST", "FINAL_VALUE", "MAKESPAN"}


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
        has_two_metrics = len(problem_kind.features & _METRICS) > 1
        return bool(problem_kind <= SatplanEngine.supported_kind()) and not has_two_metrics

    @staticmethod
    def supports_plan(plan_kind: Any) -> bool:
        return bool(plan_kind in (PlanKind.SEQUENTIAL_PLAN, PlanKind.TIME_TRIGGERED_PLAN))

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
        *_, final = self._results(problem, timeout, output_stream, self.optimality_metric_required)
        return final

    def _get_solutions(
        self, problem: Any, timeout: float | None = None, output_stream: IO[str] | None = None
    ) -> Iterator[Any]:
        return self._results(problem, timeout, output_stream, True)

    def _results(
        self, problem: Any, timeout: float | None, output_stream: IO[str] | None, is_patient: bool
    ) -> Iterator[Any]:
        """Each better plan as it is found, then the final result."""
        objective = Objective.COST if problem.quality_metrics else Objective.NONE
        options = {"objective": objective, **self._options}
        if timeout is not None:
            options["time_limit"] = timeout
        if options.get("time_limit") == 0 or (timeout or 0) < 0:
            yield engines.PlanGenerationResult(UpStatus.TIMEOUT, None, self.name)
            return
        try:
            translation = Translation(problem)
            for result, status, notes, scale in answers(translation, options, is_patient):
                if output_stream is not None:
                    note = f" Costs are multiplied by {scale}." * (scale != 1)
                    print(headline(result) + note, file=output_stream)
                plan = None if result.plan is None else translation.plan_from(result)
                metrics = {"engine_internal_time": str(result.seconds)}
                logs = _logs(engines.LogLevel.INFO, result.message, *notes)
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
            is_timed = plan.kind == PlanKind.TIME_TRIGGERED_PLAN
            if translation.is_timed and not is_timed:
                raise InputError("a temporal problem needs a time-triggered plan")
            metrics = problem.quality_metrics or [None]
            models = {metric: measured(translation, metric, is_timed) for metric in metrics}
        except InputError as error:
            logs = _logs(engines.LogLevel.ERROR, str(error))
            return engines.ValidationResult(statuses.UNKNOWN, self.name, logs)
        steps = [step for _, step, _ in plan.timed_actions] if is_timed else plan.actions
        replay, values = replay_schedule if is_timed else replay_sequence, {}
        for metric, model in models.items():
            step, reason, value = replay(translation, model, plan)
            if reason:
                return engines.ValidationResult(
                    statuses.INVALID,
                    self.name,
                    _logs(engines.LogLevel.INFO, reason),
                    reason=reasons.INAPPLICABLE_ACTION if step else reasons.UNSATISFIED_GOALS,
                    inapplicable_action=steps[step - 1] if step else None,
                )
            if metric is not None:
                values[metric] = value if value.denominator > 1 else int(value)
        return engines.ValidationResult(statuses.VALID, self.name, [], values or None)


def _logs(level: Any, *messages: str | None) -> list[Any]:
    return [engines.LogMessage(level, message) for message in messages if message]
