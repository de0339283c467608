"""The answer of `plans`, in words and as JSON."""

from satplan.render.prose import in_steps, sentence
from satplan.render.solution import headline
from satplan.render.text import action_noun, describe_bounds, number, numbered, plural
from satplan.results.ranked_plan import ListingState, RankedPlan
from satplan.results.solution import Result, Status


def describe_ranked_plan(plan: RankedPlan, kind: str | None) -> list[str]:
    cost = "" if plan.cost == plan.length else f" at cost {number(plan.cost)}"
    title = (
        f"Plan {plan.rank}: {plural(plan.length, action_noun(kind))}{cost}{in_steps(plan.steps)}"
    )
    return [title, *numbered(plan.plan), ""]


def describe_ending(listed: int, state: ListingState, unordered: bool) -> list[str]:
    if not listed:
        first = headline(Result(state.status, query=state.query, kind=state.kind))
        return [first, *sentence(state.message)]
    plans = (
        plural(listed, "plan") + describe_bounds(state.query, state.kind) + in_steps(state.steps)
    )
    plans += ", leaving out reorderings" * unordered
    if state.status is Status.UNKNOWN:
        return [f"Unknown: stopped after {plans}.", *sentence(state.message)]
    if state.complete:
        return [f"That is all: {plans}."]
    return [f"Listed {plans}. No other is better; raise --limit to look for more."]


def listing_to_json(plans: list[RankedPlan], state: ListingState) -> str:
    """The best plan is also given under the keys that `solve` uses."""
    from satplan.render.json import to_json

    best = {key: getattr(plans[0], key) for key in ("plan", "cost", "length")} if plans else {}
    return to_json({**vars(state), **best, "plans": plans})
