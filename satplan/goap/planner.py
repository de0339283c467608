"""The planner that a game talks to."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, repeat
from math import inf
from time import perf_counter
from typing import Any

from satplan import tuning
from satplan.errors import InputError
from satplan.frontends.goap import Written
from satplan.frontends.goap.rules import DECLARATIONS
from satplan.goap.action import EDITING, Action
from satplan.goap.answers import (
    DEFAULT_BUDGET,
    PlanResult,
    PlanSearch,
    answer_many,
    deadline_in,
    least_certain,
    limits_of,
    result_of,
)
from satplan.goap.catalog import Catalog, Costs, aim_flag
from satplan.goap.codec import NEVER
from satplan.goap.reasons import why_no_plan
from satplan.goap.search.kernel import MAX_QUESTIONS, UNDECIDED
from satplan.goap.targets import Name, Roster
from satplan.goap.views import Step, describe, follow, snapshot
from satplan.goap.world import Goal, WorldState, by_urgency
from satplan.problem import Problem
from satplan.runtime.native import linker

_ONE, _PLAIN = 1, limits_of(DEFAULT_BUDGET, 1)
_AIMS_KEPT = 64
"""Goals that are expressions. With more, the tables start again from those of the call."""


class ActionPlanner:
    """Finds plans over a set of actions. Any number of threads may use it at once.

    `variables` declares what is not a boolean: `{"arrows": range(4), "place": ["camp", "ridge"]}`.
    The other declarations are those of a model file. A goal is a dict, or an expression.
    """

    def __init__(
        self,
        actions: Iterable[Action] = (),
        variables: Written | None = None,
        *,
        objects: Written | None = None,
        tables: Written | None = None,
        let: Written | None = None,
        board: Written | None = None,
    ) -> None:
        given = zip(DECLARATIONS, (objects, tables, variables, let, board), strict=True)
        self._declared = {key: dict(section or {}) for key, section in given}
        self._actions: list[Action] = []
        self._roster = Roster.of(objects := self._declared["objects"])
        objects |= dict.fromkeys(self._roster.slots)
        self._booleans: dict[str, None] = {}
        """All that its actions have ever mentioned, so that a goal outlasts its last action."""
        self._catalog: Catalog | None = None
        for action in actions:
            self.add_action(action)
        self._build()
        linker.preload()

    @property
    def actions(self) -> tuple[Action, ...]:
        return tuple(self._actions)

    @property
    def conditions(self) -> tuple[str, ...]:
        """The names of the variables, and of the booleans that the actions mention."""
        catalog = self._build()
        names = (name for name in catalog.rules.mentioned if name not in catalog.codec.vacant)
        return tuple(map(self._roster.outward, names))

    def action(self, name: str) -> Action:
        catalog = self._build()
        if name not in catalog.by_name and not catalog.numbers_of(name):
            raise InputError(f"the target of {name} is gone")
        return catalog.by_name.get(name) or catalog.actions[catalog.numbers_of(name)[0]]

    def add_action(self, action: Action) -> None:
        """Adding an action that is already here changes nothing."""
        if not isinstance(action, Action):
            raise InputError(f"expected an Action, not {action!r}")
        with EDITING:
            if action not in self._actions:
                self._actions.append(action)
                self._catalog = None

    def remove_action(self, action: Action | str) -> None:
        """Removing an `Action` that is not here changes nothing. An unknown name is an error."""
        with EDITING:
            if isinstance(action, str):
                action = next((a for a in self._actions if a.name == action), None) or self.action(
                    action
                )
            if not isinstance(action, Action) or action.arguments:
                raise InputError(
                    f"expected an Action without arguments, or its name, not {action!r}"
                )
            if action in self._actions:
                self._actions.remove(action)
                self._catalog = None

    def targets(self, kind: str) -> list[Name]:
        return self._roster.members(kind)

    def add_target(self, kind: str, name: Name) -> None:
        """Adding a target that is already here changes nothing."""
        with EDITING:
            if str(name) in self._build().rules.words.names:
                raise InputError(
                    f"{name!r} cannot name a target, since it is another object's name"
                )
            self._enrol(self._roster.with_target(kind, name))

    def remove_target(self, name: Name) -> None:
        """Removing a target that is not here changes nothing."""
        with EDITING:
            self._enrol(self._roster.without(name))

    def _enrol(self, roster: Roster) -> None:
        if roster.slots is not self._roster.slots:
            self._catalog = None
        elif self._catalog is not None and roster is not self._roster:
            self._catalog = self._catalog.with_roster(roster)
        self._roster = roster

    def plan(
        self,
        state: Written,
        goal: Written | str,
        *,
        weight: float = 1,
        costs: Costs | None = None,
        agent: object = None,
        budget: int = DEFAULT_BUDGET,
        time_limit: float | None = None,
    ) -> PlanResult:
        """A plan that costs at most `weight` times the cheapest, or `unsolvable`. After `budget`
        steps of search or `time_limit` seconds, the best plan so far, or `unknown`.

        `costs` replaces some costs for this call; None bars an action. The hooks get `agent`.
        """
        limits = (
            _PLAIN if budget is DEFAULT_BUDGET and weight is _ONE else limits_of(budget, weight)
        )
        deadline = inf if time_limit is None else deadline_in(time_limit)
        catalog, wish = self._catalog, goal
        if catalog is None or isinstance(goal, str):
            catalog, (wish,) = self.aimed([goal])
        start, record = catalog.codec.state(state), catalog.codec.goal(wish, state)  # type: ignore[arg-type]
        prices, workspace = catalog.prices_now(costs, agent), catalog.workspaces.take()
        workspace.ask(1, start, record, prices, limits)
        has_ended = workspace.run(
            tuning.GOAP_SLICE if time_limit is None else tuning.GOAP_TIMED_SLICE
        )
        if has_ended and not workspace.cramped[0]:  # most do, and need no `PlanSearch`
            plan = [*map(catalog.actions.__getitem__, workspace.steps[: workspace.ends[1]])]
            result = result_of(catalog, workspace.costs[0], workspace.bounds[0], plan)
            catalog.workspaces.put_back(workspace)
            return result
        search = PlanSearch(catalog, start, record, prices, limits)
        search.workspace = workspace
        search.note(workspace, has_ended)
        return search.finish(deadline)

    def search(
        self,
        state: Written,
        goal: Written | str,
        *,
        weight: float = 1,
        costs: Costs | None = None,
        agent: object = None,
        budget: int = DEFAULT_BUDGET,
    ) -> PlanSearch:
        """The search that `plan` would make, to be run a little at a time."""
        limits, (catalog, (wish,)) = limits_of(budget, weight), self.aimed([goal])
        start, record = catalog.codec.state(state), catalog.codec.goal(wish, state)
        return PlanSearch(catalog, start, record, catalog.prices_now(costs, agent), limits)

    def plan_many(
        self,
        states: Iterable[Written],
        goals: Written | str | Iterable[Written | str],
        *,
        weight: float = 1,
        costs: Costs | Iterable[Costs | None] | None = None,
        agents: Iterable[object] | None = None,
        budget: int = DEFAULT_BUDGET,
        time_limit: float | None = None,
    ) -> list[PlanResult]:
        """What `plan` gives for each state. `goals` and `costs` are one for all, or one for each.

        The hooks are asked once, unless there are `agents`, or costs for each. `budget` is for
        each state, and `time_limit` for them all.
        """
        limits, deadline = limits_of(budget, weight), deadline_in(time_limit)
        crowd, is_shared = list(states), isinstance(goals, Mapping | str)
        catalog, wishes = self.aimed([goals] if is_shared else _one_each(goals, crowd, "goals"))
        codec, size = catalog.codec, MAX_QUESTIONS
        if is_shared and not codec.is_fixed(wishes[0]):
            wishes *= len(crowd)  # each state settles for itself what no action changes
        prices: Iterator[memoryview]
        if agents is None and isinstance(costs, Mapping | None):
            prices = repeat(catalog.prices_now(costs))
        else:
            own = [costs] * len(crowd) if isinstance(costs, Mapping | None) else costs
            askers = _one_each([None] * len(crowd) if agents is None else agents, crowd, "agents")
            prices, size = map(catalog.prices_now, _one_each(own, crowd, "costs"), askers), 1
        results: list[PlanResult] = []
        for first in range(0, len(crowd), size):
            if len(results) < first or (first and perf_counter() > deadline):
                break
            part = slice(first, first + size)
            starts = [*map(codec.state, crowd[part])]
            records = [*map(codec.goal, wishes[part] if len(wishes) > 1 else wishes, crowd[part])]
            results += answer_many(catalog, starts, records, next(prices), limits, deadline)
        return results + [result_of(catalog, UNDECIDED, 0, [])] * (len(crowd) - len(results))

    def choose(
        self,
        state: Written,
        goals: Iterable[Goal],
        *,
        weight: float = 1,
        costs: Costs | None = None,
        agent: object = None,
        budget: int = DEFAULT_BUDGET,
        time_limit: float | None = None,
    ) -> tuple[Goal | None, PlanResult]:
        """The most urgent goal that is unmet and has a plan, and its plan. Of equally urgent ones,
        the one whose plan is cheapest wins, and then the first.

        Without such a goal, the result is `unknown` if a search gave up, `unsolvable` if a goal
        is out of reach, and otherwise the empty plan.
        """
        limits, deadline, ranked = (
            limits_of(budget, weight),
            deadline_in(time_limit),
            by_urgency(goals),
        )
        catalog, wanted = self.aimed([goal.conditions for goal in ranked])
        start, prices = catalog.codec.state(state), catalog.prices_now(costs, agent)
        unsettled = []
        for _, equals in groupby(zip(ranked, wanted, strict=True), lambda pair: pair[0].priority):
            found = [
                (goal, PlanSearch(catalog, start, record, prices, limits).finish(deadline))
                for goal, wish in equals
                for record in [catalog.codec.goal(wish, state)]
            ]
            if planned := [pair for pair in found if pair[1].plan]:
                return min(planned, key=lambda pair: pair[1].cost or 0)
            unsettled += [result for _, result in found if not result]
        return None, least_certain(unsettled)

    def why_not(
        self,
        state: Written,
        goal: Written | str,
        *,
        costs: Costs | None = None,
        agent: object = None,
        budget: int = DEFAULT_BUDGET,
    ) -> str:
        """Why the goal has no plan."""
        search = self.search(state, goal, weight=inf, costs=costs, agent=agent, budget=budget)
        text = why_no_plan(search, search.finish(inf), agent)
        return text[0].upper() + text[1:]

    def possible_actions(self, state: Written, *, agent: object = None) -> list[Action]:
        """The actions that could be taken next."""
        catalog = self._build()
        world, prices = catalog.world(catalog.codec.sensed(state)), catalog.prices_now(None, agent)
        listed = enumerate(catalog.actions[: len(catalog.instances)])
        return [a for n, a in listed if prices[n] >= 0 and world.allows(*catalog.step(n))]

    def trace(
        self,
        state: Written,
        plan: Iterable[Action],
        *,
        costs: Costs | None = None,
        agent: object = None,
    ) -> list[Step]:
        """The state and the cost after each action. Stops before one that cannot be taken."""
        return follow(self._build(), state, plan, costs, agent)[0]

    def reaches(
        self, state: Written, plan: Sequence[Action], goal: Written | str, *, agent: object = None
    ) -> bool:
        """Whether the plan can be taken now, and would meet the goal."""
        catalog, (wish,) = self.aimed([goal])
        record = catalog.codec.goal(wish, state)
        steps, values = follow(catalog, state, plan, None, agent)
        if len(steps) < len(plan) or catalog.codec.is_never(record):
            return False
        if isinstance(goal, str):
            return catalog.world(values).holds(catalog.aims[self._roster.inward(goal, True)], {})
        end = WorldState(state) | values
        tests = catalog.codec.flat("goal", goal).items()
        return end.matches({name: catalog.codec.inward(name, test) for name, test in tests})

    def describe(self) -> str:
        """Every action, with its cost, requirements and effects."""
        return describe(self._build())

    def problem(
        self,
        state: Written,
        goal: Written | str,
        *,
        costs: Costs | None = None,
        agent: object = None,
    ) -> Problem:
        """A snapshot for `satplan.solve`, `count`, `explain` and the rest.

        It has today's costs, and lacks the actions that are switched off or fail `validate`.
        """
        catalog = self._build()
        return snapshot(catalog, self._declared, state, goal, catalog.prices_now(costs, agent))

    def warm_up(self, *goals: str) -> None:
        """Do now all that the next `plan` could otherwise be slowed by, also for these goals."""
        workspaces = self.aimed(list(goals))[0].workspaces
        (workspace := workspaces.take()).call.compile()
        workspaces.put_back(workspace)

    @property
    def catalog_if_built(self) -> Catalog | None:
        """For agents, which keep what they know until this changes."""
        return self._catalog

    def notice(self, action: Action, is_price: bool) -> None:
        """Called by an action that was edited."""
        if self._catalog is not None and action in self._catalog.spans:
            if is_price:
                self._catalog.reprice(action)
            else:
                self._catalog = None

    def aimed(self, goals: list[Any]) -> tuple[Catalog, list[Written]]:
        """For agents: tables that know these goals, and the goals with a boolean for each
        expression."""
        if not (texts := {goal for goal in goals if isinstance(goal, str)}):
            return self._catalog or self._build(), goals
        with EDITING:
            roster = self._roster
            aims = {text: roster.inward(text, True) for text in texts if not roster.has_left(text)}
            known = self._catalog.aims if self._catalog else {}
            if not (self._catalog and known.keys() >= {*aims.values()}):
                kept = known if len(known) < _AIMS_KEPT else ()
                self._catalog = self._compiled(sorted({*aims.values(), *kept}))
            catalog = self._catalog
        flags = {text: {aim_flag(aims[text]) if text in aims else NEVER: True} for text in texts}
        return catalog, [flags[goal] if isinstance(goal, str) else goal for goal in goals]

    def _build(self) -> Catalog:
        with EDITING:
            self._catalog = self._catalog or self._compiled([])
            return self._catalog

    def _compiled(self, aims: list[str]) -> Catalog:
        for action in self._actions:
            action.watch(self)
        catalog = Catalog(self._actions, self._declared, self._roster, aims, self._booleans)
        self._booleans |= {
            n: None for n in catalog.rules.mentioned if n not in catalog.rules.declared
        }
        return catalog

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_catalog": None, "_actions": list(self._actions)}


def warm_up() -> None:
    """Make every planner in this process run as machine code. Call it on a loading screen."""
    ActionPlanner().warm_up()


def _one_each(items: Any, states: list[Written], noun: str) -> list[Any]:
    if not isinstance(items, Iterable):
        raise InputError(f"{noun} must be a list with one for each state, not {items!r}")
    if len(listed := list(items)) != len(states):
        raise InputError(f"there are {len(states)} states but {len(listed)} {noun}")
    return listed
