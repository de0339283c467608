"""A task's constraints as monitors and rules, derived here anew and in the plainest way.

Every action looks at the state in which it is taken: it needs that state to break nothing, and
notes what it saw in the monitors. The goal looks at the last state.
"""

from collections.abc import Callable

from satplan.task.constraints import GroundConstraint, GroundFormula

MONITORS_OF = {"always": 0, "never": 0, "at-most-once": 2}
"""The other kinds have one."""


class Observers:
    """The lists hold literals. Monitors and derived facts are numbered from the given facts on."""

    def __init__(self, monitor: int, derived: int, renamed: Callable[[int], int]) -> None:
        self._monitor, self._derived, self._renamed = 2 * monitor, 2 * derived, renamed
        self.broken, self.unfinished, self.num_derived = 2 * derived, 2 * derived + 2, 2
        self.definitions: list[tuple[int, list[int]]] = []
        self.verdicts: list[tuple[int, list[int]]] = []
        """Rules, as a head and a body. The verdicts may negate what is defined."""
        self.notes: list[tuple[int, list[int]]] = []
        """Conditional effects of every action."""

    def observe(self, constraint: GroundConstraint) -> None:
        now, other = self._literal(constraint.condition), self._literal(constraint.other)
        mark, seen, broken, unfinished = (
            self._monitor,
            self._monitor + 2,
            self.broken,
            self.unfinished,
        )
        notes, verdicts = {
            "always": ([], [(broken, [now ^ 1])]),
            "never": ([], [(broken, [now])]),
            "sometime": ([(mark, [now])], [(unfinished, [mark ^ 1, now ^ 1])]),
            "at-most-once": ([(seen, [now]), (mark, [seen, now ^ 1])], [(broken, [mark, now])]),
            "sometime-before": ([(mark, [other])], [(broken, [now, mark ^ 1])]),
            "sometime-after": (
                [(mark, [now, other ^ 1]), (mark ^ 1, [other])],
                [(unfinished, [mark, other ^ 1]), (unfinished, [now, other ^ 1])],
            ),
        }[constraint.kind]
        self.notes += filter(_can_fire, notes)
        self.verdicts += filter(_can_fire, verdicts)
        self._monitor += 2 * MONITORS_OF.get(constraint.kind, 1)

    def _literal(self, formula: GroundFormula) -> int:
        if isinstance(formula, int):
            return self._renamed(formula)
        parts = [self._literal(part) for part in formula.parts]
        head, self.num_derived = self._derived + 2 * self.num_derived, self.num_derived + 1
        bodies = [parts] if formula.needs_all else [[part] for part in parts]
        self.definitions += [(head, body) for body in bodies]
        return head


def _can_fire(entry: tuple[int, list[int]]) -> bool:
    return all(lit ^ 1 not in entry[1] for lit in entry[1])
