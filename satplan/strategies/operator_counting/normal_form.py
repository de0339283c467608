"""Forall-steps in which every action comes as early as it can, and adds something.

Any plan can be brought into this form by dropping actions and moving them forward, which keeps
it within upper bounds on length and cost. Once a step is idle, so are all later ones.
"""

import numpy as np

from satplan.analysis.symmetries import Symmetry
from satplan.rows import Ints, Rows
from satplan.solvers.formula import TRUE, Formula
from satplan.solvers.template import Template
from satplan.transforms.strips import Strips


def earliest_template(strips: Strips) -> Template:
    """Its parameters are the atoms before a step, that step's actions and the next step's."""
    template = Template()
    before = template.new_vars(strips.num_atoms)
    earlier, later = template.new_vars(2, strips.num_actions)

    # An action waits for an atom that it needs, or for an action with which it would interfere.
    relied_on, deleted = template.new_vars(2, strips.num_atoms)
    keeps = strips.needs.where(~strips.needs.within(strips.deletes)).beside(strips.adds)
    for flags, rows in ((relied_on, keeps), (deleted, strips.deletes)):
        by_atom = rows.transposed(strips.num_atoms)
        template.add_headed(-flags, by_atom.with_items(earlier[by_atom.items]))
    reasons = (
        strips.needs.with_items(-before[strips.needs.items])
        .beside(strips.deletes.with_items(relied_on[strips.deletes.items]))
        .beside(strips.adds.with_items(deleted[strips.adds.items]))
    )
    template.add_headed(-later, reasons)
    return template


class LeastImage:
    """Of a run and its images under symmetries, keeps those whose states read lowest in order.

    Some run of every value is kept (Crawford et al. 1996), and the earliest form is symmetric too.
    """

    def __init__(self, formula: Formula, symmetries: list[Symmetry]) -> None:
        self._formula = formula
        self._moved = Rows.of(
            np.flatnonzero(facts > np.arange(len(facts))).tolist() for facts, _ in symmetries
        )
        images = [facts[self._moved.row(i)] for i, (facts, _) in enumerate(symmetries)]
        self._images = np.concatenate([np.zeros(0, np.int32), *images])
        self._tied = np.full(len(symmetries), TRUE, np.int32)
        """Whether the run has been its own image so far."""

    def add_state(self, state: Ints) -> None:
        formula, moved = self._formula, self._moved
        mine, image = state[moved.items], state[self._images]
        tied_after = formula.new_vars(len(mine))
        tied = np.roll(tied_after, 1)
        tied[moved.starts[:-1]] = self._tied
        formula.add_columns(-tied, -mine, image)
        formula.add_columns(-tied, -mine, tied_after)
        formula.add_columns(-tied, image, tied_after)
        self._tied = tied_after[moved.starts[1:] - 1]
