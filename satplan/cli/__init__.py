"""The `satplan` command. `app` lists the commands, and each has a file of its own."""

import sys

from satplan.workers import prestart

_PRELOADS = {
    "solve": "satplan.answers.solve",
    "count": "satplan.answers.count",
    "plans": "satplan.answers.plans",
    "actions": "satplan.answers.usage",
    "explain": "satplan.answers.explain",
}
"""What a command's worker can import while this process still parses the command line."""


def main() -> None:
    arguments = sys.argv[1:]
    if len(arguments) > 1 and arguments[0] in _PRELOADS and not {"-h", "--help"} & {*arguments}:
        prestart(_PRELOADS[arguments[0]])
    from satplan.cli.app import run

    sys.exit(run(arguments))
