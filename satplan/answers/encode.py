"""Writing a question as DIMACS, and turning an outside solver's model back into a plan."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from satplan.analysis.structure import Structure
from satplan.encoding.bounded import BoundedPlans
from satplan.encoding.legend import legend_lines, read_legend
from satplan.errors import InputError
from satplan.frontends.load import load_problem
from satplan.model.plans import Validation
from satplan.model.problem import Problem
from satplan.options import Encoding, Query
from satplan.results.encoded import Encoded
from satplan.runtime.files import write_atomically
from satplan.solvers.dimacs import Cnf, read_model
from satplan.transforms.monitors import pose

MAX_STEPS = 100_000
MAX_LITERALS = 300_000_000


def encode_sources(
    sources: Sequence[str | Path | Problem],
    query: Query,
    encoding: Encoding,
    steps: int | None,
    path: str,
    report: object = None,
) -> Encoded:
    return encode_problem(load_problem(sources), query, encoding, steps, path)


def encode_problem(
    problem: Problem, query: Query, encoding: Encoding, steps: int | None, path: str
) -> Encoded:
    task, question = pose(problem, query)
    bounds = [bound for bound in (steps, question.max_length) if bound is not None]
    if not bounds:
        raise InputError("a formula needs a size: give exactly, at-most or steps")
    if (horizon := min(bounds)) > MAX_STEPS:
        raise InputError(f"a formula may have at most {MAX_STEPS:,} steps")
    if encoding is Encoding.AUTO:
        encoding = Encoding.SEQUENTIAL if steps is None else Encoding.FORALL
    if question.no_revisit and encoding is not Encoding.SEQUENTIAL:
        raise InputError("no-revisit needs the sequential encoding, which has every state")

    cnf = Cnf()
    plans = BoundedPlans(cnf, task, Structure(task), question, encoding)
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
        cnf.add_columns(np.array(plans.is_plan(), np.int32))
    else:
        cnf.add_clause([])

    with write_atomically(path) as file:
        cnf.write(file, legend_lines(plans.unrolling))
    return Encoded(path, encoding, horizon, cnf.num_vars, cnf.num_clauses)


def decode_sources(
    sources: Sequence[str | Path | Problem], formula: str, model: str, report: object = None
) -> Validation:
    problem = load_problem(sources)
    legend = read_legend(formula)
    true = read_model(model, legend.num_vars)
    return problem.replay([name for variable, name in legend.actions if variable in true])
