"""An action, which tells its planners whenever it is edited."""

import inspect
import re
from collections.abc import Callable, Iterator, Mapping, MutableMapping, Sequence
from decimal import Decimal
from enum import Enum, StrEnum
from functools import lru_cache
from numbers import Real
from operator import attrgetter
from threading import RLock
from types import CoroutineType, GeneratorType, MappingProxyType
from typing import Any, Protocol
from weakref import WeakSet

import numpy as np

from satplan.errors import InputError
from satplan.frontends.goap import Written
from satplan.options import parse_cost
from satplan.results import Cost

MAX_COST = 10**6
_SCALE = 10**6
"""Costs are whole millionths, so that any of them can change without rescaling the others."""

WrittenCost = int | float | Decimal

Conditions = Written | str | Sequence[Written | str]
"""As in a file: conditions by name, an expression, or several of those."""

_NUMERAL = re.compile(r"\s*[-+]?[\d.][\d._]*([eE][-+]?\d+)?\s*")
_TABLES = ("requires", "effects", "parameters", "let")
_HOOKS = ("validate", "execute", "on_start", "on_abort")

EDITING = RLock()
"""Held while an action is edited or a planner reads its actions, so that no edit is missed."""


class Progress(StrEnum):
    """What `execute` may return. False also means running, and True or None means done."""

    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


class Watcher(Protocol):
    def notice(self, action: "Action", is_price: bool) -> None: ...


class Action:
    """Every attribute may be changed at any time, and the next plan takes the change in.

    Pass the hooks as functions, or override them. A hook, or a `cost` that is a function, gets the
    agent and then the action's arguments, as far as it has parameters for them. `parameters` are
    the `for` of a file. `context` is for your own use.
    """

    name: str
    requires: Any
    effects: Any
    parameters: MutableMapping[str, Any]
    let: MutableMapping[str, Any]
    cost: Any
    enabled: bool
    interruptible = True
    cooldown: float = 0
    _edited: "Action | None" = None
    arguments: Mapping[str, Any] = MappingProxyType({})

    def __init__(
        self,
        name: str,
        requires: Conditions | None = None,
        effects: Written | Sequence[Written] | None = None,
        cost: WrittenCost | str | Callable[..., WrittenCost | None] = 1,
        *,
        parameters: Written | None = None,
        let: Written | None = None,
        validate: Callable[..., object] | None = None,
        execute: Callable[..., object] | None = None,
        on_start: Callable[..., object] | None = None,
        on_abort: Callable[..., object] | None = None,
        interruptible: bool | None = None,
        cooldown: float | None = None,
        context: Any = None,
    ) -> None:
        given = dict(zip(_HOOKS, (validate, execute, on_start, on_abort), strict=True))
        optional = given | {"interruptible": interruptible, "cooldown": cooldown}
        cost = self.cost if cost == 1 and callable(getattr(self, "cost", None)) else cost
        self.__setstate__(
            {"name": name, "requires": requires or {}, "effects": effects or {}, "cost": cost}
            | {"parameters": parameters or {}, "let": let or {}}
            | {"enabled": True, "context": context}
            | {key: value for key, value in optional.items() if value is not None}
        )

    def validate(self, *arguments: Any) -> Any:
        """Asked at each plan: whether the action may be used now."""
        return True

    def execute(self, *arguments: Any) -> Any:
        """Called by `Agent.update` on each tick of the action. It returns its `Progress`."""
        return True

    def on_start(self, *arguments: Any) -> Any:
        """Called when an agent begins the action. It may return "failed"."""

    def on_abort(self, *arguments: Any) -> Any:
        """Called when an agent drops the action before it is done or has failed."""

    def call(self, hook: str, agent: object) -> Any:
        """Call a hook, or the cost's function, with what it takes."""
        action = self._edited or self
        function, arguments = getattr(action, hook), self.arguments
        if (shape := action._shapes.get(key := (hook, type(agent)))) is None:
            role = f"{hook} of '{action.name}'"
            shape = action._shapes[key] = _shape(function, agent, len(arguments), role)
        takes_agent, count = shape
        if not count:
            return function(agent) if takes_agent else function()
        values = [*arguments.values()][:count]
        return function(agent, *values) if takes_agent else function(*values)

    @property
    def has_validate_hook(self) -> bool:
        return getattr(self.validate, "__func__", None) is not Action.validate

    def price(self, worked_out: int) -> int:
        """For planners: the cost in millionths, or -1 if the action is not enabled. A cost that
        is an expression is the one `worked_out`."""
        return -1 if not self.enabled else worked_out if self._units is None else self._units

    def as_written(self) -> dict[str, Any]:
        """Its entry in a file, except that a cost which is a number is 1."""
        cost = self.cost if self._units is None and not callable(self.cost) else 1
        entry = {"for": self.parameters, "let": self.let, "cost": cost}
        return entry | {"requires": self.requires, "effects": self.effects}

    def watch(self, watcher: Watcher) -> None:
        self._watchers.add(watcher)

    def __setattr__(self, key: str, value: Any) -> None:
        if key in _HOOKS:
            self._shapes: dict[tuple[str, type], tuple[bool, int]] = {}
        if key in _HOOKS and not callable(value):
            raise InputError(f"{key} of '{self.name}' must be a function, not {value!r}")
        if key == "cooldown" and not (isinstance(value, Real) and float(value) >= 0):
            raise InputError(f"the cooldown of '{self.name}' must be 0 or more, not {value!r}")
        if key not in ("cost", "enabled", "name", "validate", *_TABLES):
            super().__setattr__(key, value)
            return
        with EDITING:
            is_price = key == "enabled"
            if key == "cost":
                units = None if callable(value) else _units_if_number(value, self.name)
                is_price = units is not None and vars(self).get("_units") is not None
                self._units: int | None = units
            elif key in _TABLES:
                value = self._watched(value)
            super().__setattr__(key, value)
            self._announce(is_price)

    def _watched(self, written: Any) -> Any:
        if isinstance(written, list | tuple):
            return tuple(map(self._watched, written))
        return written if isinstance(written, str) else _Conditions(written, self)

    def _announce(self, is_price: bool) -> None:
        self._shapes = {}
        for watcher in vars(self).get("_watchers", ()):
            watcher.notice(self, is_price)

    def __getstate__(self) -> dict[str, Any]:
        state = {
            key: value for key, value in vars(self).items() if key not in ("_watchers", "_shapes")
        }
        return state | {key: _unwatched(state[key]) for key in _TABLES}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._watchers: WeakSet[Watcher] = WeakSet()
        self.name = state["name"]
        for key, value in {"parameters": {}, "let": {}, **state}.items():
            setattr(self, key, value)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}>"


