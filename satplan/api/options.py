"""The keyword options that the public functions share, and their checking."""

import os
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from enum import StrEnum
from pathlib import Path
from typing import Any, TypedDict, TypeVar

from satplan.errors import InputError, did_you_mean
from satplan.model.problem import Problem
from satplan.options import Encoding, Engine, Objective, Proof, Query, Settings, parse_cost
from satplan.runtime.workers import Limits

Source = str | Path | Problem
"""A model file, a PDDL file, or a problem that is already loaded."""

_Choice = TypeVar("_Choice", bound=StrEnum)


class QueryOptions(TypedDict, total=False):
    exactly: int | None
    at_most: int | None
    max_cost: int | float | str | Decimal | None
    no_revisit: bool
    objective: str
    require: Sequence[str]
    forbid: Sequence[str]


class LimitOptions(TypedDict, total=False):
    time_limit: float | None
    memory_limit: float | None


class EngineOptions(TypedDict, total=False):
    engine: str
    encoding: str
    cross_check: bool
    jobs: int | None


class SolveOptions(QueryOptions, LimitOptions, EngineOptions, total=False):
    unique: bool
    certificate: str | Path | None
    proof: str


def reject_unknown(options: Mapping[str, Any], known: Any) -> None:
    """A misspelt bound must not be ignored. `known` is a TypedDict."""
    for name in sorted(options.keys() - known.__annotations__.keys()):
        raise TypeError(f"unknown option '{name}'{did_you_mean(name, known.__annotations__)}")


def parse_query(options: Mapping[str, Any]) -> Query:
    max_cost = options.get("max_cost")
    return Query(
        exactly=options.get("exactly"),
        at_most=options.get("at_most"),
        max_cost=None if max_cost is None else parse_cost(max_cost),
        no_revisit=bool(options.get("no_revisit")),
        objective=_choice(options, "objective", Objective.COST),
        require=_actions(options.get("require")),
        forbid=_actions(options.get("forbid")),
    )


def parse_settings(options: Mapping[str, Any]) -> Settings:
    jobs, certificate = options.get("jobs"), options.get("certificate")
    if jobs is not None and (type(jobs) is not int or jobs < 1):
        raise InputError(f"jobs must be a whole number from 1 up, not {jobs!r}")
    proof = _choice(options, "proof", Proof.AUTO)
    if proof is not Proof.AUTO and certificate is None:
        raise InputError("proof chooses the kind of certificate, so it needs certificate too")
    return Settings(
        engine=_choice(options, "engine", Engine.AUTO),
        encoding=_choice(options, "encoding", Encoding.AUTO),
        jobs=jobs or available_cores(),
        cross_check=bool(options.get("cross_check")),
        unique=bool(options.get("unique")),
        certificate=None if certificate is None else os.fspath(certificate),
        proof=proof,
    )


def parse_limits(options: Mapping[str, Any]) -> Limits:
    return Limits(options.get("time_limit"), options.get("memory_limit"))


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _choice(options: Mapping[str, Any], name: str, default: _Choice) -> _Choice:
    try:
        return type(default)(options.get(name) or default)
    except ValueError:
        known = ", ".join(type(default))
        raise InputError(f"{name} must be one of {known}, not {options[name]!r}") from None


def _actions(given: Any) -> tuple[str, ...]:
    if given is None:
        return ()
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    actions = tuple(given) if is_several else (given,)
    if not all(isinstance(action, str) for action in actions):
        raise InputError(f"require and forbid take the names of actions, not {given!r}")
    return actions
