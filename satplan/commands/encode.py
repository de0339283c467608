"""`satplan.encode`."""

from dataclasses import dataclass, replace
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from satplan.commands import BOUNDS, LIMITS, Request, command
from satplan.errors import InputError
from satplan.frontends.load import Source
from satplan.options import Encoding, Limits, Objective, Option, Query, whole_number
from satplan.problem import Problem
from satplan.results import Status
from satplan.runtime.files import write_atomically

MAX_STEPS = 100_000
MAX_LITERALS = 300_000_000


@dataclass(frozen=True)
class Encoded:
    path: str | None = None
    encoding: Encoding | None = None
    steps: int = 0
    variables: int = 0
    clauses: int = 0
    status: Status | None = None
    """`unknown` if a limit came first, and nothing was written."""
    message: str | None = None


@command(*BOUNDS, "encoding", *LIMITS)
def encode(
    *problem: Source,
    output: Annotated[str | Path, Option("The file to write.", aliases=("-o",), writes="formula")],
    steps: Annotated[
        int | None, Option("Only plans of at most N parallel steps.", "N", whole_number(0))
    ] = None,
    **options: Any,
) -> Encoded:
    """Write the question as DIMACS, for any SAT solver.

    The formula's models are the plans within the bounds, and its comments name the variables. With
    `steps`, the encoding is forall-step by default.
    """
    request = Request.of(problem, options)
    arguments = (request.query, request.settings.encoding, steps)
    if request.limits == Limits():
        return request.run_brief(encode_problem, *arguments, output).value  # type: ignore[no-any-return]
    # A worker may be ended halfway through a file, and cannot reach our standard output.
    with TemporaryDirectory() as folder:
        draft = Path(folder, "formula.cnf")
        outcome = request.run(encode_problem, *arguments, str(draft))
        if outcome.stop is not None:
            return Encoded(status=Status.UNKNOWN, message=outcome.message)
        with draft.open("rb") as source, write_atomically(output) as target:
            copyfileobj(source, target)
    encoded: Encoded = outcome.value
    return replace(encoded, path=str(output))


def encode_problem(
    problem: Problem,
    query: Query,
    encoding: Encoding,
    steps: int | None,
    path: str,
    report: object = None,
) -> Encoded:
    from satplan.encoding.bounded import BoundedPlans
    from satplan.encoding.legend import legend_lines
    from satplan.solvers.dimacs import Cnf
    from satplan.transforms.monitors import pose

    asked = query if steps is None else replace(query, objective=Objective.STEPS)
    posed, question = pose(problem, asked)
    question = replace(question, objective=query.objective)
    bounds = [bound for bound in (steps, question.max_length) if bound is not None]
    if not bounds:
        raise InputError("a formula needs a size: give exactly, at-most or steps")
    if (horizon := min(bounds)) > MAX_STEPS:
        raise InputError(f"a formula may have at most {MAX_STEPS:,} steps")
    if encoding is Encoding.AUTO:
        encoding = Encoding.SEQUENTIAL if steps is None else Encoding.FORALL
    if question.no_revisit and encoding is not Encoding.SEQUENTIAL:
        raise InputError("no-revisit needs the sequential encoding, which has every state")

    if posed.task.numbers:
        from satplan.transforms.numeric.bits import numbers_as_bits

        if steps is not None:
            raise InputError(
                "a formula with numbers has no parallel steps: give exactly or at-most"
            )
        posed = numbers_as_bits(posed, replace(question, objective=Objective.NONE))

    cnf = Cnf()
    plans = BoundedPlans(cnf, posed.task, posed.structure, question, encoding)
    may_idle = encoding is not Encoding.SEQUENTIAL or not question.min_length
    size = 0
    for step in range(1, horizon + 1):
        plans.extend(may_idle)
        plans.within_bounds()
        before_comparing = cnf.num_literals
        for earlier in range(step if question.no_revisit else 0):
            plans.forbid_revisit(earlier, step)
        # Later steps are no smaller. With no-revisit, each also adds one more comparison.
        left, compared = horizon - step, (cnf.num_literals - before_comparing) // step
        growth, size = cnf.num_literals - size, cnf.num_literals
        if step > 2 and size + growth * left + compared * left**2 // 2 > MAX_LITERALS:
            raise InputError(f"the formula would be over the limit of {MAX_LITERALS:,} literals")
    if question.admits(question.min_length, 0):
        for assumption in plans.is_plan():
            cnf.add_clause([assumption])
    else:
        cnf.add_clause([])

    with write_atomically(path) as file:
        cnf.write(file, legend_lines(plans.unrolling))
    return Encoded(path, encoding, horizon, cnf.num_vars, cnf.num_clauses)
