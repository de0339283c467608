"""A claim of nothing but a plan, checked on the problem as written and with no ground task.

It serves for durative actions, and for tasks that are too large to ground.
"""

from fractions import Fraction

from satplan.errors import InputError
from satplan.problem import Problem
from satplan.results import Status, TimedAction
from satplan.verify.checker.audit import Audit, Rejected, require
from satplan.verify.checker.claim import Claim, exactly, require_understood

_UNDERSTOOD = (
    *("exactly", "at_most", "max_cost", "deadline", "epsilon", "objective"),
    *("require", "forbid", "always", "never", "sometime"),
)


def verify_as_written(problem: Problem, claim: Claim, audit: Audit) -> None:
    query, plan, timing = claim.query, claim.plan or [], claim.timing
    is_plain = claim.status is Status.FEASIBLE and claim.unique is None
    require(is_plain, "without a ground task, only a plan can be certified")
    require((timing is not None) == problem.model.is_temporal, "it was made for another problem")
    require_understood(query, _UNDERSTOOD)
    try:
        problem = problem.under(query)
        required, forbidden = problem.patterns(query.require), problem.patterns(query.forbid)
        if timing is None:
            replay = problem.replay(plan)
        else:
            times = zip(map(exactly, timing.starts), map(exactly, timing.durations), strict=True)
            schedule = [TimedAction(s, name, d) for name, (s, d) in zip(plan, times, strict=True)]
            replay = problem.replay_timed(schedule, query.epsilon, exactly=True)
    except InputError as error:
        raise Rejected(f"the claim is not about this problem: {error.cause}") from None
    require(replay.valid, f"the plan is not legal: {replay.reason}")
    require(replay.cost == exactly(claim.cost), f"the plan costs {replay.cost}, not {claim.cost}")
    makespan = None if timing is None else exactly(timing.makespan)
    require(replay.makespan == makespan, f"the plan ends at {replay.makespan}, not {makespan}")

    names = [problem.resolve_action(name) for name in plan]
    limits = (query.at_most, len(plan)), (query.max_cost, replay.cost), (query.deadline, makespan)
    is_within = (
        query.exactly in (None, len(plan))
        and all(m is None or (n is not None and Fraction(n) <= Fraction(m)) for m, n in limits)
        and all(any(name in pattern for name in names) for pattern in required)
        and not any(name in pattern for name in names for pattern in forbidden)
    )
    require(is_within, "the plan breaks a bound of the claim")
    audit.passed("moves replayed on the problem as written", len(plan))
    audit.passed("plans that reach the goal within the bounds, at the cost claimed", 1)
