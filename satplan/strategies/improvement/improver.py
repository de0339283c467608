"""Large neighbourhood search (Shaw 1998) that adapts to what works (Ropke and Pisinger 2006)."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from random import Random
from time import process_time

from satplan.rows import Bools
from satplan.runtime.scheduler import Work
from satplan.strategies.improvement.neighbourhoods import Surroundings, related, window
from satplan.strategies.improvement.replanners import Plans
from satplan.strategies.improvement.subtasks import Subtask, Trace
from satplan.task import Task

REACHES = ((2, 0), (4, 0.15), (8, 1))
FIRST_SIZE = 10
REFUND = 3
GROWTH = 0.05
LONGEST_ATTEMPT = 1
KICK = 0.0
SLACK = 0.06
PATIENCE = 40


@dataclass
class _Kind:
    """A kind of neighbourhood, and how it has done."""

    choose: Callable[[Trace, int, Random], Bools]
    radius: int
    thaw: float
    size: float = FIRST_SIZE
    """In steps. It is kept where about half of the attempts run out of time."""
    charged: float = 0


class Improver:
    def __init__(
        self,
        task: Task,
        plan: Sequence[int],
        replan: Callable[[Subtask, int, float, Random], Plans],
        seconds: float,
        admits: Callable[[Sequence[int]], bool],
    ) -> None:
        """An attempt gets at least these `seconds`. A plan that `admits` passes stays so."""
        self._task, self._replan, self._admits = task, replan, admits
        self._least_seconds = self._seconds = seconds
        self._surroundings, self._rng = Surroundings(task), Random(0)
        self._kinds = [_Kind(way, *reach) for reach in REACHES for way in (window, related)]
        self.best = self._trace = Trace(task, plan)
        self.in_vain = 0
        """How many attempts in a row have had the time for the whole plan, and gained nothing."""
        self._fruitless = 0

    def adopt(self, plan: Sequence[int]) -> None:
        self.best = self._trace = Trace(self._task, plan)

    def attempt(self) -> Work[None]:
        """Solve one part of the plan again. The plan must cost something."""
        trace, rng, start = self._trace, self._rng, process_time()
        kind, length = min(self._kinds, key=lambda kind: kind.charged), len(trace.plan)
        size = min(length, round(kind.size * rng.uniform(0.7, 1.3)))
        removed = kind.choose(trace, size, rng)
        offered = self._surroundings.actions(trace, removed, kind.radius, kind.thaw, rng)
        subtask = trace.subtask(removed, offered)
        most, overhead = int(subtask.task.plan_cost(subtask.plan)), process_time() - start
        kicks = (
            self._fruitless > PATIENCE
            and rng.random() < KICK
            and self.best.cost * (1 + SLACK) + 1 > trace.cost
        )
        if kicks:
            most += max(1, int(self.best.cost * (1 + SLACK)) - trace.cost)
        seconds, used, found, has_ended = max(self._seconds, 2 * overhead), 0.0, subtask.plan, True
        with closing(self._replan(subtask, most, seconds, rng)) as plans:
            start = process_time()
            for plan in plans:
                found, used = found if plan is None else plan, used + process_time() - start
                yield
                start = process_time()
                if used > seconds or (kicks and plan is not None):
                    has_ended = False
                    break

        plan = subtask.whole_plan(found)
        gain = trace.cost - self._task.plan_cost(plan)
        is_new = (gain or len(plan) <= length) and plan != trace.plan.tolist()
        if is_new and (self._admits(plan) or not self._admits(trace.plan.tolist())):
            self._trace = Trace(self._task, plan)
        has_gained = self._trace.cost < self.best.cost
        if self._trace.cost <= self.best.cost:
            self.best = self._trace
        self._fruitless = 0 if has_gained else self._fruitless + 1
        if not kicks:
            factor = 1.25 if has_ended else 1 if found is not subtask.plan else 0.85
            kind.size = max(3, min(kind.size * factor, 1.5 * length))
        kind.charged += (overhead + used + process_time() - start) * (-REFUND if gain > 0 else 1)
        self._seconds *= 0.7 if has_gained else 1 + GROWTH * size / length
        self._seconds = max(self._least_seconds, min(self._seconds, LONGEST_ATTEMPT))
        self.in_vain = (self.in_vain + 1) * (has_ended and size == length and not has_gained)
        yield
