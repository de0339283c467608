"""How far each literal and operator is from a state, in the delete relaxation."""

import numpy as np

from satplan.analysis.relaxation import Relaxation
from satplan.rows import Ints
from satplan.runtime.native import Kernel

UNREACHED = -1
MAX_ESTIMATE = 1 << 20


class Outlook:
    """Layers count parallel steps. Estimates add up the actions that each precondition takes."""

    def __init__(self, relaxation: Relaxation, literals: Ints) -> None:
        atoms, operators = relaxation.goal + 1, relaxation.needs.height
        self.atom_layers = np.full(atoms, UNREACHED, np.int32)
        self.atom_estimates = np.zeros(atoms, np.int32)
        self.operator_layers = np.full(operators, UNREACHED, np.int32)
        self.operator_estimates = np.zeros(operators, np.int32)
        queue = np.zeros(atoms, np.int32)
        queue[: len(literals) + 1] = np.append(literals, relaxation.always)
        _explore.bind(
            relaxation,
            queue,
            len(literals) + 1,
            relaxation.needs.sizes,
            self.atom_layers,
            self.atom_estimates,
            self.operator_layers,
            self.operator_estimates,
        ).sized(3 * len(relaxation.needs.items)).run()
        self.is_dead_end = bool(self.atom_layers[relaxation.goal] == UNREACHED)


@Kernel
def _explore(
    relaxation: Relaxation,
    queue: Ints,
    size: int,
    missing: Ints,
    atom_layers: Ints,
    atom_estimates: Ints,
    operator_layers: Ints,
    operator_estimates: Ints,
) -> int:
    needed_by, makes = relaxation.needed_by, relaxation.makes
    for i in range(size):
        atom_layers[queue[i]] = 0
    head = 0
    while head < size:
        atom = queue[head]
        head += 1
        for i in range(needed_by.starts[atom], needed_by.starts[atom + 1]):
            operator = needed_by.items[i]
            estimate = min(operator_estimates[operator] + atom_estimates[atom], MAX_ESTIMATE)
            operator_estimates[operator] = estimate
            missing[operator] -= 1
            if missing[operator]:
                continue
            operator_layers[operator] = atom_layers[atom]
            for j in range(makes.starts[operator], makes.starts[operator + 1]):
                made = makes.items[j]
                if atom_layers[made] == UNREACHED:
                    atom_layers[made] = atom_layers[atom] + 1
                    atom_estimates[made] = estimate + 1
                    queue[size] = made
                    size += 1
                elif atom_layers[made] > atom_layers[atom]:
                    atom_estimates[made] = min(atom_estimates[made], estimate + 1)
    return 0
