"""CP-SAT, with at-most-one constraints, integers and linear constraints stated natively.

The model goes straight into the solver's own structures, since `cp_model` imports pandas.
CP-SAT cannot pause a search. So each one runs in a thread while its strategy keeps the turn, and
starts again if the scheduler interrupts it.
"""

import weakref
from collections.abc import Iterable, Mapping, Sequence
from math import inf
from typing import Any

import numpy as np
from ortools.sat.python import cp_model_helper as cp

from satplan import tuning
from satplan.errors import InternalError
from satplan.rows import Ints, Rows
from satplan.runtime import clock
from satplan.runtime.background import Background
from satplan.runtime.choices import chosen
from satplan.runtime.clock import process_time
from satplan.runtime.scheduler import Work
from satplan.solvers.formula import TRUE, without_constants
from satplan.solvers.solver import BeyondSolver, IntegerSolver

_LARGEST = 2**62 - 1
_MOST = 3 << 60
"""For the terms of one sum. It leaves CP-SAT some room to rewrite them."""
_TOO_LARGE = "the numbers may add up to more than the 62 bits that CP-SAT has for them"
_LIMITS = ("max_deterministic_time", "max_number_of_conflicts")


def _references(literals: Iterable[int]) -> list[int]:
    """CP-SAT counts variables from 0, and writes the opposite of i as -i - 1."""
    return [lit - (lit > 0) for lit in map(int, literals)]


def _reference_rows(rows: Rows) -> list[list[int]]:
    return rows.with_items(rows.items - (rows.items > 0)).lists()


def _signed(literals: Ints, weights: Ints) -> tuple[list[int], list[int]]:
    """The same sum over variables, but for a constant."""
    return np.abs(literals).tolist(), (np.sign(literals) * weights).tolist()


class _FirstModel(cp.SolutionCallback):
    found_at = inf
    """In processor seconds."""

    def OnSolutionCallback(self) -> None:
        self.found_at = min(self.found_at, process_time())


class _Solving(Background):
    """`response` is set when the thread ends."""

    def __init__(self, model: Any, options: dict[str, float], watcher: _FirstModel | None) -> None:
        defaults = {
            "num_workers": 1,
            "random_seed": (chosen().seed + 1) % 2**31,  # its default is 1
            "catch_sigint_signal": False,
            "absolute_gap_limit": 0,  # it is tested in floating point
            "linearization_level": 0,
            "symmetry_level": 0,
            # In 9.15 it overflows on large values, and then refutes models that have solutions.
            "auto_detect_greater_than_at_least_one_of": False,
            "cp_model_probing_level": 0,
            "use_sat_inprocessing": False,  # its first round outlasts most searches
            "max_presolve_iterations": 1,
            "cp_model_presolve": len(model.constraints) > tuning.WORTH_PRESOLVING,
        }
        parameters = cp.SatParameters()
        for name, value in (defaults | options).items():
            setattr(parameters, name, value)
        self._wrapper: Any = cp.SolveWrapper()
        self._wrapper.set_parameters(parameters)
        if watcher is not None:
            self._wrapper.add_solution_callback(watcher)
        self.is_limited = any(name in options for name in _LIMITS)
        self.is_presolved: bool = parameters.cp_model_presolve
        self._model, self._watcher = model, watcher
        self.response: Any = None
        super().__init__(self._wrapper.stop_search)

    def run(self) -> None:
        self.response = self._wrapper.solve(self._model)


