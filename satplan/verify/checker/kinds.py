"""The kinds of proof and of reduction, by their names in a file."""

from satplan.verify.checker.closed_set import ClosedSet
from satplan.verify.checker.counting import OperatorCounting
from satplan.verify.checker.denial import Proof, Reduction, kind_of
from satplan.verify.checker.landmarks import Landmarks
from satplan.verify.checker.lifted_set import LiftedSet
from satplan.verify.checker.numeric.closed_set import NumericClosedSet
from satplan.verify.checker.numeric.counting import NumericCounting
from satplan.verify.checker.numeric.induction import Induction
from satplan.verify.checker.numeric.parallel_steps import NumericSteps
from satplan.verify.checker.parity import Parity
from satplan.verify.checker.prefixes import Prefixes
from satplan.verify.checker.reductions.mutexes import Mutexes
from satplan.verify.checker.reductions.restriction import Restriction
from satplan.verify.checker.refutation import Refutation

_PROOFS: list[type[Proof]] = [
    ClosedSet,
    Induction,
    Landmarks,
    LiftedSet,
    NumericClosedSet,
    NumericCounting,
    NumericSteps,
    OperatorCounting,
    Parity,
    Prefixes,
    Refutation,
]
_REDUCTIONS: list[type[Reduction]] = [Mutexes, Restriction]

PROOFS = {kind_of(shape): shape for shape in _PROOFS}
REDUCTIONS = {kind_of(shape): shape for shape in _REDUCTIONS}
