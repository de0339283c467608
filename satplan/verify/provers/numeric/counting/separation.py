"""The constraints that are stated only once a solution violates them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from enum import Enum

from satplan import tuning
from satplan.strategies.numeric.operator_counting.landmarks import circles
from satplan.verify.checker.audit import Rejected
from satplan.verify.checker.bounds import Bounds
from satplan.verify.checker.branching import Disjunction, System
from satplan.verify.checker.numeric.counting.orders import beyond
from satplan.verify.checker.numeric.counting.program import Program

Kind = Enum("Kind", ["LANDMARK", "ENTRANCE", "SUPPLY"])
"""In the order of the proof's fields."""

_GOAL = -1


class Separation:
    """Rules out circles of achievers, flows that fall apart, and few actions in no order."""

    def __init__(self, program: Program, bounds: Bounds) -> None:
        self.stated: dict[Kind, dict[tuple[int, ...], Disjunction]] = {kind: {} for kind in Kind}
        """By witness."""
        self._program, self._bounds, task = program, bounds, program.task
        needs = dict(enumerate(task.preconditions.lists())) | {_GOAL: task.goal.tolist()}
        self._lacking = {}
        for lit in sorted({lit for each in needs.values() for lit in each}):
            (gains, least), boundless = program.equation.demand(lit)
            if least > 0:
                helping = {action: gain for action, gain in gains.items() if gain > 0}
                self._lacking[lit] = helping | dict.fromkeys(boundless, least), least
                self.stated[Kind.LANDMARK][lit,] = program.landmark([lit])
        self._needs = {action: self._lacking.keys() & each for action, each in needs.items()}
        self._graphs = []
        for legs in program.flows:
            entering = defaultdict[int, tuple[dict[int, int], int]](lambda: ({}, 1))
            for number, leg in legs.items():
                if leg.target is not None:
                    entering[leg.target][0][number] = 1
            self._graphs.append(({n: {leg.source} - {0} for n, leg in legs.items()}, entering))

    def __call__(self, values: Mapping[int, float], is_whole: bool) -> System:
        new: list[Disjunction] = []
        for kind, witness in self._violated(values, is_whole):
            if witness not in self.stated[kind] and not (new and kind is Kind.SUPPLY):
                with suppress(Rejected):  # a supply may have too many orders, or hold a plan
                    new.append(cut := self._derived(kind, [*witness]))
                    self.stated[kind][witness] = cut
        return System([], new)

    def _derived(self, kind: Kind, witness: list[int]) -> Disjunction:
        if kind is Kind.LANDMARK:
            return self._program.landmark(witness)
        if kind is Kind.ENTRANCE:
            return self._program.entrance(witness[0], set(witness[1:]))
        return beyond(self._program.task, self._bounds, witness)

    def _violated(
        self, values: Mapping[int, float], is_whole: bool
    ) -> Iterator[tuple[Kind, tuple[int, ...]]]:
        for flow, (needs, entering) in enumerate(self._graphs):
            for circle in circles(needs, entering, dict.fromkeys(needs.keys() & values, 1)):
                yield Kind.ENTRANCE, (flow, *circle)
        if is_whole:
            used = {action: int(values[action]) for action in sorted(self._needs.keys() & values)}
            for circle in circles(self._needs, self._lacking, used | {_GOAL: 1}):
                yield Kind.LANDMARK, tuple(circle)
            is_short = sum(used.values()) <= tuning.EXHAUSTED_LENGTH
            if is_short and len(self.stated[Kind.SUPPLY]) < tuning.EXHAUSTED_SUPPLIES:
                yield Kind.SUPPLY, tuple(a for a, count in used.items() for _ in range(count))
