"""`always` and `never` as one derived fact, for a search that must not even enter a bad state.

`enforce` may let a path into such a state and only stop it there, which is as good for plans.
"""

from dataclasses import replace

import numpy as np

from satplan.rows import Rows
from satplan.task import Rules, literal
from satplan.task.constraints import Gate, GroundFormula, gate, inputs
from satplan.task.features import CLASSICAL, NUMERIC, Feature
from satplan.transforms import Keeps, Transformed, transformation

ALLOWED = "<allowed>"


@transformation(Keeps.ALL, CLASSICAL | NUMERIC | Feature.CONSTRAINTS)
def fence(source: Transformed) -> Transformed:
    """Every action and the goal need `ALLOWED`. Other kinds of constraint stay as they are."""
    task = source.task
    fences = [each for each in task.constraints if each.kind in ("always", "never")]
    if not fences:
        return source
    names, rules = list(task.fact_names), list[tuple[int, list[int], int]]()

    def derived(formula: GroundFormula) -> int:
        cases = [
            [derived(part) if isinstance(part, Gate) else part for part in inputs(True, case)]
            for case in inputs(False, formula)
        ]
        rules.extend((len(names), body, 1) for body in cases)
        names.append(f"<fence {len(names)}>")
        return literal(len(names) - 1)

    needs = [derived(gate(True, [each.condition])) ^ (each.kind == "never") for each in fences]
    rules.append((len(names), needs, 2))
    allowed, (heads, bodies, strata) = literal(len(names)), task.rules
    new_heads, new_bodies, levels = zip(*rules, strict=True)
    fenced = replace(
        task,
        fact_names=[*names, ALLOWED],
        goal=np.append(task.goal, np.int32(allowed)),
        preconditions=task.preconditions.beside(
            Rows.marked(np.ones(task.num_actions, bool), allowed)
        ),
        rules=Rules(
            np.append(heads, np.array(new_heads, np.int32)),
            Rows.stacked(bodies, Rows.of(new_bodies)),
            np.append(strata, np.array(levels, np.int32) + strata.max(initial=-1)),
        ),
        constraints=tuple(each for each in task.constraints if each not in fences),
    )
    return Transformed(fenced, source.origins)
