"""An agent that keeps a plan, and makes a new one when the old one no longer works."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable

from satplan.errors import InputError
from satplan.frontends.goap import Written
from satplan.goap.action import Action, Progress, progress_of
from satplan.goap.answers import PlanResult, deadline_in, limits_of
from satplan.goap.catalog import Costs
from satplan.goap.mind import Mind
from satplan.goap.planner import ActionPlanner
from satplan.goap.world import Goal, WorldState


class Agent(ABC):
    """Override `world_state` and `goal`. Agents may share a planner, and a `Crowd` its time."""

    def __init__(
        self,
        planner: ActionPlanner,
        *,
        weight: float = 1,
        budget: int | None = None,
        time_limit: float | None = None,
        patience: int | None = 10,
        clock: Callable[[], float] | None = None,
    ) -> None:
        """After thinking for `patience` updates of its crowd, it takes the best plan so far.
        Cool-downs are measured by `clock`, or else in ticks."""
        limits_of(1 if budget is None else budget, weight), deadline_in(time_limit)
        if patience is not None and (type(patience) is not int or patience < 0):
            raise InputError(f"patience must be a whole number of updates, not {patience!r}")
        self.planner = planner
        self.budget, self.time_limit = budget, time_limit
        self.actions: deque[Action] = deque()
        """What remains of the plan; the first is the one to do now."""
        self.pursuing: Goal | None = None
        self.last_result: PlanResult | None = None
        """Of the search that gave the plan."""
        self._mind = Mind(
            self, clock, weight, patience
        )  # a game may have its own use for those names

    @abstractmethod
    def world_state(self) -> Written:
        """The world as the agent sees it now."""

    @abstractmethod
    def goal(self) -> Written | str | Goal | Iterable[Goal] | None:
        """The conditions that it wants, several goals with priorities, or None to rest."""

    def action_costs(self) -> Costs | None:
        """This agent's own costs, by action name. It is asked when a search begins."""
        return None

    @property
    def is_thinking(self) -> bool:
        return bool(self._mind.deliberation.wishes)

    def plan(self) -> PlanResult:
        """Plan again now, whatever has failed before. The action under way is aborted."""
        self.abort_plan()
        mind = self._mind
        mind.stop_thinking()
        mind.deliberation.failures.clear()
        mind.review()
        mind.think_through()
        return mind.verdict()

    def next_action(self) -> Action | None:
        """The action to do now, if any. The plan is kept for as long as it still works and no
        more urgent goal can be reached. In a crowd, this never searches."""
        mind = self._mind
        if mind.crowd is None:
            mind.tick += 1
            mind.review()
            if mind.deliberation.wishes:
                mind.think_through()
        elif (mind.running is None and self.actions) or mind.is_due():
            mind.review()  # others may have changed the world since the crowd sensed it
        if mind.running is None and self.actions and not mind.waits:
            mind.running, mind.origin = self.actions[0], mind.start
            outcome = mind.running.call("on_start", self)
            if outcome is not None and str(getattr(outcome, "name", outcome)).upper() == "FAILED":
                self.fail_action()
        return mind.running

    def finish_action(self) -> None:
        """Say that the action from `next_action` is done."""
        if self.actions:
            self.actions.popleft()
        self._mind.running, self._mind.is_checked = None, False

    def fail_action(self) -> None:
        """Say that it has failed. It cools down, and the plan is dropped."""
        if self.actions:
            self._mind.cool_down(self.actions[0])
        self._mind.running = None
        self.abort_plan()

    def abort_plan(self) -> None:
        """Drop the plan, and abort the action under way even if it is not interruptible."""
        self._mind.is_checked = False
        self._mind.take_plan(None, ())

    def update(self) -> Action | None:
        """One tick: execute the next action, and return it."""
        if (action := self.next_action()) is not None:
            outcome = action.call("execute", self)
            if outcome is not False and self._mind.running is action:
                progress = progress_of(outcome, action)
                if progress is Progress.DONE:
                    self.finish_action()
                elif progress is Progress.FAILED:
                    self.fail_action()
        return action

    def why_not(self) -> str:
        """Why each goal that is more urgent than the one in hand has no plan."""
        return "\n".join(self._mind.reasons())

    def describe(self) -> str:
        """A table of the remaining actions, with the cost and the state after each."""
        state = WorldState(self.world_state())
        rows = [("action", "cost", "state"), ("(now)", "0", state.describe())]
        steps = self.planner.trace(state, self.actions, costs=self.action_costs(), agent=self)
        rows += [(step.action.name, str(step.cost), step.state.describe()) for step in steps]
        rows += [(action.name, "", "(blocked)") for action in list(self.actions)[len(steps) :]]
        if self.pursuing is not None:
            goal = self.pursuing.conditions
            rows.append(
                ("(goal)", "", goal if isinstance(goal, str) else WorldState(goal).describe())
            )
        names, costs = (max(len(row[column]) for row in rows) for column in (0, 1))
        lines = [f"{name:{names}}  {cost:>{costs}}  {text}" for name, cost, text in rows]
        return "\n".join(lines if self.actions else [*lines, self.why_not()])
