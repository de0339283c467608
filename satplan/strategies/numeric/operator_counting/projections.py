"""Flows through projections onto a few variables, such as a vehicle's place and its load.

A plan is a path in each projection (Bonet and van den Briel 2014), so its counts are those of a
connected flow from the start.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from heapq import heappop, heappush
from typing import NamedTuple, cast

from satplan import tuning
from satplan.analysis.structure import Structure
from satplan.errors import is_too_large
from satplan.runtime.scheduler import Work
from satplan.strategies.numeric.operator_counting.constraints import CountingProgram
from satplan.strategies.numeric.operator_counting.landmarks import FirstAchievers
from satplan.strategies.numeric.operator_counting.program import IntegerProgram, LinearRow, Sum
from satplan.strategies.numeric.operator_counting.refutation import relaxation
from satplan.strategies.numeric.operator_counting.state_equation import StateEquation
from satplan.task import Task, literal
from satplan.task.numbers import COST, NumericEffect
from satplan.task.polynomials import ZERO, Number, Polynomial
from satplan.task.ranges import End, Interval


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


class _Move(NamedTuple):
    """What a projection sees of an action. Those whose weights or rates count are told apart."""

    needs: frozenset[int]
    sets: frozenset[int]
    changes: tuple[NumericEffect, ...]
    action: int | None


class FlowProjection:
    """State 0 is the start."""

    def __init__(self, task: Task, pattern: Pattern) -> None:
        self.task, self.pattern = task, pattern
        self.labels: dict[int, int] = {}
        """For each action of the pattern, the one that stands for all that do the same here."""
        self.leaving: list[list[Transition]] = []
        self.values: list[dict[int, Number]] = []
        """Of the pattern's numbers, by state."""
        self._ends: list[int] = []
        self.paths: list[Path] = []
        """What a flow may use."""
        self.ranges: dict[int, Interval] = {}
        """Of the pattern's numbers. Transitions that leave them are dropped."""
        self.travel: set[int] = set()
        """The actions of which the paths have only the cheapest runs."""
        self.flows: dict[int, Path] = {}
        """The path that each variable of the program counts."""
        self.endings: dict[int, int] = {}
        """The last state that each flag of the program stands for."""
        conditions = task.numbers.conditions
        self._comparisons = [c for c in conditions if c.polynomial.variables <= pattern.numbers]
        self._facts = pattern.fluents | {comparison.fact for comparison in self._comparisons}

    def explore(self, ranges: Sequence[Interval]) -> Work[bool]:
        """False if there are too many states, or if other variables decide an effect."""
        task, (fluents, numbers, actions) = self.task, self.pattern
        self.ranges = {variable: ranges[variable] for variable in sorted(numbers)}
        moves: dict[_Move, int] = {}
        for action in sorted(actions):
            changes = tuple(e for e in task.numbers.effects_of(action) if e.variable in numbers)
            if any(
                e.condition or e.divisor.variables or e.amount.variables - numbers for e in changes
            ):
                return False
            needs, sets = (
                self._seen(r.row(action).tolist()) for r in (task.preconditions, task.effects)
            )
            is_apart = self._is_local(action) or self.sets_rate_of(action)
            move = _Move(needs, sets, changes, action if is_apart else None)
            self.labels[action] = moves.setdefault(move, action)
        goal, order = self._seen(task.goal.tolist()), sorted(numbers)
        values: list[Number] = [variable.initial for variable in task.numbers.variables]
        start = frozenset(literal(fluent, bool(task.initial[fluent])) for fluent in fluents)
        states = [(start, tuple(values[variable] for variable in order))]
        index, taken = {states[0]: 0}, defaultdict[int, set[Number]](set)
        for source, (literals, own) in enumerate(states):
            for variable, value in zip(order, own, strict=True):
                values[variable] = value
                taken[variable].add(value)
                is_past = (
                    len(taken[variable]) > tuning.PROJECTION_VALUES
                    or source > tuning.PROJECTION_STATES
                )
                if is_past or is_too_large(value):
                    return False
            self.values.append(dict(zip(order, own, strict=True)))
            true = literals | {literal(c.fact, c.holds(values)) for c in self._comparisons}
            self._ends += [source] * (goal <= true)
            self.leaving.append([])
            for move, action in (each for each in moves.items() if each[0].needs <= true):
                after = dict(self.values[source])
                for effect in move.changes:
                    after[effect.variable] += effect.change(values)
                if not all(ranges[v].low <= value <= ranges[v].high for v, value in after.items()):
                    continue
                state = literals - {lit ^ 1 for lit in move.sets} | move.sets, tuple(after.values())
                if (target := index.setdefault(state, len(states))) == len(states):
                    states.append(state)
                self.leaving[source].append(Transition(source, action, target))
            if source % 200 == 199:
                yield
        self.paths = [(each,) for leaving in self.leaving for each in leaving]
        return True

    def _seen(self, literals: Sequence[int]) -> frozenset[int]:
        return frozenset(lit for lit in literals if lit >> 1 in self._facts)

    def _is_local(self, action: int) -> bool:
        """Whether it involves no other variable."""
        task = self.task
        literals = {*task.preconditions.row(action).tolist(), *task.effects.row(action).tolist()}
        changed = {effect.variable for effect in task.numbers.effects_of(action)}
        return changed <= self.pattern.numbers and all(lit >> 1 in self._facts for lit in literals)

    def sets_rate_of(self, action: int) -> bool:
        """Whether the pattern's numbers decide what it adds to some other variable."""
        numbers = self.pattern.numbers
        return any(
            e.variable not in (COST, *numbers)
            and e.amount.variables
            and e.amount.variables <= numbers
            for e in self.task.numbers.effects_of(action)
        )

    def shorten_paths(self, weights: Sequence[int]) -> None:
        """Keep only the cheapest runs of local actions between the states in which others apply.

        Some best plan has this form.
        """
        task, (_, numbers, actions) = self.task, self.pattern
        if task.rules or task.conditional:
            return
        local = set(filter(self._is_local, actions))
        paths = [path for path in self.paths if path[0].action not in local]
        stops = {0, *(state for (each,) in paths for state in (each.source, each.target))}
        if any(
            lit >> 1 in self._facts or _read(task, [lit]) & numbers for lit in task.goal.tolist()
        ):
            stops.update(self._ends)
        if 2 * len(stops) <= len(self.leaving):
            for stop in sorted(stops):
                paths += self._cheapest_paths(stop, stops, local, weights)
            self.paths, self._ends = paths, sorted(stops.intersection(self._ends))
            self.travel = local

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

    def rules_out(self, counts: Sequence[int]) -> Work[bool]:
        """Whether not even a fractional flow has these counts."""
        trial = IntegerProgram()
        variables = {action: trial.new() for action in self.labels}
        for action, variable in variables.items():
            trial.add_equation({variable: 1}, counts[action])
        self.add_flow(trial, variables)
        return relaxation(trial, trial.rows).refute()

    def add_flow(self, program: IntegerProgram, counts: Mapping[int, int]) -> FirstAchievers:
        """The result keeps the flow connected."""
        self.flows = {program.new(): path for path in self.paths}
        self.endings = {program.new(1): state for state in self._ends}
        uses = defaultdict[int, Sum](dict)
        for action, label in self.labels.items():
            uses[label][counts[action]] = -1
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
        return FirstAchievers(program, sources, entries)


