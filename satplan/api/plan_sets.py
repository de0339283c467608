"""The options of the questions about all plans."""

from collections.abc import Mapping
from typing import Any

from satplan.api.options import (
    LimitOptions,
    QueryOptions,
    parse_limits,
    parse_query,
    parse_settings,
    reject_unknown,
)
from satplan.errors import InputError
from satplan.options import Engine, Objective, Query, Settings
from satplan.runtime.workers import Limits


class PlanSetOptions(QueryOptions, LimitOptions, total=False):
    engine: str
    jobs: int | None


def parse_plan_set(
    options: Mapping[str, Any], known: Any, is_ranked: bool
) -> tuple[Query, Settings, Limits]:
    """`is_ranked` says whether the objective matters."""
    reject_unknown(options, known)
    query, settings = parse_query(options), parse_settings(options)
    uses_solver = settings.engine in (Engine.SAT, Engine.CPSAT) or settings.cross_check
    if is_ranked and query.objective is Objective.STEPS and uses_solver:
        raise InputError(
            "only state-space search ranks sets of plans by steps: "
            "use engine auto or astar, without a cross-check"
        )
    return query, settings, parse_limits(options)
