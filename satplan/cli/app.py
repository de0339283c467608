"""Finding the commands, and the one place where errors become messages and exit codes."""

import io
import os
import sys
from collections.abc import Iterable, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

from satplan import __version__
from satplan.cli.console import Exit, answer, complain, live_line
from satplan.cli.parameters import like
from satplan.commands import command_names, public_function
from satplan.errors import InputError, InternalError

_OWN_CODE = {
    **dict.fromkeys(("solve", "plans", "encode", "decode"), "answers"),
    **dict.fromkeys(("batch", "report"), "batch"),
    **dict.fromkeys(("compile", "examples", "schema"), "setup"),
}
"""The files here of those that do more than call a function and print its result."""


def all_commands() -> list[str]:
    return ["solve", *sorted({*command_names(), *_OWN_CODE} - {"solve"})]


def _overview(
    version: Annotated[bool, typer.Option("--version", help="Print the version and exit.")] = False,
) -> None:
    """Plan with SAT and CP-SAT, for PDDL, GOAP and blocks-world problems.

    \b
    To start:
      satplan examples demo
      satplan solve demo/blocks-world.toml --exactly 5
    """


def build_app(names: Iterable[str]) -> typer.Typer:
    """The application with just these commands, since each takes time to import and build."""
    app = typer.Typer(
        callback=_overview,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for name in names:
        if name in _OWN_CODE:
            app.command(name)(getattr(import_module(f"satplan.cli.{_OWN_CODE[name]}"), name))
        else:
            app.command(name)(like(public_function(name))(partial(_call_and_print, name)))
    return app


def _call_and_print(name: str, problem: list[Path], as_json: bool, **given: Any) -> Exit:
    with live_line():
        result = public_function(name)(*problem, **given)
    return answer(result, import_module(f"satplan.render.{name}").describe, as_json)


def run(arguments: Sequence[str]) -> int:
    """Run a command line and return its exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # names may not fit the locale
    try:
        return _run_reporting_errors(list(arguments) or ["--help"])
    except OSError as error:  # even the report of an error cannot be written
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # spares the flush at exit
        return Exit.PIPE_CLOSED if isinstance(error, BrokenPipeError) else Exit.BAD_INPUT


def _run_reporting_errors(arguments: list[str]) -> int:
    as_json = "--json" in arguments  # known even when the line does not parse
    try:
        return _invoke(arguments)
    except typer.Exit as stop:  # after --help
        return stop.exit_code
    except typer.TyperException as error:
        command = f"satplan {arguments[0]}" if arguments[0] in all_commands() else "satplan"
        complain(" ".join(error.format_message().split()), as_json, f"See '{command} --help'.")
        return Exit.BAD_INPUT
    except InputError as error:
        complain(str(error), as_json)
        return Exit.BAD_INPUT
    except InternalError as error:
        complain(str(error), as_json, "This is a bug in satplan, so no answer is given.")
        return Exit.BUG
    except KeyboardInterrupt:
        complain("interrupted", as_json)
        return Exit.INTERRUPTED
    except BrokenPipeError:  # the reader has left, as `head` does
        raise
    except OSError as error:  # such as a full disk under standard output
        complain(str(error), as_json)
        sys.stdout.flush()
        return Exit.BAD_INPUT
    except Exception as error:
        from traceback import format_exc

        complain(repr(error), as_json, f"This is a bug in satplan.\n{format_exc()}")
        return Exit.BUG


def _invoke(arguments: list[str]) -> int:
    first = arguments[0]
    if first.endswith((".pddl", ".toml", ".json")):
        raise typer.TyperException(f"a command comes first; did you mean 'satplan solve {first}'?")
    if first == "--version":
        typer.echo(f"satplan {__version__}")
        return Exit.YES
    needed = [first] if first in _OWN_CODE or first in all_commands() else all_commands()
    group = typer.main.get_command(build_app(needed))
    if "_SATPLAN_COMPLETE" in os.environ:
        group.main(prog_name="satplan")
    # Not `group.main`, which has its own answers to Ctrl-C and to a closed pipe.
    with group.make_context("satplan", arguments) as context:
        return int(group.invoke(context))
