"""What runs short and by how much: solve again with other numbers in the problem.

Each trial is a whole run in a worker of its own, so its plan is replayed and it can be cut off.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from math import floor, inf
from time import monotonic

from satplan import tuning
from satplan.errors import InputError
from satplan.explanation import Link, Reason, Shortfall
from satplan.explanation.causes import explain_plan
from satplan.explanation.dials import Dial, dials_of
from satplan.model.expressions import Number
from satplan.options import Engine, Limits, Objective, Query, Settings
from satplan.problem import Problem
from satplan.results import Result, Status, as_written
from satplan.results.mistakes import Mistake
from satplan.runtime.workers.supervise import run_limited
from satplan.task.polynomials import exact

_Turns = tuple[int, ...]
"""For each dial of a group, by how many steps it is turned."""


class _Undecided(Exception):
    """A trial ran out of time, or past a limit on numbers."""


def find_shortfalls(
    problem: Problem, query: Query, settings: Settings
) -> Iterator[list[Shortfall]]:
    """Ever tighter ones, from the first group of dials that lets a plan through."""
    counts_cost = query.max_cost is not None or query.exact_cost is not None
    if problem.model.kinds and settings.engine is Engine.AUTO:
        settings = replace(settings, engine=Engine.ASTAR)  # SAT takes far longer to refute counters
    deadline = monotonic() + tuning.SHORTFALL_SECONDS
    for dials in dials_of(problem.model, exact(Fraction(query.epsilon)), counts_cost):
        if query.no_revisit:  # another start may make two states of a plan equal
            dials = [dial._replace(is_monotone=False) for dial in dials]
        trials = _Trials(problem, query, settings, dials, deadline)
        with suppress(_Undecided):
            for turns in trials.descent():
                yield trials.shortfalls(turns)
        if trials.best is not None:
            yield trials.shortfalls(trials.best, in_detail=True)
            return


class _Trials:
    def __init__(
        self, problem: Problem, query: Query, settings: Settings, dials: list[Dial], deadline: float
    ) -> None:
        self._problem, self._query = problem, replace(query, objective=Objective.NONE)
        self._settings, self._dials, self._deadline = replace(settings, jobs=1), dials, deadline
        self._step = _step(problem, query, dials)
        self._found: dict[_Turns, Result | None] = {(0,) * len(dials): None}
        self.best: _Turns | None = None

    def descent(self) -> Iterator[_Turns]:
        """Turn all dials until there is a plan. Then turn back each as far as it goes."""
        rooms = [d.room if d.room == inf else floor(d.room / self._step) for d in self._dials]
        if not any(self._works(tuple(int(min(n, room)) for room in rooms)) for n in tuning.TURNS):
            return
        before = None
        while (turns := self.best) is not None and turns != before:
            before = turns
            self._turn_back([index for index, steps in enumerate(turns) if steps])
            for search in (self._bisect, self._scan):
                for index in range(len(turns)):
                    search(index)
                yield self.best or turns

    def _turn_back(self, indices: list[int]) -> None:
        """Those that are not needed at all, in halving batches."""
        if not self._works(self._with(dict.fromkeys(indices, 0))) and len(indices) > 1:
            self._turn_back(indices[: len(indices) // 2])
            self._turn_back(indices[len(indices) // 2 :])

    def _bisect(self, index: int) -> None:
        low = 0
        while self.best and low + 1 < self.best[index]:
            if not self._works(self._with({index: (middle := (low + self.best[index]) // 2)})):
                low = middle

    def _scan(self, index: int) -> None:
        """Unless the dial is monotone, each smaller turn must be ruled out by itself."""
        steps = self.best[index] if self.best and not self._dials[index].is_monotone else 0
        if steps <= tuning.SCANNED_STEPS:
            any(self._works(self._with({index: fewer})) for fewer in range(steps))

    def _with(self, changes: dict[int, int], turns: _Turns | None = None) -> _Turns:
        return tuple(changes.get(i, steps) for i, steps in enumerate(turns or self.best or ()))

    def _works(self, turns: _Turns) -> bool:
        """If so, these become the best."""
        if turns not in self._found:
            if (seconds := min(tuning.NUMERIC_TRIAL_SECONDS, self._deadline - monotonic())) <= 0:
                raise _Undecided
            arguments = self._turned(turns), self._query, self._settings
            try:
                result = run_limited(
                    "satplan.solving:solve_problem", arguments, Limits(seconds)
                ).value
            except InputError:
                raise _Undecided from None
            if result is None or result.status is Status.UNKNOWN:
                raise _Undecided
            self._found[turns] = None if result.plan is None else result
        self.best = turns if self._found[turns] else self.best
        return self._found[turns] is not None

    def _value(self, dial: Dial, steps: int) -> Number:
        return exact(dial.value + dial.sign * steps * self._step)

    def _turned(self, turns: _Turns) -> Problem:
        model = self._problem.model
        for dial, steps in zip(self._dials, turns, strict=True):
            model = dial.set_to(model, self._value(dial, steps)) if steps else model
        return self._problem.with_model(model)

    def shortfalls(self, turns: _Turns, in_detail: bool = False) -> list[Shortfall]:
        result, found = self._found[turns], []
        assert result is not None and result.plan is not None
        for index, (dial, steps) in enumerate(zip(self._dials, turns, strict=True)):
            refuted = {
                t[index]
                for t, plan in self._found.items()
                if not plan and t == self._with({index: t[index]}, turns)
            }
            least = (
                max(refuted, default=-1) + 1
                if dial.is_monotone
                else min({*range(len(refuted) + 1)} - refuted)
            )
            if steps:
                amounts = dial.value, self._value(dial, steps), least * self._step, self._step
                has, enough, short, step = map(as_written, amounts)
                found.append(
                    Shortfall(dial.name, has, enough, short, least == steps, step, result.plan)
                )
            if steps and in_detail:
                without = self._turned(self._with({index: 0}, turns))
                found[-1] = _with_failure(found[-1], result, self._turned(turns), without)
        return found


def _step(problem: Problem, query: Query, dials: list[Dial]) -> Number:
    """The last decimal place that the problem's numbers use; for a time, epsilon."""
    model = problem.model
    if dials[0].is_time:
        return exact(Fraction(query.epsilon))
    denominators = {
        n.denominator
        for n in _numbers(
            [
                *model.values.values(),
                *model.schemas.values(),
                *model.durative.values(),
                model.goal,
                *model.constraints,
            ]
        )
    }
    places = next((p for p in range(6) if all(10**p % d == 0 for d in denominators)), 6)
    return 1 if model.kinds else exact(Fraction(1, 10**places))


