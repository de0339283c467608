"""Finds the trees of `checker.branching`, by branch and cut."""

from satplan.verify.provers.branching.derivation import Derivation
from satplan.verify.provers.branching.search import Separator, find_tree

__all__ = ["Derivation", "Separator", "find_tree"]
