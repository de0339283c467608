"""The options that commands share. Each is named as the library's keyword.

A command declares those that it reads itself. Those that it only hands on come from a decorator
such as `bounds`, and arrive in its `**given`.
"""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from satplan import options as query
from satplan.cli.paths import is_input, is_output

Command = Callable[..., int]

Problem = Annotated[
    list[Path],
    Argument(
        callback=is_input,
        metavar="PROBLEM",
        readable=False,
        help="A blocks or GOAP model file, or a PDDL problem with its domain.",
    ),
]

Exactly = Annotated[int | None, Option(metavar="K", help="Only plans of exactly K actions.")]
AtMost = Annotated[int | None, Option(metavar="K", help="Only plans of at most K actions.")]
MaxCost = Annotated[str | None, Option(metavar="C", help="Only plans that cost at most C.")]
NoRevisit = Annotated[bool, Option("--no-revisit", help="Only plans that visit no state twice.")]
Require = Annotated[
    list[str], Option(metavar="ACTION", help="Only plans with this action. May be repeated.")
]
Forbid = Annotated[
    list[str], Option(metavar="ACTION", help="Only plans without this action. May be repeated.")
]

Objective = Annotated[
    query.Objective | None,
    Option(help="What to minimise: cost (the default), actions, parallel steps or nothing."),
]
AnyPlan = Annotated[bool, Option("--any", help="Take the first plan found: --objective none.")]
Engine = Annotated[query.Engine, Option(help="Which method may answer; auto runs several.")]
Encoding = Annotated[query.Encoding, Option(help="Which actions may share a step of the formula.")]
CrossCheck = Annotated[
    bool, Option("--cross-check", help="The A* reference must finish and agree.")
]
Unique = Annotated[bool, Option("--unique", help="Also decide whether another plan is as good.")]

TimeLimit = Annotated[
    float | None, Option(metavar="S", help="Give up after S seconds, reading included.")
]
MemoryLimit = Annotated[
    int | None, Option(metavar="MB", help="Give up beyond this many megabytes of memory.")
]
Jobs = Annotated[int | None, Option("--jobs", "-j", metavar="N", help="Use at most N cores.")]

PlanFile = Annotated[
    Path | None,
    Option(callback=is_output, metavar="FILE", help="Write the plan, in the IPC's format."),
]
Certificate = Annotated[
    Path | None,
    Option(callback=is_output, metavar="FILE", help="Write a proof for 'satplan check'."),
]
Proof = Annotated[
    query.Proof, Option(help="The certificate's kind; 'check' exports a refutation as DRAT.")
]
Html = Annotated[
    Path | None, Option(callback=is_output, metavar="FILE", help="Write the answer as a web page.")
]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]


def adding(**options: tuple[Any, object]) -> Callable[[Command], Command]:
    """A decorator that adds options, each a type and a default, to the signature that typer reads.

    In the help they come before the command's own keyword-only options.
    """

    def decorate(command: Command) -> Command:
        added = [
            Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
            for name, (annotation, default) in options.items()
        ]
        own = [p for p in signature(command).parameters.values() if p.kind is not p.VAR_KEYWORD]
        parameters = sorted([*added, *own], key=lambda parameter: parameter.kind)
        vars(command)["__signature__"] = signature(command).replace(parameters=parameters)
        return command

    return decorate


bounds = adding(
    exactly=(Exactly, None),
    at_most=(AtMost, None),
    max_cost=(MaxCost, None),
    no_revisit=(NoRevisit, False),
    require=(Require, []),
    forbid=(Forbid, []),
)
engine = adding(engine=(Engine, query.Engine.AUTO))
encoding = adding(encoding=(Encoding, query.Encoding.AUTO))
checks = adding(cross_check=(CrossCheck, False), unique=(Unique, False))
limits = adding(time_limit=(TimeLimit, None), memory_limit=(MemoryLimit, None), jobs=(Jobs, None))


def objective(command: Command) -> Command:
    """Adds `--objective` and `--any`, which reach the command as the one keyword `objective`."""

    @wraps(command)
    def folded(objective: query.Objective | None, any_plan: bool, **given: Any) -> int:
        if any_plan and objective not in (None, query.Objective.NONE):
            raise typer.BadParameter(f"--any contradicts --objective {objective}")
        default = query.Objective.NONE if any_plan else query.Objective.COST
        return command(objective=objective or default, **given)

    return adding(objective=(Objective, None), any_plan=(AnyPlan, False))(folded)
