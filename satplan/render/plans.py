"""The answer of `plans`, in words and as JSON."""

from satplan.commands.plans import Listing, ListingState, RankedPlan
from satplan.render.solve import headline
from satplan.render.text import describe_check, numbered, sentence
from satplan.results import Result, Status
from satplan.results.words import (
    action_noun,
    describe_bounds,
    in_any_order,
    in_steps,
    number,
    plural,
    with_metric,
)


def describe_ranked_plan(plan: RankedPlan, kind: str | None) -> list[str]:
    cost = "" if plan.cost == plan.length else f" at cost {number(plan.cost)}"
    size = plural(plan.length, action_noun(kind))
    return [f"Plan {plan.rank}: {size}{cost}{in_steps(plan.steps)}", *numbered(plan.plan), ""]


def describe_ending(listed: int, state: ListingState, unordered: bool) -> list[str]:
    check = describe_check(state.cross_check, state.checked_by)
    if not listed:
        first = headline(Result(state.status, query=state.query, kind=state.kind))
        return [first, *sentence(state.message), *check]
    bounds = (
        describe_bounds(state.query, state.kind) + in_steps(state.steps) + with_metric(state.metric)
    )
    plans = plural(listed, "plan") + bounds + in_any_order(unordered)
    if state.status is Status.UNKNOWN:
        return [f"Unknown: stopped after {plans}.", *sentence(state.message), *check]
    if state.complete:
        return [f"That is all: {plans}.", *check]
    return [f"Listed {plans}. No other is better; raise --limit to look for more.", *check]


def listing_to_json(listing: Listing) -> str:
    """The best plan is also given under the keys that `solve` uses.

    Each plan is encoded as it comes, so that little work is left when a time limit strikes.
    """
    from satplan.render.json import to_json

    best: dict[str, object] = {}
    encoded = []
    for found in listing:
        best = best or {key: getattr(found, key) for key in ("plan", "cost", "length")}
        encoded.append(to_json(found))
    others = to_json({**vars(listing.state), **best}).removesuffix("}")
    return f'{others}, "plans": [{", ".join(encoded)}]}}'
