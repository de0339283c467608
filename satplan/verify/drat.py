"""Writing a checked refutation for outside checkers, as DIMACS and DRAT."""

from pathlib import Path
from typing import BinaryIO

import numpy as np

from satplan.rows import Bools, Ints, Rows
from satplan.runtime.files import write_atomically
from satplan.verify.checker.audit import Audit
from satplan.verify.checker.denial import Denial
from satplan.verify.checker.refutation import Refutation
from satplan.verify.checker.refutation.formula import PlanFormula

_LINES_AT_ONCE = 50_000


def formula_of(denial: Denial, proof: Refutation) -> PlanFormula:
    invariants = denial.known.with_proved(proof.invariants, Audit())
    return PlanFormula(denial.task, denial.bounds, invariants, proof.loops)


def write_dimacs(formula: PlanFormula, path: str | Path) -> None:
    clauses = formula.clauses
    with write_atomically(path) as file:
        file.write(f"p cnf {formula.num_variables} {clauses.height}\n".encode())
        _write_lines(file, clauses, np.arange(clauses.height), np.zeros(clauses.height, bool))


def write_drat(formula: PlanFormula, proof: Refutation, path: str | Path) -> None:
    given, count = formula.clauses.height, proof.lemmas.height
    births = np.append(np.zeros(given, np.int64), np.arange(1, count + 1))
    deaths = np.maximum(proof.lifetimes, births)
    deleted = np.flatnonzero(deaths < count)
    # A clause whose lifetime is n is deleted just before lemma n.
    order = np.argsort(np.append(2 * deaths[deleted], 2 * np.arange(count) + 1), kind="stable")
    lines = np.append(deleted, given + np.arange(count))[order]
    with write_atomically(path) as file:
        _write_lines(file, Rows.stacked(formula.clauses, proof.lemmas), lines, order < len(deleted))
        file.write(b"0\n")


def _write_lines(file: BinaryIO, clauses: Rows, lines: Ints, is_deletion: Bools) -> None:
    size = int(clauses.items.max(initial=0)) + 1
    words = [f"{'-' * (lit & 1)}{lit // 2 + 1} " for lit in range(size)] + ["d ", "0\n"]
    spelled = np.array(words, object)
    for first in range(0, len(lines), _LINES_AT_ONCE):
        part = slice(first, first + _LINES_AT_ONCE)
        rows, marks = clauses.take(lines[part]), is_deletion[part]
        heads = Rows.marked(marks, size)
        tails = Rows.sized(np.ones(rows.height), np.full(rows.height, size + 1))
        file.write("".join(spelled[heads.beside(rows).beside(tails).items].tolist()).encode())
