"""The answer of `action_usage` in words."""

from satplan.commands.actions import ActionUsage
from satplan.render.solve import headline
from satplan.render.text import (
    action_noun,
    describe_bounds,
    filled,
    in_steps,
    paragraphs,
    plural,
    sentence,
)
from satplan.results import Result

MAX_LISTED = 200


def describe(usage: ActionUsage) -> list[str]:
    groups = {
        "In every plan": usage.always,
        "In some plans": usage.sometimes,
        "In no plan": usage.never,
        "Undecided": usage.undecided,
    }
    total = sum(map(len, groups.values()))
    if not total:
        first = headline(Result(usage.status, length=0, query=usage.query, kind=usage.kind))
        return [first, *sentence(usage.message)]
    actions, bounds = (
        plural(total, action_noun(usage.kind)),
        describe_bounds(usage.query, usage.kind) + in_steps(usage.steps),
    )
    verb = "is" if len(usage.always) == 1 else "are"
    always = f"{len(usage.always)} {verb} in every plan{bounds}"
    first = f"Of {actions}, {always}, and {len(usage.never)} in none."
    if usage.undecided:
        first = f"Unknown: {len(usage.undecided)} of {actions} undecided for the plans{bounds}."
    return paragraphs(
        [first, *sentence(usage.message)],
        *([f"{title}:", *_listed(names)] for title, names in groups.items() if names),
    )


def _listed(names: list[str]) -> list[str]:
    more = len(names) - MAX_LISTED
    return filled(names[:MAX_LISTED] + [f"and {more} more (--json lists all)"] * (more > 0))
