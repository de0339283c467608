"""`satplan.explore`."""

from dataclasses import replace
from math import inf
from pathlib import Path
from typing import Annotated, Any

from satplan import tuning
from satplan.commands import LIMITS, Report, Request, command
from satplan.errors import InputError
from satplan.exploration import Budget, Wanted
from satplan.frontends.load import Source
from satplan.options import CONDITIONS, MAX_LENGTH_BOUND, Option, Query, Settings, whole_number
from satplan.problem import Problem
from satplan.results.exploration import Exploration, ExploreStatus
from satplan.runtime.files import write_atomically


@command("require", "forbid", *CONDITIONS, "cross_check", "unordered", *LIMITS)
def explore(
    *problem: Source,
    moves: Annotated[
        int | None,
        Option("Make a level that needs exactly K moves.", "K", whole_number(0, MAX_LENGTH_BOUND)),
    ] = None,
    hardest: Annotated[bool, Option("Make a level that needs the most moves.")] = False,
    unique: Annotated[bool, Option("The level must have a single shortest plan.")] = False,
    output: Annotated[
        str | Path | None, Option("Write the new level here.", aliases=("-o",), writes="level")
    ] = None,
    seed: Annotated[int, Option("Pick another of the levels that fit.", "N", whole_number(0))] = 0,
    max_states: Annotated[
        int | None,
        Option(
            "Count at most N states. A larger space is only sampled.", "N", whole_number(1, 10**9)
        ),
    ] = None,
    **options: Any,
) -> Exploration:
    """Count the states and dead ends, or make a new level.

    Where there are too many states to count, a trap or a level is sought by sampling.
    """
    if hardest and moves is not None:
        raise InputError("--hardest contradicts --moves")
    request = Request.of(problem, options)
    if (unordered := request.settings.unordered) and not unique:
        raise InputError("--unordered says what --unique means, so it needs that too")
    wanted = Wanted(moves, unique, seed, unordered) if hardest or moves is not None else None
    if wanted is None and (unique or output is not None):
        raise InputError("--unique and --output are for a level, so they need --moves or --hardest")
    seconds, megabytes = request.limits.time_limit, request.limits.memory_limit or inf
    budget = Budget(
        max_states or tuning.COUNTED_STATES,
        min(megabytes / 2, inf if max_states else tuning.COUNTING_MEGABYTES),
        seconds * 0.4 if seconds else inf if max_states else tuning.COUNTING_SECONDS,
        seconds and seconds * 0.7,  # a level is solved once more at the end
    )
    suffix = Path(output or "").suffix.lower()
    outcome = request.run(_explore, request.query, request.settings, wanted, budget, suffix)
    result: Exploration = outcome.value or Exploration(ExploreStatus.UNKNOWN, query=request.query)
    if output is not None and result.level_text is not None:
        with write_atomically(output) as file:
            file.write(result.level_text.encode())
        result = replace(result, output=str(output))
    message = "; ".join(filter(None, (result.message, outcome.message))) or None
    return replace(result, seconds=outcome.seconds, message=message)


def _explore(
    problem: Problem,
    query: Query,
    settings: Settings,
    wanted: Wanted | None,
    budget: Budget,
    suffix: str,
    report: Report[Exploration],
) -> Exploration:
    from satplan.exploration.survey import Survey

    return Survey(problem, query, settings, report).run(wanted, budget, suffix)