def _numbers(part: object) -> Iterator[Fraction]:
    if isinstance(part, Fraction):
        yield part
    elif isinstance(part, list | tuple):
        yield from (number for each in part for number in _numbers(each))


def _with_failure(
    shortfall: Shortfall, result: Result, turned: Problem, without: Problem
) -> Shortfall:
    """Replay the plan without this change, and trace the step that fails up to a goal."""
    if result.schedule is not None:
        failed = without.replay_timed(result.schedule, result.query.epsilon)
        is_telling = failed.mistake is not Mistake.TIMING  # the plan states the other duration
        return replace(shortfall, failure=failed.reason if is_telling else None)
    failed = without.replay(plan := shortfall.plan)
    shortfall = replace(shortfall, failure=failed.reason)
    if not failed.failed_step or len(plan) > tuning.LONGEST_ATTEMPT:
        return shortfall
    working, seen = explain_plan(turned, plan), {0}
    pending: list[tuple[Reason, list[Link]]] = [(goal, []) for goal in working.goals]
    for reason, chain in pending:
        for step in sorted({reason.since, *(each.last for each in reason.supplies)} - seen):
            seen.add(step)
            longer = [*chain, Link(reason.condition, plan[step - 1])]
            if plan[step - 1] == plan[failed.failed_step - 1]:
                return replace(shortfall, chain=longer)
            pending += [(need, longer) for need in working.steps[step - 1].needs]
    return shortfall
