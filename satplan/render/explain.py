"""The answer of `explain` in words."""

from collections.abc import Iterator
from dataclasses import astuple, replace
from fractions import Fraction
from math import ceil

from satplan.explanation import (
    Cause,
    CriticalEvent,
    ExplainedStep,
    Explanation,
    Link,
    Reason,
    Remedy,
    Root,
    Shortage,
    Shortfall,
    Supply,
    Wait,
)
from satplan.render.boards import draw_board, draw_boards
from satplan.render.schedule import brief, chart, exactly
from satplan.render.solve import headline
from satplan.render.text import Repeat, abridged, paragraphs, repeats, sentence
from satplan.results import Result, Status, as_written
from satplan.results.words import action_noun, number, plural

MAX_LISTED = 12
"""Of the facts behind one condition, and of the goals that one step serves."""
_WAITS = {
    Wait.DURATION: "its duration has passed",
    Wait.EPSILON: "epsilon later, since both touch {}",
    Wait.OVER_ALL: "it needs {} over all, which that event sets",
    Wait.RELEASE: "it changes {}, which that action needs over all",
    Wait.OWN_END: "no sooner, or it would end too soon",
}
_CAUSES = {
    Cause.MISSING: "{} does not hold, and no action that can apply makes it true",
    Cause.FORBIDDEN: "{} comes from {}, which is forbidden",
    Cause.USED_UP: "{} has been used up, and no action that can apply gives it back",
    Cause.CIRCLE: "{} need each other, and none of them holds to begin with",
    Cause.NO_OBJECT: "the problem lacks {}",
    Cause.UNDEFINED: "{} has no value in :init, and never gets one",
    Cause.NEVER: "{} never holds",
    Cause.EXCLUSIVE: "{} never hold together",
    Cause.SELF_DEFEATING: "{} comes from {}, whose start undoes what it needs over all",
}


def describe(explanation: Explanation) -> list[str]:
    noun = action_noun(explanation.kind)
    goals = [line for goal in explanation.goals for line in _reason("", goal, noun, 2)]
    return paragraphs(
        [_headline(explanation), *sentence(explanation.message), *sentence(explanation.choice)],
        draw_boards({"start": explanation.initial_board}),
        *(
            list(_step(repeat.numbers, step, noun, explanation.valid is not False))
            for repeat, step in collapsed(explanation.steps)
        ),
        ["At the end:", *goals] if goals and explanation.failed_step is None else [],
        chart(explanation.schedule or []),
        _critical_path(explanation.critical_path),
        why_not(explanation),
    )


def why_not(explanation: Explanation) -> list[str]:
    """The reason for a "no", as lines of plain text."""
    noun, least = action_noun(explanation.kind), explanation.least_makespan
    return paragraphs(
        list(_conflict(explanation)),
        list(_roots(explanation.roots)),
        *(list(_shortfall(shortfall)) for shortfall in explanation.shortfalls),
        _enough(explanation.shortfalls, noun),
        list(map(_shortage, explanation.shortages)),
        [] if least is None else [f"The least makespan is {exactly(least)}."],
        [
            line
            for remedy in explanation.remedies
            for line in (_remedy(remedy, noun), *_missed_by(remedy))
        ],
    )


def why_then(event: CriticalEvent) -> str:
    if event.waits is None:
        return "it waits for no other event" if event.step and event.time else ""
    slack = f"; {brief(event.slack)} later than that demands" if event.slack else ""
    return _WAITS[event.waits].format(event.fact) + slack


def _critical_path(path: list[CriticalEvent]) -> list[str]:
    width = max((len(brief(event.time)) for event in path), default=0)
    lines = [f"  {brief(e.time):>{width}}  {e.event}: {why_then(e)}".rstrip(": ") for e in path]
    return ["The critical path, in which each event waits for the one above:", *lines] * bool(path)


def collapsed(steps: list[ExplainedStep]) -> list[tuple[Repeat, ExplainedStep]]:
    """Each long repeat as one step, which needs what its first round does."""
    return [
        (repeat, _merged(repeat, steps[repeat.first - 1 : repeat.last]))
        for repeat in repeats([step.action for step in steps])
    ]


