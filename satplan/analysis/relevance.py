"""Backward relevance: what can help to bring some atoms about."""

import numpy as np

from satplan.rows import Bools, Ints, Rows
from satplan.runtime.native import Kernel


def regress(needs: Rows, makes: Rows, wanted: Ints, num_atoms: int) -> tuple[Bools, Bools]:
    """The operators that make a needed atom, and the atoms that are wanted or that those need."""
    relevant, needed = np.zeros(needs.height, bool), np.zeros(num_atoms, bool)
    needed[wanted] = True
    stack = np.zeros(num_atoms + 1, np.int32)
    call = _regress.bind(needs, makes.transposed(num_atoms), needed, relevant, stack)
    call.sized(4 * len(needs.items)).run()
    return relevant, needed


@Kernel
def _regress(needs: Rows, made_by: Rows, needed: Bools, relevant: Bools, stack: Ints) -> int:
    size = 0
    for atom in range(len(needed)):
        stack[size] = atom
        size += needed[atom]
    while size:
        size -= 1
        for operator in made_by.row(stack[size]):
            if not relevant[operator]:
                relevant[operator] = True
                for atom in needs.row(operator):
                    if not needed[atom]:
                        needed[atom] = True
                        stack[size] = atom
                        size += 1
    return 0
