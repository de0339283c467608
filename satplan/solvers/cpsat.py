"""CP-SAT, with at-most-one constraints and sums stated natively.

The model goes straight into the solver's own structures, since `cp_model` imports pandas.
CP-SAT cannot resume a search. So each one runs in a thread, and a budget only limits the wait.
"""

import threading
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np
from ortools.sat.python import cp_model_helper as cp

from satplan.errors import InternalError
from satplan.rows import Ints, Rows
from satplan.solvers.formula import TRUE, without_constants
from satplan.solvers.pseudo_boolean import Tally
from satplan.solvers.solver import Solver

_SECONDS_PER_CONFLICT = 5e-5
_LARGEST = 2**62 - 1
_WORTH_PRESOLVING = 2000
"""Constraints. On fewer, presolve takes longer than the search."""


def _references(literals: Sequence[int] | Ints) -> Ints:
    """CP-SAT counts variables from 0, and writes the opposite of i as -i - 1."""
    signed = np.asarray(literals, np.int32)
    return signed - (signed > 0)


class Search(threading.Thread):
    """Solves a model in the background. `response` is set when the thread ends."""

    def __init__(self, model: Any, **overrides: float) -> None:
        super().__init__(daemon=True)
        settings = {
            "num_workers": 1,
            "catch_sigint_signal": False,
            "linearization_level": 0,
            "symmetry_level": 0,
            "cp_model_probing_level": 0,
            "max_presolve_iterations": 1,
            "cp_model_presolve": len(model.constraints) > _WORTH_PRESOLVING,
        }
        parameters = cp.SatParameters()
        for name, value in (settings | overrides).items():
            setattr(parameters, name, value)
        self._wrapper: Any = cp.SolveWrapper()
        self._wrapper.set_parameters(parameters)
        self._model = model
        self.response: Any = None
        self.start()

    def run(self) -> None:
        self.response = self._wrapper.solve(self._model)

    def stop(self) -> None:
        while self.is_alive() and self is not threading.current_thread():
            self._wrapper.stop_search()
            self.join(0.01)


class CpSat(Solver):
    name = "cpsat"

    def __init__(self) -> None:
        self._proto = cp.CpModelProto()
        self._pending: list[str] = []
        """Constraints in protobuf's text format. The model must not change under a search."""
        self._integers: dict[int, int] = {}
        self._hints: dict[int, bool] = {}
        self._assumed: list[int] = []
        self._running: list[Search] = []
        weakref.finalize(self, _stop, self._running)
        self.add_clause([TRUE])

    def add_clause(self, literals: Sequence[int] | Ints) -> None:
        self._pending.append(f"constraints{{bool_or{{literals:{_references(literals).tolist()}}}}}")

    def add_clauses(self, clauses: Rows) -> None:
        self._add_rows("bool_or", without_constants(clauses))

    def add_at_most_one(self, groups: Rows) -> None:
        self._add_rows("at_most_one", groups.take(np.flatnonzero(groups.sizes > 1)))

    def _add_rows(self, kind: str, rows: Rows) -> None:
        if rows.height:
            listed = rows.with_items(_references(rows.items)).lists()
            text = "".join(f"constraints{{{kind}{{literals:{row}}}}}" for row in listed)
            self._pending.append(text)

    def new_integer(self, largest: int) -> int:
        """A variable from 0 to `largest`, for `add_linear`."""
        self._integers[self.new_var()] = largest
        return self.num_vars

    def add_linear(
        self, terms: Ints, weights: Ints, least: int, most: int, when: int = TRUE
    ) -> None:
        """Keep a weighted sum of literals and integers in a range, if `when` holds."""
        offset = int(weights[terms < 0].sum())
        domain = [max(-_LARGEST, min(bound - offset, _LARGEST)) for bound in (least, most)]
        self._pending.append(
            f"constraints{{enforcement_literal:{_references([when])[0]} linear{{"
            f"vars:{(np.abs(terms) - 1).tolist()} coeffs:{(np.sign(terms) * weights).tolist()} "
            f"domain:{domain}}}}}"
        )

    def tally(self, weights: Ints, limit: int | None = None, groups: Rows | None = None) -> Tally:
        return _LinearTally(self, weights, groups)

    def prefer(self, literals: Sequence[int] | Ints) -> None:
        self._hints.update((abs(lit), lit > 0) for lit in map(int, literals))

    @property
    def turn(self) -> int:
        return 2000

    def solve(self, assumptions: Sequence[int] = (), conflicts: int | None = None) -> bool | None:
        assumed = _references(assumptions).tolist()
        if self._pending or assumed != self._assumed or not self._running:
            self._restart(assumed)
        self._running[0].join(None if conflicts is None else conflicts * _SECONDS_PER_CONFLICT)
        if self._running[0].is_alive():
            return None
        response = self._running.pop().response
        if response is None:
            raise MemoryError  # the only exception that the solver raises
        self.num_clauses = len(self._proto.constraints)
        self._count(self._counted[2] + response.num_conflicts)
        if response.status == cp.INFEASIBLE:
            core = response.sufficient_assumptions_for_infeasibility
            self._core = [reference + (reference >= 0) for reference in core]
            return False
        if response.status not in (cp.OPTIMAL, cp.FEASIBLE):
            raise InternalError(f"CP-SAT gave no answer: {response.solution_info}")
        self._model = np.array([0, *response.solution], bool)
        return True

    def _restart(self, assumed: list[int]) -> None:
        _stop(self._running)
        fresh = range(len(self._proto.variables) + 1, self.num_vars + 1)
        domains = "".join(f"variables{{domain:[0,{self._integers.get(v, 1)}]}}" for v in fresh)
        for text in (domains, *self._pending):
            if not self._proto.merge_text_format(text):
                raise InternalError("CP-SAT refused a constraint")
        self._pending.clear()
        self._assumed = assumed
        self._proto.assumptions.clear()
        self._proto.assumptions.extend(assumed)
        if self._hints:
            self._proto.clear_solution_hint()
            self._proto.solution_hint.vars.extend([variable - 1 for variable in self._hints])
            self._proto.solution_hint.values.extend(list(map(int, self._hints.values())))
        self._running.append(Search(self._proto))


def _stop(running: list[Search]) -> None:
    while running:
        running.pop().stop()


class _LinearTally(Tally):
    def __init__(self, solver: CpSat, weights: Ints, groups: Rows | None) -> None:
        super().__init__(solver, weights, groups)
        self._solver = solver
        self._parts: list[int] = []

    def _add(self, literals: Ints, weights: Ints, groups: Rows, largest: int) -> None:
        self._parts.append(self._solver.new_integer(largest))
        self._solver.add_linear(np.append(literals, self._parts[-1]), np.append(weights, -1), 0, 0)

    def _at_most(self, bound: int) -> int:
        return self._within(0, bound)

    def _at_least(self, bound: int) -> int:
        return self._within(bound, self._largest)

    def _within(self, least: int, most: int) -> int:
        parts, switch = np.array(self._parts), self._solver.new_var()
        self._solver.add_linear(parts, np.ones_like(parts), least, most, switch)
        return switch