class BoundAction(Action):
    """An action with an object for each of its parameters, as it stands in a plan. Edit `action`,
    from which it takes its other attributes."""

    action: Action

    def __init__(self, action: Action, arguments: dict[str, Any], cost: Cost) -> None:
        name = f"{action.name}({', '.join(map(str, arguments.values()))})"
        vars(self).update(action=action, arguments=arguments, name=name, _cost=cost)
        vars(self).update(_edited=action, _hash=hash((action, *arguments.values())))

    def validate(self, *_: Any) -> Any:
        return self.call("validate", None)

    def execute(self, *_: Any) -> Any:
        return self.call("execute", None)

    interruptible = property(attrgetter("action.interruptible"))
    cooldown = property(attrgetter("action.cooldown"))

    def __getattr__(self, key: str) -> Any:
        is_own = key == "cost" and self.action._units is None and not callable(self.action.cost)
        return self._cost if is_own else getattr(self.action, key)

    def __setattr__(self, key: str, value: Any) -> None:
        raise AttributeError(f"{self.name} cannot be edited; edit its `action`")

    def __eq__(self, other: object) -> bool:
        """So that a plan outlasts an edit."""
        is_alike = isinstance(other, BoundAction) and self.arguments == other.arguments
        return is_alike and self.action is getattr(other, "action", None)

    def __hash__(self) -> int:
        return int(self._hash)

    def __reduce__(self) -> tuple[Any, ...]:
        return BoundAction, (self.action, self.arguments, self._cost)


