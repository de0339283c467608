"""A planner's actions, states and goals in the form that the kernel reads, and its answers."""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from satplan import tuning
from satplan.errors import InputError, InternalError, did_you_mean
from satplan.frontends.goap import BOOLEAN, Written, read_goal, read_state
from satplan.frontends.goap.rules import Rules, read_condition
from satplan.frontends.goap.vocabulary import Vocabulary
from satplan.goap.action import Action, BoundAction, WrittenCost, from_units, to_units
from satplan.goap.search.domain import new_domain
from satplan.goap.search.goals import NEGATED, TESTED
from satplan.goap.search.kernel import GAVE_UP, NO_ROOM, UNSOLVABLE
from satplan.goap.search.workspace import Workspace
from satplan.grounding.bits import Binary, Field, IntegerField
from satplan.grounding.instances import instances_of
from satplan.grounding.variables import ArithmeticBits, as_bits
from satplan.model.calls import split_call
from satplan.model.expressions import TRUE, Assignment, Comparison, Fluent
from satplan.model.schemas import Boolean, Effect, Enum, Integer, Kind, Schema
from satplan.model.world import World
from satplan.results import Cost, Status, as_written
from satplan.runtime.bits import words_for
from satplan.task import literal

NEVER, IN_RANGE = "\0never", "\0in range"
"""Spare fluents: one that stays false, and the one that `search.goals` describes. No game
has such names."""

_IGNORED: dict[Any, int] = {False: 0, True: 0}

Costs = Mapping[str, WrittenCost | None]
"""Costs for one call, by the name of the action. None switches it off."""

_OPTIMAL = Status.OPTIMAL
_new = tuple.__new__  # several times quicker than a NamedTuple's constructor


class Codec:
    """States and goals as bytes, by one table look-up for each condition."""

    def __init__(
        self, words: Vocabulary, kinds: dict[str, Kind], fields: dict[str, Field], num_fluents: int
    ) -> None:
        self._words, self._kinds, self._fields = words, kinds, fields
        self._bits = 64 * words_for(num_fluents)
        self.numbers = [field for field in fields.values() if isinstance(field, IntegerField)]
        self._state_size = self._bits // 8
        self._goal_size = 2 * self._state_size + 16 * len(self.numbers)
        self._tests: dict[str, dict[Any, int]] = {name: {} for name in kinds}
        self._values: dict[str, dict[Any, int]] = {}
        # A variable that must be given has a bit beyond the state's end, which its value clears.
        self._missing = 0
        for name, kind in kinds.items():
            field, presence = fields[name], 0
            if isinstance(kind, Boolean):
                for value in (False, True):
                    self._tests[name][value] = self._test(Comparison(Fluent(name), "=", value))
            else:
                presence = 1 << max(self._bits, self._missing.bit_length())
                self._missing |= presence
            if isinstance(kind, Integer) and isinstance(field, Binary):
                self._values[name] = _WideValues(kind, field.first, presence)
            else:
                self._values[name] = {
                    v: field.encode(v) << field.first | presence for v in _all_values(kind)
                }

    def state(self, state: Written) -> bytes:
        values, bits = self._values, self._missing
        try:
            for name, value in state.items():
                bits ^= values[name][value]
            return bits.to_bytes(self._state_size, "little")
        except (KeyError, TypeError, OverflowError, AttributeError):
            return self._unusual_state(state)

    def _unusual_state(self, state: Written) -> bytes:
        """It is wrong, or gives several variables together, or names conditions that no action
        mentions, which do not count."""
        values, bits, flat = self._values, self._missing, self.flat("state", state)
        for name, value in flat.items():
            if name in self._kinds:
                try:
                    bits ^= values[name][value]
                except (KeyError, TypeError):
                    bits = -1
                    break
            elif len(values) < len(self._kinds) + tuning.GOAP_REMEMBERED:
                values[name] = _IGNORED
        if bits >> self._bits:
            known = ((("state", k), k, v) for k, v in flat.items() if k in self._kinds)
            read_state(self._kinds, known, "state")
        return bits.to_bytes(self._state_size, "little")

    def flat(self, what: str, written: Written) -> Written:
        """With an entry for each variable, such as `level[big]`."""
        if not hasattr(written, "items"):
            raise InputError(f"a {what} is a dict such as {{'armed': True}}, not {written!r}")
        if not self._words.families:
            return written
        return {name: value for _, name, value in self._words.entries(what, written)}

    def goal(self, goal: Written, state: Written) -> bytes:
        tests, bits = self._tests, 0
        try:
            for name, written in goal.items():
                bits |= tests[name][written]
        except (KeyError, TypeError, AttributeError):
            bits = 0
            for name, written in self.flat("goal", goal).items():
                bits |= self._condition(name, written, state)
        return bits.to_bytes(self._goal_size, "little")

    def _condition(self, name: str, written: object, state: Written) -> int:
        if name not in self._tests:  # no action can change it, so the state decides
            kinds = dict.fromkeys(state, BOOLEAN) | self._kinds
            test = read_goal(kinds, ("goal", name), name, written)
            return 0 if test.admits(bool(state[name])) else self._literals(None)
        known = self._tests[name]
        with suppress(KeyError, TypeError):
            return known[written]
        code = self._test(read_goal(self._kinds, ("goal", name), name, written))
        if len(known) < tuning.GOAP_REMEMBERED and not isinstance(written, list):
            known[written] = code
        return code

    def _test(self, test: Comparison) -> int:
        field, is_negated = self._fields[test.left.function], test.operator == "!="
        if not isinstance(field, IntegerField):
            return self._literals(field.condition([test]))
        low, high = field.levels([test._replace(operator="=") if is_negated else test])
        if low > high:
            return self._literals([] if is_negated else None)
        pair = (field.span - high) << 64 | low
        if isinstance(field, Binary) or is_negated:
            pair |= TESTED | NEGATED * is_negated
            mask = self._literals([literal(self._fields[IN_RANGE].first)])
        else:
            mask = self._literals(field.condition([test]))
        return pair << (2 * self._bits + 128 * self.numbers.index(field)) | mask

    def _literals(self, literals: list[int] | None) -> int:
        """The mask and the values of a conjunction. None is one that never holds."""
        if literals is None:
            literals = [literal(self._fields[NEVER].first)]
        return sum((1 | (1 - lit % 2) << self._bits) << (lit >> 1) for lit in literals)