class CpSat(IntegerSolver):
    turn = 2000
    is_incremental = False

    def __init__(self, **options: float) -> None:
        self.options = options
        """CP-SAT's own parameters. They may change between searches."""
        self._proto = cp.CpModelProto()
        self._pending: list[str] = []
        """Constraints in protobuf's text format. The model must not change under a search."""
        self._ranges: dict[int, tuple[int, int]] = {TRUE: (1, 1)}
        self._sizes: dict[int, int] = {}
        self._room = _LARGEST
        """CP-SAT also adds up the sizes of all ranges."""
        self._assumed: list[int] = []
        self._bound: float = -inf
        self._running: list[_Solving] = []
        self._stops = 0
        """How many searches in a row `_run_for` has cut short."""
        weakref.finalize(self, _stop, self._running)
        Background.interrupt()  # a search that its caller has given up
        self.add_clause([TRUE])

    def _add(self, text: str, clauses: int = 1) -> None:
        if clauses:
            _stop(self._running)
            self.num_clauses += clauses
            self._pending.append(text)

    def _constraint(self, kind: str, text: str, when: Iterable[int] = ()) -> str:
        """It applies only if all the literals hold."""
        conditions = _references(lit for lit in when if lit != TRUE)
        return f"constraints{{enforcement_literal:{conditions} {kind}{{{text}}}}}"

    def add_clause(self, literals: Sequence[int] | Ints) -> None:
        self._add(f"constraints{{bool_or{{literals:{_references(literals)}}}}}")

    def add_clauses(self, clauses: Rows) -> None:
        """A constraint is dear to load, so one takes all the binary clauses of a first literal."""
        clauses = without_constants(clauses)
        self._add_rows("bool_or", clauses.take(np.flatnonzero(clauses.sizes != 2)))
        firsts = clauses.starts[:-1][clauses.sizes == 2]
        causes, owners = np.unique(-clauses.items[firsts], return_inverse=True)
        implied = _reference_rows(Rows.grouped(owners, clauses.items[firsts + 1], len(causes)))
        text = "constraints{{enforcement_literal:{} bool_and{{literals:{}}}}}"
        self._add("".join(map(text.format, _references(causes), implied)), len(firsts))

    def add_at_most_one(self, groups: Rows) -> None:
        self._add_rows("at_most_one", groups.take(np.flatnonzero(groups.sizes > 1)))

    def _add_rows(self, kind: str, rows: Rows) -> None:
        listed = _reference_rows(rows)
        self._add(
            "".join(f"constraints{{{kind}{{literals:{row}}}}}" for row in listed), len(listed)
        )

    def new_integers(self, least: Sequence[int], most: Sequence[float]) -> Ints:
        return np.array(list(map(self.new_integer, least, most)), np.int32)

    def new_integer(self, least: int, most: float) -> int:
        size = abs(least) + abs(most)
        if size > self._room:
            raise BeyondSolver(_TOO_LARGE)
        self._room -= int(size)
        variable = self.new_var()
        self._ranges[variable] = int(least), int(most)
        self._sizes[variable] = int(max(-least, most))
        return variable

    def range_of(self, variable: int) -> tuple[int, int]:
        return self._ranges.get(variable, (0, 1))

    def add_linear(
        self, terms: Ints, weights: Ints, least: float, most: float = inf, when: int = TRUE
    ) -> None:
        offset = sum(weights[terms < 0].tolist())
        self.add_sum(*_signed(terms, weights), least - offset, most - offset, when)

    def add_sum(
        self, variables: list[int], weights: list[int], least: float, most: float, *when: int
    ) -> None:
        if least > most:
            self.add_clause([-lit for lit in when])
            return
        text = self._sum(variables, weights)
        # The sum lies strictly within `_LARGEST`, so this changes no constraint's meaning.
        domain = [max(-_LARGEST, min(limit, _LARGEST)) for limit in (least, most)]
        self._add(self._constraint("linear", f"{text} domain:{domain}", when))

    def new_product(self, one: int, two: int) -> int:
        corners = [a * b for a in self.range_of(one) for b in self.range_of(two)]
        product = self.new_integer(min(corners), max(corners))
        target, left, right = (self._sum([variable], [1]) for variable in (product, one, two))
        parts = f"target{{{target}}} exprs{{{left}}} exprs{{{right}}}"
        self._add(self._constraint("int_prod", parts))
        return product

    def _sum(self, variables: list[int], weights: list[int]) -> str:
        size = self._sizes.get
        if sum(abs(w) * (size(v) or 1) for v, w in zip(variables, weights, strict=True)) > _MOST:
            raise BeyondSolver(_TOO_LARGE)
        return f"vars:{[variable - 1 for variable in variables]} coeffs:{weights}"

    def minimise(self, terms: Ints, weights: Ints) -> None:
        _stop(self._running)
        self._proto.clear_objective()
        self._merge(f"objective{{{self._sum(*_signed(terms, weights))}}}")

    def hint_last_model(self) -> None:
        """Start the next search from it."""
        _stop(self._running)
        self._proto.clear_solution_hint()
        self._proto.solution_hint.vars.extend(range(len(self._model) - 1))
        self._proto.solution_hint.values.extend(self._model[1:].tolist())

    def value_of(self, variable: int) -> int:
        return int(self._model[variable])

    def solve(self, assumptions: Sequence[int] = (), conflicts: int | None = None) -> bool | None:
        """The budget only limits the wait: the search runs on until it is interrupted."""
        if clock.is_counted():
            wait = inf if conflicts is None else conflicts * tuning.SECONDS_PER_CONFLICT
            return self._run_for(wait * tuning.LEAD**self._stops, assumptions, {})
        if _references(assumptions) != self._assumed or not self._running:
            self._restart(assumptions)
        search = self._running[0]
        search.join(None if conflicts is None else conflicts * tuning.SECONDS_PER_CONFLICT)
        return None if search.is_alive() else self._answer()

    def attempt(self, assumptions: Sequence[int], conflicts: float) -> Work[bool | None]:
        limit = {"max_number_of_conflicts": int(conflicts)} if conflicts < _LARGEST else {}
        return self._search(assumptions, limit)

    def optimise(self, seconds: float = inf, patience: float = inf) -> Work[Ints | None]:
        """Stops after `seconds` of processor time without a model, or `patience` after the first.

        The option `max_deterministic_time` also limits the effort.
        """
        found = yield from self._search((), {}, seconds, patience)
        return self._model.astype(np.int64) if found else None

    def _search(
        self,
        assumptions: Sequence[int],
        options: Mapping[str, float],
        seconds: float = inf,
        patience: float = inf,
    ) -> Work[bool | None]:
        """After an interruption it starts again, unless it has a limit and a model."""
        first = _FirstModel() if min(seconds, patience) < inf else None
        yield  # so that whoever is behind goes first, rather than interrupting
        if clock.is_counted():
            return (yield from self._search_repeatably(assumptions, options, seconds, patience))
        deadline = process_time() + seconds

        def is_over() -> bool:
            found_at = first.found_at if first else inf
            return process_time() > (deadline if found_at == inf else found_at + patience)

        try:
            while True:
                search = self._restart(assumptions, options, first)
                pause = min(patience / 2, tuning.SLICE)
                search.join(pause)
                while search.is_alive() and not is_over():
                    yield
                    search.join(pause)
                search.stop()
                answer = self._answer()
                is_enough = search.is_limited or first or not self._proto.has_objective()
                if not search.is_stopped or is_over() or answer is False or (answer and is_enough):
                    return answer
                if answer:
                    self.hint_last_model()
        finally:
            _stop(self._running)

    def _search_repeatably(
        self,
        assumptions: Sequence[int],
        options: Mapping[str, float],
        seconds: float,
        patience: float,
    ) -> Work[bool | None]:
        """Nothing may interrupt it, so it ends by itself, and starts again with more time."""
        if seconds < inf:
            answer = self._run_for(
                seconds, assumptions, {**options, "stop_after_first_solution": True}
            )
            if answer and self._proto.has_objective():
                self.hint_last_model()
                self._run_for(patience, assumptions, options)
            return answer
        while True:
            seconds = tuning.LEAD_SECONDS * tuning.LEAD**self._stops
            answer = self._run_for(seconds, assumptions, options)
            if not self._stops:
                return answer
            if answer:
                self.hint_last_model()
            yield

    def _run_for(
        self, seconds: float, assumptions: Sequence[int], options: Mapping[str, float]
    ) -> bool | None:
        """Search for so long by the counted clock, unless the options' own limits come first."""
        own = {**dict.fromkeys(_LIMITS, inf), **self.options, **options}
        effort = min(seconds / tuning.CPSAT_SLOWNESS, own["max_deterministic_time"])
        search = self._restart(assumptions, {**options, "max_deterministic_time": effort})
        search.join()
        answer, response = self._answer(), search.response
        clock.spend(tuning.CPSAT_SLOWNESS * response.deterministic_time)
        clock.spend(tuning.CONSTRAINT_SECONDS * (len(self._proto.constraints) + self.num_vars))
        is_cut_short = (
            response.status in (cp.UNKNOWN, cp.FEASIBLE)
            and effort < own["max_deterministic_time"]
            and response.num_conflicts < own["max_number_of_conflicts"]
        )
        self._stops = self._stops + 1 if is_cut_short else 0
        return answer

    def proved_bound(self) -> float:
        return self._bound

    def _restart(
        self,
        assumptions: Sequence[int],
        options: Mapping[str, float] = {},
        watcher: _FirstModel | None = None,
    ) -> _Solving:
        _stop(self._running)
        fresh = map(self.range_of, range(len(self._proto.variables) + 1, self.num_vars + 1))
        domains = "".join(f"variables{{domain:[{least},{most}]}}" for least, most in fresh)
        self._merge(domains, "".join(self._pending))
        self._pending.clear()
        self._assumed, self._bound = _references(assumptions), -inf
        self._proto.assumptions.clear()
        self._proto.assumptions.extend(self._assumed)
        self._count(self._counted[2])
        self._running.append(_Solving(self._proto, {**self.options, **options}, watcher))
        return self._running[0]

    def _merge(self, *texts: str) -> None:
        if not all(map(self._proto.merge_text_format, texts)):
            raise InternalError("CP-SAT refused a constraint")

    def _answer(self) -> bool | None:
        """Take in the response of the search that has ended."""
        search = self._running.pop()
        if (response := search.response) is None:
            raise MemoryError  # the only exception that the solver raises
        self._count(self._counted[2] + response.num_conflicts)
        if response.status == cp.UNKNOWN and (search.is_stopped or search.is_limited):
            return None
        if response.status == cp.INFEASIBLE:
            if search.is_stopped:  # no proof rests on how each part of CP-SAT takes a stop
                return None
            core = response.sufficient_assumptions_for_infeasibility
            if search.is_presolved:  # in 9.15 the core may then name literals that were not assumed
                core = self._assumed
            self.core, self._bound = [reference + (reference >= 0) for reference in core], inf
            return False
        if response.status not in (cp.OPTIMAL, cp.FEASIBLE):
            raise InternalError(f"CP-SAT gave no answer: {response.solution_info}")
        self._model = np.array([0, *response.solution], np.int64)
        self._bound = response.inner_objective_lower_bound
        return True


def _stop(running: list[_Solving]) -> None:
    while running:
        running.pop().stop()
