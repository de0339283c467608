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
from satplan.query import Objective, Query, Settings
from satplan.workers import Limits


class PlanSetOptions(QueryOptions, LimitOptions, total=False):
    engine: str
    jobs: int | None


def parse_plan_set(options: Mapping[str, Any], known: Any) -> tuple[Query, Settings, Limits]:
    reject_unknown(options, known)
    query = parse_query(options)
    if query.objective is Objective.STEPS:
        raise InputError("sets of plans are ranked by cost or length, not by steps")
    return query, parse_settings(options), parse_limits(options)
