"""Why a plan works: which step supplies each condition, and which goals rest on each step."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cache
from itertools import accumulate

from satplan.errors import InternalError
from satplan.explanation import EffectReason, ExplainedStep, Explanation, Reason
from satplan.explanation.amounts import MAX_LINKS, Amounts, Trend
from satplan.problem import Problem
from satplan.results import Status
from satplan.task import State, Task, holds
from satplan.task.constraints import GroundFormula, is_met


def explain_plan(
    problem: Problem, plan: Sequence[str], starts: Sequence[Decimal] | None = None
) -> Explanation:
    """Explain a plan without any search. An invalid one is explained as far as it runs."""
    task, validation = problem.task, problem.replay(plan, starts)
    failed = validation.failed_step
    legal = validation.plan[: None if failed is None else max(failed - 1, 0)]
    number = {name: action for action, name in enumerate(task.action_names)}
    actions = [number.get(problem.resolve_action(name), -1) for name in legal]
    if -1 in actions or len(states := task.trajectory(actions)) <= len(actions):
        raise InternalError("a plan that is legal as written does not run on the ground task")
    history = _History(problem, actions, states)
    met = [lit for lit in task.goal.tolist() if holds([lit], states[-1])]
    return Explanation(
        Status.FEASIBLE if validation.valid else None,
        validation.plan,
        validation.cost,
        validation.length,
        kind=problem.kind,
        initial_state=problem.describe_state(states[0]),
        initial_board=problem.draw(states[0]),
        steps=_explain_steps(history, actions, met),
        goals=history.reasons(met, len(actions)),
        valid=validation.valid,
        failed_step=validation.failed_step,
        message=validation.reason,
        maximises=problem.model.maximises,
    )


def _explain_steps(history: "_History", plan: list[int], goals: list[int]) -> list[ExplainedStep]:
    """Go backward, keeping for each literal and trend the steps and goals that wait for it."""
    problem, states, task = history.problem, history.states, history.problem.task
    waiting_steps: defaultdict[int | Trend, set[int]] = defaultdict(set)
    waiting_goals: defaultdict[int | Trend, set[int]] = defaultdict(set)
    achieved: defaultdict[int, list[str]] = defaultdict(list)
    goal_names = [", ".join(r.condition for r in history.reasons([g], len(plan))) for g in goals]
    for index, goal in enumerate(goals):
        achieved[history.since(goal, len(plan))].append(goal_names[index])
        for need in history.needs([goal], len(plan)):
            waiting_goals[need].add(index)
    on_the_way = defaultdict[int, list[tuple[int | Trend, int]]](list)
    for time, name, witness in _awaited(task, states):
        achieved[time].append(name)
        on_the_way[time] += [(need, len(goal_names)) for need in history.needs(witness, time)]
        goal_names.append(name)

    costs = list(map(task.step_cost, plan, states))
    totals, static_preconditions = list(accumulate(costs)), cache(problem.static_preconditions)
    steps, old = [], set(problem.describe_state(states[-1]))
    for time in reversed(range(len(plan))):
        action, before, after = plan[time], states[time], states[time + 1]
        for need, index in on_the_way[time + 1]:
            waiting_goals[need].add(index)
        effects = list(_effects_that_matter(task, action, before, waiting_goals.keys()))
        relied_on = [(condition, {*waiting_goals[lit]}) for lit, _, condition in effects]
        for change in task.numbers.effects_of(action):
            if condition := list(change.condition):
                why = (
                    condition if holds(condition, before) else [_false_part(condition, before) ^ 1]
                )
                up, down = (waiting_goals[change.variable, more] for more in (True, False))
                relied_on.append((why, up | down))
        supplied = [2 * fact + (fact in before) for fact in before ^ after]
        serves = {goal for lit in supplied for goal in waiting_goals.pop(lit, ())}
        enables = {step for lit in supplied for step in waiting_steps.pop(lit, ())}
        # A number is not used up: earlier steps supply it too, unless this one assigns it.
        for sources, served, waiting in [
            (sources, waiting_goals.pop(trend, set()), waiting_steps.pop(trend, set()))
            for trend, sources in history.amounts.supplied(time).items()
        ]:
            nearest = sorted(waiting)[:MAX_LINKS]
            serves |= served
            enables.update(nearest)
            for source in sources:
                waiting_goals[source] |= served
                waiting_steps[source].update(nearest)
        precondition = task.preconditions.row(action).tolist()
        for condition, served in [(precondition, serves), *relied_on]:
            for need in history.needs(condition, time):
                waiting_steps[need].add(time + 1)
                waiting_goals[need] |= served

        name = task.action_names[action]
        static = [Reason(text, 0, static=True) for text in static_preconditions(name)]
        old, new = set(problem.describe_state(before)), old
        step = ExplainedStep(
            name,
            history.reasons(precondition, time) + static,
            [history.effect_reason(*effect, time) for effect in effects if history.shows_workings],
            sorted(new - old),
            sorted(old - new),
            sorted(enables),
            achieved[time + 1],
            [goal_names[index] for index in sorted(serves)],
            task.written_change(costs[time]),
            task.written_cost(totals[time]),
            problem.draw(after),
        )
        steps.append(step)
    return steps[::-1]


def _awaited(task: Task, states: list[State]) -> Iterator[tuple[int, str, list[int]]]:
    """When what a constraint waits for comes true, its name, and the literals that make it so."""
    for kind, condition, other, written in task.constraints:
        if not kind.startswith("sometime"):
            continue
        held = [time for time, state in enumerate(states) if is_met(condition, state)]
        awaited = condition if kind == "sometime" else other
        earliest = held[-1] if held and kind == "sometime-after" else 0
        for time in range(earliest, len(states)) if held else ():
            if is_met(awaited, states[time]):
                yield time, str(written), _witness(awaited, states[time])
                break


def _witness(formula: GroundFormula, state: State) -> list[int]:
    if isinstance(formula, int):
        return [formula]
    true = [part for part in formula.parts if is_met(part, state)]
    return [
        lit for part in true[: None if formula.needs_all else 1] for lit in _witness(part, state)
    ]


def _effects_that_matter(
    task: Task, action: int, before: State, needed: Iterable[object]
) -> Iterator[tuple[int, bool, list[int]]]:
    """The conditional effects on which a needed literal depends: that literal, whether the effect
    sets it (or else would have undone it), and the true literals that decide so."""
    conditions: defaultdict[int, list[list[int]]] = defaultdict(list)
    for effect in task.conditional_by_action.row(action).tolist():
        row = task.conditional.conditions.row(effect).tolist()
        conditions[int(task.conditional.literals[effect])].append(row)
    if not conditions:
        return
    certain, fired = task.effects.row(action).tolist(), task.fired_effects(action, before)
    for lit in sorted({*conditions, *(lit ^ 1 for lit in conditions)}.intersection(needed)):
        if lit in fired and lit not in certain and (lit ^ 1 in fired or not holds([lit], before)):
            yield lit, True, next(row for row in conditions[lit] if holds(row, before))
        if lit & 1 or lit not in fired:  # otherwise the add wins, whatever else happens
            blockers = {_false_part(row, before) ^ 1 for row in conditions[lit ^ 1]}
            if blockers:
                yield lit, False, sorted(blockers)


def _false_part(condition: list[int], state: State) -> int:
    return next(lit for lit in condition if not holds([lit], state))


class _History:
    """The states along a plan. State t comes after step t."""

    def __init__(self, problem: Problem, plan: list[int], states: list[State]) -> None:
        self.amounts = Amounts(problem.task, plan, states)
        self.problem = problem
        self.states = states
        self.shows_workings = problem.kind != "goap"
        """There, rules and conditional effects only do arithmetic that the author never wrote."""
        task = problem.task
        self._changes: defaultdict[int, list[int]] = defaultdict(list)
        for time in range(1, len(states)):
            for fact in states[time - 1] ^ states[time]:
                self._changes[fact].append(time)
        self._bodies: defaultdict[int, list[list[int]]] = defaultdict(list)
        for head, body in zip(task.rules.heads.tolist(), task.rules.bodies.lists(), strict=True):
            self._bodies[head].append(body)
        self._changeable = set((task.possible_effects.items >> 1).tolist())

    def since(self, lit: int, time: int) -> int:
        changes = self._changes[lit >> 1]
        earlier = bisect_right(changes, time)
        return changes[earlier - 1] if earlier else 0

    def reasons(self, literals: list[int], time: int) -> list[Reason]:
        """A condition that has no name in the author's terms gives way to what it rests on."""
        reasons = []
        for lit in literals:
            reason = self._reason(lit, time)
            if self._is_plain(lit) or not self.shows_workings:
                reasons.append(reason)
                continue
            because = [self._reason(part, time) for part in self.support(lit, time)]
            if reason.condition.removeprefix("(not ").startswith("<"):
                reasons += because
            else:
                reasons.append(replace(reason, because=because))
        return reasons

    def effect_reason(self, lit: int, happens: bool, why: list[int], time: int) -> EffectReason:
        effect = self.problem.describe_literal(lit if happens else lit ^ 1)
        return EffectReason(effect, happens, self.reasons(why, time))

    def _reason(self, lit: int, time: int) -> Reason:
        is_static = lit >> 1 < self.problem.task.num_fluents and lit >> 1 not in self._changeable
        reason = Reason(self.problem.describe_literal(lit), self.since(lit, time), is_static)
        for trend in self.amounts.wanted_by(lit):
            name = self.problem.task.numbers.variables[trend[0]].name
            reason.values[name] = self.amounts.value(trend[0], time)
            reason.supplies.extend(self.amounts.supplies(trend, time))
        return reason

    def _is_plain(self, lit: int) -> bool:
        task = self.problem.task
        return lit >> 1 < task.num_fluents or lit >> 1 in task.numbers.by_fact

    def needs(self, condition: list[int], time: int) -> Iterator[int | Trend]:
        """The fluent literals and the trends on which true literals rest."""
        for lit in (part for whole in condition for part in self.support(whole, time)):
            yield from trends if (trends := self.amounts.wanted_by(lit)) else [lit]

    def support(self, root: int, time: int) -> list[int]:
        """True fluent literals and comparisons that together imply a true literal."""
        state = self.states[time]
        proofs: dict[int, list[int]] = {}
        seen, found = {root}, [root]
        for lit in found:
            if self._is_plain(lit):
                continue
            if lit & 1:  # every rule for it fails
                parts = [_false_part(body, state) ^ 1 for body in self._bodies[lit >> 1]]
            else:
                if lit not in proofs:
                    self._prove(lit, state, proofs)
                parts = proofs[lit]
            found += [part for part in dict.fromkeys(parts) if part not in seen]
            seen.update(parts)
        return [lit for lit in found if self._is_plain(lit)]

    def _prove(self, root: int, state: State, proofs: dict[int, list[int]]) -> None:
        """Pick a true body for a derived fact and for those below it, never going in a circle."""
        needed_by: defaultdict[int, list[tuple[int, list[int]]]] = defaultdict(list)
        pending, heads = [], [root]

        def unproved(body: list[int]) -> list[int]:
            return [p for p in body if not (p & 1 or p in proofs or self._is_plain(p))]

        for head in heads:
            for body in self._bodies[head >> 1]:
                if holds(body, state):
                    pending.append((head, body))
                    for part in unproved(body):
                        heads += [part] * (part not in needed_by and part != root)
                        needed_by[part].append((head, body))
        for head, body in pending:
            if head not in proofs and not unproved(body):
                proofs[head] = body
                pending += needed_by[head]
