"""The ways to answer a question about a task. `--strategy` picks one by its name in this table.

A strategy is a generator function that takes a `Job`, posts to `job.gap`, and yields every few tens
of milliseconds. The gap may narrow at each yield. A strategy is closed once the gap is, and may end
before that if it has nothing more to add. It declares what it handles with `supports`.
"""

from pkgutil import resolve_name
from typing import Any

from satplan.options import Engine, Strategy
from satplan.task.features import Feature

_SEARCH, _CPSAT, _SOLVERS = (Engine.ASTAR,), (Engine.CPSAT,), (Engine.SAT, Engine.CPSAT)

_TABLE: dict[Strategy, tuple[str, tuple[Engine, ...]]] = {
    Strategy.ASTAR: ("search:astar", _SEARCH),
    Strategy.GREEDY: ("agile:greedy", _SEARCH),
    Strategy.LOOKAHEAD: ("agile:lookahead", _SEARCH),
    Strategy.WIDTH: ("agile:width", _SEARCH),
    Strategy.NEIGHBOURHOODS: ("improvement.strategy:neighbourhoods", _SEARCH + _SOLVERS),
    Strategy.HORIZONS: ("horizons:horizons", _SOLVERS),
    Strategy.GEOMETRIC_HORIZONS: ("horizons:geometric_horizons", _SOLVERS),
    Strategy.GOAL_AGENDA: ("goal_agenda.strategy:goal_agenda", _SOLVERS),
    Strategy.PDR: ("pdr:pdr", _SOLVERS),
    Strategy.DETOURS: ("detours:detours", _SOLVERS),
    Strategy.OPERATOR_COUNTING: ("operator_counting.counting:operator_counting", _SOLVERS),
    Strategy.COST_DEEPENING: ("operator_counting.deepening:cost_deepening", _SOLVERS),
    Strategy.BIDIRECTIONAL: ("bidirectional:bidirectional", _SEARCH),
    Strategy.PARITY: ("parity:parity", _SEARCH),
    Strategy.MUTEXES: ("invariants:mutexes", _SOLVERS + _SEARCH),
    Strategy.PIGEONHOLE: ("invariants:pigeonhole", _SEARCH + _SOLVERS),
}
"""Each is named by its path, so that a run imports only those that get a turn."""

_NUMERIC_TABLE: dict[Strategy, tuple[str, tuple[Engine, ...]]] = {
    Strategy.ASTAR: ("numeric.astar:astar", _SEARCH),
    Strategy.GREEDY: ("numeric.greedy:greedy", _SEARCH),
    Strategy.LOOKAHEAD: ("numeric.greedy:lookahead", _SEARCH),
    Strategy.RATIONAL: ("numeric.rational:rational", _SEARCH),
    Strategy.HORIZONS: ("numeric.horizons:horizons", _CPSAT),
    Strategy.GEOMETRIC_HORIZONS: ("numeric.patterns:geometric_horizons", _CPSAT),
    Strategy.GOAL_AGENDA: ("numeric.patterns:goal_agenda", _CPSAT),
    Strategy.OPERATOR_COUNTING: ("numeric.operator_counting:operator_counting", _CPSAT),
}
"""What the names stand for when the task has numbers."""


TEMPORAL_STRATEGIES: dict[Strategy, tuple[str, tuple[Engine, ...]]] = {
    Strategy.COMPRESSION: ("temporal.compression:compression", _SEARCH + _SOLVERS),
    Strategy.GREEDY: ("temporal.greedy:greedy", _SEARCH),
    Strategy.NEIGHBOURHOODS: ("temporal.neighbourhoods:neighbourhoods", _CPSAT),
    Strategy.HORIZONS: ("temporal.horizons:horizons", _CPSAT),
    Strategy.INTERVALS: ("temporal.intervals:intervals", _CPSAT),
}
"""And when it has durative actions. These take a `TimedJob`."""

LIFTED_STRATEGIES: dict[Strategy, tuple[str, tuple[Engine, ...]]] = {
    Strategy.LIFTED_SEARCH: ("lifted.search:lifted_search", _SEARCH),
    Strategy.LIFTED_HORIZONS: ("lifted.horizons:lifted_horizons", _SOLVERS),
}
"""These need no ground task, and take a `LiftedJob`."""


def _entry(strategy: Strategy, features: Feature) -> tuple[str, tuple[Engine, ...]]:
    if strategy in LIFTED_STRATEGIES:
        return LIFTED_STRATEGIES[strategy]
    if Feature.TIME in features:
        return TEMPORAL_STRATEGIES[strategy]
    if Feature.NUMBERS in features and strategy in _NUMERIC_TABLE:
        return _NUMERIC_TABLE[strategy]
    return _TABLE.get(strategy) or _NUMERIC_TABLE.get(strategy) or TEMPORAL_STRATEGIES[strategy]


def implementation(strategy: Strategy, features: Feature = Feature.NONE) -> Any:
    """The function that the name stands for on a job with these features."""
    return resolve_name(f"{__name__}.{_entry(strategy, features)[0]}")


def engines_of(strategy: Strategy, features: Feature = Feature.NONE) -> tuple[Engine, ...]:
    """The engines under which it can run, the usual one first."""
    return _entry(strategy, features)[1]
