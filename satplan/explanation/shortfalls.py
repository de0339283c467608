"""What runs short and by how much: solve again with other numbers in the problem."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import count
from math import inf

from satplan import tuning
from satplan.explanation import Cause, Link, Reason, Root, Shortfall
from satplan.explanation.causes import explain_plan
from satplan.explanation.dials import Dial, dials_of
from satplan.explanation.trials import Trials
from satplan.model.expressions import Number
from satplan.model.schemas import Model
from satplan.options import Query, Settings
from satplan.problem import Problem
from satplan.results import Result, as_written
from satplan.results.mistakes import Mistake
from satplan.runtime import log
from satplan.task.polynomials import exact

_Turns = tuple[int, ...]
"""For each dial of a group, by how many steps it is turned."""


class _Undecided(Exception):
    """A trial ran out of time, or past a limit on numbers."""


def find_shortfalls(
    problem: Problem, query: Query, settings: Settings, roots: Sequence[Root] = ()
) -> Iterator[list[Shortfall]]:
    """Ever tighter ones, from the first group of dials that lets a plan through."""
    counts_cost = query.max_cost is not None or query.exact_cost is not None
    trials = Trials(problem, query, settings)
    # To start with the product would also do without a missing tool, which is the better root.
    has_root = any(root.chain and root.cause is not Cause.NEVER for root in roots)
    for dials in dials_of(problem.model, exact(Fraction(query.epsilon)), counts_cost, has_root):
        if query.no_revisit:  # another start may make two states of a plan equal
            dials = [dial._replace(is_monotone=False) for dial in dials]
        descent = _Descent(trials, dials)
        with suppress(_Undecided):
            yield from filter(None, map(descent.shortfalls, descent.run()))
        if descent.best and (found := descent.shortfalls(descent.best, in_detail=True)):
            yield found
            return


class _Descent:
    def __init__(self, trials: Trials, dials: list[Dial]) -> None:
        self._trials, self._dials = trials, dials
        self._found: dict[_Turns, Result | None] = {(0,) * len(dials): None}
        self.best: _Turns = ()

    def run(self) -> Iterator[_Turns]:
        """Turn all dials until there is a plan. Then turn back each as far as it goes."""
        rooms = [d.room if d.room == inf else d.room // d.unit for d in self._dials]
        ascent = [tuple(int(min(n, room)) for room in rooms) for n in tuning.TURNS]
        try:
            any(map(self._works, ascent))
        except _Undecided:  # a plan may still be easy to find, if too little is hard to refute
            self._works(ascent[-1])
        before: _Turns = ()
        while (turns := self.best) != before:
            before = turns
            self._turn_back([index for index, steps in enumerate(turns) if steps])
            for search in (self._bisect, self._scan):
                for index in range(len(turns)):
                    search(index)
                yield self.best

    def _turn_back(self, indices: list[int]) -> None:
        """Those that are not needed at all, in halving batches."""
        if not self._works(self._with(dict.fromkeys(indices, 0))) and len(indices) > 1:
            self._turn_back(indices[: len(indices) // 2])
            self._turn_back(indices[len(indices) // 2 :])

    def _bisect(self, index: int) -> None:
        low = 0
        while low + 1 < self.best[index]:
            if not self._works(self._with({index: (middle := (low + self.best[index]) // 2)})):
                low = middle

    def _scan(self, index: int) -> None:
        """Unless the dial is monotone, each smaller turn must be ruled out by itself."""
        steps = 0 if self._dials[index].is_monotone else self.best[index]
        if steps <= tuning.SCANNED_STEPS:
            any(self._works(self._with({index: fewer})) for fewer in range(steps))

    def _with(self, changes: dict[int, int], turns: _Turns | None = None) -> _Turns:
        return tuple(changes.get(i, steps) for i, steps in enumerate(turns or self.best))

    def _works(self, turns: _Turns) -> bool:
        """If so, these become the best."""
        if turns not in self._found:
            changes = zip(self._dials, turns, strict=True)
            values = (f"{d.name} = {as_written(_value(d, n))}" for d, n in changes if n)
            log.say(f"trying {', '.join(values)}")
            if (result := self._trials.solve(self._turned(turns))) is None:
                raise _Undecided
            self._found[turns] = None if result.plan is None else result
        self.best = turns if self._found[turns] else self.best
        return self._found[turns] is not None

    def _turned(self, turns: _Turns) -> Model:
        model = self._trials.problem.model
        for dial, steps in zip(self._dials, turns, strict=True):
            model = dial.set_to(model, _value(dial, steps)) if steps else model
        return model

    def _least(self, index: int, turns: _Turns) -> int:
        """The fewest steps of one dial that are not ruled out, while the others stay."""
        failed = (t for t, result in self._found.items() if result is None)
        refuted = {t[index] for t in failed if t == self._with({index: t[index]}, turns)}
        if self._dials[index].is_monotone:
            return max(refuted, default=-1) + 1
        return next(steps for steps in count() if steps not in refuted)

    def shortfalls(self, turns: _Turns, in_detail: bool = False) -> list[Shortfall]:
        """There are none if the start has merely become a goal, which explains nothing."""
        result, found = self._found[turns], []
        if result is None or not result.plan:
            return []
        for index, (dial, steps) in enumerate(zip(self._dials, turns, strict=True)):
            if not steps:
                continue
            least, unit = self._least(index, turns), dial.unit
            amounts = dial.value, _value(dial, steps), least * unit, unit
            has, enough, short, step = map(as_written, amounts)
            shortfall = Shortfall(
                dial.name, has, enough, short, least == steps, step, result.plan, dial.is_time
            )
            if in_detail:
                models = self._turned(turns), self._turned(self._with({index: 0}, turns))
                turned, without = map(self._trials.problem.with_model, models)
                shortfall = _with_failure(shortfall, result, turned, without)
            found.append(shortfall)
        return found


def _value(dial: Dial, steps: int) -> Number:
    return exact(dial.value + steps * dial.step)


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
