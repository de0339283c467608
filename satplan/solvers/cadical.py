"""CaDiCaL, through the extension module of PySAT, which loads faster than its Python classes."""

import weakref
from collections import deque
from collections.abc import Iterable, Sequence
from itertools import repeat

import numpy as np
import pysolvers

from satplan import tuning
from satplan.rows import Ints, Rows
from satplan.solvers.formula import TRUE, without_constants
from satplan.solvers.solver import Solver

_LEAVE_SIGNALS_ALONE = 0  # PySAT's own Ctrl-C handler leaves the solver unusable


class Cadical(Solver):
    def __init__(self, **options: int) -> None:
        """`options` are CaDiCaL's own. It ignores unknown names."""
        self._handle = pysolvers.cadical195_new()
        weakref.finalize(self, pysolvers.cadical195_del, self._handle, None).atexit = False
        # Lucky phases are tried anew in each call, and override the `phase` option.
        for option, value in {"lucky": 0, **options}.items():
            pysolvers.cadical195_set(self._handle, option, value)
        self.add_clause([TRUE])

    def add_clause(self, literals: Sequence[int] | Ints) -> None:
        self.num_clauses += 1
        pysolvers.cadical195_add_cl(self._handle, map(int, literals))

    def add_clauses(self, clauses: Rows) -> None:
        clauses = without_constants(clauses)
        self.num_clauses += clauses.height
        if clauses.height < tuning.FEW_CLAUSES:
            self._load(clauses.lists())
            return
        sizes = clauses.sizes
        # There is no bulk load. Mapping over zipped memoryviews runs no bytecode for each clause.
        for width in range(1, tuning.WIDEST_ZIPPED + 1):
            firsts = clauses.starts[:-1][sizes == width]
            if len(firsts):
                columns = [clauses.items[firsts + i].data for i in range(width)]
                self._load(zip(*columns, strict=True))
        others = np.flatnonzero((sizes > tuning.WIDEST_ZIPPED) | (sizes == 0))
        if len(others):
            self._load(clauses.take(others).lists())

    def _load(self, clauses: Iterable[Sequence[int]]) -> None:
        deque(map(pysolvers.cadical195_add_cl, repeat(self._handle), clauses), maxlen=0)

    def solve(self, assumptions: Sequence[int] = (), conflicts: int | None = None) -> bool | None:
        assumed = list(map(int, assumptions))
        pysolvers.cadical195_cbudget(self._handle, -1 if conflicts is None else conflicts)
        answer = pysolvers.cadical195_solve_lim(self._handle, assumed, _LEAVE_SIGNALS_ALONE)
        self._count(pysolvers.cadical195_acc_stats(self._handle)["conflicts"])
        # Read the outcome now: after one more clause, asking for it aborts the process.
        if answer > 0:
            model = pysolvers.cadical195_model(self._handle)
            self._model = np.zeros(self.num_vars + 1, bool)
            self._model[1 : len(model) + 1] = np.fromiter(model, np.int32, len(model)) > 0
        elif answer < 0:
            self.core = pysolvers.cadical195_core(self._handle, assumed) or []
        return answer > 0 if answer else None

    @property
    def turn(self) -> int:
        """Short at first, so that other strategies start soon. Each turn also restarts."""
        so_far = self._counted[2]
        return max(200, min(self.longest_turn, so_far // 2, 200_000_000 // self.num_clauses))
