"""The times of a unified-planning problem: when an action's parts apply, and timed goals."""

from fractions import Fraction
from typing import Any, NamedTuple

from satplan.errors import InputError
from satplan.model import expressions as ex
from satplan.up.formulas import Formulas, Lookups, Scope


class Window(NamedTuple):
    """A condition on each state that lasts for some time between `start` and `end`."""

    condition: ex.Formula
    start: ex.Number
    end: ex.Number | None
    """None includes the final state."""
    is_closed: bool
    """Whether the state just before `start` counts too."""


def timed_goals(source: Any, formulas: Formulas) -> list[Window]:
    windows = []
    for span, goals in source.timed_goals.items():
        condition = ex.junction(True, [formulas.condition(goal, {}) for goal in goals])
        is_endless = span.upper.is_from_end() and not span.upper.delay
        start = absolute_time(source, span.lower)
        end = None if is_endless else absolute_time(source, span.upper)
        windows.append(Window(condition, start, end, not span.is_left_open()))
    return windows


def absolute_time(source: Any, timing: Any) -> Fraction:
    if not timing.is_from_start() or timing.delay < 0:
        raise InputError(f"the time '{timing}' is not supported here", str(source.name))
    return Fraction(timing.delay)


def is_end(source: Any, timing: Any) -> bool:
    """Of a time within an action. The other one is its start."""
    if timing.is_global() or timing.delay:
        raise InputError(f"the time '{timing}' is not supported in an action", str(source.name))
    return bool(timing.is_from_end())


def duration_limits(
    span: Any, formulas: Formulas, scope: Scope, lookups: Lookups
) -> tuple[ex.Relation, ...]:
    signs = [">" if span.is_left_open() else ">=", "<" if span.is_right_open() else "<="]
    is_fixed = span.lower == span.upper and signs == [">=", "<="]
    return tuple(
        ex.Relation(ex.DURATION, sign, formulas.expression(node, scope, lookups))
        for sign, node in zip(["="] if is_fixed else signs, (span.lower, span.upper), strict=False)
    )
