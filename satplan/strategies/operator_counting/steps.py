"""Parallel steps over a plain task, with its mutexes stated in every state."""

from collections.abc import Generator

import numpy as np

from satplan.encoding.unrolling import Unrolling
from satplan.options import Encoding
from satplan.rows import Ints
from satplan.solvers.cadical import Cadical
from satplan.solvers.template import Template
from satplan.transforms.strips import Strips

MAX_PAIRS_PER_ACTION = 20
"""Further mutexes outside groups would slow the solver more than they help it."""
_LONGEST_TURN = 400


class Steps:
    def __init__(self, strips: Strips, encoding: Encoding) -> None:
        self.strips = strips
        self.solver = Cadical(phase=0, inprocessing=0, stabilize=0, chrono=0)
        self.unrolling = Unrolling(self.solver, strips.as_task(), None, encoding)
        self._invariants = _invariants(strips)

    @property
    def horizon(self) -> int:
        return self.unrolling.horizon

    def extend(self) -> Ints:
        """Add a step, and return the literals of its actions."""
        self.unrolling.extend()
        self._invariants.copy_into(self.solver, self.unrolling.states[-1])
        return self.unrolling.actions[-1]

    def solve(self, assumptions: list[int], conflicts: int) -> Generator[None, None, bool | None]:
        """Whether there is a model, or None after about this many conflicts."""
        solver = self.solver
        turn = min(solver.turn, _LONGEST_TURN)
        for _ in range(0, conflicts, turn):
            if (answer := solver.solve(assumptions, turn)) is not None:
                return answer
            yield
        return None

    def plan(self) -> list[int]:
        """The last model as a plan of the original task."""
        return self.strips.plan_back(self.unrolling.plan(self.solver.values))


def _invariants(strips: Strips) -> Template:
    template = Template()
    state = template.new_vars(strips.num_atoms)
    possible = strips.initial | (strips.added_by.sizes > 0)
    groups = strips.groups.where(possible[strips.groups.items])
    template.add_at_most_one(groups.with_items(state[groups.items]))
    apart = strips.mutex & possible & possible[:, None]
    for group in groups.lists():
        apart[np.ix_(group, group)] = False
    pairs = np.argwhere(np.triu(apart))
    stride = 1 + len(pairs) // (MAX_PAIRS_PER_ACTION * strips.num_actions + 1000)
    template.add_columns(*-state[pairs[::stride]].T)
    return template
