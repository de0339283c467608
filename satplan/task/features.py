"""What a task or a question uses beyond STRIPS, and how code declares what it can handle.

Declarations list what is supported, so a new feature reaches no code that has not opted in.
Otherwise that code would ignore it in silence, and its "no" would be false.
"""

from collections.abc import Callable, Mapping
from enum import Flag, auto
from functools import wraps
from typing import Any, TypeVar, cast

from satplan.errors import InternalError

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Feature(Flag):
    NONE = 0
    # Of a task:
    DECIMAL_COSTS = auto()
    CONDITIONAL_EFFECTS = auto()
    AXIOMS = auto()
    MONITORS = auto()
    METRIC = auto()
    NUMBERS = auto()
    NONLINEAR = auto()
    FRACTIONS = auto()
    VARIABLE_COSTS = auto()
    FALLING_COSTS = auto()
    TIME = auto()
    CONSTRAINTS = auto()
    # Of a question:
    UPPER_BOUNDS = auto()
    EXACT_LENGTH = auto()
    NO_REVISIT = auto()
    PARALLEL_STEPS = auto()
    NO_OBJECTIVE = auto()

    @staticmethod
    def union(used: "Mapping[Feature, object]") -> "Feature":
        """Of the features whose values are true."""
        return Feature(sum(feature.value for feature, is_used in used.items() if is_used))

    def in_words(self) -> str:
        return ", ".join(str(feature.name).lower().replace("_", " ") for feature in self)


CLASSICAL = (
    Feature.DECIMAL_COSTS
    | Feature.METRIC
    | Feature.CONDITIONAL_EFFECTS
    | Feature.AXIOMS
    | Feature.MONITORS
)
"""Tasks with finitely many states, all of them Boolean. Numbers and time must not be added here."""

LINEAR = Feature.NUMBERS | Feature.VARIABLE_COSTS
"""Whole numbers under linear conditions and effects. There may be infinitely many states."""

NUMERIC = LINEAR | Feature.NONLINEAR | Feature.FRACTIONS | Feature.FALLING_COSTS

MONOTONE = Feature.UPPER_BOUNDS | Feature.PARALLEL_STEPS | Feature.NO_OBJECTIVE
"""Questions whose bounds a plan still meets once needless actions are dropped."""

ANY_QUESTION = MONOTONE | Feature.EXACT_LENGTH | Feature.NO_REVISIT


def require_support(name: str, supported: Feature, used: Feature) -> None:
    if unsupported := used & ~supported:
        raise InternalError(f"{name} does not support {unsupported.in_words()}")


def supports(features: Feature) -> Callable[[_Function], _Function]:
    """Declare what a function or constructor handles. Each argument that has features is checked.

    The declaration can be read back as the function's `supports`.
    """

    def declare(function: _Function) -> _Function:
        @wraps(function)
        def checked(*args: Any, **keywords: Any) -> Any:
            for argument in (*args, *keywords.values()):
                if hasattr(type(argument), "features"):
                    require_support(function.__qualname__, features, argument.features)
            return function(*args, **keywords)

        vars(checked)["supports"] = features
        return cast("_Function", checked)

    return declare
