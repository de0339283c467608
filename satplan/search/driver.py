"""What every search does around its kernel: run it in slices, give it room, and bind it again."""

from abc import ABC, abstractmethod
from enum import Enum
from typing import Any, Generic, TypeVar

from satplan import tuning
from satplan.rows import Ints
from satplan.runtime import counters
from satplan.runtime.clock import perf_counter, spend
from satplan.runtime.native import Kernel
from satplan.search.nodes import doubled, first_node, path_to, state_of

PAUSED, FULL, EXHAUSTED = -1, -2, -3
"""What a kernel returns when it has no goal node to return."""

BUDGET, EXPANDED, VERSION, FIRST_OWN = range(4)
"""The registers of every search, which its own ones follow. A slice may do BUDGET steps of work.
VERSION counts the changes of heuristic."""

MAX_VERSION = 2**15 - 1  # nodes keep an int16

_Data = TypeVar("_Data", bound=Any)


class Ending(Enum):
    FOUND = "found"
    EXHAUSTED = "exhausted"


class Driver(ABC, Generic[_Data]):
    """The kernel's one argument, `data`, is a named tuple that has the search's `nodes`."""

    step_seconds = tuning.STEP_SECONDS
    steps_of_work = 10
    """How many steps of the budget the constructor's `work` stands for."""

    def __init__(
        self, kernel: Kernel[[_Data]], data: _Data, registers: Ints, work: int = 0
    ) -> None:
        """`work` is about the least that the search will do, as `Call.sized` counts it."""
        self.data, self.registers = data, registers
        self.ending: Ending | None = None
        self.path: list[int] = []
        """Once a goal is found: the actions that its nodes record."""
        self._kernel, self._call = kernel, kernel.bind(data).sized(work)
        self._budget = tuning.FIRST_BUDGET
        self._work = work

    @abstractmethod
    def rooms(self) -> dict[tuple[str, ...], int]:
        """For each group of fields of `data` that grow together, how many more items fit."""

    def run(self, budget: int) -> None:
        self.registers[BUDGET] = budget
        expanded = int(self.registers[EXPANDED])
        while (outcome := self._call.run()) == FULL:
            self._grow()
        step = self.step_seconds + tuning.INNER_STEP_SECONDS * self._work / self.steps_of_work
        spend(step * (budget - int(self.registers[BUDGET])))
        counters["expansions"] += int(self.registers[EXPANDED]) - expanded
        self.ending = {PAUSED: None, EXHAUSTED: Ending.EXHAUSTED}.get(outcome, Ending.FOUND)
        if self.ending is Ending.FOUND:
            self.path = path_to(self.data.nodes, outcome)

    def run_for(self, seconds: float) -> None:
        """Until the search ends or the time is about used up, in slices that are sized to fit."""
        deadline = perf_counter() + seconds
        while not self.ending and (start := perf_counter()) < deadline:
            self.run(self._budget)
            took = perf_counter() - start
            if took < seconds / 8:
                self._budget = min(2 * self._budget, 2**40)
            elif took > seconds / 2:
                self._budget = max(1, self._budget // 2)

    def _grow(self) -> None:
        rooms = self.rooms()
        tightest = min(rooms, key=rooms.__getitem__)
        self._rebind(**{field: doubled(getattr(self.data, field)) for field in tightest})

    def _rebind(self, **fields: object) -> None:
        self.data = self.data._replace(**fields)
        self._call = self._kernel.bind(self.data)


class GuidedDriver(Driver[_Data]):
    """For a search whose `data` also has an `open` list and a `heuristic`, which may change."""

    def use(self, heuristic: object) -> None:
        """Go on with another heuristic. A node is estimated again before it is expanded."""
        self.registers[VERSION] = min(self.registers[VERSION] + 1, MAX_VERSION)
        self._budget = tuning.FIRST_BUDGET
        self._rebind(heuristic=heuristic)

    @property
    def next_state(self) -> Ints:
        """The packed state that would be expanded next, or else the start."""
        if not self.data.open[0]:
            return self.data.space.start[: self.data.nodes.width]  # type: ignore[no-any-return]
        return state_of(self.data.nodes, first_node(self.data.open)).copy()
