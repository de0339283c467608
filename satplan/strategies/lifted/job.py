"""A question about a model that is not ground, and the plans and bounds found for it."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property

from satplan.analysis.relations import Relations
from satplan.errors import InputError, InternalError
from satplan.model.costs import cost_of, cost_terms
from satplan.model.expressions import TRUE, Arithmetic, Expression, Fluent
from satplan.model.schemas import Model
from satplan.model.world import World
from satplan.options import MAX_LENGTH_BOUND, Objective, Query
from satplan.problem import Problem
from satplan.results import Result, Status
from satplan.strategies.gap import INFINITY, BaseGap, Bound, Credit, Incumbent
from satplan.task.features import Feature
from satplan.task.polynomials import Number, exact


class LiftedJob(BaseGap):
    """Values are lengths, or costs as they are written. The query may only bound the length."""

    def __init__(self, problem: Problem, query: Query, relations: Relations) -> None:
        self.problem, self.query, self.relations = problem, query, relations
        self.announce, self.attempts = lambda _: None, []
        self.min_length = query.exactly or 0
        bounds = (query.exactly, query.at_most, MAX_LENGTH_BOUND)
        self.max_length = min(bound for bound in bounds if bound is not None)
        self.best: Result | None = None
        """It holds the incumbent's plan."""
        self._has_floor = query.objective is not Objective.COST or (
            self.least_weight > 0 or not _may_be_negative(problem.model)
        )
        if not self._has_floor:
            self.bound = Bound(-INFINITY, Credit())

    @property
    def features(self) -> Feature:
        used = {
            Feature.AXIOMS: self.problem.model.axioms,
            Feature.EXACT_LENGTH: self.min_length,
            Feature.UPPER_BOUNDS: self.query.is_narrowed,
            Feature.NO_OBJECTIVE: self.query.objective is Objective.NONE,
        }
        return Feature.union(used)

    @property
    def upper_bound(self) -> Number:
        return INFINITY if self.incumbent is None else self.incumbent.value

    @property
    def longest_wanted(self) -> int:
        """Only shorter plans are sought once there is one, though a longer one may be cheaper."""
        return self.max_length if self.best is None else len(self.best.plan or ()) - 1

    def offer_plan(self, plan: Sequence[str]) -> None:
        """It is ignored if no better, or outside the bounds."""
        replayed = self.problem.replay(plan)
        if not replayed.valid:
            who = self.working.strategy
            raise InternalError(f"a plan found by {who} fails replay: {replayed.reason}")
        self.offer_replayed(Result(Status.FEASIBLE, replayed.plan, replayed.cost))

    def offer_replayed(self, found: Result) -> None:
        """Likewise for the plan of a result, which has been replayed already."""
        length = len(found.plan or ())
        values = {Objective.COST: found.cost, Objective.LENGTH: length}
        value = exact(Fraction(values.get(self.query.objective) or 0))
        if self.min_length <= length <= self.max_length and value < self.upper_bound:
            self.best = found
            self.publish(Incumbent((), value, self.working))

    def rule_out_shorter(self, length: int) -> None:
        """Record that no plan within the bounds has fewer actions."""
        if length > self.max_length:
            self.raise_bound(INFINITY)
        elif self._has_floor:
            self.raise_bound(min(length * self.least_weight, INFINITY - 1))

    @cached_property
    def least_weight(self) -> Number:
        """No action adds less to the objective."""
        model = self.problem.model
        if self.query.objective is not Objective.COST or not model.has_metric:
            return int(self.query.objective is not Objective.NONE)
        schemas = model.schemas.values()
        priced = [effect for schema in schemas for effect in schema.effects if effect.costs]
        is_flat = all(effect.condition == TRUE and not effect.variables for effect in priced)
        if is_flat and not any(map(cost_terms, schemas)):
            with suppress(InputError):  # a bad cost is an error only if its action can apply
                world = World(model)
                return min((cost_of(world, schema, {}) for schema in schemas), default=0)
        return 0


def _may_be_negative(model: Model) -> bool:
    """Of some action's cost. That is an error if it can apply, which only the grounder knows."""
    negative = {fluent.function for fluent in model.values if model.number(fluent) < 0}

    def may_be(cost: Expression) -> bool:
        if isinstance(cost, Arithmetic):
            return cost.operator == "-" or any(map(may_be, cost.operands))
        return cost.function in negative if isinstance(cost, Fluent) else cost < 0

    return any(may_be(cost) for effect in model.effects() for cost in effect.costs)