def add_rates(program: CountingProgram, flows: Sequence[FlowProjection]) -> None:
    """State the goal again, with what an action adds in each state of a flow, not its most."""
    equation = program.equation
    for polynomial, is_strict in filter(None, map(equation.comparison, program.task.goal.tolist())):
        gains = defaultdict[int, End](int)
        for action, changes in equation.changes_to(polynomial).items():
            amount = sum((effect.amount * factor for factor, effect in changes), ZERO)
            is_plain = not any(e.condition or e.divisor.variables for _, e in changes)
            for flow in flows if is_plain and amount.variables else ():
                if amount.variables <= flow.pattern.numbers and flow.sets_rate_of(action):
                    for variable, path in flow.flows.items():
                        states = (flow.values[t.source] for t in path if t.action == action)
                        gains[variable] += sum(
                            amount.value(cast("list[Number]", s)) for s in states
                        )
                    break
            else:
                gains[program.counts[action]] = equation.most_added(action, changes)
        weights, least, boundless = equation.given_gains(gains, polynomial, is_strict)
        if not boundless and weights.keys() - program.counts.values():
            program.add(weights, least)


def find_projections(
    program: CountingProgram, structure: Structure, weights: Sequence[int] | None
) -> Work[list[FlowProjection]]:
    """Merge each variable with the numbers that mostly occur beside it. Patterns do not overlap.

    A number that effects read is of use even alone, as the state equation knows only its range.
    """
    parts = sorted(_single_variables(program.equation, structure), key=lambda p: -len(p.actions))
    parts.sort(key=lambda part: not part.fluents)
    found: list[FlowProjection] = []
    tries = tuning.PROJECTION_WORK // (program.task.num_actions + 100)
    ranges, narrowed = list(structure.ranges), set[int]()
    changes = (e for each in program.task.numbers.effects for e in each if e.variable != COST)
    rates = {variable for effect in changes for variable in effect.amount.variables}
    while parts and tries:
        pattern, best = parts.pop(0), None
        for part in [part for part in parts if part.numbers]:
            shared = len(part.actions & pattern.actions)
            if tries and 2 * shared > len(part.actions) and 3 * shared >= len(pattern.actions):
                tries -= 1
                larger = FlowProjection(program.task, pattern.merged(part))
                for variable in larger.pattern.numbers - narrowed:
                    narrowed.add(variable)
                    ranges[variable] = yield from _narrow(program, variable, ranges[variable])
                if (yield from larger.explore(ranges)):
                    pattern, best = larger.pattern, larger
                    parts.remove(part)
                yield
        if best is None and pattern.numbers & rates:
            alone = FlowProjection(program.task, pattern)
            best = alone if (yield from alone.explore(ranges)) else None
        if best is not None:
            if weights is not None:
                best.shorten_paths(weights)
            found += [best] * (len(best.paths) <= tuning.FLOW_VARIABLES)
    return found


