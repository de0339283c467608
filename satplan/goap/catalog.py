"""A planner's actions, compiled into a task. An edit to an action makes a new catalog."""

from array import array
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from satplan import tuning
from satplan.errors import InputError, InternalError, did_you_mean
from satplan.frontends.goap.model import Written, build_model
from satplan.frontends.goap.values import BOOLEAN
from satplan.goap.action import Action, WrittenCost, from_units, to_units
from satplan.goap.codec import IN_RANGE, NEVER, Codec
from satplan.goap.search.domain import new_domain
from satplan.goap.search.kernel import GAVE_UP, NO_ROOM, UNSOLVABLE
from satplan.goap.search.workspace import Workspace
from satplan.grounding import ground
from satplan.model.expressions import TRUE
from satplan.model.schemas import Schema
from satplan.results import Cost, Status

Costs = Mapping[str, WrittenCost | None]
"""Costs for one call, by the name of the action. None switches it off."""


_OPTIMAL = Status.OPTIMAL
_new = tuple.__new__  # several times quicker than a NamedTuple's constructor


class PlanResult(NamedTuple):
    """True if there is a plan, even the empty one."""

    status: Status
    """`optimal`, `unsolvable`, or `unknown` if a limit came first."""
    plan: list[Action] | None = None
    cost: Cost | None = None

    def __bool__(self) -> bool:
        return self.plan is not None


NO_PLAN, UNKNOWN = PlanResult(Status.UNSOLVABLE), PlanResult(Status.UNKNOWN)


class Catalog:
    def __init__(self, actions: Sequence[Action], variables: Written) -> None:
        self.actions = list(actions)
        self.numbers = {action: number for number, action in enumerate(actions)}
        self.model = build_model(variables, [(a.name, a.requires, a.effects, 1) for a in actions])
        self.schemas = list(self.model.schemas.values())
        self.prices = memoryview(array("q", [*(action.price for action in actions), -1]))
        self._by_name = {action.name: number for number, action in enumerate(actions)}
        self._hooks = [(i, a.validate) for i, a in enumerate(actions) if a.has_validate_hook]
        kinds = self.model.kinds | {NEVER: BOOLEAN, IN_RANGE: BOOLEAN}
        schemas = self.model.schemas | {"": Schema("", {}, TRUE, [])}  # the idle action
        padded = replace(self.model, kinds=kinds, schemas=schemas, has_metric=False)
        task, bits = ground(padded)
        self.codec = Codec(self.model.kinds, bits.fields, task.num_fluents)
        spares = bits.fields[NEVER].first, bits.fields[IN_RANGE].first
        self._domain = new_domain(padded, task, self.codec.numbers, *spares)
        # Threads take a workspace and put it back, which needs no lock.
        self._idle: list[list[Workspace]] = [[] for _ in tuning.GOAP_CAPACITIES]
        self._idle[0].append(self.new_workspace())

    def new_workspace(self, tier: int = 0) -> Workspace:
        return Workspace(self._domain, tuning.GOAP_CAPACITIES[tier])

    def number_of(self, name: str) -> int:
        if name not in self._by_name:
            raise InputError(f"there is no action {name!r}{did_you_mean(str(name), self._by_name)}")
        return self._by_name[name]

    def prices_now(self, costs: Costs | None) -> memoryview:
        """Asks the hooks."""
        if not costs and not self._hooks:
            return self.prices
        prices = memoryview(self.prices.obj[:])  # type: ignore[index]
        for name, cost in costs.items() if costs else ():
            number = self.number_of(name)
            if prices[number] >= 0:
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


def _without_plan(reason: int) -> PlanResult:
    if reason == UNSOLVABLE:
        return NO_PLAN
    if reason in (GAVE_UP, NO_ROOM):
        return UNKNOWN
    raise InternalError("a GOAP plan failed its replay")
