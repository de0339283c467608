"""Finds fluents whose flips cancel out for every action, and not between the start and the goal."""

import numpy as np

from satplan import tuning
from satplan.strategies.parity import reduced
from satplan.task.features import CLASSICAL, supports
from satplan.verify.checker.parity import Parity, flips
from satplan.verify.provers import Obligation, Prover


@supports(CLASSICAL)
def find_parity(obligation: Obligation) -> Prover:
    """A vector has a bit for each action that flips its fluent, and bit 0 if the plan must."""
    task, bounds = obligation.task, obligation.bounds
    if task.num_actions * task.num_fluents > tuning.PUZZLE_ENTRIES:
        return None
    goals = (lit for lit in task.goal.tolist() if lit >> 1 < task.num_fluents)
    vectors = {lit >> 1: int(task.initial[lit >> 1] == lit & 1) for lit in goals}
    for action in range(task.num_actions):
        for fluent, is_flipped in flips(task, action).items():
            if is_flipped is None:
                vectors.pop(fluent, None)
            elif fluent in vectors:
                vectors[fluent] |= is_flipped << action + 1
        if not vectors:
            break
        yield
    length = task.num_fluents
    if bounds.min_length == bounds.max_length:
        vectors[length] = (2 << task.num_actions) - 2 + bounds.min_length % 2
    basis: dict[int, tuple[int, int]] = {}
    for fluent, vector in vectors.items():
        rest, terms = reduced(basis, vector, 1 << fluent)
        if rest == 1:
            return Parity(
                np.array([f for f in range(length) if terms >> f & 1], int), terms >> length
            )
        if rest:
            basis[rest.bit_length()] = rest, terms
    return None
