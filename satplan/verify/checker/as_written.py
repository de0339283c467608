"""A claim that is checked on the problem as written, with no ground task.

It serves for tasks that are too large to ground, and for a plan of durative actions.
"""

from fractions import Fraction

from satplan.errors import InputError
from satplan.options import Objective
from satplan.problem import Problem
from satplan.results import Status, TimedAction
from satplan.task.polynomials import exact
from satplan.verify.checker.audit import Audit, Rejected, require
from satplan.verify.checker.claim import Claim, exactly
from satplan.verify.checker.lifted_set import LiftedSet, Limits
from satplan.verify.checker.posing import Named, require_understood

_UNDERSTOOD = (
    *("exactly", "at_most", "max_cost", "deadline", "epsilon", "objective"),
    *("require", "forbid", "always", "never", "sometime"),
)


def verify_as_written(problem: Problem, claim: Claim, proof: object, audit: Audit) -> None:
    require(claim.unique is None, "without a ground task, uniqueness cannot be certified")
    # A proof ignores the query's texts, but the verdict shows them.
    named = Named.by(claim.question, problem)
    if claim.plan is not None:
        _verify_plan(named, claim, claim.plan, audit)
    if claim.status is Status.FEASIBLE:
        require(proof is None, "it holds a proof that its claim does not call for")
    elif isinstance(proof, LiftedSet):
        proof.verify_lifted(problem.model, denied_limits(claim), audit)
    else:
        raise Rejected("the claim needs a proof that takes no ground task, and there is none")


def denied_limits(claim: Claim) -> Limits:
    """Within which the claim says that no plan lies. Its other bounds are ignored."""
    query = claim.question
    lengths, below = [k for k in (query.exactly, query.at_most) if k is not None], None
    if claim.plan is not None and query.objective is Objective.LENGTH:
        lengths.append(len(claim.plan) - 1)
    elif claim.plan is not None and query.objective is Objective.COST:
        below = exact(Fraction(exactly(claim.cost)))
    return Limits(query.exactly or 0, min(lengths, default=None), below)


def _verify_plan(named: Named, claim: Claim, plan: list[str], audit: Audit) -> None:
    (problem, required, forbidden), query, timing = named, claim.query, claim.timing
    require((timing is not None) == problem.model.is_temporal, "it was made for another problem")
    require_understood(query, _UNDERSTOOD)
    try:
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
