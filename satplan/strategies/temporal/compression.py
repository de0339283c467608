"""Plan without time, by the engines for instantaneous actions, and then schedule the plan."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from weakref import WeakKeyDictionary

from satplan.analysis.temporal.scheduling import Event, Scheduler
from satplan.errors import InputError
from satplan.model.calls import split_call
from satplan.options import Engine, Objective, Strategy
from satplan.runtime.scheduler import Turn, Work, take_turns
from satplan.strategies import engines_of, implementation
from satplan.strategies.gap import Gap
from satplan.strategies.job import Job
from satplan.strategies.temporal.job import ANY_TIMED_QUESTION, Groundings, TimedJob
from satplan.task.features import supports
from satplan.task.polynomials import Number
from satplan.task.question import Question
from satplan.transforms import needed_for
from satplan.transforms.simplification import simplify
from satplan.transforms.temporal.compression import Compression, envelopes

_SEARCHES = (Strategy.LOOKAHEAD, 1, 0), (Strategy.GREEDY, 1, 0.02), (Strategy.RATIONAL, 0.05, 0.5)
_SOLVERS = (Strategy.GOAL_AGENDA, 1, 0), (Strategy.GEOMETRIC_HORIZONS, 1, 0.05)
"""Each with its share and its delay."""


class Compressed:
    """The ground and simplified task of a compression, and the way back to schedules."""

    def __init__(self, job: TimedJob, split: Collection[str], counts_time: bool) -> None:
        model, asked, self._gap = job.model, job.question, job.gap
        self._compression = Compression(model, asked.epsilon, split, counts_time)
        self.scheduler = Scheduler(model, job.shared.footprints, asked.epsilon)
        self.question = Question(objective=Objective.NONE)
        if not split and not model.timed:  # else one action is not one step
            self.question = Question(asked.min_length, asked.max_length, objective=Objective.NONE)
        task = self._compression.ground()
        simplified = simplify(task, needed_for(self.question), counts_cost=False)
        self.task, self.structure = simplified.task, simplified.structure
        self.limits = cache(self._limits)
        self.offered: Sequence[int] = ()
        """The last plan that was offered."""

    @cached_property
    def meanings(self) -> list[list[Event]]:
        """The events of each action."""
        return [self._compression.events([name]) for name in self.task.action_names]

    def _limits(self, start: Event) -> tuple[Number, Number | None]:
        """A duration that depends on the state may be anything, until a plan is scheduled."""
        if split_call(start.name)[0] in self.scheduler.depends_on_state:
            return self.scheduler.epsilon, None
        return self.scheduler.limits(start)

    def events(self, plan: Sequence[int]) -> list[Event]:
        return self._compression.events(self.task.action_names[action] for action in plan)

    def offer(self, plan: Sequence[int]) -> None:
        self.offered = plan
        if (schedule := self.scheduler.of_events(self.events(plan))) is not None:
            self._gap.offer_schedule(schedule)


_MADE = WeakKeyDictionary[Groundings, dict[object, Compressed | None]]()


def compressed(
    job: TimedJob, split: Collection[str] = (), counts_time: bool = False
) -> Compressed | None:
    """None if the compression passes a limit of the grounder, which the problem itself may not."""
    made, key = _MADE.setdefault(job.shared, {}), (frozenset(split), counts_time, job.question)
    if key not in made:
        try:
            made[key] = Compressed(job, split, counts_time)
        except InputError:
            made[key] = None
    return made[key]


@supports(ANY_TIMED_QUESTION)
def compression(job: TimedJob) -> Iterator[None]:
    """It only finds a first plan, and proves nothing."""
    split = frozenset(envelopes(job.model))
    attempts = [(frozenset[str](), False), (split, False), (split, bool(split))]
    for attempt in dict.fromkeys(attempts):
        if job.gap.incumbent is None and (source := compressed(job, *attempt)):
            yield from _take_turns(job, source)


def _take_turns(job: TimedJob, source: Compressed) -> Iterator[None]:
    """A plan may not fit in time, so each strategy has a gap of its own, and gets to offer one."""
    task, question = source.task, source.question
    first = Job(task, question, source.structure, Gap(task, question))

    offered = []

    def run(strategy: Strategy) -> Work[bool | None]:
        """True if there is no plan, or if two have shown that time must guide the search."""
        gap, engines = Gap(task, question), engines_of(strategy, first.features)
        engine = job.engine if job.engine in engines else engines[0].value
        finder = implementation(strategy, first.features)
        if first.features in finder.supports:
            for _ in finder(replace(first, gap=gap, engine=engine)):
                if gap.is_settled:
                    break
                yield
        if gap.incumbent is not None:
            source.offer(gap.incumbent.plan)
            offered.append(strategy)
        return (gap.is_settled and gap.incumbent is None) or len(offered) > 1 or None

    is_search = job.engine == Engine.ASTAR or not task.num_actions
    slots = [*(_SEARCHES if is_search else _SOLVERS)]
    if question.is_bounded:
        slots.append((Strategy.ASTAR if is_search else Strategy.HORIZONS, 2, 0))
    for _ in take_turns(Turn(run(strategy), share, delay) for strategy, share, delay in slots):
        if job.gap.incumbent is not None:
            return
        yield
