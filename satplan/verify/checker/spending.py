"""An exact cost as a binary counter, derived here anew.

The counter wraps round. A plan that costs at most the total, and as much as the total modulo a
higher power of two, costs just that.
"""

from collections.abc import Sequence
from fractions import Fraction
from math import gcd


class CostCounter:
    """Its bits are monitors, the lowest first."""

    def __init__(self, costs: Sequence[int], total: Fraction) -> None:
        unit = gcd(*costs) or 1
        self._steps = [cost // unit for cost in costs]
        self._target, rest = divmod(total, unit)
        self.is_reachable = total >= 0 and not rest
        self.width = self._target.bit_length() if self.is_reachable else 0

    def goal(self, first_bit: int) -> list[int]:
        return [2 * (first_bit + i) + 1 - (self._target >> i & 1) for i in range(self.width)]

    def adders(
        self, first_bit: int, first_carry: int
    ) -> tuple[int, list[tuple[int, list[int]]], list[tuple[int, int, list[int]]]]:
        """The number of derived carries, their rules, and each action's conditional effects."""
        steps = sorted({step for step in self._steps if step})
        rules: list[tuple[int, list[int]]] = []
        flips: dict[int, list[tuple[int, list[int]]]] = {0: []}
        for index, step in enumerate(steps):
            flips[step] = []
            for place in range(self.width):  # nothing derives the carry into the lowest
                bit, carry = 2 * (first_bit + place), 2 * (first_carry + index * self.width + place)
                adds = step >> place & 1
                flips[step] += [(old ^ 1, [old, carry ^ adds]) for old in (bit, bit ^ 1)]
                bodies = [[bit], [carry]] if adds else [[bit, carry]]
                rules += [(carry + 2, body) for body in bodies if place + 1 < self.width]
        effects = [(a, *flip) for a, step in enumerate(self._steps) for flip in flips[step]]
        return len(steps) * self.width, rules, effects
