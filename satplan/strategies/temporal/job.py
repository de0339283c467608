"""What a temporal strategy is given, and where it posts its schedules and bounds."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

from satplan.analysis.temporal.footprints import Footprints
from satplan.model.calls import Notation
from satplan.model.replay import Validation
from satplan.model.schemas import Model
from satplan.model.timed_replay import replay_timed
from satplan.model.world import World
from satplan.options import Objective
from satplan.results import TimedAction
from satplan.strategies.gap import INFINITY, BaseGap, Bound, Credit, Incumbent, News
from satplan.task.features import Feature
from satplan.task.polynomials import Number, exact

if TYPE_CHECKING:
    from satplan.transforms.temporal.events import Events

ANY_TIMED_QUESTION = (
    Feature.TIME | Feature.UPPER_BOUNDS | Feature.EXACT_LENGTH | Feature.NO_OBJECTIVE
)


@dataclass(frozen=True)
class TimedQuestion:
    """Required and forbidden actions are compiled into the model."""

    epsilon: Fraction
    objective: Objective = Objective.MAKESPAN
    """`COST` only if the model has a metric of more than time; never `STEPS`."""
    deadline: Number | None = None
    min_length: int = 0
    max_length: int | None = None
    max_cost: Number | None = None
    """On the metric as it is written. Without a metric, this has become the deadline."""

    @property
    def features(self) -> Feature:
        used = {
            Feature.UPPER_BOUNDS: (self.deadline, self.max_length, self.max_cost) != (None,) * 3,
            Feature.EXACT_LENGTH: self.min_length > 0,
            Feature.NO_OBJECTIVE: self.objective is Objective.NONE,
        }
        return Feature.union(used)

    @property
    def reads_metric(self) -> bool:
        return self.objective is Objective.COST or self.max_cost is not None

    def admits(self, length: int, makespan: Number, cost: Number) -> bool:
        limits = (length, self.max_length), (makespan, self.deadline), (cost, self.max_cost)
        return self.min_length <= length and all(m is None or x <= m for x, m in limits)


@dataclass(eq=False)
class TimedGap(BaseGap):
    """Values are exact: makespans, numbers of actions, or the metric (negated if maximised)."""

    model: Model
    question: TimedQuestion
    announce: Callable[[News], None] = lambda _: None

    def __post_init__(self) -> None:
        self.attempts = []
        if self.question.objective is Objective.COST:
            self.bound = Bound(-INFINITY, Credit())

    @property
    def upper_bound(self) -> Number:
        """Only a plan of a value strictly below this is still of interest."""
        if self.incumbent is not None:
            return self.incumbent.value
        return 1 if self.question.objective is Objective.NONE else INFINITY

    def offer_schedule(self, actions: Iterable[TimedAction]) -> Validation:
        """Replay it. It is ignored if it is invalid, past a bound or no better."""
        schedule = tuple(sorted(actions, key=lambda each: Fraction(each.start)))
        replayed = replay_timed(
            self.model, Notation(), schedule, self.question.epsilon, exactly=True
        )
        if replayed.valid and replayed.cost is not None and replayed.makespan is not None:
            makespan, cost = exact(Fraction(replayed.makespan)), exact(Fraction(replayed.cost))
            values = {
                Objective.MAKESPAN: makespan,
                Objective.COST: -cost if self.model.maximises else cost,
                Objective.LENGTH: len(schedule),
            }
            if self.question.admits(len(schedule), makespan, cost):
                value = values.get(self.question.objective, 0)
                self.publish(Incumbent((), value, self.working, schedule))
        return replayed


class Groundings:
    """What strategies share within one process, each made when it is first asked for."""

    def __init__(self, model: Model) -> None:
        self._model = model

    @cached_property
    def events(self) -> "Events":
        from satplan.transforms.temporal.events import ground_events

        return ground_events(self._model)

    @cached_property
    def footprints(self) -> Footprints:
        return Footprints(self._model)

    @cached_property
    def time_weight(self) -> Number:
        """What a unit of makespan adds to the metric, or takes from one that is maximised."""
        model, world = self._model, World(self._model)
        if model.metric is None:
            return int(not model.has_metric)
        return exact(world.metric(1) - world.metric(0)) * (-1 if model.maximises else 1)


@dataclass(frozen=True)
class TimedJob:
    model: Model
    question: TimedQuestion
    gap: TimedGap
    shared: Groundings
    engine: str = "cpsat"

    @staticmethod
    def of(model: Model, question: TimedQuestion) -> "TimedJob":
        return TimedJob(model, question, TimedGap(model, question), Groundings(model))

    @property
    def features(self) -> Feature:
        return Feature.TIME | self.question.features

    is_large = False

    def for_second_worker(self) -> tuple[Callable[..., "TimedJob"], tuple[object, ...]]:
        return TimedJob.of, (self.model, self.question)
