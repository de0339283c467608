"""Parallel steps over STRIPS, and clauses that exclude needless runs: by mutex, order, symmetry."""

import numpy as np

from satplan import tuning
from satplan.analysis.factoring import row_labels
from satplan.analysis.symmetries import Symmetry
from satplan.encoding.unrolling import Unrolling
from satplan.options import Encoding
from satplan.rows import Ints, Rows
from satplan.solvers import new_solver
from satplan.solvers.formula import TRUE, Formula, Template
from satplan.solvers.solver import Solver
from satplan.transforms import Transformed
from satplan.transforms.strips import Strips


def solver_for_steps(engine: str) -> Solver:
    solver = new_solver(engine, phase=0, inprocessing=0, stabilize=0, chrono=0)
    solver.longest_turn = tuning.DEEPENING_TURN
    return solver


class Steps:
    """Forall-steps."""

    def __init__(self, strips: Strips, engine: str) -> None:
        self.strips = strips
        self.solver = solver_for_steps(engine)
        self.unrolling = Unrolling(self.solver, strips.as_task(), None, Encoding.FORALL)
        self._invariants = invariants(strips)

    def extend(self) -> Ints:
        """Add a step, and return the literals of its actions."""
        self.unrolling.extend()
        self._invariants.copy_into(self.solver, self.unrolling.states[-1])
        return self.unrolling.actions[-1]

    def plan(self) -> list[int]:
        """The last model as a plan of the original task."""
        plan = self.unrolling.plan(self.solver.values)
        return Transformed(self.unrolling.task, self.strips.origins).plan_back(plan)


def invariants(strips: Strips) -> Template:
    template = Template()
    state = template.new_vars(strips.num_atoms)
    possible = strips.initial | (strips.added_by.sizes > 0)
    groups = strips.groups.where(possible[strips.groups.items])
    template.add_at_most_one(groups.with_items(state[groups.items]))
    apart = strips.mutex & possible & possible[:, None]
    for group in groups.lists():
        apart[np.ix_(group, group)] = False
    pairs = np.argwhere(np.triu(apart))
    stride = 1 + len(pairs) // (tuning.PAIRS_PER_ACTION * strips.num_actions + 1000)
    template.add_columns(*-state[pairs[::stride]].T)
    return template


def earliest_template(strips: Strips) -> Template:
    """Each action of a forall-step comes as early as it can. Any plan can be put in this form.

    None undoes an action of the step before, so a plan may have to be shortened first.
    Its parameters are the atoms before a step, that step's actions and the next step's.
    """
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
    _forbid_undoing(template, strips, earlier, later)
    return template


def _forbid_undoing(formula: Formula, strips: Strips, earlier: Ints, later: Ints) -> None:
    """An action and its inverse in the next step can both be dropped, as nothing came between."""
    adds, deletes = row_labels(Rows.stacked(strips.adds, strips.deletes).distinct()).reshape(2, -1)
    undoable = np.flatnonzero(strips.consumes.sizes == strips.deletes.sizes)
    done, undone = adds[undoable] << 32 | deletes[undoable], deletes << 32 | adds
    changes = np.intersect1d(done, undone)

    def makes_change(keys: Ints, literals: Ints) -> Ints:
        has_inverse = np.isin(keys, changes)
        kinds = np.searchsorted(changes, keys[has_inverse])
        return formula.any_of(Rows.grouped(kinds, literals[has_inverse], len(changes)))

    formula.add_columns(-makes_change(done, earlier[undoable]), -makes_change(undone, later))


class LexLeader:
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
