"""Depth-first branch and cut, which keeps only the steps that a contradiction rests on."""

from collections.abc import Callable, Mapping

import numpy as np

from satplan import tuning
from satplan.runtime.scheduler import Work
from satplan.verify.checker.branching import Inequality, System
from satplan.verify.provers.branching.choices import Chooser, Trial
from satplan.verify.provers.branching.cuts import divisibility_cuts, gomory_cuts
from satplan.verify.provers.branching.derivation import Derivation, Refuted, Sum
from satplan.verify.provers.branching.relaxation import BUDGET, TOLERANCE, Point, Relaxation

Separator = Callable[[Mapping[int, float], bool], System]
"""Gives further constraints, or none, for the counts of a solution that are not 0.

The flag says that the solution is whole and meets all constraints so far, so that the search fails
without new ones. Otherwise it is the solution of the root's linear program.
"""


def find_tree(
    system: System, budget: Inequality | None = None, separate: Separator | None = None
) -> Work[Derivation | None]:
    """None if the system has a solution, or if the search is beyond floating point or too deep.

    `budget` is a row of the system, such as the bound on the cost. It guides the search unless it
    has a positive weight.
    """
    try:
        search = _Search(system, budget, separate)
        root, needs = yield from search.refute(0, 0)
    except (_Stuck, OverflowError):
        return None
    return Derivation(root, search.lp.pool, needs)


class _Stuck(Exception):
    pass


class _Search:
    def __init__(
        self, system: System, budget: Inequality | None, separate: Separator | None
    ) -> None:
        is_budget = budget and budget.least <= 0 >= max(budget.weights.values(), default=0)
        self.lp = Relaxation(budget if budget and is_budget else Inequality({}, 0))
        self._chooser, self._separate = Chooser(self.lp), separate
        self._cuts: list[int] = []
        self._extend(system)

    def _extend(self, system: System) -> bool:
        lp = self.lp
        telling = (r for r in system.rows if r.least > 0 or min(r.weights.values(), default=0) < 0)
        lp.enforce(lp.name(row) for row in telling if row != lp.pool[BUDGET])
        self._chooser.disjunctions.extend(system.disjunctions)
        return bool(system.rows or system.disjunctions)

    def refute(self, depth: int, level: int) -> Work[Refuted]:
        """The case that the rows in force describe, below `level` branchings.

        The last open case of a branching goes on in this call, and does not add to the `depth`.
        """
        lp, is_root = self.lp, depth == 0
        above: list[Sum | Trial] = []
        assumed: list[int] = []
        stalled, before = 0, None
        while True:
            point = yield from lp.solve()
            if point is None or depth > tuning.TREE_DEPTH or level > tuning.TREE_LEVELS:
                raise _Stuck
            if refuted := lp.refutation(point):
                break
            if is_root and self._separated(point, False):
                continue
            if not (choices := list(self._chooser.choices(point))):
                if self._separated(point, True):
                    continue
                raise _Stuck
            stalled = stalled + 1 if before and lp.progress(before, point) < tuning.CUT_GAIN else 0
            before = point
            if is_root and stalled < tuning.CUT_PATIENCE and self._cut_off(point, above):
                continue
            level += 1
            cuts = [] if level % tuning.DIVISIBILITY_LEVELS else divisibility_cuts(lp)
            if not (cuts or is_root or stalled):
                cuts = gomory_cuts(lp, point, *lp.basis())[: tuning.LOCAL_CUTS]
            if cuts:
                assumed += self._enforce(cuts, above)
                continue
            trial = yield from self._chooser.best(choices, point)
            is_root &= len(trial.gains) <= 1
            if refuted := (yield from self._all_but_the_last(trial, depth, level)):
                break
            above.append(trial)
            lp.enforce(last := trial.assumed[trial.refuted.index(None)])
            assumed += last
        lp.drop(assumed)
        for step in reversed(above):
            refuted = self._after(step, refuted)
        return refuted

    def _all_but_the_last(self, trial: Trial, depth: int, level: int) -> Work[Refuted | None]:
        """Refute those open cases. If that leaves nothing to do, return the whole refutation."""
        for case in [i for i, refuted in enumerate(trial.refuted) if not refuted][:-1]:
            self.lp.enforce(rows := trial.assumed[case])
            trial.refuted[case] = below = yield from self.refute(depth + 1, level)
            self.lp.drop(rows)
            if below.needs.isdisjoint(rows):
                return below
        return trial.joined() if all(trial.refuted) else None

    def _after(self, step: Sum | Trial, rest: Refuted) -> Refuted:
        if isinstance(step, Trial):
            if rest.needs.isdisjoint(step.assumed[last := step.refuted.index(None)]):
                return rest
            step.refuted[last] = rest
            return step.joined()
        if step.result not in rest.needs:
            return rest
        if self.lp.pool[step.result].is_absurd:
            return Refuted(Sum(step.factors, step.divisor), set(step.factors))
        needs = rest.needs.union(step.factors) - {step.result}
        return Refuted(step._replace(then=rest.node), needs)

    def _cut_off(self, point: Point, above: list[Sum | Trial]) -> bool:
        """New cuts replace those that the point does not rest on."""
        tight, basic = self.lp.basis()
        if cuts := gomory_cuts(self.lp, point, tight, basic):
            self.lp.drop(slack := set(self._cuts).difference(tight))
            self._cuts = [cut for cut in self._cuts if cut not in slack] + self._enforce(
                cuts, above
            )
        return bool(cuts)

    def _enforce(self, cuts: list[Sum], above: list[Sum | Trial]) -> list[int]:
        rows = [self.lp.name(self.lp.result_of(cut)) for cut in cuts]
        self.lp.enforce(rows)
        above += [cut._replace(result=row) for cut, row in zip(cuts, rows, strict=True)]
        return rows

    def _separated(self, point: Point, is_whole: bool) -> bool:
        if self._separate is None:
            return False
        values = np.rint(point.values) if is_whole else point.values
        pairs = zip(self.lp.columns, values.tolist(), strict=True)
        return self._extend(self._separate({c: x for c, x in pairs if x > TOLERANCE}, is_whole))
