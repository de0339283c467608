"""From a function's declared options to the parameters that typer reads."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from inspect import Parameter, Signature
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from satplan.commands import guard_outputs
from satplan.options import Declared, Option, declared

_Handler = Callable[..., int]

_PROBLEM = typer.Argument(
    metavar="PROBLEM",
    readable=False,
    help="A blocks or GOAP model file, or a PDDL problem with its domain.",
)
_JSON = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
_ANY = Declared("any", bool, False, Option("Take the first plan found, as --objective none does."))


def like(function: Any, argument: Any = _PROBLEM) -> Callable[[_Handler], _Handler]:
    """Give a handler the options and the help of a public function, beside those that it declares.

    It is called with the paths, `as_json`, and the options that were given. By then every output
    has been guarded, so that a bad path is refused before the work starts.
    """

    def decorate(handler: _Handler) -> _Handler:
        options: dict[str, Declared] = {**function.options, **declared(handler)}

        def run(paths: list[Path], as_json: bool, **values: Any) -> int:
            given = {name: value for name, value in values.items() if value is not None}
            if given.pop(_ANY.name, False) and given.setdefault("objective", "none") != "none":
                raise typer.BadParameter(f"--any contradicts --objective {given['objective']}")
            guard_outputs(paths, given, options)
            return handler(paths, as_json, **given)

        shown = [*options.values(), *[_ANY] * ("objective" in options)]
        vars(run)["__signature__"] = Signature(
            [
                _keyword("paths", Annotated[list[Path], argument], Parameter.empty),
                *map(_parameter, shown),
                _keyword("as_json", _JSON, False),
            ]
        )
        run.__annotations__.clear()  # typer would prefer them to the signature
        own_help = handler.__doc__ if hasattr(handler, "__name__") else None
        run.__doc__ = own_help or function.__doc__.partition("\n")[0]
        return run

    return decorate


def _parameter(each: Declared) -> Parameter:
    option, kind = each.option, _as_typed(each)
    is_choice = isinstance(each.default, StrEnum)
    flag = typer.Option(
        each.flag,
        *option.aliases,
        help=option.help,
        metavar=option.metavar or (None if is_choice or kind is bool else "FILE"),
        readable=False,
    )
    if each.default is Parameter.empty:
        return _keyword(each.name, Annotated[kind, flag], Parameter.empty)
    return _keyword(each.name, Annotated[kind | None, flag], None)


def _as_typed(each: Declared) -> Any:
    """The type in which the command line takes the option. Its own check comes after."""
    kinds = get_args(each.type)
    if each.type == Sequence[str]:
        return list[str]
    if each.option.reads or Path in kinds:
        return Path
    return next((kind for kind in (int, float) if kind in kinds), str) if kinds else each.type


def _keyword(name: str, annotation: Any, default: object) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
