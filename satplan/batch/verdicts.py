"""What a row says of a graded plan or an expectation, in the light of satplan's own answer."""

from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

from satplan.batch.tasks import BUG, Graded
from satplan.commands.validate import JudgedPlan
from satplan.options import Objective
from satplan.results import Cost, Result, Status, difference
from satplan.results.mistakes import Mistake
from satplan.results.words import number, plural


def _gap(graded: JudgedPlan, best: Result) -> Cost | None:
    values = {
        Objective.COST: (graded.cost, best.cost),
        Objective.LENGTH: (graded.length, best.length),
        Objective.MAKESPAN: (graded.makespan, best.makespan),
    }
    value, optimum = values.get(best.query.objective, (None, None))
    if not graded.valid or best.status is not Status.OPTIMAL or value is None or optimum is None:
        return None
    if best.query.objective is not Objective.LENGTH:
        maximises = graded.maximises and best.query.objective is Objective.COST
        return replace(graded, maximises=maximises).shortfall(value, optimum)
    return difference(value, optimum)


def unless_refuted(best: Result, graded: object) -> Result:
    """A valid plan that beats our proof shows a bug of ours, and then no answer is given."""
    if not isinstance(graded, JudgedPlan) or not graded.valid or best.query.is_narrowed:
        return best
    was_ruled_out = best.status is Status.UNSOLVABLE and not graded.is_rounded
    if was_ruled_out or (_gap(graded, best) or 0) < 0:
        message = f"{BUG}the search ruled out the graded plan, which replays as valid"
        return Result(Status.ERROR, query=best.query, message=message)
    return best


def grade_members(graded: Graded, best: Result) -> dict[str, object]:
    """The keys that grading adds to a row."""
    if isinstance(graded, str):
        return {"grade": None, "valid": None, "reason": graded}
    if graded.says_no_plan:
        return _no_plan_members(best) | {"says_no_plan": True, "choice": graded.choice}
    if graded.valid is None:
        grade = "unreadable" if graded.reason else "blank"
        return {"grade": grade, "valid": None, "reason": graded.reason}
    return {
        "grade": "valid" if graded.valid else "invalid",
        "valid": graded.valid,
        "failed_step": graded.failed_step,
        "reason": graded.reason,
        "mistake": graded.mistake,
        "choice": graded.choice,
        "graded_cost": graded.cost,
        "graded_length": graded.length,
        "graded_makespan": graded.makespan,
        "gap": _gap(graded, best),
    }


def _no_plan_members(best: Result) -> dict[str, object]:
    if best.status in (Status.NO_PLAN, Status.UNSOLVABLE):
        return {"grade": "valid", "valid": True}
    if best.plan is None:
        reason = f"it says that there is no plan, which was not settled: {best.message}"
        return {"grade": None, "valid": None, "reason": reason}
    reason = (
        f"it says that there is no plan, but there is one of {plural(len(best.plan), 'action')}"
    )
    return {"grade": "invalid", "valid": False, "reason": reason, "mistake": Mistake.PLAN_EXISTS}


def expectation_members(expected: Decimal | Status, result: Result) -> dict[str, object]:
    """The keys that an expectation adds to a row. A stronger answer meets a weaker one."""
    if isinstance(expected, Decimal):
        cost, places = result.cost, -int(expected.as_tuple().exponent)
        if isinstance(cost, Fraction) and places > 1:  # nobody can write a third in full
            cost = round(cost, places)
        text, is_met = number(expected), cost == expected
    else:
        weaker = {Status.OPTIMAL: Status.FEASIBLE, Status.UNSOLVABLE: Status.NO_PLAN}
        text, is_met = expected, expected in (result.status, weaker.get(result.status))
    return {"expected": text, "expectation": "met" if is_met else "missed"}
