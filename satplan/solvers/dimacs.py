"""Formulas for outside solvers, and the models that they print."""

import re
from collections.abc import Iterable
from typing import BinaryIO

import numpy as np

from satplan.errors import InputError
from satplan.rows import Rows
from satplan.runtime.files import read_text
from satplan.solvers.formula import TRUE, Formula, without_constants

_CHUNK = 1 << 18
_LITERAL = re.compile(r"-?[0-9]{1,10}")
_NO_MODEL = {"UNSAT", "UNSATISFIABLE", "UNKNOWN", "INDET", "INDETERMINATE"}


class Cnf(Formula):
    def __init__(self) -> None:
        self._parts = [Rows.of([[TRUE]])]
        self.num_clauses = self.num_literals = 1

    def add_clauses(self, clauses: Rows) -> None:
        clauses = without_constants(clauses)
        # Not every solver reads an empty clause.
        if (empty := clauses.sizes == 0).any():
            clauses = clauses.beside(Rows.marked(empty, -TRUE))
        self._parts.append(clauses)
        self.num_clauses += clauses.height
        self.num_literals += len(clauses.items)

    def write(self, file: BinaryIO, comments: Iterable[str]) -> None:
        """Each comment must be one line of ASCII."""
        file.writelines(f"c {comment}\n".encode("ascii") for comment in comments)
        file.write(f"p cnf {self.num_vars} {self.num_clauses}\n".encode())
        for clauses in self._parts:
            numbers = np.insert(clauses.items, clauses.starts[1:], 0)
            for first in range(0, len(numbers), _CHUNK):
                chunk = numbers[first : first + _CHUNK].tolist()
                file.write("".join([f"{lit} " if lit else "0\n" for lit in chunk]).encode())


def read_model(path: str, num_vars: int) -> set[int]:
    """The true variables in a solver's output: competition `v` lines, or bare numbers."""
    lines = [line.split() for line in read_text(path).split("\n")]
    has_value_lines = any(words[:1] == ["v"] for words in lines)
    literals: set[int] = set()
    is_complete = False
    for number, words in enumerate(lines, 1):
        if 1 <= len(words) <= 2 and words[0] != "c" and words[-1] in _NO_MODEL:
            raise InputError(f"the solver found no model: it says {words[-1]}", path, number)
        if not words or words[0] in ("c", "s", "SAT", "SATISFIABLE"):
            continue
        if has_value_lines and words[0] != "v":
            continue
        for word in words[has_value_lines:]:
            if not _LITERAL.fullmatch(word):
                raise InputError(f"expected a literal, not {word[:40]!r}", path, number)
            lit = int(word)
            if abs(lit) > num_vars:
                cause = f"the formula has no variable {abs(lit)}; is this the model of another?"
                raise InputError(cause, path, number)
            if is_complete or -lit in literals:
                raise InputError("the file holds more than one model", path, number)
            is_complete = lit == 0
            literals.add(lit)
    if not is_complete and len(literals) < num_vars:
        raise InputError("the model is cut short" if literals else "the file holds no model", path)
    return {lit for lit in literals if lit > 0}
