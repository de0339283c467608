"""Flows through projections onto a few variables, such as a vehicle's place and its load.

A plan is a path in each projection (Bonet and van den Briel 2014), so its counts are those of a
connected flow from the start.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from heapq import heappop, heappush
from typing import NamedTuple

from satplan.analysis.structure import Structure
from satplan.runtime.scheduler import Work
from satplan.strategies.numeric.operator_counting.constraints import CountingProgram
from satplan.strategies.numeric.operator_counting.landmarks import FirstAchievers
from satplan.strategies.numeric.operator_counting.program import Sum
from satplan.strategies.numeric.operator_counting.state_equation import StateEquation
from satplan.task import Task, literal
from satplan.task.polynomials import Number

# Tuned
PROJECTION_STATES = 4000  # Of one projection.
PROJECTION_VALUES = 64  # Of one number in it. With more, the number is probably unbounded.
PROJECTIONS_TRIED = 60  # For one task.
FLOW_VARIABLES = 4000  # In all projections together.


class Pattern(NamedTuple):
    fluents: frozenset[int]
    numbers: frozenset[int]
    actions: frozenset[int]
    """All that change these variables, or read them other than through a rule."""

    def merged(self, other: "Pattern") -> "Pattern":
        return Pattern(*(mine | theirs for mine, theirs in zip(self, other, strict=True)))


class Transition(NamedTuple):
    source: int
    action: int
    target: int


Path = tuple[Transition, ...]


class Projection:
    """State 0 is the start."""

    def __init__(self, task: Task, pattern: Pattern) -> None:
        self.task, self.pattern = task, pattern
        self.leaving: list[list[Transition]] = []
        self.goals: list[int] = []
        self.flows: dict[int, Path] = {}
        """The path that each variable of the program counts."""
        self.endings: dict[int, int] = {}
        """The last state that each flag of the program stands for."""
        conditions = task.numbers.conditions
        self._comparisons = [c for c in conditions if c.polynomial.variables <= pattern.numbers]
        self._facts = pattern.fluents | {comparison.fact for comparison in self._comparisons}

    def explore(self) -> Work[bool]:
        """False if there are too many states, or if other variables decide an effect."""
        task, (fluents, numbers, actions) = self.task, self.pattern
        changes = {
            a: [e for e in task.numbers.effects_of(a) if e.variable in numbers] for a in actions
        }
        for effect in (effect for each in changes.values() for effect in each):
            if effect.condition or effect.divisor.variables or effect.amount.variables - numbers:
                return False
        needs = {a: self._seen(task.preconditions.row(a).tolist()) for a in sorted(actions)}
        sets = {a: self._seen(task.effects.row(a).tolist()) for a in actions}
        goal, order = self._seen(task.goal.tolist()), sorted(numbers)
        values: list[Number] = [variable.initial for variable in task.numbers.variables]
        start = frozenset(literal(fluent, bool(task.initial[fluent])) for fluent in fluents)
        states = [(start, tuple(values[variable] for variable in order))]
        index, taken = {states[0]: 0}, defaultdict[int, set[Number]](set)
        for source, (literals, own) in enumerate(states):
            for variable, value in zip(order, own, strict=True):
                values[variable] = value
                taken[variable].add(value)
                if len(taken[variable]) > PROJECTION_VALUES or source > PROJECTION_STATES:
                    return False
            true = literals | {literal(c.fact, c.holds(values)) for c in self._comparisons}
            self.goals += [source] * (goal <= true)
            self.leaving.append([])
            for action in (action for action, needed in needs.items() if needed <= true):
                after = dict(zip(order, own, strict=True))
                for effect in changes[action]:
                    after[effect.variable] += effect.change(values)
                kept = literals - {lit ^ 1 for lit in sets[action]}
                state = kept | sets[action], tuple(after.values())
                if (target := index.setdefault(state, len(states))) == len(states):
                    states.append(state)
                self.leaving[source].append(Transition(source, action, target))
            if source % 200 == 199:
                yield
        return True

    def _seen(self, literals: Sequence[int]) -> frozenset[int]:
        return frozenset(lit for lit in literals if lit >> 1 in self._facts)

    def paths(self, weights: Sequence[int] | None) -> tuple[list[Path], list[int]]:
        """What a flow may use, and where it may end.

        An action is local if it involves no other variable. With `weights`, runs of local actions
        are cheapest paths between the states where others apply, which some best plan's are too.
        """
        task, (_, numbers, actions) = self.task, self.pattern
        singles: list[Path] = [(each,) for leaving in self.leaving for each in leaving]
        if weights is None or task.rules or task.conditional:
            return singles, self.goals
        local = {
            action
            for action in actions
            for facts in [[*task.preconditions.row(action), *task.effects.row(action)]]
            if all(lit >> 1 in self._facts for lit in facts)
            and all(effect.variable in numbers for effect in task.numbers.effects_of(action))
        }
        paths = [path for path in singles if path[0].action not in local]
        stops = {0, *(state for (each,) in paths for state in (each.source, each.target))}
        if any(
            lit >> 1 in self._facts or _read(task, [lit]) & numbers for lit in task.goal.tolist()
        ):
            stops.update(self.goals)
        if 2 * len(stops) > len(self.leaving):
            return singles, self.goals
        for stop in sorted(stops):
            paths += self._cheapest_paths(stop, stops, local, weights)
        return paths, sorted(stops.intersection(self.goals))

    def _cheapest_paths(
        self, start: int, stops: set[int], local: set[int], weights: Sequence[int]
    ) -> Iterator[Path]:
        queue: list[tuple[int, bool, int, Path]] = [(0, True, start, ())]
        closed = set()
        while queue:
            cost, is_direct, state, path = heappop(queue)
            if state in closed:
                continue
            closed.add(state)
            if path and state in stops:
                yield from [path] * is_direct
            # A path through a stop is two paths. The second must be cheaper, or this may circle.
            is_direct &= not (cost and state in stops)
            for each in self.leaving[state]:
                if each.action in local and each.target not in closed:
                    entry = cost + weights[each.action], is_direct, each.target, (*path, each)
                    heappush(queue, entry)

    def add_flow(self, program: CountingProgram, paths: list[Path], ends: list[int]) -> None:
        self.flows = {program.new(): path for path in paths}
        self.endings = {program.new(1): state for state in ends}
        uses = {action: {program.counts[action]: -1} for action in self.pattern.actions}
        balance = defaultdict[int, Sum](dict, {0: {}})
        for variable, path in self.flows.items():
            for action, times in Counter(each.action for each in path).items():
                uses[action][variable] = times
            is_loop = path[0].source == path[-1].target
            balance[path[0].source] |= {} if is_loop else {variable: -1}
            balance[path[-1].target] |= {} if is_loop else {variable: 1}
        entries = {s: ({v: 1 for v in row if row[v] > 0}, 1) for s, row in balance.items() if s}
        for flag, state in self.endings.items():
            balance[state][flag] = -1
        for row in uses.values():
            program.add_equation(row)
        for state, row in balance.items():
            program.add_equation(row, -(state == 0))
        sources = {variable: [path[0].source] for variable, path in self.flows.items()}
        program.achievers.append(FirstAchievers(program, sources, entries))


def add_projections(
    program: CountingProgram, structure: Structure, weights: Sequence[int] | None
) -> Work[list[Projection]]:
    """Merge each variable with the numbers that mostly occur beside it. Patterns do not overlap."""
    parts = sorted(_single_variables(program.equation, structure), key=lambda p: -len(p.actions))
    parts.sort(key=lambda part: not part.fluents)
    added: list[Projection] = []
    tries, room = PROJECTIONS_TRIED, FLOW_VARIABLES
    while parts and tries:
        pattern, best = parts.pop(0), None
        for part in [part for part in parts if part.numbers]:
            shared = len(part.actions & pattern.actions)
            if tries and 2 * shared > len(part.actions) and 3 * shared >= len(pattern.actions):
                tries -= 1
                larger = Projection(program.task, pattern.merged(part))
                if (yield from larger.explore()):
                    pattern, best = larger.pattern, larger
                    parts.remove(part)
                yield
        if best is not None:
            paths, ends = best.paths(weights)
            if len(paths) <= room:
                room -= len(paths)
                best.add_flow(program, paths, ends)
                added.append(best)
    return added


def _single_variables(equation: StateEquation, structure: Structure) -> Iterator[Pattern]:
    """Numbers that always change by the same amount, up to its sign, count as one."""
    task = structure.task
    by_fact, by_number = defaultdict[int, set[int]](set), defaultdict[int, set[int]](set)
    for action, needs in enumerate(equation.needs):
        effects = task.numbers.effects_of(action)
        literals = [*needs, *task.effects.row(action).tolist()]
        literals += [lit for effect in effects for lit in effect.condition]
        for lit in literals:
            by_fact[lit >> 1].add(action)
        read = [{e.variable, *e.amount.variables, *e.divisor.variables} for e in effects]
        for variable in _read(task, literals).union(*read):
            by_number[variable].add(action)
    uncertain = set((task.conditional.literals >> 1).tolist())
    for members in structure.boolean_structure.variables.lists() if task.num_fluents else ():
        fluents = frozenset(structure.boolean.fluents[members].tolist())
        if len(fluents) > 1 and fluents.isdisjoint(uncertain):
            yield Pattern(
                fluents, frozenset(), frozenset().union(*map(by_fact.__getitem__, fluents))
            )
    alike = defaultdict[Hashable, list[int]](list)
    for variable in range(len(task.numbers.variables)):
        amounts = [(action, effect.amount) for action, effect in equation.effects_on[variable]]
        signed = (tuple((action, amount * sign) for action, amount in amounts) for sign in (1, -1))
        alike[frozenset(signed)].append(variable)
    for numbers in alike.values():
        actions = frozenset().union(*map(by_number.__getitem__, numbers))
        yield Pattern(frozenset(), frozenset(numbers), actions)


def _read(task: Task, literals: Sequence[int]) -> set[int]:
    known = task.numbers.by_fact
    return {
        v for lit in literals if lit >> 1 in known for v in known[lit >> 1].polynomial.variables
    }
