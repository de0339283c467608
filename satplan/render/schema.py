"""JSON Schemas, derived from the types that read model files and hold results."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from satplan.results.ranked_plan import ListingState, RankedPlan

SHAPES = {
    "blocks": "frontends.blocks.model_file:BlocksFile",
    "goap": "frontends.goap.model_file:GoapFile",
    "solve": "results:Result",
    "count": "results.count:Count",
    "plans": "render.schema:Listing",
    "actions": "results.usage:ActionUsage",
    "explain": "results.explanation:Explanation",
    "validate": "model.plans:Validation",
    "check": "results.verdict:Verdict",
    "batch": "results.batch:Row",
}
"""The kinds of model file, then the commands whose JSON is described."""


@dataclass(frozen=True, kw_only=True)
class Listing(ListingState):
    """The plans, best first, and how far the listing came."""

    plans: list[RankedPlan]


def json_schema(name: str) -> dict[str, Any]:
    """The schema of a model file of this kind, or of this command's JSON."""
    import msgspec

    schema = _with_decimals_as_numbers(msgspec.json.schema(resolve_name(f"satplan.{SHAPES[name]}")))
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _with_decimals_as_numbers(part: Any) -> Any:
    """msgspec would write a `Decimal` as a string, but `to_json` writes a number."""
    if isinstance(part, list):
        return [_with_decimals_as_numbers(item) for item in part]
    if not isinstance(part, dict):
        return part
    if part.get("format") == "decimal":
        return {"type": "number"}
    return {key: _with_decimals_as_numbers(value) for key, value in part.items()}
