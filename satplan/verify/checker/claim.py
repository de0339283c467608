"""What a certificate asserts, and the task and bounds in which its proof must find no plan."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from decimal import Decimal
from enum import IntEnum
from hashlib import sha256

import msgspec
import numpy as np

from satplan.errors import InputError
from satplan.options import Objective, Query, parse_cost
from satplan.problem import Problem
from satplan.results import Status
from satplan.results.words import action_noun, describe_bounds, number, plural
from satplan.rows import Ints, Rows
from satplan.task import ConditionalEffects, Rules, Task
from satplan.verify.checker.audit import Audit, Rejected, require
from satplan.verify.checker.kinds import BOOLEAN_TASKS, require_supported
from satplan.verify.checker.steps import count_steps

_WITH_PLAN = (Status.OPTIMAL, Status.FEASIBLE)
_WITHOUT_PLAN = (Status.NO_PLAN, Status.UNSOLVABLE)
_UNDERSTOOD = ("exactly", "at_most", "max_cost", "no_revisit", "objective", "require", "forbid")
"""The fields of a query that the checker reads. A claim that uses another is refused."""
MAX_BUDGET = 2**61
"""Kernels add to budgets in 64 bits, so a proof ignores a bound this high. None is lowered."""


class Claim(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    status: Status
    query: Query
    plan: list[str] | None = None
    cost: Decimal | None = None

    def __post_init__(self) -> None:
        if self.status not in _WITH_PLAN + _WITHOUT_PLAN:
            raise InputError(f"'{self.status}' is no claim")
        if {self.plan is not None, self.cost is not None} != {self.status in _WITH_PLAN}:
            raise InputError("a plan and its cost go with 'optimal' or 'feasible', and only there")
        for cost in (self.cost, self.query.max_cost):
            if cost is not None:
                parse_cost(cost, "a cost")

    def in_words(self, kind: str) -> str:
        bounds, noun = describe_bounds(self.query, kind), action_noun(kind)
        if self.status is Status.UNSOLVABLE:
            return "there is no plan at all"
        if self.plan is None or self.cost is None:
            return f"there is no plan{bounds}"
        plan = f"the plan of {plural(len(self.plan), noun)} and cost {number(self.cost)} is legal"
        if self.status is Status.FEASIBLE or self.query.objective is Objective.NONE:
            return f"{plan}, and is a plan{bounds}" if bounds else plan
        better = {
            Objective.COST: "is cheaper",
            Objective.LENGTH: "is shorter",
            Objective.STEPS: "has fewer parallel steps",
        }[self.query.objective]
        if bounds:
            return f"{plan}; among plans{bounds}, of which it is one, none {better}"
        return f"{plan}, and no plan {better}"


class Measure(IntEnum):
    """Which bound a proof counts against."""

    NOTHING = 0
    LENGTH = 1
    COST = 2


@dataclass(frozen=True)
class Bounds:
    min_length: int = 0
    max_length: int | None = None
    max_cost: int | None = None
    max_steps: int | None = None
    no_revisit: bool = False

    @staticmethod
    def of(query: Query, cost_decimals: int) -> "Bounds":
        """Exact however large. Plans cost whole units, so a part of one is rounded down."""
        max_length = min((k for k in (query.exactly, query.at_most) if k is not None), default=None)
        max_cost = None
        if query.max_cost is not None:
            numerator, denominator = query.max_cost.as_integer_ratio()
            max_cost = numerator * 10**cost_decimals // denominator
        return Bounds(query.exactly or 0, max_length, max_cost, None, query.no_revisit)

    def better_than(self, task: Task, plan: Sequence[int], objective: Objective) -> "Bounds":
        """The plans within these bounds that beat `plan`, which is itself within them."""
        if objective is Objective.COST:
            return replace(self, max_cost=int(task.plan_cost(plan)) - 1)
        if objective is Objective.STEPS:
            return replace(self, max_steps=count_steps(task, plan) - 1)
        require(objective in (Objective.LENGTH, Objective.NONE), "the objective is not supported")
        return replace(self, max_length=len(plan) - 1 if objective is Objective.LENGTH else -1)

    def normalized(self, task: Task) -> "Bounds":
        """Add the length bound that the others imply, then drop each bound that adds nothing.

        Dropping a bound is always sound: the proof then has more plans to rule out.
        """
        length, cost, steps = self.max_length, self.max_cost, self.max_steps
        cheapest, dearest = (min(costs := task.costs.tolist() or [1]), max(costs))
        implied = [] if length is None else [length]
        too_low = cost is not None and cost < self.min_length * cheapest
        if cost is not None and (too_low or (cheapest > 0 and cost < MAX_BUDGET)):
            implied.append(cost // max(cheapest, 1))
        if steps is not None and steps <= 0:
            implied.append(steps)
        length = min(implied, default=None)
        if cost is not None and length is not None and length * dearest <= cost:
            cost = None
        if steps is not None and length is not None and length <= steps:
            steps = None
        # Otherwise cutting out a loop leaves a plan within the bounds.
        loops_matter = self.min_length > 0 or task.num_monitors > 0
        return Bounds(self.min_length, length, cost, steps, self.no_revisit and loops_matter)

    @property
    def are_contradictory(self) -> bool:
        return self.max_length is not None and self.max_length < self.min_length

    def budget(self, task: Task, measure: int) -> tuple[Ints, int]:
        """A weight for each action, and the most that a plan within the bounds may weigh."""
        limit = (0, self.max_length, self.max_cost)[measure] if measure in list(Measure) else None
        if limit is None or limit < 0:
            raise Rejected("the proof counts against a bound that the claim does not have")
        if measure == Measure.NOTHING or limit >= MAX_BUDGET:
            return np.zeros(task.num_actions, np.int64), 0
        weights = task.costs if measure == Measure.COST else np.ones(task.num_actions)
        return weights.astype(np.int64), limit

    def allow_prefix(self, task: Task, actions: Sequence[int]) -> bool:
        """Whether legal actions keep to the bounds that no further action could restore."""
        if self.no_revisit and len(set(map(task.world, task.trajectory(actions)))) <= len(actions):
            return False
        return (
            (self.max_length is None or len(actions) <= self.max_length)
            and (self.max_cost is None or task.plan_cost(actions) <= self.max_cost)
            and (self.max_steps is None or count_steps(task, actions) <= self.max_steps)
        )

    def extensions(self, task: Task, prefix: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
        state = task.trajectory(prefix)[-1]
        for action in range(task.num_actions):
            if task.is_applicable(action, state) and self.allow_prefix(task, (*prefix, action)):
                yield (*prefix, action)

    def admit(self, task: Task, actions: Sequence[int]) -> bool:
        """Whether the actions are a plan within the bounds."""
        states = task.trajectory(actions)
        is_plan = len(states) > len(actions) and task.is_goal(states[-1])
        return is_plan and len(actions) >= self.min_length and self.allow_prefix(task, actions)


def pose_claim(problem: Problem, claim: Claim) -> tuple[Task, Bounds]:
    """The task that proofs refer to, and the claim's bounds in its units."""
    query = Query() if claim.status is Status.UNSOLVABLE else claim.query
    for name in (field.name for field in fields(query) if field.name not in _UNDERSTOOD):
        require(getattr(query, name) == getattr(type(query)(), name), f"'{name}' is not supported")
    try:
        required = {problem.resolve_action(text) for text in query.require}
        forbidden = {problem.resolve_action(text) for text in query.forbid}
    except InputError as error:
        raise Rejected(f"the claim is not about this problem: {error.cause}") from None
    task = canonical(problem.task, required, forbidden)
    return task, Bounds.of(query, task.cost_decimals)