class _Conditions(MutableMapping[str, Any]):
    def __init__(self, written: Written, action: Action) -> None:
        if not isinstance(written, Mapping):
            raise InputError(
                f"the conditions of '{action.name}' must be a dict such as {{'armed': True}}"
            )
        self._action = action
        self._written = {name: _frozen(value) for name, value in written.items()}

    def __getitem__(self, name: str) -> Any:
        return self._written[name]

    def __setitem__(self, name: str, value: Any) -> None:
        with EDITING:
            self._written[name] = _frozen(value)
            self._action._announce(is_price=False)

    def __delitem__(self, name: str) -> None:
        with EDITING:
            del self._written[name]
            self._action._announce(is_price=False)

    def __iter__(self) -> Iterator[str]:
        return iter(self._written)

    def __len__(self) -> int:
        return len(self._written)

    def __repr__(self) -> str:
        return repr(self._written)


def _shape(function: Callable[..., Any], agent: object, count: int, role: str) -> tuple[bool, int]:
    """Whether a hook takes the agent, and how many of the action's `count` arguments."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # built in
        return False, count
    ordered = [p for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
    needed = sum(p.default is p.empty for p in ordered)
    if needed > count + 1:
        raise InputError(
            f"{role} takes {needed} values, but there are only the agent and {count} more"
        )
    # `lambda agent=agent: ...` binds a loop's variable, and asks for nothing.
    names = [p.name for p in ordered[:1] if p.default is p.empty or p.default is None]
    takes_agent = needed > count or names in (["agent"], ["self"])
    members = (each for kind in type(agent).__mro__ for each in vars(kind).values())
    takes_agent |= any(each is function for each in members)
    takes_all = any(p.kind == p.VAR_POSITIONAL for p in parameters)
    return takes_agent, count if takes_all else min(count, len(ordered) - takes_agent)


def progress_of(outcome: object, action: Action) -> Progress:
    """Of what `execute` returned. A game's own enum counts by the names of its members."""
    if isinstance(outcome, str | Enum):
        word = (outcome.name if isinstance(outcome, Enum) else outcome).upper()
        if word not in Progress.__members__:
            wanted = "'running', 'done' or 'failed'"
            raise InputError(f"execute of '{action.name}' returned {outcome!r}, not {wanted}")
        return Progress[word]
    if isinstance(outcome, (CoroutineType, GeneratorType)):  # none of its work has been done
        hint = "start it in `on_start`, and return 'running' until it ends"
        raise InputError(f"execute of '{action.name}' returned a {type(outcome).__name__}; {hint}")
    return (
        Progress.RUNNING if isinstance(outcome, bool | np.bool_) and not outcome else Progress.DONE
    )


def _frozen(value: object) -> object:
    """A list could be edited unnoticed, and so could the table of a `for`."""
    if isinstance(value, Mapping):
        return MappingProxyType({key: _frozen(item) for key, item in value.items()})
    return tuple(value) if isinstance(value, list) else value


def _unwatched(written: Any) -> Any:
    if isinstance(written, Mapping):
        return {key: _unwatched(value) for key, value in written.items()}
    return tuple(map(_unwatched, written)) if isinstance(written, tuple) else written


def _units_if_number(cost: WrittenCost | str, action: str) -> int | None:
    if not isinstance(cost, str) or _NUMERAL.fullmatch(cost):
        return to_units(cost, action)
    return None


def to_units(cost: WrittenCost | str, action: str) -> int:
    """A float is rounded to six decimal places. An exact number with more is refused."""
    if isinstance(cost, (int, float, Real)) and 0 <= cost <= MAX_COST:
        return round(float(cost) * _SCALE)
    try:
        numerator, denominator = parse_cost(cost).as_integer_ratio()
        if numerator <= MAX_COST * denominator and _SCALE % denominator == 0:
            return numerator * _SCALE // denominator
    except InputError:
        pass
    raise InputError(
        f"the cost of '{action}' must be a number from 0 to {MAX_COST:,} "
        f"with at most six decimal places, not {cost!r}"
    )


@lru_cache(maxsize=4096)
def from_units(units: int) -> Cost:
    whole, fraction = divmod(units, _SCALE)
    return Decimal(f"{whole}.{fraction:06d}".rstrip("0")) if fraction else whole
