"""An agent that keeps a plan, and makes a new one when the old one no longer works."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Mapping

from satplan.frontends.goap import Written
from satplan.goap.action import Action
from satplan.goap.catalog import PlanResult
from satplan.goap.planner import DEFAULT_BUDGET, ActionPlanner
from satplan.goap.world import Goal, WorldState, by_urgency


class Agent(ABC):
    """Override `world_state` and `goal`. Agents may share a planner."""

    def __init__(
        self,
        planner: ActionPlanner,
        *,
        budget: int = DEFAULT_BUDGET,
        time_limit: float | None = None,
    ) -> None:
        self.planner = planner
        self.budget = budget
        self.time_limit = time_limit
        self.actions: deque[Action] = deque()
        """What remains of the plan; the first is the one to do now."""
        self.pursuing: Goal | None = None

    @abstractmethod
    def world_state(self) -> Written:
        """The world as the agent sees it now."""

    @abstractmethod
    def goal(self) -> Written | str | Goal | Iterable[Goal] | None:
        """The conditions that it wants, several goals with priorities, or None to rest."""

    def plan(self) -> PlanResult:
        """Replace the remaining actions by a cheapest plan, or by nothing if there is none."""
        self.pursuing, result = self._choose(self.world_state(), self._goals())
        self.actions = deque(result.plan or ())
        return result

    def next_action(self) -> Action | None:
        """The action to do now, if any. The plan is kept for as long as it still works and no
        more urgent goal can be reached."""
        state, goals = WorldState(self.world_state()), self._goals()
        pending = [g for g in goals if not self.planner.reaches(state, (), g.conditions)]
        current = self.pursuing
        if current in pending and self.planner.reaches(state, self.actions, current.conditions):
            goal, result = self._choose(state, pending[: pending.index(current)])
            if goal is not None:
                self.pursuing, self.actions = goal, deque(result.plan or ())
        else:
            self.pursuing, result = self._choose(state, pending)
            self.actions = deque(result.plan or ())
        return self.actions[0] if self.actions else None

    def finish_action(self) -> None:
        """Say that the action from `next_action` is done."""
        if self.actions:
            self.actions.popleft()

    def update(self) -> Action | None:
        """One tick: execute the next action, and return it."""
        action = self.next_action()
        if action is not None and action.execute() is not False:
            self.finish_action()
        return action

    def describe(self) -> str:
        """A table of the remaining actions, with the cost and the state after each."""
        state = WorldState(self.world_state())
        rows = [("action", "cost", "state"), ("(now)", "0", state.describe())]
        steps = self.planner.trace(state, self.actions)
        rows += [(step.action.name, str(step.cost), step.state.describe()) for step in steps]
        rows += [(action.name, "", "(blocked)") for action in list(self.actions)[len(steps) :]]
        if self.pursuing is not None:
            goal = self.pursuing.conditions
            rows.append(
                ("(goal)", "", goal if isinstance(goal, str) else WorldState(goal).describe())
            )
        names, costs = (max(len(row[column]) for row in rows) for column in (0, 1))
        return "\n".join(f"{name:{names}}  {cost:>{costs}}  {text}" for name, cost, text in rows)

    def _goals(self) -> list[Goal]:
        wanted = self.goal()
        if isinstance(wanted, Mapping | str):
            wanted = Goal("goal", wanted)
        return by_urgency([wanted] if isinstance(wanted, Goal) else wanted or ())

    def _choose(self, state: Written, goals: list[Goal]) -> tuple[Goal | None, PlanResult]:
        return self.planner.choose(state, goals, budget=self.budget, time_limit=self.time_limit)
