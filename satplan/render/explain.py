"""The answer of `explain` in words."""

from collections.abc import Iterator

from satplan.explanation import ExplainedStep, Explanation, Reason, Remedy
from satplan.render.solve import headline
from satplan.render.text import abridged, paragraphs, sentence
from satplan.results import Result, Status
from satplan.results.words import action_noun, number, plural

MAX_LISTED = 12
"""Of the facts behind one condition, and of the goals that one step serves."""


def describe(explanation: Explanation) -> list[str]:
    noun = action_noun(explanation.kind)
    goals = [line for goal in explanation.goals for line in _reason("", goal, noun, 2)]
    return paragraphs(
        [_headline(explanation), *sentence(explanation.message)],
        *(
            list(_step(index, step, noun, explanation.valid is not False))
            for index, step in enumerate(explanation.steps, 1)
        ),
        ["At the end:", *goals] if goals and explanation.failed_step is None else [],
        list(_conflict(explanation)),
        [_remedy(remedy, noun) for remedy in explanation.remedies],
    )


def _headline(explanation: Explanation) -> str:
    if explanation.status and explanation.valid is None:
        status, plan, cost = explanation.status, explanation.plan, explanation.cost
        query, kind = explanation.query, explanation.kind
        return headline(Result(status, plan, cost, explanation.length, query=query, kind=kind))
    if explanation.valid:
        return f"The plan of {plural(len(explanation.steps), action_noun(explanation.kind))} works."
    step = explanation.failed_step
    return f"The plan fails at step {step}." if step else "The plan misses the goal."


def _step(index: int, step: ExplainedStep, noun: str, is_whole: bool) -> Iterator[str]:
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


def _reason(label: str, reason: Reason, noun: str, indent: int) -> Iterator[str]:
    origin = f"since {noun} {reason.since}" if reason.since else "from the start"
    origin = ("always" if reason.static else origin) + (", because" if reason.because else "")
    yield f"{' ' * indent}{label}{reason.condition}: {origin}"
    indent += len(label) + 2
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
    actor = "allowed action" if explanation.query.forbid else "action"
    if explanation.unachievable == conflict != []:
        yield f"It is false at the start, and no {actor} that can ever apply makes it true."
    elif explanation.unachievable:
        facts = _some(explanation.unachievable, "; ")
        yield f"It depends on what no {actor} that can ever apply makes true: {facts}"


def _remedy(remedy: Remedy, noun: str) -> str:
    option = f"--{remedy.bound.replace('_', '-')}"
    if remedy.value is not None:
        return f"There is a plan with {option} {number(remedy.value)}."
    dropped = "any bounds" if remedy.bound == "all" else option
    return f"Without {dropped} there is a plan of {plural(len(remedy.plan), noun)}."
