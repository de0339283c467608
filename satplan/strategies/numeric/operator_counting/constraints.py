"""Constraints that hold for the counts of every plan."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from satplan import tuning
from satplan.analysis.structure import Structure
from satplan.solvers.formula import TRUE
from satplan.strategies.numeric.operator_counting.landmarks import FirstAchievers
from satplan.strategies.numeric.operator_counting.program import IntegerProgram, Sum
from satplan.strategies.numeric.operator_counting.state_equation import Demand, StateEquation
from satplan.strategies.operator_counting.cutting_planes import FAMILIES, Stage
from satplan.strategies.operator_counting.program import Constraint, Point
from satplan.transforms.strips import Strips


class CountingProgram(IntegerProgram):
    """Starts as the state equation for the goal. `counts` has a variable for each action."""

    def __init__(self, structure: Structure) -> None:
        super().__init__()
        self.task = structure.task
        self.equation = StateEquation(structure)
        self.counts = {action: self.new() for action in range(self.task.num_actions)}
        self.checkpoints: dict[int, dict[int, int]] = {}
        """For some actions, variables that count the others before its first use."""
        self.achievers: list[FirstAchievers] = []
        for demand in self.equation.invariants():
            self._meet(demand, self.counts)
        self.invariants = [row for row in self.rows if row.when == TRUE]
        """The rows that hold for the counts up to any state."""
        self._reach_goal()
        self.goal_clauses = list(self.clauses)

    def weighted(self, weights: Iterable[int]) -> Sum:
        return {self.counts[action]: weight for action, weight in enumerate(weights) if weight}

    def _meet(self, demand: Demand, counts: Mapping[int, int], when: int = TRUE) -> None:
        when = self.unless(when, [self.at_least(counts[action]) for action in demand.boundless])
        self.add({counts[a]: gain for a, gain in demand.gains.items()}, demand.least, when)

    def _reach_goal(self) -> None:
        """Each fact under a disjunction gets a flag for its truth in the last state."""
        bodies: dict[int, list[list[int]]] = {}
        rules = self.task.rules
        for head, body in zip(rules.heads.tolist(), rules.bodies.lists(), strict=True):
            bodies.setdefault(head, []).append(body)
        flags = dict.fromkeys(self.task.goal.tolist(), TRUE)
        pending = list(flags)

        def flag(lit: int) -> int:
            if lit not in flags:
                flags[lit] = -flags[lit ^ 1] if lit ^ 1 in flags else self.new(1)
                pending.append(lit)
            return flags[lit]

        for lit in pending:
            if lit >> 1 not in bodies:
                self._meet(self.equation.demand(lit), self.counts, flags[lit])
            elif lit & 1:
                for body in bodies[lit >> 1]:
                    self.clauses.append([-flags[lit], *(flag(part ^ 1) for part in body)])
            else:
                ways = [(self.new(1), body) for body in bodies[lit >> 1]]
                self.clauses.append([-flags[lit], *(way for way, _ in ways)])
                self.clauses += [[-way, flag(part)] for way, body in ways for part in body]

    def add_landmarks(self) -> None:
        """What an action needs and the start lacks must have been achieved."""
        needs = {self.counts[action]: each for action, each in enumerate(self.equation.needs)}
        needs[TRUE] = self.task.goal.tolist()
        lacking = {}
        for lit in sorted({lit for each in needs.values() for lit in each}):
            gains, least, boundless = self.equation.demand(lit)
            if least > 0:
                gains = gains | dict.fromkeys(boundless, least)
                lacking[lit] = (
                    {self.counts[a]: gain for a, gain in gains.items() if gain > 0},
                    least,
                )
        self.achievers.append(achievers := FirstAchievers(self, needs, lacking))
        for lit in lacking:
            achievers.add_landmark({lit})

    def tested_by(self, action: int) -> list[int]:
        """Its comparisons of numbers that it leaves alone."""
        compared = filter(self.equation.comparison, self.equation.needs[action])
        return [lit for lit in compared if action not in self.equation.demand(lit).gains]

    def add_checkpoint(self, action: int) -> bool:
        """Count the actions before this one's first use, if it tests numbers that it leaves alone.

        Those counts meet its comparisons, and the checkpoints of a plan come in some order.
        """
        demands = [*map(self.equation.demand, self.tested_by(action))]
        counted = sorted({a for demand in demands for a in (*demand.gains, *demand.boundless)})
        has_room = (
            len(self.checkpoints) < tuning.CHECKPOINTS
            and 0 < len(counted) <= tuning.CHECKPOINT_ACTIONS
        )
        if action in self.checkpoints or not has_room:
            return False
        before = {other: self.new() for other in counted}
        for other in counted:
            self.add({self.counts[other]: 1, before[other]: -1}, 0)
        for demand in demands:
            self._meet(demand, before, self.at_least(self.counts[action]))
        for others in self.checkpoints.values():
            is_first = self.new(1)
            for shared in before.keys() & others.keys():
                self.add({others[shared]: 1, before[shared]: -1}, 0, is_first)
                self.add({others[shared]: -1, before[shared]: 1}, 0, -is_first)
        self.checkpoints[action] = before
        return True


class ClassicalCuts:
    """The classical families of constraint, on the STRIPS form of the task without its numbers."""

    def __init__(self, program: CountingProgram, strips: Strips) -> None:
        self._program, self._strips = program, strips
        self._random = np.random.default_rng(0)
        self._separators = [(each.stage, each.prepare(strips)) for each in FAMILIES.values()]
        self.known: dict[object, Constraint] = {}
        cases: dict[int, list[int]] = {action: [] for action in (-1, *program.counts)}
        for case, origin in enumerate(strips.origins.tolist()):
            cases[origin].append(case)
        self._counts = np.zeros(strips.num_actions, np.int64)
        for origin, each in cases.items():
            if origin < 0:
                self._counts[each] = [program.new(1) for _ in each]
            elif len(each) == 1:
                self._counts[each] = program.counts[origin]
            else:
                self._counts[each] = parts = [program.new() for _ in each]
                program.add_equation(dict.fromkeys(parts, 1) | {program.counts[origin]: -1})
        self.separate([0] * len(program.most), [Stage.START])

    def separate(self, values: Sequence[float], stages: Sequence[Stage]) -> bool:
        """Add constraints that the values violate, and say whether there were any."""
        point = Point(np.array(values, float)[self._counts], self._strips.weights, self._random)
        before = len(self.known)
        for cut in (c for stage, find in self._separators if stage in stages for c in find(point)):
            if cut.key not in self.known:
                self.known[cut.key] = cut
                actions, signs, least = cut.inequality
                terms = zip(self._counts[actions].tolist(), signs.tolist(), strict=True)
                self._program.add(dict(terms), least)
        return len(self.known) > before
