"""The options that commands share, as decorators. Each is named as the library's keyword."""

from collections.abc import Callable
from enum import StrEnum
from typing import Any

import click

from satplan.cli.paths import INPUT, OUTPUT, Command
from satplan.query import Encoding, Engine, Objective

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def command(function: Callable[..., int]) -> click.Command:
    """Make a command of a function that returns an exit code. Its docstring is the help."""
    return click.command(cls=Command)(function)


def together(*options: Decorator) -> Decorator:
    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def _choice(kind: type[StrEnum]) -> "click.Choice[str]":
    return click.Choice([member.value for member in kind], case_sensitive=False)


def _note_any(context: click.Context, _: click.Parameter, given: bool) -> None:
    context.meta["any"] = given


def _objective(context: click.Context, _: click.Parameter, value: str | None) -> Objective:
    if not context.meta["any"]:
        return Objective(value or Objective.COST)
    if value not in (None, Objective.NONE):
        raise click.UsageError(f"--any asks for no objective, but --objective asks for {value}")
    return Objective.NONE


problem = click.argument("problem", nargs=-1, required=True, type=INPUT)

exactly = click.option("--exactly", type=int, metavar="K", help="Only plans of exactly K actions.")
at_most = click.option("--at-most", type=int, metavar="K", help="Only plans of at most K actions.")
max_cost = click.option("--max-cost", metavar="C", help="Only plans that cost at most C.")
no_revisit = click.option(
    "--no-revisit", is_flag=True, help="Only plans in which no state occurs twice."
)
require = click.option(
    "--require", multiple=True, metavar="ACTION", help="Only plans with this action. May repeat."
)
forbid = click.option(
    "--forbid", multiple=True, metavar="ACTION", help="Only plans without this action. May repeat."
)
bounds = together(exactly, at_most, max_cost, no_revisit, require, forbid)

objective = together(
    click.option(
        "--objective",
        type=_choice(Objective),
        callback=_objective,
        help="What to minimise: cost (the default), actions, parallel steps or nothing.",
    ),
    click.option(
        "--any",
        is_flag=True,
        is_eager=True,
        expose_value=False,
        callback=_note_any,
        help="Take the first plan found; short for --objective none.",
    ),
)

engine = click.option(
    "--engine",
    type=_choice(Engine),
    default="auto",
    callback=lambda _, __, value: Engine(value),
    help="Which method may answer. The default, auto, runs several.",
)
encoding = click.option(
    "--encoding",
    type=_choice(Encoding),
    default="auto",
    callback=lambda _, __, value: Encoding(value),
    help="Which actions may share a step of the formula. The default, auto, suits the question.",
)
cross_check = click.option(
    "--cross-check", is_flag=True, help="The A* reference must finish and agree."
)
unique = click.option("--unique", is_flag=True, help="Also decide whether another plan is as good.")

time_limit = click.option(
    "--time-limit", type=float, metavar="S", help="Give up after S seconds, reading included."
)
memory_limit = click.option(
    "--memory-limit", type=int, metavar="MB", help="Give up beyond MB megabytes of memory."
)
jobs = click.option("--jobs", "-j", type=int, metavar="N", help="Use at most N cores.")
limits = together(time_limit, memory_limit, jobs)

plan_file = click.option(
    "--plan-file", type=OUTPUT, metavar="FILE", help="Write the plan, in the IPC's format."
)
certificate = click.option(
    "--certificate", type=OUTPUT, metavar="FILE", help="Write a proof for 'satplan check'."
)
html = click.option("--html", type=OUTPUT, metavar="FILE", help="Write the answer as a web page.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
