"""JSON Schemas, derived from the types that read model files and hold results."""

import json
from dataclasses import dataclass, is_dataclass
from typing import Any

import msgspec

from satplan.commands import command_names, public_function
from satplan.commands.plans import ListingState, RankedPlan
from satplan.frontends.blocks import BlocksFile
from satplan.frontends.goap.model_file import GoapFile
from satplan.results.batch import Row


@dataclass(frozen=True, kw_only=True)
class ListedPlans(ListingState):
    """The plans, best first, and how far the listing came."""

    plans: list[RankedPlan]


def shapes() -> dict[str, Any]:
    """The type behind each kind of model file, and behind each command's JSON."""
    returned = {name: public_function(name).__annotations__["return"] for name in command_names()}
    others = {"blocks": BlocksFile, "goap": GoapFile, "plans": ListedPlans, "batch": Row}
    return {name: shape for name, shape in returned.items() if is_dataclass(shape)} | others


def json_schema(name: str) -> dict[str, Any]:
    """The schema of a model file of this kind, or of this command's JSON."""
    schema = json.loads(json.dumps(msgspec.json.schema(shapes()[name])), object_hook=_as_written)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _as_written(part: dict[str, Any]) -> dict[str, Any]:
    """msgspec would write a `Decimal` as a string, but `to_json` writes a number."""
    return {"type": "number"} if part.get("format") == "decimal" else part
