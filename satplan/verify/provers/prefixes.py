"""Lists every sequence of actions that keeps to the bounds."""

import numpy as np

from satplan.task.features import CLASSICAL, supports
from satplan.verify.checker.kinds import Prefixes
from satplan.verify.checker.prefixes import MAX_DEPTH, Prefix, extensions
from satplan.verify.provers.obligation import Obligation, Prover


@supports(CLASSICAL)
def list_prefixes(obligation: Obligation) -> Prover:
    prefixes: list[Prefix] = [()]
    parents = []
    for number, prefix in enumerate(prefixes):
        if len(prefix) > MAX_DEPTH:
            return None
        obligation.confirm_no_counterexample(prefix)
        for longer in extensions(obligation.task, obligation.bounds, prefix):
            prefixes.append(longer)
            parents.append(number)
        yield
    actions = [prefix[-1] for prefix in prefixes[1:]]
    return Prefixes(np.array(parents, np.int64), np.array(actions, np.int64))
