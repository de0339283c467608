"""Refutes the checker's own formula with a SAT solver."""

from contextlib import closing
from tempfile import TemporaryFile
from typing import NamedTuple

import numpy as np
import pysolvers

from satplan.rows import Bools, Ints, Rows
from satplan.runtime.native import Kernel
from satplan.solvers.cadical import Cadical
from satplan.solvers.formula import TRUE
from satplan.task.features import CLASSICAL, supports
from satplan.verify.checker.audit import Rejected
from satplan.verify.checker.refutation import Refutation
from satplan.verify.checker.refutation.formula import MAX_LITERALS, PlanFormula, horizon
from satplan.verify.provers import Obligation, Prover

_FIRST_VARIABLE = TRUE + 1
_DELETION = ord("d")


@supports(CLASSICAL)
def refute(obligation: Obligation, max_literals: int = MAX_LITERALS) -> Prover:
    task, bounds = obligation.task, obligation.bounds
    loops: list[list[int]] = []
    while True:
        try:
            # Each layer mentions every fluent and effect. Invariants are dear, so they come later.
            if (
                horizon(bounds) * 3 * (2 * task.num_fluents + len(task.effects.items))
                > max_literals
            ):
                return None
            formula = PlanFormula(task, bounds, obligation.invariants, Rows.of(loops), max_literals)
        except Rejected:
            return None
        with closing(Tracer(formula.clauses, formula.num_variables)) as solver:
            if not (yield from solver.decide()):
                return Refutation(obligation.unproved, Rows.of(loops), *solver.lemmas())
            layers = [np.flatnonzero(solver.holds(moves)).tolist() for moves in formula.moves]
            obligation.confirm_no_counterexample([action for layer in layers for action in layer])
            if not (unfounded := _unfounded_sets(formula, solver)):
                return None  # the model revisits a state within a parallel step
            loops += map(list, sorted(unfounded))


def _unfounded_sets(formula: PlanFormula, solver: "Tracer") -> set[tuple[int, ...]]:
    """In each state of the model, the lowest derived facts that only support one another."""
    task = formula.task
    stratum = dict(zip(task.rules.heads.tolist(), task.rules.strata.tolist(), strict=True))
    found = set()
    for state in formula.states:
        true = set(np.flatnonzero(solver.holds(state + 2 * np.arange(task.num_facts))).tolist())
        if extra := true - task.derive(fact for fact in true if fact < task.num_fluents):
            lowest = min(stratum[fact] for fact in extra)
            found.add(tuple(sorted(fact for fact in extra if stratum[fact] == lowest)))
    return found


class Tracer(Cadical):
    """CaDiCaL with its proof switched on, in the checker's numbering of literals.

    Version 1.9.5 derives only implied clauses, so its proofs have no RAT steps.
    """

    def __init__(self, clauses: Rows, num_variables: int) -> None:
        # Tracing has to start before the first clause, which the base class would add.
        self._handle = pysolvers.cadical195_new()
        self._file = TemporaryFile()  # noqa: SIM115
        self._stream = pysolvers.cadical195_tracepr(self._handle, self._file)
        self._clauses = clauses
        self.num_clauses = 1
        self.num_vars = TRUE + num_variables
        self.add_clauses(clauses.with_items(_signed(clauses.items)))

    def close(self) -> None:
        pysolvers.cadical195_del(self._handle, self._file)
        self._file.close()

    def holds(self, literals: Ints) -> Bools:
        return self.values(_signed(literals))

    def lemmas(self) -> tuple[Rows, Ints]:
        """The derived clauses, and the lifetimes that the deletions give to all clauses."""
        pysolvers.flushpr(self._stream)
        self._file.seek(0)
        trace = np.frombuffer(self._file.read(), np.int8)
        lines = len(trace) - np.count_nonzero(trace)
        keys = np.random.PCG64(0).random_raw(2 * self.num_vars).view(np.int64)
        parsed = _Lines(
            np.zeros(lines, bool),
            np.zeros(lines, np.int32),
            np.zeros(lines, np.int64),
            np.empty(len(trace), np.int32),
        )
        used = _parse.bind(trace, keys, parsed).sized(len(trace)).run()
        added = ~parsed.is_deletion
        lemmas = Rows.sized(parsed.sizes[added], parsed.items[:used])

        given = np.zeros(self._clauses.height, np.int64)
        np.bitwise_xor.at(given, self._clauses.owners, keys[self._clauses.items])
        born = np.concatenate([given, parsed.hashes[added]])
        deleted, times = parsed.hashes[~added], np.cumsum(added, dtype=np.int64)[~added]
        return lemmas, _lifetimes(born, deleted, times, lemmas.height)


def _signed(literals: Ints) -> Ints:
    return np.asarray(((literals >> 1) + _FIRST_VARIABLE) * (1 - 2 * (literals & 1)))


def _lifetimes(born: Ints, deleted: Ints, times: Ints, forever: int) -> Ints:
    """Match clauses by their hashes: the nth deletion of a clause ends its nth copy."""
    births, deaths = np.argsort(born, kind="stable"), np.argsort(deleted, kind="stable")
    born, deleted = born[births], deleted[deaths]
    copy = np.arange(len(deleted)) - np.searchsorted(deleted, deleted)
    place = np.searchsorted(born, deleted) + copy
    found = place < np.searchsorted(born, deleted, side="right")
    lifetimes = np.full(len(born), forever)
    lifetimes[births[place[found]]] = times[deaths[found]]
    return lifetimes


class _Lines(NamedTuple):
    is_deletion: Bools
    sizes: Ints
    hashes: Ints
    items: Ints
    """Of the additions only."""


@Kernel
def _parse(trace: Ints, keys: Ints, lines: _Lines) -> int:
    """Binary DRAT: a letter, literals in base 128 with the low digit first, and a zero."""
    at = used = 0
    for line in range(len(lines.sizes)):
        lines.is_deletion[line] = trace[at] == _DELETION
        at += 1
        while trace[at]:
            lit = shift = 0
            while shift == 0 or trace[at - 1] < 0:
                lit |= (trace[at] & 127) << shift
                shift += 7
                at += 1
            lit -= 2 * _FIRST_VARIABLE
            lines.hashes[line] ^= keys[lit]
            lines.sizes[line] += 1
            lines.items[used] = lit
            used += not lines.is_deletion[line]
        at += 1
    return used
