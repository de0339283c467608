"""The planner that a game talks to."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

from satplan.errors import InputError
from satplan.frontends.goap import Written, build_model, pose
from satplan.goap.action import EDITING, Action, from_units
from satplan.goap.catalog import NO_PLAN, UNKNOWN, Catalog, Costs, PlanResult
from satplan.goap.search.kernel import MAX_QUESTIONS
from satplan.goap.world import Goal, WorldState, by_urgency
from satplan.model.expressions import conjuncts
from satplan.problem import Problem
from satplan.results import Cost, Status
from satplan.runtime.files import read_text
from satplan.runtime.native import linker

DEFAULT_BUDGET = 1_000_000
MAX_BUDGET = 10**15


class Step(NamedTuple):
    action: Action
    state: WorldState
    """After the action."""
    cost: Cost
    """Of the plan so far."""


class ActionPlanner:
    """Finds cheapest plans over a set of actions. Any number of threads may use it at once.

    `variables` declares what is not a boolean: `{"arrows": range(4), "place": ["camp", "ridge"]}`.
    """

    def __init__(self, actions: Iterable[Action] = (), variables: Written | None = None) -> None:
        self._variables = dict(variables or {})
        self._actions: list[Action] = []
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
        return tuple(self._build().model.kinds)

    def action(self, name: str) -> Action:
        catalog = self._build()
        return catalog.actions[catalog.number_of(name)]

    def add_action(self, action: Action) -> None:
        """Adding an action that is already here changes nothing."""
        if not isinstance(action, Action):
            raise InputError(f"expected an Action, not {action!r}")
        with EDITING:
            if action not in self._actions:
                self._actions.append(action)
                self._catalog = None

    def remove_action(self, action: Action) -> None:
        with EDITING:
            if action in self._actions:
                self._actions.remove(action)
                self._catalog = None

    def plan(
        self,
        state: Written,
        goal: Written,
        *,
        costs: Costs | None = None,
        budget: int = DEFAULT_BUDGET,
        time_limit: float | None = None,
    ) -> PlanResult:
        """The cheapest plan, or `unsolvable`, or `unknown` after `budget` steps of search or
        `time_limit` seconds. `costs` replaces some costs for this call; None bars an action.
        """
        deadline = _deadline(budget, time_limit)
        catalog = self._catalog or self._build()
        start, target = catalog.codec.state(state), catalog.codec.goal(goal, state)
        return catalog.answer_one(start, target, catalog.prices_now(costs), budget, deadline)

    def plan_many(
        self,
        states: Iterable[Written],
        goals: Written | Iterable[Written],
        *,
        costs: Costs | None = None,
        budget: int = DEFAULT_BUDGET,
        time_limit: float | None = None,
    ) -> list[PlanResult]:
        """What `plan` gives for each state, toward one goal or a goal for each.

        The hooks are asked once. `budget` is for each state, and `time_limit` for them all.
        """
        deadline = _deadline(budget, time_limit)
        catalog = self._catalog or self._build()
        codec, prices, crowd = catalog.codec, catalog.prices_now(costs), list(states)
        if not isinstance(goals, Mapping):
            wishes = list(goals)
            if len(wishes) != len(crowd):
                raise InputError(f"there are {len(crowd)} states but {len(wishes)} goals")
        elif goals.keys() <= catalog.model.kinds.keys():
            wishes = [goals]
        else:  # it asks about what no action changes, which each state settles for itself
            wishes = [goals] * len(crowd)
        results: list[PlanResult] = []
        for first in range(0, len(crowd), MAX_QUESTIONS):
            if first and deadline is not None and perf_counter() > deadline:
                break
            part = slice(first, first + MAX_QUESTIONS)
            starts = [*map(codec.state, crowd[part])]
            targets = [*map(codec.goal, wishes[part] if len(wishes) > 1 else wishes, crowd[part])]
            results += catalog.answer_many(starts, targets, prices, budget, deadline)
        return results + [UNKNOWN] * (len(crowd) - len(results))

    def choose(
        self,
        state: Written,
        goals: Iterable[Goal],
        *,
        costs: Costs | None = None,
        budget: int = DEFAULT_BUDGET,
        time_limit: float | None = None,
    ) -> tuple[Goal | None, PlanResult]:
        """The most urgent goal that is unmet and has a plan, and its plan. The first wins a tie.

        Without such a goal, the result is `unknown` if a search gave up, `unsolvable` if a goal
        is out of reach, and otherwise the empty plan.
        """
        deadline = _deadline(budget, time_limit)
        catalog = self._catalog or self._build()
        start, prices = catalog.codec.state(state), catalog.prices_now(costs)
        fallback = PlanResult(Status.OPTIMAL, [], 0)
        for goal in by_urgency(goals):
            target = catalog.codec.goal(goal.conditions, state)
            result = catalog.answer_one(start, target, prices, budget, deadline)
            if result.plan:
                return goal, result
            if result is UNKNOWN or (result is NO_PLAN and fallback):
                fallback = result
        return None, fallback

    def possible_actions(self, state: Written) -> list[Action]:
        """The actions that could be taken next."""
        catalog = self._build()
        world, prices = catalog.world(state), catalog.prices_now(None)
        listed = zip(catalog.actions, catalog.schemas, prices, strict=False)
        return [action for action, s, price in listed if price >= 0 and world.allows(s, {})]

    def trace(
        self, state: Written, plan: Iterable[Action], *, costs: Costs | None = None
    ) -> list[Step]:
        """The state and the cost after each action. Stops before one that cannot be taken."""
        catalog = self._build()
        world, prices = catalog.world(state), catalog.prices_now(costs)
        steps, shown, spent = [], WorldState(state), 0
        for action in plan:
            if not isinstance(action, Action):
                raise InputError(
                    f"a plan is a list of Actions, such as result.plan, not of {action!r}"
                )
            if (number := catalog.numbers.get(action)) is None or prices[number] < 0:
                break
            if not world.allows(schema := catalog.schemas[number], {}):
                break
            world.update(changes := world.changes(schema, {}))
            shown, spent = WorldState(shown), spent + prices[number]
            for (name, _), value in changes.items():
                shown[name] = value
            steps.append(Step(action, shown, from_units(spent)))
        return steps

    def reaches(self, state: Written, plan: Sequence[Action], goal: Written) -> bool:
        """Whether the plan can be taken now, and would meet the goal."""
        self._build().codec.goal(goal, state)  # for its errors
        steps = self.trace(state, plan) if plan else []
        end = steps[-1].state if steps else WorldState(state)
        return len(steps) == len(plan) and end.matches(goal)

    def describe(self) -> str:
        """Every action, with its cost, requirements and effects."""
        catalog = self._build()
        lines = []
        for action, schema in zip(catalog.actions, catalog.schemas, strict=True):
            note = "" if action.enabled else ", not enabled"
            lines.append(f"{action.name} (cost {action.cost}{note})")
            parts = {"requires": conjuncts(schema.precondition), "effects": schema.assignments}
            lines += [f"  {key}: {', '.join(map(str, v))}" for key, v in parts.items() if v]
        return "\n".join(lines)

    def problem(self, state: Written, goal: Written, *, costs: Costs | None = None) -> Problem:
        """A snapshot for `satplan.solve`, `count`, `explain` and the rest.

        It has today's costs, and lacks the actions that are switched off or fail `validate`.
        """
        catalog = self._build()
        catalog.codec.state(state)  # for its errors
        priced = zip(catalog.actions, catalog.prices_now(costs), strict=False)
        actions = [(a.name, a.requires, a.effects, from_units(p)) for a, p in priced if p >= 0]
        model = build_model(self._variables, actions)
        model.kinds = kinds = catalog.model.kinds  # with the booleans of the actions left out
        named = {name: v for name, v in state.items() if name in kinds or name in goal}
        start = {n: v if n in self._variables else bool(v) for n, v in named.items()}
        return pose(model, start, goal)

    def warm_up(self) -> None:
        """Do now all that the next `plan` could otherwise be slowed by."""
        self._build().new_workspace().call.compile()

    def notice(self, action: Action, is_price: bool) -> None:
        """Called by an action that was edited."""
        if self._catalog is not None and action in self._catalog.numbers:
            if is_price:
                self._catalog.prices[self._catalog.numbers[action]] = action.price
            else:
                self._catalog = None

    def _build(self) -> Catalog:
        with EDITING:
            if self._catalog is None:
                for action in self._actions:
                    action.watch(self)
                self._catalog = Catalog(self._actions, self._variables)
            return self._catalog

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_catalog": None, "_actions": list(self._actions)}


def load(path: str | Path) -> tuple[ActionPlanner, WorldState, WorldState]:
    """The planner, the start and the goal of a GOAP model file."""
    from satplan.frontends.goap.model_file import read
    from satplan.frontends.model_file import decode

    text = read_text(path)
    data = decode(text, str(path))
    data["kind"] = str(data.get("kind")).strip().lower()
    read(data, str(path), text)  # for its errors, which name lines
    actions = [Action(name, **entry) for name, entry in data.get("actions", {}).items()]
    planner = ActionPlanner(actions, data.get("variables"))
    return planner, WorldState(data.get("initial", {})), WorldState(data["goal"])


def warm_up() -> None:
    """Make every planner in this process run as machine code. Call it on a loading screen."""
    ActionPlanner().warm_up()


def _deadline(budget: int, time_limit: float | None) -> float | None:
    if type(budget) is not int or not 0 < budget <= MAX_BUDGET:
        raise InputError(f"budget must be a whole number from 1 to 1e15, not {budget!r}")
    if time_limit is None:
        return None
    if not isinstance(time_limit, int | float) or not time_limit >= 0:
        raise InputError(f"time_limit must be a number of seconds, not {time_limit!r}")
    return perf_counter() + time_limit
