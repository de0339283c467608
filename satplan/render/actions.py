"""The answer of `action_usage` in words."""

from satplan.commands.actions import ActionUsage
from satplan.render.solve import headline
from satplan.render.text import abridged, describe_check, filled, paragraphs, sentence
from satplan.results import Result
from satplan.results.words import action_noun, describe_bounds, in_steps, plural, with_metric

MAX_LISTED = 200


def describe(usage: ActionUsage) -> list[str]:
    groups = {
        "In every plan": usage.always,
        "In some plans": usage.sometimes,
        "In no plan": usage.never,
        "Undecided": usage.undecided,
    }
    total = sum(map(len, groups.values()))
    notes = sentence(usage.message) + describe_check(usage.cross_check, usage.checked_by)
    if not total:
        first = headline(Result(usage.status, length=0, query=usage.query, kind=usage.kind))
        return [first, *notes]
    actions = plural(total, action_noun(usage.kind))
    bounds = describe_bounds(usage.query, usage.kind) + in_steps(usage.steps)
    bounds += with_metric(usage.metric)
    verb = "is" if len(usage.always) == 1 else "are"
    always = f"{len(usage.always)} {verb} in every plan{bounds}"
    first = f"Of {actions}, {always}, and {len(usage.never)} in none."
    if usage.undecided:
        first = f"Unknown: {len(usage.undecided)} of {actions} undecided for the plans{bounds}."
    listed = {title: filled(abridged(names, MAX_LISTED)) for title, names in groups.items()}
    blocks = ([f"{title}:", *lines] for title, lines in listed.items() if lines)
    return paragraphs([first, *notes], *blocks)
