"""SAT, CP-SAT and LP behind the interface of `solver`. Nothing here knows of planning."""

from satplan.solvers.solver import Solver

BACKENDS = ("sat", "cpsat")


def new_solver(backend: str, **cadical_options: int) -> Solver:
    """An empty solver of one of the `BACKENDS`. Its library is imported only now."""
    if backend == "cpsat":
        from satplan.solvers.cpsat import CpSat

        return CpSat()
    from satplan.solvers.cadical import Cadical

    return Cadical(**cadical_options)
