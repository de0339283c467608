"""CaDiCaL, the default SAT solver, and the only one whose options the strategies set."""

import weakref
from typing import Any

from satplan.runtime.choices import chosen
from satplan.solvers.formula import TRUE
from satplan.solvers.pysat import LEAVE_SIGNALS_ALONE, PySat


class Cadical(PySat):
    _name = "cadical195"

    def __init__(self, name: str = _name, **options: int) -> None:
        """`options` are CaDiCaL's own. It ignores unknown names."""
        self._name = name
        self._handle = self._function("new")()
        weakref.finalize(self, self._function("del"), self._handle, None).atexit = False
        # Lucky phases are tried anew in each call, and override the `phase` option.
        # Factoring makes up variables, whose numbers would clash with our later ones.
        for option, value in {"lucky": 0, "factor": 0, "seed": chosen().seed, **options}.items():
            self._call("set", option, value)
        self.add_clause([TRUE])

    def _search(self, assumed: list[int]) -> bool | None:
        answer = self._call("solve_lim", assumed, LEAVE_SIGNALS_ALONE)
        return answer > 0 if answer else None

    def _core(self, assumed: list[int]) -> Any:
        return self._call("core", assumed)
