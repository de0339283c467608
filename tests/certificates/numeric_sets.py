"""Claims about random numeric tasks, with their truth from listing every short plan."""

from contextlib import suppress
from functools import cache
from itertools import islice

from satplan.errors import InternalError
from satplan.search.numeric.partitionings import Partitioning, Partitionings, Seen
from satplan.task.features import CLASSICAL, NUMERIC
from satplan.verify.checker.audit import Audit
from satplan.verify.checker.bounds import Bounds
from satplan.verify.checker.checker import verify_no_plan
from satplan.verify.provers import Obligation
from satplan.verify.provers.numeric.closed_set import close_with
from tests.support.random_numeric import random_numeric_tasks

LONGEST = 4


@cache
def tasks():
    return [task for _, task in random_numeric_tasks(130, CLASSICAL | NUMERIC)]


@cache
def runs(task):
    """Every short sequence of legal actions, with its last state and its cost."""
    found = [((), task.initial_state(), 0)]
    for plan, state, cost in found:
        for action in range(task.num_actions if len(plan) < LONGEST else 0):
            if task.is_applicable(action, state):
                after = task.successor(action, state)
                found.append(((*plan, action), after, cost + task.step_cost(action, state)))
    return found


@cache
def claims(task):
    """Bounds that hold no plan, and bounds that only just hold one."""
    plans = [(len(plan), cost) for plan, state, cost in runs(task) if task.is_goal(state)]
    if not plans:
        return [Bounds(max_length=LONGEST)], []
    shortest, cheapest = min(plans)[0], min(cost for _, cost in plans)
    length = min(plans, key=lambda pair: pair[::-1])[0]
    true = [Bounds(0, LONGEST, cheapest, is_strict=True)]
    true += [Bounds(max_length=shortest - 1)] * (shortest > 0)
    false = [Bounds(max_length=shortest), Bounds(0, length, cheapest)]
    (false if LONGEST in dict(plans) else true).append(Bounds(LONGEST, LONGEST))
    return true, false


def with_tables(task, *patterns):
    """As a search might have left them. By default, one for each fluent and each variable."""
    fluents, variables = range(task.num_fluents), range(len(task.numbers.variables))
    patterns = patterns or [
        ([*fluents], [*variables]),
        *(([fluent], []) for fluent in fluents),
        *(([], [variable]) for variable in variables),
    ]
    order, zeros = [*range(len(patterns))], [0] * len(variables)
    sums = {0: Partitioning(order[::-1], [], zeros), 1: Partitioning(order, [], zeros)}
    return Partitionings([Seen(*pattern, 12) for pattern in patterns], sums)


def outcome(prover, turns=200):
    """None if it fails, meets a plan, or is not soon done."""

    def kept():
        results.append((yield from prover))

    results = []
    with suppress(InternalError):
        list(islice(kept(), turns))
    return results[0] if results else None


def closed(task, bounds, work=None):
    return outcome(close_with(Obligation(task, bounds), work or Partitionings()))


def check(task, bounds, proof):
    verify_no_plan(task, bounds, proof, Audit())
