"""The `satplan` command. `app` lists the commands, and each has a file of its own."""

import gc
import sys

from satplan.runtime.workers import prestart

_PRELOADS = {
    "solve": "satplan.answers.solve",
    "count": "satplan.answers.count",
    "plans": "satplan.answers.plans",
    "actions": "satplan.answers.usage",
    "explain": "satplan.answers.explain",
    "validate": "satplan.answers.validate",
    "check": "satplan.answers.check",
}
"""What a command's worker can import while this process still parses the command line."""


def main() -> None:
    arguments = sys.argv[1:]
    if len(arguments) > 1 and arguments[0] in _PRELOADS and not {"-h", "--help"} & {*arguments}:
        prestart(_PRELOADS[arguments[0]])
    gc.set_threshold(100_000)  # imports make many objects and no garbage
    from satplan.cli.app import run

    code = run(arguments)
    gc.freeze()  # spares the collections at exit
    sys.exit(code)