def _merged(repeat: Repeat, steps: list[ExplainedStep]) -> ExplainedStep:
    net: dict[str, bool] = {}  # a fact that is added and later deleted, or the reverse, drops out
    for step in steps:
        for fact, is_added in (
            dict.fromkeys(step.deleted, False) | dict.fromkeys(step.added, True)
        ).items():
            if net.pop(fact, None) is None:
                net[fact] = is_added
    first_round = steps[: len(repeat.items)]
    return ExplainedStep(
        str(repeat),
        [need for step in first_round for need in step.needs],
        [effect for step in first_round for effect in step.effects],
        [fact for fact in net if net[fact]],
        [fact for fact in net if not net[fact]],
        sorted({later for step in steps for later in step.enables if later > repeat.last}),
        [goal for step in steps for goal in step.achieves],
        list(dict.fromkeys(goal for step in steps for goal in step.serves)),
        as_written(sum(Fraction(step.cost) for step in steps)),
        steps[-1].total,
        steps[-1].board,
    )


def amounts(reason: Reason, noun: str) -> list[str]:
    """For a comparison, a line on each number: its value, and the steps that supplied it."""

    def supplied(supply: Supply) -> str:
        first, last = supply.first, supply.last
        source = f"{noun} {first}" if first == last else f"{noun}s {first}-{last}"
        return f"{'+' * (supply.change > 0)}{number(supply.change)} by {source}"

    lines = []
    for name, value in reason.values.items():
        sources = ", ".join(supplied(each) for each in reason.supplies if each.fluent == name)
        lines.append(f"{name} is {number(value)}{': ' * bool(sources)}{sources}")
    return lines


def _headline(explanation: Explanation) -> str:
    if explanation.status and explanation.valid is None:
        status, plan, cost = explanation.status, explanation.plan, explanation.cost
        query, kind = explanation.query, explanation.kind
        result = Result(status, plan, cost, explanation.length, query=query, kind=kind)
        result = replace(result, maximises=explanation.maximises, makespan=explanation.makespan)
        return headline(result)
    if explanation.valid:
        return (
            f"The plan of {plural(explanation.length or 0, action_noun(explanation.kind))} works."
        )
    step = explanation.failed_step
    return f"The plan fails at step {step}." if step is not None else "The plan misses the goal."


def _step(index: str, step: ExplainedStep, noun: str, is_whole: bool) -> Iterator[str]:
    yield f"{index}. {step.action}"
    for need in step.needs:
        yield from _reason("needs   ", need, noun, 3)
    for effect in step.effects:
        yield f"   {'causes ' if effect.happens else 'avoids '} {effect.effect}, because"
        for reason in effect.because:
            yield from _reason("", reason, noun, 13)
    if step.enables:
        yield f"   enables {noun}{'s' * (len(step.enables) > 1)} {_some([*map(str, step.enables)])}"
    if step.achieves:
        yield f"   meets   {_some(step.achieves, '; ')}"
    if later := [goal for goal in step.serves if goal not in step.achieves]:
        yield f"   serves  {_some(later, '; ')}"
    if is_whole and not step.serves and not step.achieves:
        yield "   serves  no goal"
    yield from (f"   {line}" for line in (draw_board(step.board) if step.board else ()))


def _reason(label: str, reason: Reason, noun: str, indent: int) -> Iterator[str]:
    origin = f"since {noun} {reason.since}" if reason.since else "from the start"
    origin = ("always" if reason.static else origin) + (", because" if reason.because else "")
    yield f"{' ' * indent}{label}{reason.condition}: {origin}"
    indent += len(label) + 2
    yield from (f"{' ' * indent}{line}" for line in amounts(reason, noun))
    for part in reason.because[:MAX_LISTED]:
        yield from _reason("", part, noun, indent)
    if len(reason.because) > MAX_LISTED:
        yield f"{' ' * indent}and {len(reason.because) - MAX_LISTED} more"


def _some(items: list[str], separator: str = ", ") -> str:
    return separator.join(abridged(items, MAX_LISTED, hint=""))


def _conflict(explanation: Explanation) -> Iterator[str]:
    conflict = explanation.conflict
    if conflict is None:
        return
    within = "" if explanation.status is Status.UNSOLVABLE else " within the bounds"
    if not conflict:
        yield "No sequence of actions keeps to the bounds, whatever the goal."
    elif len(conflict) == 1:
        yield f"This goal cannot be met{within}, even by itself:"
    elif explanation.minimal:
        yield f"These goals conflict{within}; drop any one, and the others can be met:"
    else:
        yield f"These goals conflict{within}, and perhaps fewer do:"
    yield from (f"  {goal}" for goal in conflict)


