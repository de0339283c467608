"""A plan that has been read, and the times of its steps."""

import re
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from satplan.errors import InputError
from satplan.model.calls import Notation
from satplan.model.replay import Validation, bind_action
from satplan.model.schemas import Model
from satplan.model.world import Inapplicable, World
from satplan.problem import Problem
from satplan.results import Cost, TimedAction, as_written

_EXAMPLE = "0.000: (boil small) [2.000]"
_DURATION = re.compile(r"\)\s*+\[\s*+(?:D:)?([^\];]*+)")  # LPG's log has [D:2.00; C:1.00]
_NUMBER = re.compile(r"-?(\d++\.?\d*+|\.\d++)([eE][+-]?\d{1,2})?", re.ASCII)
_MAX_CHARACTERS = 100


class WrittenPlan(NamedTuple):
    actions: list[str]
    """Each as `(name argument ...)`, in the order in which they start."""
    starts: list[Decimal] | None = None
    """The time of each action, if the plan gives times. Actions at one time are simultaneous."""
    schedule: list[TimedAction] | None = None
    """In place of `starts`, for a problem with durative actions or timed literals."""
    says_no_plan: bool = False
    """Whether the answer is that no plan exists. It then has no actions."""
    choice: str | None = None
    """If the text has several lists that differ: which was taken, and by what rule."""

    @staticmethod
    def timed(steps: list[TimedAction]) -> "WrittenPlan":
        schedule = sorted(steps, key=lambda step: step.start)
        return WrittenPlan([step.action for step in schedule], None, schedule)

    def replay(self, problem: Problem, epsilon: Decimal) -> Validation:
        if self.schedule is None:
            return problem.replay(self.actions, self.starts)
        return problem.replay_timed(self.schedule, epsilon)


class TimedSteps:
    """Reads starts and durations. A `ValueError` says what is wrong with one."""

    def __init__(self, model: Model) -> None:
        self._model, self._start = model, World(model)

    def of_line(self, start: str | None, action: str, line: str) -> TimedAction:
        if start is None:
            raise ValueError(f"this problem needs a plan with times, such as {_EXAMPLE}")
        duration = _DURATION.search(line.partition(";")[0])
        return self._step(start, action, duration and duration[1].strip())

    def of_item(self, item: object) -> TimedAction:
        """A `TimedAction`, or its JSON."""
        keys = vars(item) if isinstance(item, TimedAction) else item
        if not (isinstance(keys, Mapping) and isinstance(keys.get("action"), str)):
            raise ValueError("this problem needs a schedule: each step's start, action, duration")
        return self._step(keys.get("start"), keys["action"], keys.get("duration"))

    def _step(self, start: object, action: str, duration: object) -> TimedAction:
        lasts = self._fixed(action) if duration is None else _number(duration, "duration")
        return TimedAction(_number(start, "start"), action, lasts)

    def _fixed(self, action: str) -> Cost:
        try:
            schema, binding = bind_action(self._model, Notation(), action)
            if schema.name not in self._model.durative:
                return 0
            if (fixed := self._model.fixed_duration(schema.name)) is not None:
                return as_written(self._start.number(fixed, binding))
        except (InputError, Inapplicable):
            return 0  # the replay says what is wrong with the action
        raise ValueError(f"the duration of {action} is not fixed, so give it, as in {_EXAMPLE}")


def _number(value: object, what: str) -> Cost:
    """A decimal keeps its places, which tell the replay whether it may be rounded."""
    if isinstance(value, Fraction):
        return value
    if len(text := str(value)) > _MAX_CHARACTERS or not _NUMBER.fullmatch(text):
        raise ValueError(f"the {what} must be a number such as 2.5, not {text[:20]!r}")
    return Decimal(text)
