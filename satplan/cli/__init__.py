"""The `satplan` command. Most of it is derived from the functions in `satplan.commands`."""

import gc
import sys

from satplan.runtime.workers.serve import start_early

_WITHOUT_A_PROBLEM = ("batch", "report", "compile", "examples", "schema")


def main() -> None:
    arguments = sys.argv[1:]
    is_work = len(arguments) > 1 and not {"-h", "--help"} & {*arguments}
    if is_work and arguments[0].isidentifier() and arguments[0] not in _WITHOUT_A_PROBLEM:
        # The worker imports these while this process still parses the command line.
        solves = arguments[0] != "check"
        start_early(f"satplan.commands.{arguments[0]}", "satplan.solving" if solves else "numpy")
    gc.set_threshold(100_000)  # imports make many objects and no garbage
    from satplan.cli.app import run

    code = run(arguments)
    gc.freeze()  # spares the collections at exit
    sys.exit(code)
