"""Greedy search that keeps track of time, for deadlines and for actions that must overlap."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import count
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.analysis.relaxation import relax
from satplan.analysis.temporal.footprints import Part
from satplan.analysis.temporal.network import Scripts
from satplan.analysis.temporal.scheduling import Event
from satplan.model import expressions as ex
from satplan.model.calls import split_call
from satplan.options import Objective
from satplan.rows import Rows
from satplan.runtime.scheduler import Turn, Work, take_turns
from satplan.search.driver import Ending
from satplan.search.heuristics.ff import RelaxedPlanner, planner_for
from satplan.search.temporal.greedy import FIELDS, LONGEST, NEVER, Deadlines, TimedSearch
from satplan.strategies.temporal.compression import Compressed, compressed
from satplan.strategies.temporal.job import ANY_TIMED_QUESTION, TimedJob
from satplan.task import Rules
from satplan.task.features import supports
from satplan.task.numbers import Numbers
from satplan.task.polynomials import Number
from satplan.transforms.temporal.compression import envelopes


class _Style(NamedTuple):
    """Which of these suits a task cannot be told beforehand, so several take turns."""

    is_hasty: bool = False
    looks_ahead: bool = True
    is_thorough: bool = False
    """Whether every action is split, and a state is opened again even without a deadline."""


@supports(ANY_TIMED_QUESTION)
def greedy(job: TimedJob) -> Iterator[None]:
    """It finds a plan, and then quicker ones by setting itself deadlines. It proves nothing."""
    delays = {_Style(): 0, _Style(True, False): 0.05, _Style(False, False): 0.1}
    turns: list[Turn[None]] = [Turn(_improve(job, s), 1, delay) for s, delay in delays.items()]
    thorough = _improve(job, _Style(is_thorough=True))
    return take_turns([*turns, Turn(thorough, 1, tuning.ALL_SPLIT_DELAY)])


def _improve(job: TimedJob, style: _Style) -> Work[None]:
    gap, objective = job.gap, job.question.objective
    counts_time = objective is Objective.MAKESPAN or (
        objective is Objective.COST and job.shared.time_weight > 0
    )
    split = job.model.durative if style.is_thorough else envelopes(job.model)
    failures = 0
    while (best := gap.incumbent) is None or (counts_time and not style.is_thorough):
        if (source := compressed(job, split)) is None:
            return
        yield
        deadline = job.question.deadline
        if best is not None:
            ends = (Fraction(each.start) + Fraction(each.duration) for each in best.schedule)
            deadline = max(ends, default=0) * Fraction(tuning.DEADLINE_PERCENT, 100)
        search = _Timing(job, source, deadline).search(style, failures)
        for slices in count():
            search.run_for(tuning.SLICE)
            if search.ending is Ending.FOUND:
                source.offer(search.plan)
            yield
            if gap.incumbent is not best:
                break
            if search.ending is Ending.EXHAUSTED:
                return
            if slices >= tuning.RESTART_SLICES * 1.3**failures and not style.is_thorough:
                failures += 1
                break
        if best and failures > tuning.HURRYING_FAILURES:
            return


class _Timing:
    """What the search must know of the times of a compressed task's actions."""

    def __init__(self, job: TimedJob, source: Compressed, deadline: Number | None) -> None:
        self._model, self._deadline, epsilon = job.model, deadline, job.question.epsilon
        self._scheduler, self._task = source.scheduler, source.task
        self._scripts = Scripts(tuning.SEARCH_TICKS_PER_EPSILON / epsilon, epsilon, self._deadline)
        self._meanings, self._limits = source.meanings, source.limits

    def search(self, style: _Style, seed: int) -> TimedSearch:
        planner, timed = self._planner(seed), [*map(Event, range(len(self._model.timed)))]
        deadlines = Deadlines()
        if timed or self._deadline is not None or style != _Style():
            deadlines = self._deadlines(planner)
        deadlines = deadlines._replace(is_hasty=style.is_hasty, looks_ahead=style.looks_ahead)
        literals = [n for each in timed for n in (self._script(each), self._scripts.address(each))]
        return TimedSearch(self._task, planner, self._scripts, self._describe, literals, deadlines)

    def _is_durative(self, event: Event) -> bool:
        return split_call(event.name)[0] in self._model.durative

    def _leaves_open(self, events: list[Event]) -> bool:
        return events[-1].part is Part.START and self._is_durative(events[-1])

    def _script(self, event: Event) -> int:
        uses = self._scheduler.footprint(event)
        if isinstance(event.action, int):
            return self._scripts.timed(event, self._model.timed[event.action][0], uses)
        held = self._scheduler.held(event.name) if self._is_durative(event) else []
        if event.part is Part.END:
            return self._scripts.end(event.name, uses, held)
        return self._scripts.start(event.name, *self._limits(event), uses, held)

    def _describe(self, action: int) -> list[int]:
        events = self._meanings[action]
        known = [*map(self._script, events), 0, 0, 0, 0][:FIELDS]
        if self._leaves_open(events):
            name = events[0].name
            holding = self._scripts.end(name, None, self._scheduler.held(name))
            known[2:] = holding, self._script(Event(name, Part.END)), self._scripts.address(name)
        return known

    def _planner(self, seed: int) -> RelaxedPlanner:
        """It takes every comparison to hold, and prefers long envelopes, which have more room."""
        task, (heads, bodies, strata) = self._task, self._task.rules
        compared = np.array([each.fact for each in task.numbers.conditions], np.int32)
        rules = Rules(
            np.append(compared, heads),
            Rows.stacked(Rows.of([[]] * len(compared)), bodies),
            np.append(0 * compared, strata),
        )
        relaxation = relax(replace(task, rules=rules, numbers=Numbers()))
        weights, lengths = np.zeros(task.num_actions + 1, np.int64), {}
        for action, events in enumerate(self._meanings):
            weights[action] = tuning.END_WEIGHT if events[0].part is Part.END else 1
            if isinstance(events[0].action, int):
                weights[action] += tuning.TIMED_WEIGHT * events[0].action
            elif self._leaves_open(events):
                lengths[action] = self._limits(events[0])[1]
        longest = max(filter(None, lengths.values()), default=1)
        for action, length in lengths.items():
            weights[action] += 0 if length is None else round(2 - 2 * Fraction(length, longest))
        if seed:
            weights[:-1] += np.random.default_rng(seed).integers(0, 3, task.num_actions)
        return planner_for(relaxation, task.num_actions, weights[relaxation.action_of])

    def _deadlines(self, planner: RelaxedPlanner) -> Deadlines:
        task, model, whole = self._task, self._model, self._scripts.whole
        numbers = self._scheduler.footprints.items
        facts = [(name, tuple(objects)) for name, *objects in map(split_call, task.fact_names)]
        items = [numbers.setdefault(fact, len(numbers)) for fact in facts[: task.num_fluents]]
        closings = self._closings(items)
        read_later = {
            name: {
                a.predicate
                for a in ex.atoms_in(ex.Junction(True, (d.invariant, d.end.precondition)))
            }
            for name, d in model.durative.items()
        }
        last = NEVER if self._deadline is None else min(whole(self._deadline), NEVER)
        durations, earliest, latest = np.zeros((3, task.num_actions + 1), np.int64)
        latest[:] = NEVER
        for action, (events, needs) in enumerate(
            zip(self._meanings, task.preconditions.lists(), strict=True)
        ):
            if isinstance(index := events[0].action, int):
                earliest[action] = min(whole(model.timed[index][0]), LONGEST)
                continue
            later: set[str] = set()
            if len(events) == 2:
                durations[action] = min(whole(self._limits(events[0])[0]), LONGEST)
                later = read_later[split_call(events[0].name)[0]]
            ends = [
                closings[lit] - durations[action] * (facts[lit >> 1][0] in later)
                for lit in needs
                if lit in closings
            ]
            latest[action] = min([last - durations[action], *ends])
        owners = planner.relaxation.action_of
        records = np.array([*map(self._scripts.address, items)], np.int64)
        return Deadlines(durations[owners], earliest[owners], latest[owners], records)

    def _closings(self, items: list[int]) -> dict[int, int]:
        """The literals that a timed literal ends for good, and when."""
        task, lines = self._task, self._scheduler.timelines
        effects = task.possible_effects
        is_timed = np.array([events[0].is_timed for events in self._meanings], bool)
        made = set(effects.items[~is_timed[effects.owners]].tolist())
        closings = {}
        for fact, item in enumerate(items):
            if item in lines and (lit := 2 * fact + bool(lines[item][-1][1])) not in made:
                time = self._model.timed[lines[item][-1][0]][0]
                closings[lit] = min(self._scripts.whole(time), NEVER)
        return closings
