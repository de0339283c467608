"""The web pages: of one result, of one batch run, and of runs side by side.

Their templates escape every value, and load nothing from the network.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import accumulate
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import jinja2

from satplan.commands import files_among
from satplan.commands.check import check
from satplan.commands.explain import explain
from satplan.errors import TooLargeToGround
from satplan.explanation import Explanation
from satplan.frontends.load import Source, path_of
from satplan.problem import Problem
from satplan.render import solve
from satplan.render.explain import amounts, collapsed, why_then
from satplan.render.schedule import bars, brief
from satplan.render.text import Repeat, repeats
from satplan.render.towers import places, towers
from satplan.results import Result, Status
from satplan.results.batch import BatchSummary, Row
from satplan.results.words import action_noun, number, plural
from satplan.runtime.files import guard, write_atomically

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    finalize=lambda value: "" if value is None else value,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["number"] = lambda value: None if value is None else number(value)
_TEMPLATES.filters["plural"] = plural
_TEMPLATES.filters["brief"] = brief

SHORTEST_TIME = 0.001
"""Shorter times count as this, since the plot and the ratio take logarithms."""


def fill(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)


def _write_page(path: str | Path, template: str, **values: Any) -> None:
    with write_atomically(path) as file:
        file.write(fill(template, **values).encode(errors="replace"))


def write_html(result: Result, path: str | Path, *problem: Source, **limits: Any) -> None:
    """Write the page of a result that `solve` gave for `problem`, to step through its plan.

    This explains the plan and checks the result's certificate, each within the limits.
    """
    guard([(path, "page")], files_among(problem))
    explanation = verdict = None
    if result.schedule is not None:
        epsilon = result.query.epsilon
        explanation = explain(*problem, plan=result.schedule, epsilon=epsilon, **limits)
    elif result.plan is not None:
        try:
            explanation = explain(*problem, plan=result.plan, **limits)
        except TooLargeToGround as refusal:
            explanation = Explanation(Status.UNKNOWN, message=f"the task is {refusal.cause}")
    if result.certificate is not None and Path(result.certificate).is_file():
        verdict = check(*problem, certificate=result.certificate, **limits)
    explained = explanation.steps if explanation and explanation.valid else []
    start = towers(result.initial_state or []) if result.kind == "blocks" else None
    if start is None and not result.initial_board:
        steps = collapsed(explained)
    else:  # every move is drawn
        steps = [(Repeat(at, [step.action]), step) for at, step in enumerate(explained, 1)]
    parallel = result.steps or []
    walk: dict[str, Any] = {
        "initial": result.initial_state,
        "changes": [(step.added, step.deleted) for _, step in steps],
        "stops": [0, *(repeat.last for repeat, _ in steps)],
        "blocks": None if start is None else places(start, result.plan or []),
        "boards": result.initial_board and [result.initial_board, *(s.board for _, s in steps)],
    }
    _write_page(
        path,
        "result.html",
        result=result,
        name=", ".join(map(_name, problem)),
        noun=action_noun(result.kind),
        words=solve,
        explanation=explanation,
        steps=steps,
        shows_costs=any(step.cost != 1 for step in explained) or result.cost != result.length,
        parallel_ends=[0, *accumulate(map(len, parallel))],
        parallel=repeats(["  ".join(step) for step in parallel]),
        repeats=repeats,
        amounts=amounts,
        walk=walk,
        verdict=verdict,
        bars=bars(result.schedule or []),
        critical={event.step for event in explanation.critical_path} if explanation else (),
        why_then=why_then,
    )


def _name(source: Source) -> str:
    return source.name if isinstance(source, Problem) else Path(path_of(source) or "a problem").name


class _Comparison(list[Row | None]):
    """A problem's row in each run; None where a run lacks it."""

    @property
    def first(self) -> Row:
        return next(row for row in self if row is not None)

    @property
    def questions(self) -> str:
        """What was asked, as options; for each run if they differ."""
        asked = [row.question for row in self if row is not None]
        return asked[0] if len(set(asked)) == 1 else " / ".join(q or "defaults" for q in asked)

    @property
    def speed_up(self) -> float | None:
        """How many times as fast the second run was, if both answered."""
        match [_seconds(row) for row in self if row is not None and row.is_answered]:
            case [before, after]:
                return before / after
        return None

    @property
    def differs(self) -> bool:
        return len({row and (row.status, row.cost) for row in self}) > 1


def write_batch_page(rows: Iterable[Row], path: str | Path) -> None:
    """Write the page of one run: its totals, a cactus plot and a sortable table."""
    write_comparison_page({"this run": rows}, path)


def write_comparison_page(runs: Mapping[str, Iterable[Row]], path: str | Path) -> None:
    """The same page for named runs, with a line of the table for each problem."""
    listed = {name: list(rows) for name, rows in runs.items()}
    guard([(path, "page")], {file for rows in listed.values() for r in rows for file in r.files})
    lines = _match(list(listed.values()))
    speed_ups = [ratio for line in lines if (ratio := line.speed_up)]
    times = {name: sorted(_seconds(r) for r in listed[name] if r.is_answered) for name in listed}
    _write_page(
        path,
        "batch.html",
        summaries={name: BatchSummary.of(rows) for name, rows in listed.items()},
        times=times,
        statuses=list(Status),
        lines=lines,
        domain_files=Counter(p for p, _ in {(x.first.problem, x.first.domain_file) for x in lines}),
        shared=len(speed_ups),
        speed_up=geometric_mean(speed_ups) if speed_ups else None,
        cactus=_cactus(list(times.values())),
    )


def _seconds(row: Row) -> float:
    return max(row.seconds, SHORTEST_TIME)


def _match(runs: list[list[Row]]) -> list[_Comparison]:
    """Pair rows by problem, so that runs with other options compare too.

    The question tells apart only those rows whose problem occurs more than once in a run.
    """
    counts = [Counter(row.problem for row in rows) for rows in runs]
    repeated = {problem for run in counts for problem in run if run[problem] > 1}
    lines: dict[tuple[tuple[str, ...], int], _Comparison] = {}
    for column, rows in enumerate(runs):
        seen: Counter[tuple[str, ...]] = Counter()
        for row in rows:
            details = (row.question, row.graded_plan or "", row.domain_file or "")
            key = (row.problem, *(details if row.problem in repeated else ()))
            seen[key] += 1
            lines.setdefault((key, seen[key]), _Comparison([None] * len(runs)))[column] = row
    return [lines[key] for key in sorted(lines)]


def _cactus(runs: list[list[float]]) -> dict[str, object] | None:
    """Problems answered against time, on a log scale. Positions are fractions of the axes."""
    if not (times := [time for run in runs for time in run]):
        return None
    low, high = math.floor(math.log10(min(times))), math.floor(math.log10(max(times))) + 1
    most = max(map(len, runs))
    stride = math.ceil(most / 6)
    top = stride * math.ceil(most / stride)

    def across(time: float) -> float:
        return (math.log10(time) - low) / (high - low)

    return {
        "curves": [[(across(time), n / top) for n, time in enumerate(run, 1)] for run in runs],
        "x_ticks": {f"{10**power:g}": across(10**power) for power in range(low, high + 1)},
        "y_ticks": {count: count / top for count in range(0, top + 1, stride)},
    }
