"""SAT, CP-SAT and LP behind the interface of `solver`. Nothing here knows of planning."""

from satplan.runtime.choices import chosen
from satplan.solvers.solver import Solver

BACKENDS = ("sat", "cpsat")


def new_solver(backend: str, **cadical_options: int) -> Solver:
    """An empty solver of one of the `BACKENDS`. Its library is imported only now."""
    if backend == "cpsat":
        from satplan.solvers.cpsat import CpSat

        return CpSat(cp_model_presolve=False)  # on clauses it takes longer than most searches
    from satplan.solvers.cadical import Cadical
    from satplan.solvers.pysat import Kissat, PySat

    if (name := chosen().solver).startswith("cadical"):
        return Cadical(name, **cadical_options)
    return Kissat() if name.startswith("kissat") else PySat(name)


def solver_for_models(backend: str) -> Solver:
    """Tuned for large formulas that likely have a model in which most variables are false."""
    return new_solver(backend, phase=0, stabilizeonly=1, inprocessing=0)
