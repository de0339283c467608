"""JSON Schemas, derived from the types that read model files and hold results."""

from dataclasses import dataclass, is_dataclass
from pkgutil import resolve_name
from typing import Any

from satplan.commands import command_names, public_function
from satplan.commands.plans import ListingState, RankedPlan

_OTHER_SHAPES = {
    "blocks": "frontends.blocks:BlocksFile",
    "goap": "frontends.goap.model_file:GoapFile",
    "plans": "render.schema:ListedPlans",
    "batch": "results.batch:Row",
}
"""Those that are not just what a command's function returns."""


@dataclass(frozen=True, kw_only=True)
class ListedPlans(ListingState):
    """The plans, best first, and how far the listing came."""

    plans: list[RankedPlan]


def shapes() -> dict[str, Any]:
    """The type behind each kind of model file, and behind each command's JSON."""
    returned = {name: public_function(name).__annotations__["return"] for name in command_names()}
    others = {name: resolve_name(f"satplan.{path}") for name, path in _OTHER_SHAPES.items()}
    return {name: shape for name, shape in returned.items() if is_dataclass(shape)} | others


def json_schema(name: str) -> dict[str, Any]:
    """The schema of a model file of this kind, or of this command's JSON."""
    import msgspec

    schema = _with_decimals_as_numbers(msgspec.json.schema(shapes()[name]))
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
