"""The ways to answer a question about a task. `--strategy` picks one by its name in this table.

A strategy is a generator function that takes a `Job`, posts to `job.gap`, and yields every few tens
of milliseconds. The gap may narrow at each yield. A strategy is closed once the gap is, and may end
before that if it has nothing more to add. It declares what it handles with `supports`.
"""

from pkgutil import resolve_name
from typing import Any

from satplan.options import Engine, Strategy

_SEARCH, _SAT, _SOLVERS = (Engine.ASTAR,), (Engine.SAT,), (Engine.SAT, Engine.CPSAT)

_TABLE: dict[Strategy, tuple[str, tuple[Engine, ...]]] = {
    Strategy.ASTAR: ("search:astar", _SEARCH),
    Strategy.GREEDY: ("search:greedy", _SEARCH),
    Strategy.LOOKAHEAD: ("search:lookahead", _SEARCH),
    Strategy.HORIZONS: ("horizons:horizons", _SOLVERS),
    Strategy.GEOMETRIC_HORIZONS: ("horizons:geometric_horizons", _SAT),
    Strategy.GOAL_AGENDA: ("goal_agenda.strategy:goal_agenda", _SAT),
    Strategy.PDR: ("pdr:pdr", _SOLVERS),
    Strategy.DETOURS: ("detours:detours", _SOLVERS),
    Strategy.OPERATOR_COUNTING: ("operator_counting.counting:operator_counting", _SAT),
    Strategy.COST_DEEPENING: ("operator_counting.deepening:cost_deepening", _SAT),
    Strategy.MUTEXES: ("invariants:mutexes", _SOLVERS + _SEARCH),
    Strategy.PIGEONHOLE: ("invariants:pigeonhole", _SEARCH + _SOLVERS),
}
"""Each is named by its path, so that a run imports only those that get a turn."""


def implementation(strategy: Strategy) -> Any:
    return resolve_name(f"{__name__}.{_TABLE[strategy][0]}")


def engines_of(strategy: Strategy) -> tuple[Engine, ...]:
    """The engines under which it can run, the usual one first."""
    return _TABLE[strategy][1]
