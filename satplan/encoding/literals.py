"""From a task's literals to a formula's."""

import numpy as np

from satplan.rows import Bools, Ints, Rows
from satplan.solvers.formula import FALSE, TRUE


def in_state(state: Ints, literals: Ints) -> Ints:
    """The task's `literals` in a state that is given by one formula literal for each fact."""
    named: Ints = state[literals >> 1] * (1 - 2 * (literals & 1))
    return named


def rows_in_state(state: Ints, rows: Rows) -> Rows:
    return rows.with_items(in_state(state, rows.items))


def constants(values: Bools) -> Ints:
    return np.where(values, TRUE, FALSE).astype(np.int32)


def true_literals(values: Bools) -> Ints:
    """The task literal that holds of each fact."""
    return (2 * np.arange(len(values)) + ~values).astype(np.int32)