def denied_plans(
    problem: Problem, task: Task, bounds: Bounds, claim: Claim, audit: Audit
) -> Bounds | None:
    """Verify the claim's plan. Returns the bounds within which the claim says that none lies."""
    if claim.plan is None:
        return bounds.normalized(task)
    replay = problem.replay(claim.plan)
    require(replay.valid, f"the plan is not legal: {replay.reason}")
    require(replay.cost == claim.cost, f"the plan costs {replay.cost}, not {claim.cost}")
    numbers = {name: action for action, name in enumerate(task.action_names)}
    require(numbers.keys() >= set(claim.plan), "the plan does not spell an action as satplan does")
    plan = [numbers[name] for name in claim.plan]
    cost = task.written_cost(task.plan_cost(plan))
    require(cost == claim.cost, f"the plan costs {cost} once grounded, not {claim.cost}")
    require(bounds.admit(task, plan), "the plan breaks a bound of the claim")
    audit.passed("moves replayed on the problem as written", len(plan))
    audit.passed("plans that reach the goal within the bounds, at the cost claimed", 1)
    if claim.status is Status.FEASIBLE:
        return None
    return bounds.better_than(task, plan, claim.query.objective).normalized(task)


def canonical(task: Task, required: Collection[str] = (), forbidden: Collection[str] = ()) -> Task:
    """The task with its fluents, derived facts and actions each sorted by name, and with monitors.

    The sorting makes a certificate depend on content and not on layout. Monitors are the last
    fluents, and start false. Each required action sets one of its own, which the goal needs. All
    forbidden actions need the very last, which nothing sets.
    """
    require_supported(task, BOOLEAN_TASKS, "the checker")  # any other field would be lost below
    names, first_monitor = list(task.fact_names), task.num_fluents - task.num_monitors
    fluents = sorted(range(first_monitor), key=names.__getitem__)
    fluents += range(first_monitor, task.num_fluents)
    derived = sorted(range(task.num_fluents, task.num_facts), key=names.__getitem__)
    actions = np.array(sorted(range(task.num_actions), key=task.action_names.__getitem__), int)
    action_names = [task.action_names[action] for action in actions.tolist()]

    used = {name: 2 * fact for fact, name in enumerate(sorted(set(required)), task.num_fluents)}
    monitors = [*(f"<used {name}>" for name in used), "<forbidden>"] if used or forbidden else []
    never = 2 * (task.num_fluents + len(used))
    needs = Rows.of([never] if name in forbidden else [] for name in action_names)
    sets = Rows.of([used[name]] if name in used else [] for name in action_names)
    new_fact, new_action = np.argsort(fluents + derived), np.argsort(actions)
    new_fact[task.num_fluents :] += len(monitors)

    def renamed(literals: Ints) -> Ints:
        return np.asarray(2 * new_fact[literals >> 1] + (literals & 1), np.int32)

    def renamed_rows(rows: Rows) -> Rows:
        return rows.with_items(renamed(rows.items)).distinct()

    effects, rules = task.conditional, task.rules
    owners, literals, conditions = _sorted_together(
        new_action[effects.actions], renamed(effects.literals), renamed_rows(effects.conditions)
    )
    strata, heads, bodies = _sorted_together(
        rules.strata, new_fact[rules.heads], renamed_rows(rules.bodies)
    )
    return Task(
        fact_names=[*(names[f] for f in fluents), *monitors, *(names[f] for f in derived)],
        action_names=action_names,
        initial=np.append(task.initial[fluents], np.zeros(len(monitors), bool)),
        goal=np.array(sorted({*renamed(task.goal).tolist(), *used.values()}), np.int32),
        preconditions=renamed_rows(task.preconditions.take(actions)).beside(needs).distinct(),
        effects=renamed_rows(task.effects.take(actions)).beside(sets),
        costs=task.costs[actions],
        cost_decimals=task.cost_decimals,
        conditional=ConditionalEffects(owners, conditions, literals),
        rules=Rules(heads, bodies, strata),
        num_monitors=task.num_monitors + len(monitors),
    )


def _sorted_together(first: Ints, second: Ints, rows: Rows) -> tuple[Ints, Ints, Rows]:
    keys = list(zip(first.tolist(), second.tolist(), rows.lists(), strict=True))
    order = np.array(sorted(range(len(keys)), key=keys.__getitem__), int)
    return first[order].astype(np.int32), second[order].astype(np.int32), rows.take(order)


def fingerprint(task: Task) -> str:
    """Tells problems apart. Soundness does not rest on it: proofs are checked against the task."""
    effects, rules = task.conditional, task.rules
    parts: Sequence[object] = (
        *(task.initial, task.goal, *task.preconditions, *task.effects),
        *(task.costs, [task.cost_decimals]),
        *(effects.actions, *effects.conditions, effects.literals, rules.heads, *rules.bodies),
    )
    names = [*task.fact_names[: task.num_fluents], *task.action_names]
    digest = sha256("\n".join(names).encode(errors="replace"))
    for part in parts:
        numbers = np.asarray(part, "<i8")
        digest.update(len(numbers).to_bytes(8, "little") + numbers.tobytes())
    return digest.hexdigest()
