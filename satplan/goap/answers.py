"""The results of questions, and searches that pause and go on."""

from array import array
from fractions import Fraction
from math import inf
from numbers import Real
from time import perf_counter
from typing import Any, NamedTuple

from satplan import tuning
from satplan.errors import InputError, InternalError
from satplan.goap.action import Action, from_units
from satplan.goap.catalog import FINISH, Catalog
from satplan.goap.search.kernel import BROKEN, ONE_WEIGHT, UNDECIDED, UNSOLVABLE, USED
from satplan.goap.search.workspace import Workspace
from satplan.results import Cost, Status

DEFAULT_BUDGET = 1_000_000
MAX_BUDGET = 10**15

_OPTIMAL = Status.OPTIMAL
_new = tuple.__new__  # several times quicker than a NamedTuple's constructor


class PlanResult(NamedTuple):
    """True if there is a plan, even the empty one."""

    status: Status
    """`optimal`, `feasible`, `unsolvable`, or `unknown` if a limit came before any plan."""
    plan: list[Action] | None = None
    cost: Cost | None = None

    def __bool__(self) -> bool:
        return self.plan is not None

    @property
    def lower_bound(self) -> Cost | None:
        """No plan costs less. None if there is no plan at all."""
        return getattr(self, "proved", self.cost)

    @property
    def factor(self) -> float:
        """The plan is proved to cost at most this many times the cheapest."""
        cost, bound = self.cost, self.lower_bound
        return (
            inf
            if cost is None
            else 1.0
            if cost == bound
            else float(Fraction(cost) / Fraction(bound))
            if bound
            else inf
        )


class _Unsettled(PlanResult):
    proved: Cost

    def __repr__(self) -> str:
        return f"{repr(PlanResult(*self))[:-1]}, lower_bound={self.proved!r})"


NO_PLAN = PlanResult(Status.UNSOLVABLE)


def result_of(catalog: Catalog, cost: int, bound: int, plan: list[Action]) -> PlanResult:
    """From what the kernel wrote."""
    if catalog.aims and FINISH in plan:
        del plan[plan.index(FINISH) :]
    if 0 <= cost <= bound:
        return _new(PlanResult, (_OPTIMAL, plan, from_units(cost)))
    if cost == UNSOLVABLE:
        return NO_PLAN
    if cost == BROKEN:
        raise InternalError("a GOAP plan failed its replay")
    found = (Status.FEASIBLE, plan, from_units(cost)) if cost >= 0 else (Status.UNKNOWN, None, None)
    result = _new(_Unsettled, found)
    result.proved = from_units(bound)
    return result


class PlanSearch:
    """One question, which is answered a little at a time. One thread may use it at a time.

    It keeps the state, the costs and the actions that it was made with.
    """

    def __init__(
        self,
        catalog: Catalog,
        start: bytes,
        goal: bytes,
        prices: memoryview,
        limits: tuple[int, int],
    ) -> None:
        self.catalog, self.start, self.goal, self._limits = catalog, start, goal, limits
        self.prices = memoryview(array("q", prices.tobytes()))
        self.is_done = False
        self.steps = 0
        """Taken so far."""
        self.workspace: Workspace | None = None
        self.marks = b""
        """Once it has begun: those of `GoalPruning`."""
        self._tier, self._cost, self._bound, self._plan = 0, UNDECIDED, 0, list[Action]()

    @property
    def result(self) -> PlanResult:
        """The best plan so far, and what is proved so far."""
        return result_of(self.catalog, self._cost, self._bound, self._plan[:])

    @property
    def cost_so_far(self) -> float:
        return self._cost if self._cost >= 0 else inf

    def run(self, *, ms: float | None = None, steps: int | None = None) -> PlanResult:
        """Go on for that many milliseconds or steps, or else to the end."""
        deadline, last = deadline_in(ms, "ms", 1000), self.steps + checked_steps(steps)
        size = tuning.GOAP_SLICE if ms is None else tuning.GOAP_TIMED_SLICE
        while not self.is_done and self.steps < last:
            self.advance(min(size, last - self.steps))
            if perf_counter() > deadline:
                break
        return self.result

    def advance(self, steps: int) -> None:
        if (workspace := self.workspace) is None:
            self.workspace = workspace = self.catalog.workspaces.take(self._tier)
            workspace.ask(1, self.start, self.goal, self.prices, self._limits)
        before, has_ended = workspace.registers[USED], workspace.run(steps)
        self.steps += max(1, workspace.registers[USED] - before)
        self.note(workspace, has_ended)

    def note(self, workspace: Workspace, has_ended: int, question: int = 0) -> None:
        """Take in how the question stands. If it needs larger arrays, it begins again in those."""
        cost, bound = workspace.costs[question], workspace.bounds[question]
        if 0 <= cost < self.cost_so_far or cost in (UNSOLVABLE, BROKEN):
            numbers = workspace.steps[workspace.ends[question] : workspace.ends[question + 1]]
            self._cost, self._plan = cost, [*map(self.catalog.actions.__getitem__, numbers)]
        self._bound, self.marks = max(self._bound, bound), workspace.marks.tobytes()
        if has_ended:
            self._tier += 1
            is_last = self._tier == len(tuning.GOAP_CAPACITIES)
            self.stop() if is_last or not workspace.cramped[question] else self.rewind()

    def stop(self) -> None:
        """End the search and give back its memory. The result stays."""
        self.is_done = True
        self.rewind()

    def rewind(self) -> None:
        """Give back the memory. The result stays, but going on would repeat the steps so far."""
        if self.workspace is not None:
            self.catalog.workspaces.put_back(self.workspace)
        self.workspace = None

    def finish(self, deadline: float) -> PlanResult:
        result = self.run(
            ms=None if deadline == inf else max(0.0, deadline - perf_counter()) * 1000
        )
        self.stop()
        return result


