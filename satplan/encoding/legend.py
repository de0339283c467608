"""The comments that say what a DIMACS file's variables mean."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from satplan.encoding.unrolling import Unrolling
from satplan.errors import InputError
from satplan.runtime.files import failing_to
from satplan.solvers.formula import TRUE

_TITLE = "satplan formula"
_ACTION = re.compile(r'c action ([0-9]{1,10}) [0-9]+ (".*")\s*')
_SIZE = re.compile(r"p cnf +([0-9]{1,10}) +[0-9]+\s*")
_LONGEST_LINE = 1 << 20


class Legend(NamedTuple):
    actions: list[tuple[int, str]]
    """Each variable and its action, in the order in which they run."""
    num_vars: int


def legend_lines(unrolling: Unrolling) -> Iterator[str]:
    """Names are JSON strings, so that no name can end a comment."""
    task = unrolling.task
    yield f"{_TITLE}: {unrolling.encoding} encoding, {unrolling.horizon} steps"
    yield "Each line gives a variable, its time and its name. Step t follows state t - 1."
    yield "The true actions, in the order listed, are the plan. Variable 1 is always true."
    yield "A fact or action that is not listed cannot yet differ from the start, or cannot occur."
    fact_names = list(map(json.dumps, task.fact_names))
    action_names = list(map(json.dumps, task.action_names))
    for time, state in enumerate(unrolling.states):
        if time:
            actions = unrolling.actions[time - 1]
            for action in unrolling.order[actions[unrolling.order] > TRUE].tolist():
                yield f"action {actions[action]} {time} {action_names[action]}"
        for fact in np.flatnonzero(state > TRUE).tolist():
            yield f"fact {state[fact]} {time} {fact_names[fact]}"


def read_legend(path: str) -> Legend:
    """Reads up to the `p cnf` line only, since the clauses can fill gigabytes."""
    actions = []
    is_ours = False
    with failing_to("read", path), Path(path).open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), ""), 1):
            is_ours = is_ours or line.startswith(f"c {_TITLE}")
            if line.startswith("c action "):
                actions.append(_read_action(line, path, number))
            elif is_ours and (size := _SIZE.fullmatch(line)):
                return Legend(actions, int(size[1]))
            elif line.strip() and not line.startswith("c"):
                break
    raise InputError("expected a formula from 'satplan encode', with its legend, in UTF-8", path)


def _read_action(line: str, path: str, number: int) -> tuple[int, str]:
    with suppress(ValueError):
        if entry := _ACTION.fullmatch(line):
            return int(entry[1]), json.loads(entry[2])
    raise InputError('expected: c action VARIABLE STEP "NAME"', path, number)
