"""The planner that a game talks to."""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

from satplan.errors import InputError
from satplan.frontends.goap import BOOLEAN, Written
from satplan.frontends.goap.rules import DECLARATIONS, Rules
from satplan.goap.action import EDITING, Action, from_units
from satplan.goap.catalog import FINISH, NO_PLAN, UNKNOWN, Catalog, Costs, PlanResult, aim_flag
from satplan.goap.search.kernel import MAX_QUESTIONS
from satplan.goap.world import Goal, WorldState, by_urgency
from satplan.model.expressions import Comparison, conjuncts, show
from satplan.problem import Problem
from satplan.results import Cost, Status
from satplan.runtime.files import read_text
from satplan.runtime.native import linker

DEFAULT_BUDGET = 1_000_000
MAX_BUDGET = 10**15
_AIMS_KEPT = 64
"""Goals that are expressions. With more, the tables start again from those of the call."""


class Step(NamedTuple):
    action: Action
    state: WorldState
    """After the action."""
    cost: Cost
    """Of the plan so far."""


class ActionPlanner:
    """Finds cheapest plans over a set of actions. Any number of threads may use it at once.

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
        return catalog.by_name.get(name) or catalog.actions[catalog.numbers_of(name)[0]]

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
        goal: Written | str,
        *,
        costs: Costs | None = None,
        budget: int = DEFAULT_BUDGET,
        time_limit: float | None = None,
    ) -> PlanResult:
        """The cheapest plan, or `unsolvable`, or `unknown` after `budget` steps of search or
        `time_limit` seconds. `costs` replaces some costs for this call; None bars an action.
        """
        if isinstance(goal, str):
            limits: Any = {"budget": budget, "time_limit": time_limit}
            return self.plan_many([state], goal, costs=costs, **limits)[0]
        deadline = _deadline(budget, time_limit)
        catalog = self._catalog or self._build()
        start, target = catalog.codec.state(state), catalog.codec.goal(goal, state)
        return catalog.answer_one(start, target, catalog.prices_now(costs), budget, deadline)

    def plan_many(
        self,
        states: Iterable[Written],
        goals: Written | str | Iterable[Written | str],
        *,
        costs: Costs | None = None,
        budget: int = DEFAULT_BUDGET,
        time_limit: float | None = None,
    ) -> list[PlanResult]:
        """What `plan` gives for each state, toward one goal or a goal for each.

        The hooks are asked once. `budget` is for each state, and `time_limit` for them all.
        """
        deadline = _deadline(budget, time_limit)
        crowd, is_shared = list(states), isinstance(goals, Mapping | str)
        catalog, wishes = self._aimed([goals] if is_shared else list(goals))
        codec, prices = catalog.codec, catalog.prices_now(costs)
        if not is_shared and len(wishes) != len(crowd):
            raise InputError(f"there are {len(crowd)} states but {len(wishes)} goals")
        if isinstance(goals, Mapping) and not goals.keys() <= catalog.model.kinds.keys():
            wishes *= len(crowd)  # each state settles for itself what no action changes
        results: list[PlanResult] = []
        for first in range(0, len(crowd), MAX_QUESTIONS):
            if first and deadline is not None and perf_counter() > deadline:
                break
            part = slice(first, first + MAX_QUESTIONS)
            starts = [*map(codec.state, crowd[part])]
            targets = [*map(codec.goal, wishes[part] if len(wishes) > 1 else wishes, crowd[part])]
            results += catalog.answer_many(starts, targets, prices, budget, deadline)
        results = [*map(_finished, results)] if catalog.actions[-1:] == [FINISH] else results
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
        ranked = by_urgency(goals)
        catalog, wishes = self._aimed([goal.conditions for goal in ranked])
        start, prices = catalog.codec.state(state), catalog.prices_now(costs)
        fallback = PlanResult(Status.OPTIMAL, [], 0)
        for goal, wish in zip(ranked, wishes, strict=True):
            target = catalog.codec.goal(wish, state)
            result = _finished(catalog.answer_one(start, target, prices, budget, deadline))
            if result.plan:
                return goal, result
            if result is UNKNOWN or (result is NO_PLAN and fallback):
                fallback = result
        return None, fallback

    def possible_actions(self, state: Written) -> list[Action]:
        """The actions that could be taken next."""
        catalog = self._build()
        world, prices = catalog.world(state), catalog.prices_now(None)
        listed = catalog.numbers.items()
        return [a for a, n in listed if prices[n] >= 0 and world.allows(*catalog.step(n))]

    def trace(
        self, state: Written, plan: Iterable[Action], *, costs: Costs | None = None
    ) -> list[Step]:
        """The state and the cost after each action. Stops before one that cannot be taken."""
        catalog = self._build()
        world, prices = catalog.world(state), catalog.prices_now(costs)
        steps, shown, spent = [], WorldState(catalog.codec.flat("state", state)), 0
        for action in plan:
            if not isinstance(action, Action):
                raise InputError(
                    f"a plan is a list of Actions, such as result.plan, not of {action!r}"
                )
            if (number := catalog.numbers.get(action)) is None or prices[number] < 0:
                break
            if not world.allows(*(step := catalog.step(number))):
                break
            world.update(changes := world.changes(*step))
            shown, spent = WorldState(shown), spent + prices[number]
            for (name, _), value in changes.items():
                shown[name] = value
            steps.append(Step(action, shown, from_units(spent)))
        return steps

    def reaches(self, state: Written, plan: Sequence[Action], goal: Written | str) -> bool:
        """Whether the plan can be taken now, and would meet the goal."""
        catalog, (wish,) = self._aimed([goal])
        catalog.codec.goal(wish, state)  # for its errors
        steps = self.trace(state, plan) if plan else []
        if len(steps) < len(plan):
            return False
        end = steps[-1].state if steps else WorldState(catalog.codec.flat("state", state))
        if isinstance(goal, str):
            return catalog.world(end).holds(catalog.aims[goal], {})
        return end.matches(catalog.codec.flat("goal", goal))

    def describe(self) -> str:
        """Every action, with its cost, requirements and effects."""
        catalog = self._build()
        lines = []
        for action, schema in zip(catalog.spans, catalog.model.schemas.values(), strict=True):
            note = "" if action.enabled else ", not enabled"
            lines.append(f"{action.name} (cost {action.cost}{note})")
            parts: dict[str, Any] = {
                "let": [f"{name} = {text}" for name, text in action.let.items()],
                "requires": [show(part, {}) for part in conjuncts(schema.precondition)],
                "effects": [action.effects] if schema.outcome else schema.assignments,
            }
            lines += [f"  {key}: {', '.join(map(str, v))}" for key, v in parts.items() if v]
        return "\n".join(lines)

    def problem(
        self, state: Written, goal: Written | str, *, costs: Costs | None = None
    ) -> Problem:
        """A snapshot for `satplan.solve`, `count`, `explain` and the rest.

        It has today's costs, and lacks the actions that are switched off or fail `validate`.
        """
        catalog = self._build()
        catalog.codec.state(state)  # for its errors
        prices, tables = catalog.prices_now(costs), dict(self._declared["tables"])
        actions: list[tuple[str, Written]] = []
        for action, numbers in catalog.spans.items():
            entry, table = action.as_written(), dict[Any, Any]()
            for number in (number for number in numbers if prices[number] >= 0):
                *path, last = "", *catalog.instances[number].arguments
                inner = reduce(lambda outer, key: outer.setdefault(key, {}), path, table)
                entry["cost"] = inner[last] = from_units(prices[number])
            if table and action.parameters:  # each choice of arguments has its own cost, or none
                tables[name := f"_costs_{len(actions)}"] = table[""]
                entry["cost"] = f"{name}[{', '.join(action.parameters)}]"
            actions += [(action.name, entry)] if table else []
        kinds, flat = catalog.model.kinds, catalog.codec.flat("state", state)
        named = [*kinds, *(name for name in flat if isinstance(goal, Mapping) and name in goal)]
        start = {
            n: bool(flat.get(n)) if kinds.get(n, BOOLEAN) is BOOLEAN else flat[n] for n in named
        }
        return Rules(self._declared | {"tables": tables}, actions, start).pose(start, goal)

    def warm_up(self) -> None:
        """Do now all that the next `plan` could otherwise be slowed by."""
        self._build().new_workspace().call.compile()

    def notice(self, action: Action, is_price: bool) -> None:
        """Called by an action that was edited."""
        if self._catalog is not None and action in self._catalog.spans:
            if is_price:
                self._catalog.reprice(action)
            else:
                self._catalog = None

    def _aimed(self, goals: list[Any]) -> tuple[Catalog, list[Written]]:
        """Tables that know these goals, and the goals with a boolean for each expression."""
        if not (aims := {goal for goal in goals if isinstance(goal, str)}):
            return self._catalog or self._build(), goals
        with EDITING:
            catalog = self._build()
            if not aims <= catalog.aims.keys():
                aims.update(catalog.aims if len(catalog.aims) < _AIMS_KEPT else ())
                catalog = self._catalog = Catalog(self._actions, self._declared, sorted(aims))
        return catalog, [{aim_flag(g): True} if isinstance(g, str) else g for g in goals]

    def _build(self) -> Catalog:
        with EDITING:
            if self._catalog is None:
                for action in self._actions:
                    action.watch(self)
                self._catalog = Catalog(self._actions, self._declared, ())
            return self._catalog

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_catalog": None, "_actions": list(self._actions)}


def load(path: str | Path) -> tuple[ActionPlanner, WorldState, WorldState | str]:
    """The planner, the start and the goal of a GOAP model file. The goal is an expression, unless
    it only tests each of its variables against constants."""
    from satplan.frontends.goap.model_file import read_rules
    from satplan.frontends.model_file import decode

    text = read_text(path)
    data = decode(text, str(path))
    data["kind"] = str(data.get("kind")).strip().lower()
    rules, problem = read_rules(data, str(path), text)
    actions = [
        Action(name, parameters=entry.pop("for", None), **entry)
        for name, entry in data.get("actions", {}).items()
    ]
    declared = {key: data.get(key, {}) for key in DECLARATIONS}
    start = rules.board.start() if rules.board else {}
    start |= {name: value for _, name, value in rules.words.entries("", data.get("initial", {}))}
    entries = [*rules.goal_entries(data.get("goal", {}))]
    goal: Any = WorldState({name: test for _, name, test in entries})
    if len(goal) < len(entries) or {*map(type, conjuncts(problem.model.goal))} - {Comparison}:
        goal = " and ".join(f"({rules.spelled(*entry, {})})" for entry in entries)
    flags = [name for name in start if rules.words.kinds[name] is BOOLEAN and name.isidentifier()]
    declared["variables"] = dict.fromkeys(flags, bool) | declared["variables"]  # for expressions
    return ActionPlanner(actions, **declared), WorldState(start), goal


def warm_up() -> None:
    """Make every planner in this process run as machine code. Call it on a loading screen."""
    ActionPlanner().warm_up()


def _finished(result: PlanResult) -> PlanResult:
    """Without the action that stands for a goal."""
    if result.plan and FINISH in result.plan:
        del result.plan[result.plan.index(FINISH) :]
    return result


def _deadline(budget: int, time_limit: float | None) -> float | None:
    if type(budget) is not int or not 0 < budget <= MAX_BUDGET:
        raise InputError(f"budget must be a whole number from 1 to 1e15, not {budget!r}")
    if time_limit is None:
        return None
    if not isinstance(time_limit, int | float) or not time_limit >= 0:
        raise InputError(f"time_limit must be a number of seconds, not {time_limit!r}")
    return perf_counter() + time_limit
