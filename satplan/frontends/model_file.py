"""What blocks and GOAP files share: TOML or JSON in, and errors that name a key and a line."""

import json
import re
import tomllib
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, TypeVar

from satplan.errors import InputError, did_you_mean, error_at_offset

_Shape = TypeVar("_Shape")


def decode(text: str, path: str) -> dict[str, Any]:
    """The file's keys and values. Numbers with a fraction become exact `Decimal`s."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        table: dict[str, Any] = {}
        for key, value in pairs:
            if key in table:
                raise error_at(f"the key '{key}' is given twice", path, text, [key, key])
            table[key] = value
        return table

    try:
        if path.lower().endswith(".json") or text.lstrip().startswith("{"):
            data = json.loads(text, parse_float=Decimal, object_pairs_hook=unique)
        else:
            data = tomllib.loads(text, parse_float=Decimal)
    except json.JSONDecodeError as error:
        cause = f"not valid JSON: {error.msg}"
        raise error_at_offset(cause, path, text, error.pos) from None
    except tomllib.TOMLDecodeError as error:
        raise _toml_error(str(error), path, text) from None
    except RecursionError:
        raise InputError("the file is nested too deeply", path) from None
    except (ValueError, ArithmeticError):
        raise InputError("a number in the file is too large", path) from None
    if not isinstance(data, dict):
        raise InputError("a model file must be one object, with a key 'kind'", path, 1)
    if "\ufffd" in text and "\ufffd" in str(data):  # two names could have become one
        cause = "the file is not UTF-8 text; save it as UTF-8"
        raise error_at_offset(cause, path, text, text.index("\ufffd"))
    return data


def convert(data: dict[str, Any], shape: type[_Shape], path: str, text: str) -> _Shape:
    """Check `data` against a msgspec type."""
    import msgspec

    try:
        return msgspec.convert(data, shape)
    except msgspec.ValidationError as error:
        cause, _, place = str(error).partition(" - at `")
    keys = re.findall(r"\.([^.\[`]+)", place)
    cause = cause[0].lower() + cause[1:].replace("`", "'")
    if unknown := re.search(r"unknown field '(.*)'", cause):
        known = () if keys else getattr(shape, "__struct_encode_fields__", ())
        cause = f"unknown key '{unknown[1]}'{did_you_mean(unknown[1], known)}"
        raise error_at(cause, path, text, [*keys, unknown[1]])
    cause = cause.replace("object missing required field", "missing key")
    raise error_at(f"{place[2:-1]}: {cause}" if keys else cause, path, text, keys)


def error_at(cause: str, path: str, text: str, trail: Sequence[str]) -> InputError:
    """An error at the place that `trail` leads to: keys, outermost first, then perhaps a value."""
    offset, start = None, 0
    for word in trail:
        word_or_comment = re.compile(rf"(?<![\w-])({re.escape(word)})(?![\w-])|(?<!\S)#.*")
        if found := next((m for m in word_or_comment.finditer(text, start) if m[1]), None):
            offset, start = found.span()
    return InputError(cause, path) if offset is None else error_at_offset(cause, path, text, offset)


def _toml_error(message: str, path: str, text: str) -> InputError:
    cause, _, place = message.rpartition(" (at ")
    cause = f"not valid TOML: {cause}"
    if position := re.match(r"line (\d+), column (\d+)", place):
        line, column = map(int, position.groups())
        return InputError(cause, path, line, column, text.split("\n")[line - 1])
    return error_at_offset(cause, path, text, len(text.rstrip()))
