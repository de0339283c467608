"""The answer of `solve`, in words and as a plan file.

Each sentence claims only what its status proves.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate, pairwise
from pathlib import Path

from satplan.errors import InputError
from satplan.options import Objective
from satplan.render.boards import draw_boards
from satplan.render.schedule import chart, exactly, in_file, plan_lines
from satplan.render.text import (
    abridged,
    describe_check,
    filled,
    numbered,
    paragraphs,
    repeats,
    sentence,
)
from satplan.render.towers import draw_change, towers
from satplan.results import Result, Status, TimedAction, as_written
from satplan.results.words import (
    action_noun,
    describe_bounds,
    in_any_order,
    in_steps,
    number,
    plural,
    with_metric,
)
from satplan.runtime.files import guard, write_atomically

MAX_LISTED_FACTS = 60
_WHY = "For the reason, put 'explain' in place of 'solve'."
_CELL = re.compile(r"\br\d+c\d+\b")


def describe(result: Result) -> list[str]:
    """The answer first, then the plan, the state that it reaches, and how it was found."""
    return paragraphs(
        [headline(result), *caveats(result)],
        _plan(result),
        _final_state(result),
        uniqueness(result),
        [provenance(result)],
        [_WHY] if result.status in (Status.NO_PLAN, Status.UNSOLVABLE) else [],
        [f"The certificate is in {result.certificate}."] if result.certificate else [],
    )


def headline(result: Result) -> str:
    bounds = describe_bounds(result.query, result.kind)
    match result.status:
        case Status.ERROR:
            return f"Error: {result.message}"
        case Status.UNSOLVABLE:
            return "No: the goal cannot be reached by any plan."
        case Status.NO_PLAN:
            return f"No: there is no plan{bounds}."
        case Status.UNKNOWN:
            return f"Unknown: it is not settled whether there is a plan{bounds}."
    if result.length == 0:
        return "Yes: the goal already holds, so the plan is empty."
    return f"Yes: {_size(result)}{_claim(result)}."


def caveats(result: Result) -> list[str]:
    """The limit that ended the run, and what had been proved by then."""
    lines = [] if result.status is Status.ERROR else sentence(result.message)
    if result.status in (Status.FEASIBLE, Status.UNKNOWN) and _has_bound(result):
        plans = "plan within the bounds" if result.query.is_narrowed else "plan"
        lines.append(f"Every {plans} has {_bound(result)}.")
    return lines


def provenance(result: Result) -> str:
    if result.status is Status.UNKNOWN or not result.engine:
        return f"Took {result.seconds:.2f} s."
    found = f"Answered by {result.engine} in {result.seconds:.2f} s."
    if result.schedule is not None and result.checked_by == "replay":  # not the lower bound
        return f"{found} The replay confirms the plan."
    return " ".join([found, *describe_check(result.cross_check, result.checked_by)])


def describe_progress(partial: Result) -> str:
    """A line on a run that is still going."""
    parts = [f"horizon {partial.attempts[-1].horizon}"] if partial.attempts else []
    if _has_bound(partial):
        parts.append(f"every plan has {_bound(partial)}")
    parts.append("no plan yet" if partial.plan is None else f"best so far {_size(partial)}")
    return "; ".join(filter(None, [*parts, partial.message]))


def _size(result: Result) -> str:
    size = plural(result.length or 0, action_noun(result.kind))
    if result.query.objective is Objective.STEPS and result.steps is not None:
        size += in_steps(len(result.steps))
    plain = result.length if result.makespan is None else result.makespan
    if result.makespan is not None:
        size += f" with makespan {exactly(result.makespan)}"
    if result.maximises:
        size += "," * (result.makespan is not None) + with_metric(result.cost)
    elif result.cost is not None and (result.cost != plain or _has_timed_metric(result)):
        size += f" at cost {number(result.cost)}"
    return size


def _has_timed_metric(result: Result) -> bool:
    """Without a metric, the objective of a timed plan has become the makespan."""
    return result.makespan is not None and result.query.objective is Objective.COST


def _has_bound(result: Result) -> bool:
    return result.lower_bound is not None and (result.maximises or result.lower_bound != 0)


def _bound(result: Result) -> str:
    """What is proved of the objective, with its unit."""
    value = result.lower_bound or 0
    if result.query.objective is Objective.STEPS:
        return f"at least {plural(value, 'parallel step')}"
    if result.query.objective is Objective.MAKESPAN:
        return f"a makespan of at least {exactly(value)}"
    if result.query.objective is Objective.LENGTH or result.kind == "blocks":
        return f"at least {plural(value, action_noun(result.kind))}"
    return f"{'a metric of at most' if result.maximises else 'a cost of at least'} {number(value)}"


def _claim(result: Result) -> str:
    """What is proved about better plans. An optimum is one only among the plans asked for."""
    query = result.query
    if query.objective is Objective.NONE:
        return ""
    if query.objective is Objective.COST and query.exact_cost is not None:
        return ", exactly as asked"
    if result.status is not Status.OPTIMAL:
        return ", but a better plan may exist"
    # An upper bound on what is minimised hides no better plan, so it needs no mention.
    if query.objective is Objective.STEPS:
        better = "has fewer steps"
    elif query.objective is Objective.MAKESPAN:
        better, query = "ends sooner", replace(query, deadline=None)
    elif result.kind == "blocks":  # where cost is length
        better, query = "is shorter", replace(query, at_most=None, max_cost=None)
    elif query.objective is Objective.LENGTH:
        better, query = "is shorter", replace(query, at_most=None)
    elif result.maximises:
        better = "has a higher one"
    else:
        better, query = "is cheaper", replace(query, max_cost=None)
    if better == "is shorter" and query.exactly is not None:
        return ", exactly as asked"
    return f", and no plan{describe_bounds(query, result.kind)} {better}"


def _plan(result: Result) -> list[str]:
    if result.schedule is not None:
        pairs = zip(result.schedule, prices(result), strict=False)
        priced = [replace(step, action=f"{step.action}  ; {price}") for step, price in pairs]
        return [*chart(priced or result.schedule), *price_note(result)]
    items = result.plan or []
    ends: Sequence[int] = range(len(items) + 1)
    if result.query.objective is Objective.STEPS and result.steps:
        items = ["  ".join(step) for step in result.steps]
        ends = [0, *accumulate(map(len, result.steps))]
    remarks = prices(result, (ends[row.last] for row in repeats(items)))
    return [*numbered(items, remarks), *price_note(result)]


def prices(result: Result, ends: Iterable[int] | None = None) -> list[str]:
    """The cost of each action, or of the actions up to each of these, with the running total.

    Nothing if the cost just counts the actions.
    """
    costs = result.costs
    if not costs or (set(costs) == {1} and result.cost == len(costs)):
        return []
    totals = list(accumulate((Fraction(cost) for cost in costs), initial=_unpriced(result)))
    marks = [totals[0], *(totals[1:] if ends is None else (totals[end] for end in ends))]
    verb = "adds" if result.maximises else "cost"
    return [
        f"{verb} {number(as_written(total - before))}, total {number(as_written(total))}"
        for before, total in pairwise(marks)
    ]


def price_note(result: Result) -> list[str]:
    if not result.costs or not (rest := _unpriced(result)):
        return []
    source = "the metric's value " + (
        "without the actions' effects" if result.makespan else "at the start"
    )
    return [f"The totals include {number(as_written(rest))}, {source}."]


def _unpriced(result: Result) -> Fraction:
    costs = Counter(result.costs)
    return Fraction(result.cost or 0) - sum(Fraction(cost) * n for cost, n in costs.items())


def _final_state(result: Result) -> list[str]:
    facts = result.final_state
    if facts is None:
        return draw_boards({"start": result.initial_board})
    if result.final_board:  # it shows the variables of cells, and those that hold a cell
        rest = filled(abridged([f for f in facts if not _CELL.search(f)], MAX_LISTED_FACTS), "  ")
        boards = draw_boards({"start": result.initial_board, "end": result.final_board})
        return paragraphs(boards, ["Final state, besides:", *rest] if rest else [])
    if result.kind == "blocks":
        end = towers(facts)
        size = f"{plural(sum(map(len, end)), 'block')} in {plural(len(end), 'tower')}"
        drawing = draw_change(towers(result.initial_state or []), end)
        return [f"Final state: {size}", *filled(facts), "", *drawing]
    return ["Final state:", *filled(abridged(facts, MAX_LISTED_FACTS) or ["nothing holds"], "  ")]


def uniqueness(result: Result) -> list[str]:
    if result.unique is None:
        return []
    if result.unique:
        return [f"It is unique: no other plan is as good{in_any_order(result.unordered)}."]
    return ["It is not unique. This plan is as good:", *numbered(result.alternative or [])]


def describe_as_popf(result: Result) -> list[str]:
    """PlanSys2 and ROSPlan find a plan by POPF's two headings, and stumble over blank lines."""
    remarks = [f"; {line}" for line in (headline(result), *caveats(result))]
    if result.plan is None:
        return remarks
    gap = result.query.epsilon
    in_turn = [TimedAction(gap * index, action) for index, action in enumerate(result.plan)]
    steps = plan_lines(result.schedule or in_turn)
    return [*remarks, ";;;; Solution Found", f"; Time {result.seconds:.2f}", *steps]


def write_plan(result: Result, path: str | Path) -> None:
    """Write the plan in the IPC's format, which VAL reads: an action a line, then the cost."""
    if result.plan is None or result.cost is None:
        raise InputError(f"a result that is {result.status} has no plan to write", str(path))
    guard([(path, "plan")])
    lines = [*result.plan, f"; cost = {number(result.cost)}", ""]
    if result.schedule is not None:
        lines[: len(result.plan)] = plan_lines(result.schedule)
        lines.insert(-1, f"; makespan = {in_file(result.makespan or 0)}")
    with write_atomically(path) as file:
        file.write("\n".join(lines).encode())
