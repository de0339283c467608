"""A step is used only after its conditions were achieved, and achievers form no circle.

These are the constraints of Imai and Fukunaga (2015), with numbers as in Piacentini et al. (2018).
Ranks for the order slow CP-SAT down badly, so each circle that occurs is cut by a landmark.
"""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence, Set

from satplan.strategies.numeric.operator_counting.program import IntegerProgram, Sum


class FirstAchievers:
    """`needs` has the conditions of each step, which is a variable that counts its uses.

    The conditions in `lacking` do not hold at the start, and take that much of that sum of steps.
    """

    def __init__(
        self,
        program: IntegerProgram,
        needs: Mapping[int, Sequence[int]],
        lacking: Mapping[int, tuple[Sum, int]],
    ) -> None:
        self._program, self._lacking = program, lacking
        self._needs = {step: lacking.keys() & each for step, each in needs.items()}
        self._needed_by = defaultdict[int, list[int]](list)
        for step, each in self._needs.items():
            for condition in each:
                self._needed_by[condition].append(step)

    def add_landmark(self, conditions: set[int], barred: Container[int] = ()) -> None:
        """If any of these is needed, the first to hold is achieved by steps that need none."""
        program, is_needed = self._program, self._program.new(1)
        waiting = {step for condition in conditions for step in self._needed_by[condition]}
        program.clauses += [[-program.at_least(step), is_needed] for step in sorted(waiting)]
        ways = set()
        for condition in sorted(conditions):
            gains, least = self._lacking[condition]
            gains = {
                step: min(gain, least)
                for step, gain in gains.items()
                if step not in waiting and step not in barred
            }
            used = [program.at_least(step) for step in gains]
            if min(gains.values(), default=least) == least:
                ways.update(used)
            else:
                ways.add(is_first := program.new(1))
                program.add(gains | {is_first: -least}, 0)
                program.clauses.append([-is_first, *used])
        program.clauses.append([-is_needed, *sorted(ways)])

    def _too_late_for(self, condition: int) -> set[int]:
        """The steps that the delete relaxation does not reach before the condition."""
        unreached, late = set(self._lacking), set[int]()
        while condition in unreached:
            late = {step for step, needs in self._needs.items() if not unreached.isdisjoint(needs)}
            layer = {c for c in unreached if not late.issuperset(self._lacking[c][0])}
            unreached -= layer or unreached
        return late

    def separate(self, values: Sequence[int], by_layers: bool = False) -> bool:
        """Add landmarks that the counts violate, and say whether there were any.

        `by_layers` rules out all circles through those conditions at once, but may lose plans.
        """
        found = circles(
            self._needs, self._lacking, {s: values[s] for s in self._needs if values[s]}
        )
        for circle in found:
            self.add_landmark(set(circle))
            for condition in circle if by_layers else ():
                self.add_landmark({condition}, self._too_late_for(condition))
        return bool(found)


def circles(
    needs: Mapping[int, Set[int]],
    lacking: Mapping[int, tuple[Mapping[int, int], int]],
    used: Mapping[int, float],
) -> list[list[int]]:
    """The least sets of conditions that the used steps need but achieve only through each other."""
    unreached = {condition for step in used for condition in needs[step]}

    def is_achieved(condition: int) -> bool:
        gains, least = lacking[condition]
        ready = (s for s in gains.keys() & used if unreached.isdisjoint(needs[s]))
        return sum(gains[step] * used[step] for step in ready) >= least

    while achieved := set(filter(is_achieved, unreached)):
        unreached -= achieved

    def with_causes(condition: int) -> frozenset[int]:
        found = [condition]
        for each in found:
            for step in lacking[each][0].keys() & used:
                if needs[step].isdisjoint(found):
                    found += sorted(needs[step] & unreached)[:1]
        return frozenset(found)

    sets = set(map(with_causes, unreached))
    return sorted(sorted(each) for each in sets if not any(other < each for other in sets))