def _chain(chain: list[Link], last: str) -> list[str]:
    below = [*(link.condition for link in chain[1:]), last]
    lines = [
        f"  {condition} comes from {action}, which needs {need}"
        if action
        else f"  {condition} rests on {need}"
        for (condition, action), need in zip(map(astuple, chain), below, strict=False)
    ]
    if (hidden := len(lines) - MAX_LISTED) > 1:
        lines[MAX_LISTED // 2 : -MAX_LISTED // 2] = [f"  ... {hidden} more"]
    return lines


def _roots(roots: list[Root]) -> Iterator[str]:
    """Chains share their upper links, which are shown once."""
    if roots:
        after = _some(roots[0].after, " ")
        yield f"One attempt gets stuck after {after}. From there:" if after else "The cause:"
    lines = (line for root in roots for line in (*_chain(root.chain, root.condition), _end(root)))
    yield from dict.fromkeys(lines)


def _end(root: Root) -> str:
    subject, above = root.condition, [link.condition for link in root.chain]
    if root.cause is Cause.CIRCLE:
        subject = _some([*dict.fromkeys(above[above.index(subject) :])], " and ")
    return f"  {_CAUSES[root.cause].format(subject, root.action)}"


def _shortfall(shortfall: Shortfall) -> Iterator[str]:
    has, enough, short = (number(n) for n in (shortfall.has, shortfall.enough, shortfall.short))
    name, is_less = shortfall.name, Fraction(shortfall.enough) < Fraction(shortfall.has)
    words = ("too early", "too late") if shortfall.is_time else ("short", "too high")
    amount, verb = f"{short} {words[is_less]}", "comes at" if shortfall.is_time else "is"
    if not shortfall.is_exact:
        proved = f": at least {amount}" if shortfall.short else ""
        yield f"{name} {verb} {has}{proved}, and {enough} would do."
    elif is_less or shortfall.is_time:
        yield f"{name} {verb} {has}: {amount}, since {enough} would do."
    else:
        yield f"{name} needs {enough}, has {has}: {amount}."
    chain = shortfall.chain
    yield from _chain(chain[:-1], chain[-1].condition) if chain else ()
    yield from (f"  {link.condition} comes from {link.action}" for link in chain[-1:])
    if shortfall.failure:
        yield f"  with {has}, the plan that works with {enough} fails: {shortfall.failure}"


def _enough(shortfalls: list[Shortfall], noun: str) -> list[str]:
    if not shortfalls:
        return []
    first, these = shortfalls[0], "these changes" if len(shortfalls) > 1 else "this change"
    steps = dict.fromkeys(each.step for each in shortfalls)
    unit = " or ".join("whole numbers" if s == 1 else f"steps of {number(s)}" for s in steps)
    return [
        f"With {these} there is a plan of {plural(len(first.plan), noun)}. Amounts are in {unit}."
    ]


def _missed_by(remedy: Remedy) -> list[str]:
    return [] if remedy.short is None else [f"The bound is {exactly(remedy.short)} short."]


def _shortage(shortage: Shortage) -> str:
    if shortage.stride is not None:
        start, stride = number(shortage.start or 0), number(shortage.stride)
        return f"{shortage.fluent} starts at {start}, and only changes by multiples of {stride}."
    ends = {"below": shortage.least, "above": shortage.most}
    limits = " or ".join(f"{side} {number(end)}" for side, end in ends.items() if end is not None)
    return f"{shortage.fluent} stands in the way{'. It is never ' * bool(limits)}{limits}."


def _remedy(remedy: Remedy, noun: str) -> str:
    option = f"--{remedy.bound.replace('_', '-')}"
    if remedy.bound == "deadline":  # a third cannot be typed
        deadline = as_written(Fraction(ceil(Fraction(remedy.value or 0) * 10**6), 10**6))
        return f"There is a plan with {option} {number(deadline)}."
    if remedy.value is not None:
        return f"There is a plan with {option} {number(remedy.value)}."
    dropped = "any bounds" if remedy.bound == "all" else option
    return f"Without {dropped} there is a plan of {plural(len(remedy.plan), noun)}."
