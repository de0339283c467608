"""A schedule as a Gantt chart, and as the lines of a plan file."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from math import ceil, floor
from shutil import get_terminal_size
from textwrap import TextWrapper
from typing import NamedTuple

from satplan.render.text import WIDTH
from satplan.results import WRITTEN_DECIMALS, Cost, TimedAction, as_written
from satplan.results.words import number

NARROWEST_TRACK, WIDEST_TRACK = 12, 60
ROWS_PER_AXIS = 40


class Bar(NamedTuple):
    step: TimedAction
    start: str
    end: str
    left: Fraction
    right: Fraction
    """These two are shares of the makespan."""


def bars(schedule: Sequence[TimedAction]) -> list[Bar]:
    spans = [(Fraction(s.start), Fraction(s.start) + Fraction(s.duration)) for s in schedule]
    whole = max((end for _, end in spans), default=0) or 1
    return [
        Bar(step, brief(start), brief(end), start / whole, end / whole)
        for step, (start, end) in zip(schedule, spans, strict=True)
    ]


def brief(time: Cost) -> str:
    """For people: a time that is no finite decimal is cut to three places, and marked."""
    exact = as_written(Fraction(time))
    return f"~{_rounded(exact, 3)}" if isinstance(exact, Fraction) else number(exact)


def exactly(time: Cost) -> str:
    return f"{number(time)} ({brief(time)})" if isinstance(time, Fraction) else number(time)


def chart(schedule: Sequence[TimedAction]) -> list[str]:
    """The bars come first, so that they line up however long the names are."""
    if not (rows := bars(schedule)):
        return []
    cells = [("start", "end", "action"), *((b.start, b.end, b.step.action) for b in rows)]
    first, second = (max(len(row[column]) for row in cells) for column in (0, 1))
    heading, *labels = (f"{a:>{first}}  {b:>{second}}  {action}" for a, b, action in cells)
    room = get_terminal_size((WIDTH, 0)).columns - len("  ||  ")
    width = min(
        WIDEST_TRACK, max(NARROWEST_TRACK, room // 3, room - max(map(len, [heading, *labels])))
    )
    fitted = TextWrapper(max(room - width, 20), break_on_hyphens=False).wrap
    axis = f"  0 {max(rows, key=lambda bar: bar.right).end:>{width}}  {fitted(heading)[0]}"
    lines = []
    for index, (bar, label) in enumerate(zip(rows, labels, strict=True)):
        left = min(floor(bar.left * width + Fraction(1, 2)), width - 1)
        size = max(1, ceil(bar.right * width - Fraction(1, 2)) - left)
        track = "." * left + ("#" * size if bar.step.duration else "*")
        text, *more = fitted(label)
        lines += [axis] * (index % ROWS_PER_AXIS == 0)
        lines += [f"  |{track:.<{width}}|  {text}", *(" " * (width + 6) + part for part in more)]
    return lines


def plan_lines(schedule: Sequence[TimedAction]) -> list[str]:
    """Even an instantaneous action has a duration, since PlanSys2 and ROSPlan look for one."""
    return [f"{in_file(s.start)}: {s.action} [{in_file(s.duration)}]" for s in schedule]


def in_file(time: Cost) -> str:
    """With three places or more. All of them are filled if it had to be rounded."""
    exact = Fraction(time)
    enough = (n for n in range(3, WRITTEN_DECIMALS) if (exact * 10**n).denominator == 1)
    return _rounded(exact, next(enough, WRITTEN_DECIMALS))


def _rounded(time: Fraction, places: int) -> str:
    return number(Decimal(f"{round(time * 10**places)}e-{places}"))
