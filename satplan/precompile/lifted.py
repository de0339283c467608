"""The kernels of the search without grounding."""

from satplan.analysis.relations import Relations
from satplan.frontends.load import load_problem
from satplan.search.lifted.driver import LiftedSearch

_SWITCH = """
(define (domain switch) (:predicates (on)) (:action press :parameters () :effect (on)))
(define (problem dark) (:domain switch) (:init) (:goal (on)))
"""


def _search() -> None:
    search = LiftedSearch(Relations(load_problem(_SWITCH).model), [], False, 0)
    list(search.plans(lambda: 1))


PARTS = [_search]
