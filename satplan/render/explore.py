"""The answer of `explore` in words."""

from satplan.render.boards import draw_boards
from satplan.render.text import abridged, describe_check, filled, numbered, paragraphs, sentence
from satplan.results import Result
from satplan.results.exploration import Exploration, ExploreStatus
from satplan.results.words import action_noun, describe_bounds, in_any_order, plural

_BAR, _ROWS = 40, 60


def describe(result: Exploration) -> list[str]:
    noun = action_noun(result.kind)
    if result.level is not None:
        blocks = [_level(result.level, result.output), _counts(result), sentence(result.message)]
    elif result.status is ExploreStatus.NO_LEVEL:
        blocks = [[f"No: {result.message}."], _counts(result), _histogram(result.distances, noun)]
    elif result.states is None or result.status is ExploreStatus.UNKNOWN:
        known = "Unknown: " * (result.status is ExploreStatus.UNKNOWN)
        blocks = [sentence(f"{known}{result.message}"), _counts(result), _trap(result, noun)]
    else:
        blocks = [_counts(result), _trap(result, noun), _histogram(result.distances, noun)]
    check = describe_check(result.cross_check, result.checked_by)
    return paragraphs(*blocks, [" ".join([f"Explored in {result.seconds:.2f} s.", *check])])


def _counts(result: Exploration) -> list[str]:
    if result.states is None or result.dead_ends is None:
        return []
    dead = {0: "none is a dead end", 1: "1 is a dead end"}.get(result.dead_ends)
    reached = f"{result.states:,} state{'s' * (result.states != 1)} can be reached"
    bounds = describe_bounds(result.query, result.kind)
    bounds = f" by plans{bounds}" if bounds else ""
    return [f"{reached}{bounds}, and {dead or f'{result.dead_ends:,} are dead ends'}."]


def _trap(result: Exploration, noun: str) -> list[str]:
    if not result.trap:
        return [] if result.trap is None else ["The start is a dead end: there is no plan."]
    way = "The shortest way" if result.trap_is_shortest else "One way, perhaps not the shortest,"
    return [
        f"{way} into a dead end takes {plural(len(result.trap), noun)}:",
        *numbered(result.trap),
    ]


def _histogram(distances: list[int] | None, noun: str) -> list[str]:
    if not distances:
        return []
    span, rows = -(-len(distances) // _ROWS), {}
    for first in range(0, len(distances), span):
        last = min(first + span, len(distances)) - 1
        rows[f"{first}-{last}" if last > first else str(first)] = sum(distances[first : last + 1])
    most, width = max(rows.values()), max(map(len, rows))
    digits = len(f"{most:,}")
    return [
        f"States by the {noun}s that they need:",
        *(f"  {k:>{width}}  {n:>{digits},} {'#' * -(-_BAR * n // most)}" for k, n in rows.items()),
    ]


def _level(level: Result, path: str | None) -> list[str]:
    needs = plural(level.length or 0, action_noun(level.kind))
    single = f", in only one way{in_any_order(level.unordered)}" if level.unique else ""
    written = f" It is in {path}." if path else ""
    start = draw_boards({"start": level.initial_board})
    return paragraphs(
        [f"Yes: a level that needs exactly {needs}{single}.{written}"],
        start or filled(abridged(level.initial_state or [], 60), "  "),
        numbered(level.plan or []),
        [
            " ".join(
                [
                    "It was read back and solved.",
                    *describe_check(level.cross_check, level.checked_by),
                ]
            )
        ],
    )