def answer_many(
    catalog: Catalog,
    starts: list[bytes],
    goals: list[bytes],
    prices: memoryview,
    limits: tuple[int, int],
    deadline: float,
) -> list[PlanResult]:
    """At most `MAX_QUESTIONS` starts, and either a goal for each or one for all."""
    workspace, count = catalog.workspaces.take(), len(starts)
    workspace.ask(count, b"".join(starts), b"".join(goals), prices, limits)
    while not workspace.run(tuning.GOAP_SLICE if deadline == inf else tuning.GOAP_TIMED_SLICE):
        if perf_counter() > deadline:
            count = workspace.questions_begun
            break
    costs, bounds = workspace.costs[:count].tolist(), workspace.bounds[:count].tolist()
    ends = workspace.ends[: count + 1].tolist()
    steps = [*map(catalog.actions.__getitem__, workspace.steps[: ends[-1]].tolist())]
    results, searches = [], {}
    for i, (cost, bound, first, end) in enumerate(zip(costs, bounds, ends, ends[1:], strict=False)):
        results.append(result_of(catalog, cost, bound, steps[first:end]))
        if cost != bound and workspace.cramped[i]:
            searches[i] = PlanSearch(catalog, starts[i], goals[i % len(goals)], prices, limits)
            searches[i].note(workspace, True, i)
    catalog.workspaces.put_back(workspace)
    for i, search in searches.items():
        results[i] = search.finish(deadline) if perf_counter() < deadline else search.result
    return results


def least_certain(failures: list[PlanResult]) -> PlanResult:
    """Of results without a plan: an `unknown` one if any is. The empty plan if there are none."""
    unknown = [result for result in failures if result.status is Status.UNKNOWN]
    return [*unknown, *failures, PlanResult(_OPTIMAL, [], 0)][0]


def limits_of(budget: int, weight: Any) -> tuple[int, int]:
    """With the weight in the kernel's units, rounded down."""
    if type(budget) is not int or not 0 < budget <= MAX_BUDGET:
        raise InputError(f"budget must be a whole number from 1 to 1e15, not {budget!r}")
    try:
        if weight >= 1 and not isinstance(weight, bool):
            return budget, int(min(weight, 2**30) * ONE_WEIGHT)
    except (TypeError, ArithmeticError):
        pass
    raise InputError(f"weight must be a number from 1 up, not {weight!r}")


def deadline_in(amount: float | None, name: str = "time_limit", per_second: int = 1) -> float:
    if amount is None:
        return inf
    if not isinstance(amount, (int, float, Real)) or not amount >= 0:
        unit = "seconds" if per_second == 1 else "milliseconds"
        raise InputError(f"{name} must be a number of {unit}, not {amount!r}")
    return perf_counter() + float(amount) / per_second


def checked_steps(steps: int | None) -> int:
    if steps is not None and (type(steps) is not int or steps < 1):
        raise InputError(f"steps must be a whole number from 1 up, not {steps!r}")
    return steps or 2**62
