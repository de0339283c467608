"""PySAT's solvers, through its extension module, which loads faster than its Python classes."""

import weakref
from collections import deque
from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

import numpy as np
import pysolvers

from satplan import tuning
from satplan.rows import Ints, Rows
from satplan.runtime import clock
from satplan.solvers.formula import TRUE, without_constants
from satplan.solvers.solver import Solver

LEAVE_SIGNALS_ALONE = 0  # PySAT's own Ctrl-C handler leaves the solver unusable


class PySat(Solver):
    """As it stands, for MiniSat and its descendants."""

    _name: str
    """The prefix of its functions in `pysolvers`."""
    _handle: object
    _propagations = 0

    def __init__(self, name: str) -> None:
        self._name = {"glucose42": "glucose421"}.get(name, name)
        self._handle = self._function("new")()
        weakref.finalize(self, self._function("del"), self._handle).atexit = False
        self.add_clause([TRUE])

    def _function(self, name: str) -> Any:
        return getattr(pysolvers, f"{self._name}_{name}")

    def _call(self, name: str, *args: object) -> Any:
        return self._function(name)(self._handle, *args)

    def add_clause(self, literals: Sequence[int] | Ints) -> None:
        self.num_clauses += 1
        self._call("add_cl", map(int, literals))

    def add_clauses(self, clauses: Rows) -> None:
        clauses = without_constants(clauses)
        self.num_clauses += clauses.height
        self._load_rows(clauses)

    def _load_rows(self, clauses: Rows) -> None:
        clock.spend(tuning.CLAUSE_SECONDS * (clauses.height + tuning.FEW_CLAUSES))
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
        deque(map(self._function("add_cl"), repeat(self._handle), clauses), maxlen=0)

    def solve(self, assumptions: Sequence[int] = (), conflicts: int | None = None) -> bool | None:
        assumed = list(map(int, assumptions))
        self._call("cbudget", -1 if conflicts is None else conflicts)
        answer = self._search(assumed)
        statistics = self._call("acc_stats")
        clock.spend(tuning.CONFLICT_SECONDS * (statistics["conflicts"] - self._counted[2]))
        self._count(statistics["conflicts"])
        clock.spend(tuning.PROPAGATION_SECONDS * (statistics["propagations"] - self._propagations))
        clock.spend(tuning.VARIABLE_SECONDS * self.num_vars)
        self._propagations = statistics["propagations"]
        # Read the outcome now: after one more clause, asking for it aborts the process.
        if answer:
            self._read_model()
        elif answer is not None:
            self.core = self._core(assumed) or []
        return answer

    def _search(self, assumed: list[int]) -> bool | None:
        return self._call("solve_lim", assumed, LEAVE_SIGNALS_ALONE, 0)  # type: ignore[no-any-return]

    def _core(self, assumed: list[int]) -> Any:
        return self._call("core")

    def _read_model(self) -> None:
        model = self._call("model")
        self._model = np.zeros(self.num_vars + 1, bool)
        self._model[1 : len(model) + 1] = np.fromiter(model, np.int32, len(model)) > 0

    @property
    def turn(self) -> int:
        """Short at first, so that other strategies start soon. Each turn also restarts."""
        so_far = self._counted[2]
        return max(200, min(self.longest_turn, so_far // 2, 200_000_000 // self.num_clauses))


class Kissat(PySat):
    """It takes no assumptions and solves once. So each call loads a new one, with the assumptions
    as clauses, and asking the same again doubles the budget."""

    is_incremental = False
    _name = "kissat404"
    turn = 20_000

    def __init__(self) -> None:
        self._clauses: list[Rows] = []
        self._left_open: list[list[int]] = []
        """The assumptions of each call since the last answer."""
        self.add_clause([TRUE])

    def add_clause(self, literals: Sequence[int] | Ints) -> None:
        self.num_clauses += 1
        self._clauses.append(Rows.sized([len(literals)], literals))

    def add_clauses(self, clauses: Rows) -> None:
        self._clauses.append(clauses := without_constants(clauses))
        self.num_clauses += clauses.height

    def solve(self, assumptions: Sequence[int] = (), conflicts: int | None = None) -> bool | None:
        assumed, self._handle = list(map(int, assumptions)), self._function("new")()
        self._clauses = [Rows.stacked(*self._clauses)]
        try:
            self._load_rows(self._clauses[0])
            self._load([lit] for lit in assumed)
            if conflicts is not None:
                conflicts = min(max(1, conflicts) << self._left_open.count(assumed), 2**31 - 1)
                self._call("cbudget", conflicts)
            if (answer := self._call("solve_lim", LEAVE_SIGNALS_ALONE)) > 0:
                self._read_model()
        finally:
            self._call("del")
        spent = 0 if answer else conflicts or 0  # it tells no statistics
        self._count(self._counted[2] + spent)
        clock.spend(tuning.SECONDS_PER_CONFLICT * spent)
        self.core, self._left_open = assumed, [] if answer else [*self._left_open, assumed]
        return answer > 0 if answer else None
