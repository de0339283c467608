"""Large neighbourhood search that adapts to what works (Ropke and Pisinger 2006)."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from math import inf
from random import Random

from satplan import tuning
from satplan.rows import Bools
from satplan.runtime.choices import chosen
from satplan.runtime.clock import process_time
from satplan.runtime.scheduler import Work
from satplan.strategies.improvement.neighbourhoods import Surroundings, by_fact, related, window
from satplan.strategies.improvement.replanners import Plans
from satplan.strategies.improvement.subtasks import Subtask, subtask_for
from satplan.strategies.improvement.trace import Trace
from satplan.task import Task


@dataclass
class _Kind:
    """A kind of neighbourhood, and how it has done."""

    choose: Callable[[Trace, int, Random], Bools]
    radius: int
    thaw: float
    size: float = tuning.FIRST_SUBPLAN
    """In steps. It is kept where about half of the attempts find some plan in time."""
    charged: float = 0


class Improver:
    def __init__(
        self,
        task: Task,
        plan: Sequence[int],
        replan: Callable[[Subtask, float, Random], Plans],
        seconds: float,
        admits: Callable[[Sequence[int]], bool],
    ) -> None:
        """An attempt gets at least these `seconds`. A plan that `admits` passes stays so."""
        self._task, self._replan, self.admits = task, replan, admits
        self._least_seconds = self._seconds = seconds
        self._surroundings, self._rng = Surroundings(task), Random(chosen().seed)
        ways, reaches = (window, related, by_fact), ((2, 0), (4, 0.15))
        self._kinds = [_Kind(way, *reach) for reach in reaches for way in ways]
        self._kinds += [_Kind(by_fact, 3, 0.6), _Kind(related, 8, 1), _Kind(window, 8, 1, inf)]
        self.best = self._current = self._start = self._next_start = Trace(task, plan)
        self.considered = 0
        self.in_vain = 0
        """How many attempts in a row have had the time for the whole plan, and gained nothing."""
        self._since_start = self._since_gain = 0.0
        self._patience: float = tuning.RESTART_SECONDS

    def adopt(self, plan: Sequence[int]) -> None:
        self.best = self._current = Trace(self._task, plan)
        self._since_gain = 0

    def consider(self, plan: Sequence[int]) -> None:
        """A plan to start from after the next stall, or at once if it is likely to overtake."""
        self._next_start, self.considered = Trace(self._task, plan), self.considered + 1
        if self._next_start.cost**2 < self._start.cost * self._current.cost:
            self._restart()

    def _restart(self) -> None:
        self._current = self._start = self._next_start
        self.best = min(self.best, self._current, key=lambda trace: trace.cost)
        self._since_start = self._since_gain = 0
        self._seconds = self._least_seconds

    def attempt(self) -> Work[None]:
        """Solve one part of the plan again. The plan must have a step."""
        old, rng, start = self._current, self._rng, process_time()
        kind, length = min(self._kinds, key=lambda kind: kind.charged), len(old.plan)
        stretch = 2 ** rng.uniform(-1, 1)
        size = round(min(length, kind.size * stretch))
        removed = kind.choose(old, size, rng)
        offered = self._surroundings.actions(old, removed, kind.radius, kind.thaw, rng)
        subtask = subtask_for(old, removed, offered, keeps_order=rng.random() < 0.5)
        used = process_time() - start
        seconds = 2 * max(self._seconds * stretch, used)
        if kind.size == inf:  # the whole task cannot shrink to fit, so it gets longer each time
            seconds = max(seconds, kind.charged / 2)
        limit, found, has_ended = used + seconds, None, True
        with closing(self._replan(subtask, seconds, rng)) as plans:
            for plan in plans:
                found, used = found if plan is None else plan, process_time() - start
                yield
                start = process_time() - used  # the turns of others do not count
                if used > limit:
                    has_ended = False
                    break
        self._accept(subtask.whole_plan(subtask.plan if found is None else found))

        has_gained, used = self._current.cost < old.cost, process_time() - start
        kind.charged += used * (-tuning.REFUND if has_gained else 1)
        if kind.size < inf:
            factor = 1.25 if has_ended else 0.85 if found is None else 1.15
            kind.size = max(3, min(kind.size * factor, 2 * length))
        self._seconds *= 0.7 if has_gained else 1 + tuning.ATTEMPT_GROWTH * size / length
        self._seconds = max(self._least_seconds, min(self._seconds, self._patience / 10))
        self.in_vain = (self.in_vain + 1) * (has_ended and size == length and not has_gained)
        self._since_start += used
        self._since_gain = 0 if has_gained else self._since_gain + used
        if self._since_gain > max(self._patience, self._since_start / 2):
            self._patience *= 2
            self._restart()
        yield

    def _accept(self, plan: list[int]) -> None:
        """Another plan that is only as good still opens other ways to improve."""
        old = self._current.plan.tolist()
        is_as_good = (self._task.plan_cost(plan), len(plan)) <= (self._current.cost, len(old))
        if is_as_good and plan != old and (self.admits(plan) or not self.admits(old)):
            self._current = Trace(self._task, plan)
            if self._current.cost < self.best.cost:
                self.best = self._current
