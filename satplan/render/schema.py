"""JSON Schemas, derived from the types that read model files and hold results."""

from pkgutil import resolve_name
from typing import Any

SHAPES = {
    "blocks": "frontends.blocks.model_file:BlocksFile",
    "goap": "frontends.goap.model_file:GoapFile",
    "solve": "results.solution:Result",
    "explain": "results.explanation:Explanation",
    "validate": "results.validation:Validation",
    "check": "results.verdict:Verdict",
    "batch": "results.batch:Row",
}
"""The kinds of model file, then the commands whose JSON is described."""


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
