"""The table of commands, and the one place where errors become messages and exit codes."""

import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

import click

from satplan import __version__
from satplan.cli.outcome import Exit, complain
from satplan.errors import InputError, InternalError, did_you_mean

COMMANDS = (
    "solve",
    "count",
    "plans",
    "actions",
    "explain",
    "validate",
    "check",
    "batch",
    "report",
    "encode",
    "decode",
    "export",
    "compile",
    "examples",
    "schema",
)
"""Command NAME is the function NAME in satplan/cli/NAME.py. It returns its exit code."""


class _LazyGroup(click.Group):
    """Imports only the command that is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            from importlib.util import find_spec  # PENDING

            if not find_spec(f"satplan.cli.{cmd_name}"):  # PENDING
                return None  # PENDING
            command: click.Command = getattr(import_module(f"satplan.cli.{cmd_name}"), cmd_name)
            return command
        if ctx.resilient_parsing:
            return None
        hint = did_you_mean(cmd_name, COMMANDS)
        if cmd_name.endswith((".pddl", ".toml", ".json")):
            hint = f"; did you mean 'satplan solve {cmd_name}'?"
        ctx.fail(f"there is no command '{cmd_name}'{hint}")


@click.group(
    cls=_LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="satplan %(version)s")
def app() -> None:
    """Plan with SAT and CP-SAT, for PDDL, GOAP and blocks-world problems.

    \b
    To start:
      satplan examples demo
      satplan solve demo/blocks-world.toml --exactly 5
    """


def run(arguments: Sequence[str]) -> int:
    """Run a command line and return its exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # names may not fit the locale
    try:
        return _run_reporting_errors(list(arguments) or ["--help"])
    except BrokenPipeError:  # the reader has left, as `head` does; spare the flush at exit too
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Exit.PIPE_CLOSED


def _run_reporting_errors(arguments: list[str]) -> int:
    as_json = "--json" in arguments  # known even when the line does not parse
    try:
        if "_SATPLAN_COMPLETE" in os.environ:
            app.main(prog_name="satplan")
        with app.make_context("satplan", arguments) as context:
            return int(app.invoke(context))
    except click.exceptions.Exit as stop:  # after --help or --version
        return stop.exit_code
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "satplan"
        complain(error.format_message(), as_json, f"See '{command} --help'.")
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
    except BrokenPipeError:
        raise
    except Exception as error:
        from traceback import format_exc

        complain(repr(error), as_json, f"This is a bug in satplan.\n{format_exc()}")
        return Exit.BUG
