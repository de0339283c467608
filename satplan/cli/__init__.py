"""The `satplan` command. `app` lists the commands, and each has a file of its own."""

import sys


def main() -> None:
    from satplan.cli.app import run

    sys.exit(run(sys.argv[1:]))
