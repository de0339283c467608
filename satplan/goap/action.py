"""An action, which tells its planners whenever it is edited."""

from collections.abc import Callable, Iterator, Mapping, MutableMapping
from decimal import Decimal
from functools import lru_cache
from numbers import Real
from threading import RLock
from typing import Any, Protocol
from weakref import WeakSet

from satplan.errors import InputError
from satplan.frontends.goap import Written
from satplan.options import parse_cost
from satplan.results import Cost

MAX_COST = 10**6
_SCALE = 10**6
"""Costs are whole millionths, so that any of them can change without rescaling the others."""

WrittenCost = int | float | Decimal

EDITING = RLock()
"""Held while an action is edited or a planner reads its actions, so that no edit is missed."""


class Watcher(Protocol):
    def notice(self, action: "Action", is_price: bool) -> None: ...


class Action:
    """Every attribute may be changed at any time, and the next plan takes the change in.

    Pass `validate` and `execute` as functions without arguments, or override them. `context` is
    for your own use.
    """

    name: str
    requires: MutableMapping[str, Any]
    effects: MutableMapping[str, Any]
    cost: WrittenCost
    enabled: bool

    def __init__(
        self,
        name: str,
        requires: Written | None = None,
        effects: Written | None = None,
        cost: WrittenCost = 1,
        *,
        validate: Callable[[], object] | None = None,
        execute: Callable[[], object] | None = None,
        context: Any = None,
    ) -> None:
        hooks = {"validate": validate, "execute": execute}
        self.__setstate__(
            {"name": name, "requires": requires or {}, "effects": effects or {}, "cost": cost}
            | {"enabled": True, "context": context}
            | {key: hook for key, hook in hooks.items() if hook is not None}
        )

    def validate(self) -> bool:
        """Asked at each plan: whether the action may be used now."""
        return True

    def execute(self) -> bool | None:
        """Called by `Agent.update`. Return False while the action is still running."""
        return True

    @property
    def has_validate_hook(self) -> bool:
        return getattr(self.validate, "__func__", None) is not Action.validate

    @property
    def price(self) -> int:
        """For planners: the cost in millionths, or -1 if the action is not enabled."""
        return self._units if self.enabled else -1

    def watch(self, watcher: Watcher) -> None:
        self._watchers.add(watcher)

    def __setattr__(self, key: str, value: Any) -> None:
        if key not in ("name", "requires", "effects", "cost", "enabled", "validate"):
            super().__setattr__(key, value)
            return
        with EDITING:
            if key == "cost":
                self._units: int = to_units(value, self.name)
            elif key in ("requires", "effects"):
                value = _Conditions(value, self)
            super().__setattr__(key, value)
            self._announce(is_price=key in ("cost", "enabled"))

    def _announce(self, is_price: bool) -> None:
        for watcher in vars(self).get("_watchers", ()):
            watcher.notice(self, is_price)

    def __getstate__(self) -> dict[str, Any]:
        state = {key: value for key, value in vars(self).items() if key != "_watchers"}
        return state | {"requires": dict(self.requires), "effects": dict(self.effects)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._watchers: WeakSet[Watcher] = WeakSet()
        self.name = state["name"]
        for key, value in state.items():
            setattr(self, key, value)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}>"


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


def _frozen(value: object) -> object:
    """A list could be edited unnoticed."""
    return tuple(value) if isinstance(value, list) else value


def to_units(cost: WrittenCost, action: str) -> int:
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
