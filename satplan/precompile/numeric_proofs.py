"""The kernels that make and check closed sets with numbers."""

from satplan.precompile.samples import TANKS
from satplan.runtime.scheduler import finish
from satplan.verify.checker.audit import Audit
from satplan.verify.checker.bounds import Bounds
from satplan.verify.checker.checker import verify_no_plan
from satplan.verify.provers import Obligation
from satplan.verify.provers.numeric.closed_set import close_after_search


def _numeric_closed_set() -> None:
    bounds = Bounds(max_length=1)
    proof = finish(close_after_search(Obligation(TANKS.task, bounds)))
    verify_no_plan(TANKS.task, bounds, proof, Audit())


PARTS = [_numeric_closed_set]