class _WideValues(dict[Any, int]):
    """The table of an integer with too many values to list."""

    def __init__(self, kind: Integer, first: int, presence: int) -> None:
        self._min, self._max, self._first, self._presence = kind.min, kind.max, first, presence

    def __missing__(self, value: Any) -> int:
        if not self._min <= value <= self._max or value % 1:
            raise KeyError(value)
        return (int(value) - self._min) << self._first | self._presence


def _all_values(kind: Kind) -> Any:
    if isinstance(kind, Integer):
        return range(kind.min, kind.max + 1)
    return kind.names if isinstance(kind, Enum) else (False, True)


class PlanResult(NamedTuple):
    """True if there is a plan, even the empty one."""

    status: Status
    """`optimal`, `unsolvable`, or `unknown` if a limit came first."""
    plan: list[Action] | None = None
    cost: Cost | None = None

    def __bool__(self) -> bool:
        return self.plan is not None


FINISH = Action("finish", cost=0)
NO_PLAN, UNKNOWN = PlanResult(Status.UNSOLVABLE), PlanResult(Status.UNKNOWN)


class Catalog:
    """The actions, compiled into a task. An edit to an action makes a new catalog."""

    def __init__(self, actions: Sequence[Action], declared: Written, aims: Iterable[str]) -> None:
        """Each of the `aims` is a goal that is an expression. It gets a boolean, `aim_flag`, and
        a free action that requires the one and sets the other."""
        self.rules = Rules(declared, [(action.name, action.as_written()) for action in actions])
        self.model = model = self.rules.model
        sources = dict(zip(model.schemas, actions, strict=True))
        self.aims = {aim: read_condition(self.rules.words, aim) for aim in aims}
        flags, schemas = [*map(aim_flag, self.aims)], dict(model.schemas)
        for flag, condition in zip(flags, self.aims.values(), strict=True):
            effect = Effect({}, TRUE, [], [], [Assignment(Fluent(flag), "=", True)])
            schemas[flag] = Schema(flag, {}, condition, [effect])
        kinds = model.kinds | dict.fromkeys(flags, BOOLEAN)
        padded = replace(
            model,
            kinds=kinds | {NEVER: BOOLEAN, IN_RANGE: BOOLEAN},
            schemas=schemas | {"": Schema("", {}, TRUE, [])},  # the idle action
            has_metric=False,
        )
        instances = instances_of(padded)
        self.instances = instances.actions[: -1 - len(flags)]
        self.actions: list[Action] = []
        """By number. Each aim's action is `FINISH`."""
        self.by_name = {action.name: action for action in actions}
        self.spans: dict[Action, list[int]] = {action: [] for action in actions}
        """The numbers of an action: one for each choice of arguments."""
        self._worked_out = []
        for number, (schema, arguments, _, _, cost, surcharges) in enumerate(self.instances):
            action = sources[schema.name]
            named = dict(zip(schema.parameters, arguments, strict=True))
            self.actions.append(BoundAction(action, named, as_written(cost)) if named else action)
            self.spans[action].append(number)
            self._worked_out.append(to_units(str(as_written(cost)), self.actions[-1].name))
            if surcharges:
                cause = f"the cost of '{action.name}' depends on the state"
                raise InputError(f"{cause}; in a game, make what it reads a parameter")
        self.numbers = {action: number for number, action in enumerate(self.actions)}
        self._named = {_key(a.name): [n] for a, n in self.numbers.items()}
        self._named |= {_key(a.name): span for a, span in self.spans.items()}
        self._hooks = [
            (number, self.actions[number].validate)
            for action in actions
            for number in self.spans[action] * action.has_validate_hook
        ]
        self.prices = memoryview(array("q", [0] * (len(instances.actions) - 1) + [-1]))
        self.actions += [FINISH] * len(flags)
        for action in actions:
            self.reprice(action)
        task = as_bits(instances, bits := ArithmeticBits())
        self.codec = Codec(self.rules.words, kinds, bits.fields, task.num_fluents)
        spares = bits.fields[NEVER].first, bits.fields[IN_RANGE].first
        self._domain = new_domain(instances.actions, task, self.codec.numbers, *spares)
        # Threads take a workspace and put it back, which needs no lock.
        self._idle: list[list[Workspace]] = [[] for _ in tuning.GOAP_CAPACITIES]
        self._idle[0].append(self.new_workspace())

    def new_workspace(self, tier: int = 0) -> Workspace:
        return Workspace(self._domain, tuning.GOAP_CAPACITIES[tier])

    def reprice(self, action: Action) -> None:
        for number in self.spans[action]:
            self.prices[number] = action.price(self._worked_out[number])

    def numbers_of(self, name: str) -> list[int]:
        """Of an action, with or without its arguments."""
        if (numbers := self._named.get(name) or self._named.get(_key(name))) is None:
            names = [*self.by_name, *(action.name for action in self.numbers)]
            raise InputError(f"there is no action {name!r}{did_you_mean(str(name), names)}")
        return numbers

    def world(self, state: Written) -> World:
        self.codec.state(state)  # for its errors
        flat = self.codec.flat("state", state)
        return World(self.model, {(name, ()): flat.get(name, False) for name in self.model.kinds})

    def step(self, number: int) -> tuple[Schema, dict[str, str]]:
        schema, arguments, *_ = self.instances[number]
        return schema, dict(zip(schema.parameters, map(str, arguments), strict=True))

    def prices_now(self, costs: Costs | None) -> memoryview:
        """Asks the hooks."""
        if not costs and not self._hooks:
            return self.prices
        prices = memoryview(self.prices.obj[:])  # type: ignore[index]
        for name, cost in costs.items() if costs else ():
            for number in self.numbers_of(name):
                if self.prices[number] >= 0:
                    prices[number] = -1 if cost is None else to_units(cost, name)
        for number, validate in self._hooks:
            if prices[number] >= 0 and not validate():
                prices[number] = -1
        return prices

    def answer_one(
        self,
        start: bytes,
        goal: bytes,
        prices: memoryview,
        budget: int,
        deadline: float | None,
        tier: int = 0,
    ) -> PlanResult:
        workspace = self._take(tier, prices)
        workspace.answer(1, start, goal, budget, deadline)
        cost = workspace.costs[0]
        plan = [*map(self.actions.__getitem__, workspace.steps[: workspace.ends[1]])]
        if tier < tuning.GOAP_TIERS_KEPT:
            self._idle[tier].append(workspace)
        if cost >= 0:
            return _new(PlanResult, (_OPTIMAL, plan, from_units(cost)))
        if cost == NO_ROOM and tier + 1 < len(tuning.GOAP_CAPACITIES):
            del workspace
            return self.answer_one(start, goal, prices, budget, deadline, tier + 1)
        return _without_plan(cost)

    def answer_many(
        self,
        starts: list[bytes],
        goals: list[bytes],
        prices: memoryview,
        budget: int,
        deadline: float | None,
    ) -> list[PlanResult]:
        """At most `MAX_QUESTIONS` starts, and either a goal for each or one for all."""
        workspace, count = self._take(0, prices), len(starts)
        workspace.answer(count, b"".join(starts), b"".join(goals), budget, deadline)
        costs, ends = workspace.costs[:count].tolist(), workspace.ends[: count + 1].tolist()
        steps = [*map(self.actions.__getitem__, workspace.steps[: ends[-1]].tolist())]
        self._idle[0].append(workspace)
        results = [
            _new(PlanResult, (_OPTIMAL, steps[first:end], from_units(cost)))
            if cost >= 0
            else _without_plan(cost)
            for cost, first, end in zip(costs, ends, ends[1:], strict=False)
        ]
        for i in range(count) if NO_ROOM in costs else ():
            if costs[i] == NO_ROOM:
                goal = goals[i % len(goals)]
                results[i] = self.answer_one(starts[i], goal, prices, budget, deadline, 1)
        return results

    def _take(self, tier: int, prices: memoryview) -> Workspace:
        try:
            workspace = self._idle[tier].pop()
        except IndexError:
            workspace = self.new_workspace(tier)
        workspace.prices[:] = prices
        return workspace


def aim_flag(aim: str) -> str:
    return f"\0aim {aim}"


def _key(name: str) -> str:
    return " ".join(split_call(str(name)))


def _without_plan(reason: int) -> PlanResult:
    if reason == UNSOLVABLE:
        return NO_PLAN
    if reason in (GAVE_UP, NO_ROOM):
        return UNKNOWN
    raise InternalError("a GOAP plan failed its replay")