def _narrow(program: CountingProgram, variable: int, known: Interval) -> Work[Interval]:
    """The state equation may bound what intervals cannot, such as the sum of a load's parcels."""
    start, ends = program.task.numbers.variables[variable].initial, list(known)
    for side, sign in enumerate((-1, 1)):
        low, high, distance = 0, tuning.PROJECTION_VALUES + 1, tuning.PROJECTION_VALUES
        while isinstance(known[side], float) and low < high:
            beyond = (Polynomial.variable(variable) - Polynomial.number(start)) * sign
            demand = program.equation.to_keep(beyond - Polynomial.number(distance), is_strict=True)
            if demand.boundless or max(map(abs, demand.gains.values()), default=0) > 2**32:
                break
            row = LinearRow({program.counts[a]: n for a, n in demand.gains.items()}, demand.least)
            if (yield from relaxation(program, [*program.invariants, row]).refute()):
                high, ends[side] = distance, start + sign * distance
            else:
                low = distance + 1
            distance = (low + high) // 2
    return Interval(*ends)


def _single_variables(equation: StateEquation, structure: Structure) -> Iterator[Pattern]:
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
    for variable in range(len(task.numbers.variables)):
        yield Pattern(frozenset(), frozenset([variable]), frozenset(by_number[variable]))


def _read(task: Task, literals: Sequence[int]) -> set[int]:
    known = task.numbers.by_fact
    return {
        v for lit in literals if lit >> 1 in known for v in known[lit >> 1].polynomial.variables
    }
