"""Conditions over variables with finitely many values, and values that depend on them.

Every condition is a cube: a conjunction that allows each of its variables some values. A
disjunction that no cube can express becomes a new variable, which is only ever asked to be true.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import reduce
from operator import or_
from typing import Any

from satplan.model.terms import MAX_WORK, too_much_work

Cube = tuple[tuple[int, int], ...]
"""Variables in ascending order, each with a bit for each value that it may have. `()` always
holds, and None stands for a cube that never does."""

Cases = Mapping[Any, Cube]
"""The values that something may have, and when. In every state just one of the cubes holds."""

FALSE, TRUE = 1, 2
"""The masks of a variable with two values."""

_MOST_MERGED, _MOST_SPREAD = 1000, 200
"""Steps for one simplification. They shape the task, so certificates depend on them."""


class Logic:
    def __init__(self) -> None:
        self.meanings: list[Any] = []
        """By variable. That of a disjunction is its cubes, whose variables all come before it."""
        self.full: list[int] = []
        """By variable, the mask of all its values."""
        self._numbers: dict[Hashable, int] = {}
        self.work = 0

    def charge(self, steps: int) -> None:
        self.work += steps
        if self.work > MAX_WORK:
            raise too_much_work()

    def variable(self, meaning: Hashable, size: int = 2) -> int:
        if (number := self._numbers.setdefault(meaning, len(self.full))) == len(self.full):
            self.meanings.append(meaning)
            self.full.append((1 << size) - 1)
        return number

    def alternatives(self, variable: int) -> tuple[Cube, ...]:
        """Empty unless the variable is a disjunction."""
        return meaning if isinstance(meaning := self.meanings[variable], tuple) else ()

    def all_of(self, *cubes: Cube | None) -> Cube | None:
        masks: dict[int, int] = {}
        for cube in cubes:
            if cube is None:
                return None
            for variable, mask in cube:
                masks[variable] = masks.get(variable, mask) & mask
        self.charge(len(masks) // 16)
        return tuple(sorted(masks.items())) if all(masks.values()) else None

    def any_of(self, cubes: Iterable[Cube | None]) -> Cube | None:
        listed = [cube for cube in dict.fromkeys(cubes) if cube is not None]
        if len(listed) < 2 or () in listed:
            return min(listed, default=None)
        if all(len(cube) == 1 and cube[0][0] == listed[0][0][0] for cube in listed):
            variable, mask = listed[0][0][0], reduce(or_, (cube[0][1] for cube in listed))
            return ((variable, mask),) * (mask != self.full[variable])
        found = {
            part
            for cube in listed
            for part in (len(cube) == 1 and self.alternatives(cube[0][0])) or [cube]
        }
        ways = Counter(variable for variable, _ in {test for cube in found for test in cube})
        mixed = sorted((v for v in ways if ways[v] > 1), key=lambda v: (-ways[v], v))
        for variable in mixed[: 2 + _MOST_MERGED // len(found)]:
            found = self._merged(found, variable)
        self.charge(len(found))
        common = set.intersection(*map(set, found))
        rests = sorted(tuple(test for test in cube if test not in common) for cube in found)
        if rests[0]:
            common.add((self.variable(tuple(rests)), TRUE))
        return tuple(sorted(common))

    def _merged(self, cubes: set[Cube], variable: int) -> set[Cube]:
        """Cubes that differ only in this variable become one."""
        self.charge(len(cubes) // 2)
        masks, full = dict[Cube, int](), self.full[variable]
        for tests in map(dict, cubes):
            mask = tests.pop(variable, full)
            rest = tuple(tests.items())
            masks[rest] = masks.get(rest, 0) | mask
        return {
            rest if mask == full else tuple(sorted([*rest, (variable, mask)]))
            for rest, mask in masks.items()
        }

    def given(self, cube: Cube | None, known: Mapping[int, int]) -> Cube | None:
        """What is left to test where these masks hold. A disjunction is shared by many
        conditions, so it is kept as it is unless at most one case of it is left."""
        parts: list[Cube | None] = [cube and ()]
        for variable, mask in cube or ():
            allowed, cases = known.get(variable, self.full[variable]), self.alternatives(variable)
            if not mask & allowed:
                return None
            if allowed & ~mask:
                self.charge(len(cases) // 4)
                left = [c for c in cases if all(m & known.get(v, m) for v, m in c)]
                if cases and len(left) < 2:
                    parts.append(self.given(left[0], known) if left else None)
                elif not any(all(not known.get(v, -1) & ~m for v, m in c) for c in left):
                    parts.append(((variable, mask),))
        return self.all_of(*parts)

    def spread(self, cube: Cube) -> list[Cube]:
        """Cubes without disjunctions that say the same together; the cube itself if too many."""
        done, pending = list[Cube](), [cube]
        for _ in range(_MOST_SPREAD):
            if not pending:
                return done
            tests = dict(pending.pop())
            self.charge(1)
            if (variable := next(filter(self.alternatives, tests), None)) is None:
                done.append(tuple(tests.items()))
                continue
            del tests[variable]
            cases = (
                self.all_of(tuple(tests.items()), case) for case in self.alternatives(variable)
            )
            pending += [case for case in cases if case is not None]
        return [cube]

    def gather(self, found: Iterable[tuple[Any, Cube | None]]) -> Cases:
        """The cubes must be exclusive and cover every state."""
        groups: dict[Any, list[Cube | None]] = {}
        for value, cube in found:
            if cube is not None:
                groups.setdefault(value, []).append(cube)
        if len(groups) == 1:
            return dict.fromkeys(groups, ())
        return {value: self.any_of(cubes) or () for value, cubes in groups.items()}

    def each(self, function: Callable[..., Cases], *arguments: Cases) -> Cases:
        """The cases of a function that gives cases for each combination of values."""
        rows: list[tuple[tuple[Any, ...], Cube | None]] = [((), ())]
        for cases in arguments:
            self.charge(3 * len(rows) * len(cases) - 2)
            rows = [
                ((*values, value), both)
                for values, cube in rows
                for value, own in cases.items()
                if (both := self.all_of(cube, own) if cube else own) is not None
            ]
        if len(rows) == 1:
            return function(*rows[0][0])
        return self.gather(
            (value, self.all_of(cube, own) if own else cube)
            for values, cube in rows
            for value, own in function(*values).items()
        )

    def truth(self, cases: Cases, wanted: bool = True) -> Cube | None:
        """When the value counts as true, or as false."""
        return self.any_of(cube for value, cube in cases.items() if bool(value) == wanted)

    def is_case(self, cases: Cases, value: Any) -> Cases:
        cube = cases[value]
        other: Cube | None = None
        if len(cube) == 1 and not self.alternatives(variable := cube[0][0]):
            other = ((variable, self.full[variable] & ~cube[0][1]),)
        elif cube:
            other = self.any_of(cases[each] for each in cases if each != value)
        return self.gather([(True, cube), (False, other)])

    def junction(self, needs_all: bool, parts: Iterable[Cases]) -> Cases:
        """`and` or `or`. It takes no more parts once one of them decides."""
        agreeing, deciding = [], []
        for part in parts:
            agreeing.append(self.truth(part, needs_all))
            if agreeing[-1] is None:
                return {not needs_all: ()}
            deciding.append(self.truth(part, not needs_all))
        sides = self.all_of(*agreeing), self.any_of(deciding)
        return self.gather(zip((needs_all, not needs_all), sides, strict=True))
