"""A planner's actions in the form that the kernel reads, and their prices."""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

from satplan.errors import InputError, did_you_mean
from satplan.frontends.goap import BOOLEAN, Written
from satplan.frontends.goap.rules import Rules, read_condition
from satplan.goap.action import Action, BoundAction, WrittenCost, to_units
from satplan.goap.codec import NEVER, Codec
from satplan.goap.search.domain import new_domain
from satplan.goap.search.workspace import Workspaces
from satplan.goap.targets import GONE, Roster
from satplan.grounding.instances import instances_of
from satplan.grounding.integers import BitsAndNumbers, as_bits_and_numbers
from satplan.model.calls import split_call
from satplan.model.expressions import TRUE, Assignment, Fluent
from satplan.model.schemas import Effect, Integer, Schema
from satplan.model.world import World
from satplan.results import as_written
from satplan.runtime.bits import words_for
from satplan.task.interference import relied_on
from satplan.task.ranges import Interval

Costs = Mapping[str, WrittenCost | None]
"""Costs for one call, by the name of the action. None switches it off."""

FINISH = Action("finish", cost=0)


class Catalog:
    """The actions, compiled into a task. An edit to an action makes a new catalog. A change of
    targets makes a copy, which shares the `workspaces` and all else that is slow to make."""

    def __init__(
        self,
        actions: Sequence[Action],
        declared: dict[str, Any],
        roster: Roster,
        aims: Iterable[str],
        former: Iterable[str],
    ) -> None:
        """Each of the `aims` is a goal that is an expression. It gets a boolean, `aim_flag`, and
        a free action that requires the one and sets the other. The `former` booleans are kept
        even if no action mentions them."""
        entries = [(action.name, action.as_written()) for action in actions]
        self.rules = Rules(
            roster.declare(declared), entries, dict.fromkeys(former), [*roster.names]
        )
        self.model = model = self.rules.model
        sources = dict(zip(model.schemas, actions, strict=True))
        self.aims = {aim: read_condition(self.rules.words, aim) for aim in aims}
        flags = {aim_flag(aim): condition for aim, condition in self.aims.items()}
        schemas = model.schemas | {
            flag: Schema(
                flag, {}, aim, [Effect({}, TRUE, [], [], [Assignment(Fluent(flag), "=", True)])]
            )
            for flag, aim in flags.items()
        }
        padded = replace(
            model,
            kinds=model.kinds | dict.fromkeys([*flags, NEVER], BOOLEAN),
            schemas=schemas | {"": Schema("", {}, TRUE, [])},  # the idle action
            has_metric=False,
        )
        instances = instances_of(padded)
        self.instances = instances.actions[: -1 - len(flags)]
        self.sources = [sources[instance.schema.name] for instance in self.instances]
        """By number: the action that it is an instance of."""
        self.by_name = {action.name: action for action in actions}
        self.spans: dict[Action, list[int]] = {action: [] for action in actions}
        """The numbers of an action: one for each choice of arguments."""
        self._users: dict[str, list[int]] = {slot: [] for slot in roster.names}
        self._worked_out = []
        for number, (action, instance) in enumerate(zip(self.sources, self.instances, strict=True)):
            self.spans[action].append(number)
            for slot in self._users.keys() & instance.arguments:
                self._users[slot].append(number)
            self._worked_out.append(to_units(str(as_written(instance.cost)), action.name))
            if instance.surcharges:
                cause = f"the cost of '{action.name}' depends on the state"
                raise InputError(f"{cause}; in a game, make what it reads a parameter")
        self.validated = {n for n, action in enumerate(self.sources) if action.has_validate_hook}
        self.hooked = self.validated | {n for n, a in enumerate(self.sources) if callable(a.cost)}
        """The numbers with `validate`, and with them those whose cost is a function."""
        self.bits = bits = BitsAndNumbers()
        self.task = task = as_bits_and_numbers(instances, bits)
        finishes = {flag: number for number, flag in enumerate(flags, len(self.instances))}
        self.codec = Codec(self.rules.words, bits, task.num_fluents, finishes).with_roster(roster)
        self.writes = [
            sum(map(self.codec.mask, {c.name for c in i.changes})) for i in self.instances
        ]
        """By number: the bits of the variables that it may change."""
        kinds = (instances.kinds[name] for name in bits.integers)
        ranges = [Interval(kind.min, kind.max) for kind in kinds if isinstance(kind, Integer)]
        self.workspaces = Workspaces(new_domain(task, ranges, bits.fields[NEVER].first))
        self.reads = [sum({*map(self._bits_of, row)}) for row in relied_on(task).lists()]
        """By number: the bits that decide whether it applies, and what it does."""
        self.actions: list[Any] = [None] * len(self.instances) + [FINISH] * len(flags)
        """By number. None if it has a free slot as an argument. Each aim's action is `FINISH`."""
        self.numbers: dict[Action, int] = {}
        self.prices = memoryview(array("q", [0] * len(self.actions) + [-1]))
        self.edition = 0
        """It counts the times that an action was switched on or off."""
        self._named = {_key(action.name): span for action, span in self.spans.items()}
        self._bind(range(len(self.instances)))

    def _bits_of(self, lit: int) -> int:
        """Of a literal as `relied_on` has them."""
        if (variable := (lit >> 1) - self.task.num_facts) < 0:
            return 1 << (lit >> 1)
        return 2**64 - 1 << 64 * (words_for(self.task.num_fluents) + variable)

    def with_roster(self, roster: Roster) -> "Catalog":
        """It must have the same slots."""
        catalog, before = copy(self), self.codec.roster.names
        catalog.codec = self.codec.with_roster(roster)
        catalog.actions, catalog.numbers = list(self.actions), dict(self.numbers)
        catalog.prices, catalog._named = _copied(self.prices), dict(self._named)
        changed = (slot for slot, name in roster.names.items() if name != before[slot])
        catalog._bind(number for slot in changed for number in self._users[slot])
        return catalog

    def _bind(self, numbers: Iterable[int]) -> None:
        roster = self.codec.roster
        for number in numbers:
            (schema, arguments, _, _, cost, _), action = (
                self.instances[number],
                self.sources[number],
            )
            if arguments and (old := self.actions[number]):
                self.numbers.pop(old, None), self._named.pop(old.name, None)
            names = [roster.names.get(argument, argument) for argument in arguments]
            self.actions[number] = None
            if None not in names:
                names = [None if name == GONE else name for name in names]
                named = dict(zip(schema.parameters, names, strict=True))
                bound = BoundAction(action, named, as_written(cost)) if named else action
                self.actions[number], self.numbers[bound] = bound, number
                self._named[bound.name] = [number]
            self._reprice(number)

    def reprice(self, action: Action) -> None:
        for number in self.spans[action]:
            self._reprice(number)

    def _reprice(self, number: int) -> None:
        action, was_off = self.sources[number], self.prices[number] < 0
        self.prices[number] = action.price(self._worked_out[number]) if self.actions[number] else -1
        self.edition += was_off != (self.prices[number] < 0)

    def numbers_of(self, name: str) -> list[int]:
        """Of an action, with or without its arguments. There are none for a target that is gone."""
        if (numbers := self._named.get(name)) is not None:
            return numbers
        verb, *arguments = split_call(str(name)) or [""]
        for spelled in (_key(name), f"{verb}({', '.join(arguments)})"):
            if spelled in self._named:
                return self._named[spelled]
        if verb in self.by_name and not self.codec.roster.gone.keys().isdisjoint(arguments):
            return []
        raise InputError(f"there is no action {name!r}{did_you_mean(str(name), self._named)}")

    def world(self, values: Written) -> World:
        return World(self.model, {(name, ()): value for name, value in values.items()})

    def step(self, number: int) -> tuple[Schema, dict[str, str]]:
        schema, arguments, *_ = self.instances[number]
        return schema, dict(zip(schema.parameters, map(str, arguments), strict=True))

    def prices_now(
        self, costs: Costs | None, agent: object = None, only: Iterable[int] | None = None
    ) -> memoryview:
        """Asks the hooks, or `only` those of some actions. With `costs` it is always a copy."""
        if costs is None and not self.hooked:
            return self.prices
        if not isinstance(costs, Mapping | None):
            raise InputError(f"costs are a dict such as {{'climb': 2}}, not {costs!r}")
        prices, given = _copied(self.prices), set()
        for name, cost in costs.items() if costs else ():
            for number in self.numbers_of(name):
                if self.prices[number] >= 0:
                    prices[number] = -1 if cost is None else to_units(cost, name)
                    given.add(number)
        for number in sorted(self.hooked if only is None else self.hooked.intersection(only)):
            if prices[number] >= 0:
                action, source = self.actions[number], self.sources[number]
                if number in self.validated and not action.call("validate", agent):
                    prices[number] = -1
                elif callable(source.cost) and number not in given:
                    cost = action.call("cost", agent)
                    prices[number] = -1 if cost is None else to_units(cost, action.name)
        return prices


def aim_flag(aim: str) -> str:
    return f"\0aim {aim}"


def _key(name: str) -> str:
    return " ".join(split_call(str(name)))


def _copied(prices: memoryview) -> memoryview:
    return memoryview(prices.obj[:])  # type: ignore[index]
