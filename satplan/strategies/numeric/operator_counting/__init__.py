"""Operator counting for tasks with numbers; see docs/optimality.md."""

from satplan.strategies.numeric.operator_counting.strategy import operator_counting

__all__ = ["operator_counting"]
