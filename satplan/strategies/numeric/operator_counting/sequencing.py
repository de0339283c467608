"""From counts to a plan, or to the reason why they give none."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from math import inf
from random import Random

from satplan import tuning
from satplan.encoding.numeric.actions import NumericActions
from satplan.encoding.numeric.pattern import PatternRun
from satplan.errors import InputError
from satplan.runtime.choices import chosen
from satplan.runtime.scheduler import Work
from satplan.strategies.gap import Gap
from satplan.strategies.numeric.operator_counting.constraints import CountingProgram
from satplan.strategies.numeric.operator_counting.projections import FlowProjection
from satplan.strategies.numeric.pattern_order import PlanningGraph
from satplan.task import State
from satplan.task.numbers import COST, values_in
from satplan.task.polynomials import Number


class _Tour:
    """An Euler path through a flow. It leaves each state last by a shortest way to the end."""

    def __init__(self, projection: FlowProjection, values: Sequence[int]) -> None:
        self.labels = projection.labels
        self._flow = Counter[tuple[int, int]]()
        self._targets = defaultdict[int, dict[int, int]](dict)
        sources = defaultdict[int, list[int]](list)
        for variable, path in projection.flows.items():
            for source, action, target in path if values[variable] else ():
                self._flow[source, action] += values[variable]
                self._targets[source][action] = target
                sources[target].append(source)
        queue = [state for flag, state in projection.endings.items() if values[flag]]
        self._distance = defaultdict(int, dict.fromkeys(queue, 0))
        for state in queue:
            for source in sources[state]:
                if source not in self._distance:
                    self._distance[source] = self._distance[state] + 1
                    queue.append(source)
        self._blame = Counter[tuple[int, int]]()
        self._state, self._left = 0, self._flow.copy()
        self._choices: dict[tuple[int, int], None] = {}

    def urgency(self, action: int) -> float:
        """Detours come first: the least blamed, and of those the one that leads furthest back."""
        step = self._state, action
        if not self._left[step]:
            return -inf
        here, there = (
            self._distance[self._state],
            self._distance[self._targets[self._state][action]],
        )
        return there if there < here else here + 1 / (1 + self._blame[step] + 1 / (2 + there))

    def follow(self, action: int) -> None:
        here = self._distance[self._state]
        if sum(self.urgency(other) > here for other in self._targets[self._state]) > 1:
            self._choices.pop((self._state, action), None)
            self._choices[self._state, action] = None
        self._left[self._state, action] -= 1
        self._state = self._targets[self._state][action]

    def restart(self, random: Random) -> None:
        """If the tour got stuck, one of its last choices among detours gets the blame."""
        if self._choices and self._left.total():
            back = min(int(random.expovariate(1.5)) + 1, len(self._choices))
            self._blame[list(self._choices)[-back]] += 1
        self._state, self._left, self._choices = 0, self._flow.copy(), {}


class Sequencer:
    """Plans that it finds go to the gap."""

    def __init__(self, program: CountingProgram, gap: Gap) -> None:
        self._program, self._gap, self._task = program, gap, program.task
        self._random = Random(chosen().seed)
        self._tests = [
            ({lit >> 1 for lit in needs if not lit & 1}, {lit >> 1 for lit in needs if lit & 1})
            for needs in program.equation.needs
        ]

    def _applies(self, action: int, state: State) -> bool:
        true, false = self._tests[action]
        return true <= state and false.isdisjoint(state)

    def _improves(self, plan: Sequence[int], state: State) -> bool:
        before = self._gap.incumbent
        if self._task.is_goal(state):
            self._gap.offer_plan(plan)
        return self._gap.incumbent is not before

    def greedily(
        self, values: Sequence[int], flows: Sequence[FlowProjection]
    ) -> Work[list[int] | None]:
        """None on success, else the actions that the best try never used.

        What one try leaves over comes earlier in the next (Joslin and Clements 1999).
        """
        counts = {a: values[v] for a, v in self._program.counts.items() if values[v]}
        priority = {action: self._random.random() for action in counts}
        unused, steps = set(counts), 0
        tours = [_Tour(projection, values) for projection in flows]
        for attempt in range(tuning.GREEDY_ORDERS):
            left = dict(counts)
            plan, state = yield from self._run(left, values, tours, priority, attempt % 4 < 3)
            if self._improves(plan, state):
                return None
            unused = min(unused, counts.keys() - set(plan), key=len)
            if (steps := steps + len(plan)) > tuning.GREEDY_STEPS and attempt > 2:
                break
            for tour in tours:
                tour.restart(self._random)
            for action in counts:
                priority[action] *= 0.7
                priority[action] += self._random.random() * (1 + (action in left))
        return sorted(unused)

    def _run(
        self,
        left: dict[int, int],
        values: Sequence[int],
        tours: Sequence[_Tour],
        priority: dict[int, float],
        repeats: bool,
    ) -> Work[tuple[list[int], State]]:
        """Use up the counts until no action applies, passing no checkpoint before its action."""
        plan: list[int] = []
        state, done = self._program.equation.start, Counter[int]()
        ahead = {a: before for a, before in self._program.checkpoints.items() if a in left}
        guides = {action: [tour for tour in tours if action in tour.labels] for action in left}

        def room(action: int) -> int:
            limits = (values[c[action]] - done[action] for c in ahead.values() if action in c)
            return min([left[action], *limits])

        def urgency(action: int) -> tuple[float, float]:
            return min(
                (t.urgency(t.labels[action]) for t in guides[action]), default=inf
            ), priority[action]

        turns = 0
        while ready := [a for a in left if self._applies(a, state) and (not ahead or room(a))]:
            action = max(ready, key=urgency)
            if urgency(action)[0] == -inf:
                break
            try:
                state, times = self._task.successor(action, state), 1
            except InputError:  # a number has too many digits, but another order may do
                break
            for tour in guides[action]:
                tour.follow(tour.labels[action])
            if repeats and not guides[action] and room(action) > 1:
                state, more = self._repeat(action, state, room(action) - 1)
                times += more
            plan += [action] * times
            done[action] += times
            left[action] -= times
            ahead.pop(action, None)
            if not left[action]:
                del left[action]
            if (turns := turns + 1) % 200 == 0:
                yield
        yield
        return plan, state

    def _repeat(self, action: int, state: State, most: int) -> tuple[State, int]:
        """Right after a use. Along a line, a linear condition holds between two points that do."""
        task, equation = self._task, self._program.equation
        effects = [e for e in task.numbers.effects_of(action) if e.variable != COST]
        tests = [lit for lit in equation.needs[action] if lit >> 1 >= task.num_fluents]
        if (
            len(task.conditional_by_action.row(action))
            or not all(effect.is_constant for effect in effects)
            or not all(map(equation.comparison, tests))
            or not self._applies(action, state)
        ):
            return state, 0

        def after(times: int) -> list[Number]:
            values = list(values_in(state))
            for effect in effects:
                values[effect.variable] += times * effect.amount.constant
            return values

        def is_stuck(times: int) -> bool:
            values = after(times)
            return any(task.numbers.by_fact[lit >> 1].holds(values) == lit & 1 for lit in tests)

        times = bisect_left(range(most), True, key=is_stuck)
        return task.derive([f for f in state if f < task.num_fluents], after(times)), times

    def by_patterns(self, counts: Sequence[int], limits: bool) -> Work[bool]:
        """Let CP-SAT run through the used actions a few times. With `limits`, within the counts."""
        from satplan.solvers.cpsat import CpSat

        task, before = self._task, self._gap.incumbent
        actions, order = self._pattern
        used = {action: counts[action] for action in order if counts[action]}
        solver = CpSat(
            linearization_level=1,
            cp_model_presolve=True,
            max_deterministic_time=tuning.SEQUENCING_EFFORT,
        )
        run = PatternRun(solver, actions)
        for _ in range(
            min(tuning.SEQUENCING_PASSES, tuning.SEQUENCING_PLACES // max(len(used), 1))
        ):
            for action, count in used.items():
                run.append(action, count if limits else 4 * count)
            yield
        run.require(task.goal.tolist())
        run.bound_counts(used if limits else {})
        if (yield from solver.optimise()) is not None:
            self._gap.offer_plan(run.plan())
        return self._gap.incumbent is not before

    @cached_property
    def _pattern(self) -> tuple[NumericActions, list[int]]:
        actions = NumericActions(self._task, self._program.equation.ranges)
        return actions, PlanningGraph(actions, self._task.initial_state()).pattern()

    def exhaustively(self, counts: Sequence[int], nodes: int) -> Work[set[int] | None]:
        """Try every order. A better plan than the best must use one of the result more often.

        These are the actions that ran out where they applied (Davies et al. 2015; Kaizer et al.
        2020). None if `nodes` are too few to tell, or a number has too many digits.
        """
        task, blocked = self._task, set[int]()
        stack: list[tuple[State, Number, tuple[int, ...]]] = [(task.initial_state(), 0, ())]
        seen = set()
        for node in range(nodes):
            if not stack:
                return blocked
            state, cost, plan = stack.pop()
            self._improves(plan, state)
            done = Counter(plan)
            for action in (a for a in range(task.num_actions) if self._applies(a, state)):
                if done[action] == counts[action]:
                    blocked.add(action)
                    continue
                try:
                    after = task.successor(action, state), cost + task.step_cost(action, state)
                except InputError:
                    return None
                if (key := (*after, *sorted((*plan, action)))) not in seen:
                    seen.add(key)
                    stack.append((*after, (*plan, action)))
            if node % 30 == 29:
                yield
        return None
