"""A simple temporal network that grows event by event, and can be taken back.

Only events that interfere keep their order (Backstrom 1998). Every point is at its earliest time,
and a cycle shows when a delay comes round to where it began (Cesta and Oddi 1996).

An event is a script: triples of an instruction, an address and a number. The same code runs in
search on rounded times in arrays, and for exact schedules on lists of unbounded integers.
"""

from collections.abc import Hashable, Iterable
from math import floor
from typing import Any, NamedTuple

from satplan.analysis.temporal.footprints import Footprint, Use
from satplan.runtime.native import jitable
from satplan.task.polynomials import Number

TOP, POINT, _FIRST_RECORD = range(3)
"""The first cells: the next free one, and the newest event's point. Address 0 stands for none."""

_USE, _RUN, _PREVIOUS, WRITTEN, _HELD, _INSIDE = range(6)
"""The record of an item. Uses that agree form a run. The others are points that are no earlier
than this run, the one before, every write, every end of an action that holds it over all, and,
for a number, the starts of those actions and its changes since."""

STARTED, _LEAST, _MOST = range(3)
"""The record of an action: its start while it is running, and the limits of its duration.
A timed literal has one too, and counts as started once it has happened."""

_TIME, _LATEST, _EDGES, _QUEUED = range(4)
"""The record of a point. That of an edge is its target, its gap and the next edge."""

_NEW, _AT, _BEGIN, _LIMIT, _END, _HOLD, _RELEASE, _STOP = range(5, 13)
"""The instructions, beside each `Use`."""

_ASSIGN, _INCREASE = int(Use.ASSIGN), int(Use.INCREASE)
_RECORD_CELLS, CELLS_PER_WORD = 6, 12
"""No word of a script takes more new cells than the latter."""


class Network(NamedTuple):
    cells: Any
    trail: Any
    """Its size, and then pairs of an address and its old content. If they did not all fit, the
    size exceeds the length, and nothing can be taken back."""
    scripts: Any
    epsilon: int


class Scripts:
    """Writes scripts. Times are in units of `1 / scale`, rounded down."""

    def __init__(self, scale: Number, epsilon: Number, deadline: Number | None = None) -> None:
        self.scale = scale
        self.epsilon = self.whole(epsilon)
        self._deadline = -1 if deadline is None else self.whole(deadline)
        self.words = [_STOP, 0, 0]
        self._addresses: dict[Hashable, int] = {}

    def whole(self, time: Number) -> int:
        return floor(time * self.scale)

    @property
    def size(self) -> int:
        """The cells that items and actions take. Points and edges come after them."""
        return _FIRST_RECORD + _RECORD_CELLS * len(self._addresses)

    def address(self, item_or_action: Hashable) -> int:
        return self._addresses.setdefault(item_or_action, self.size)

    def timed(self, literal: Hashable, time: Number, uses: Footprint) -> int:
        """Like the next two, it returns where the script begins."""
        ticks = self.whole(time)
        return self._script([_NEW, 0, ticks, _AT, self.address(literal), ticks], uses)

    def start(
        self, action: Hashable, least: Number, most: Number | None, uses: Footprint, held: list[int]
    ) -> int:
        own, margin = self.address(action), 0 if least else self.epsilon
        words = [_NEW, 0, self._deadline, _BEGIN, own, self.whole(least)]
        words += _LIMIT, own, -1 if most is None else self.whole(most)
        return self._script(words + self._each(_HOLD, held, margin), uses)

    def end(self, action: Hashable, uses: Footprint | None, held: list[int]) -> int:
        """Without uses, it only stands for an end that is still to come."""
        words = [_NEW, 0, self._deadline, _END, self.address(action), int(uses is None)]
        return self._script(words + self._each(_RELEASE, held, 0), uses)

    def _each(self, instruction: int, items: Iterable[int], number: int) -> list[int]:
        return [word for item in items for word in (instruction, self.address(item), number)]

    def _script(self, words: list[int], footprint: Footprint | None) -> int:
        """An event that uses an item in two ways interferes with every other use of it."""
        uses: dict[int, int] = {}
        for item, use in footprint.possible if footprint else ():
            uses[item] = _ASSIGN if item in uses else int(use)
        first = len(self.words)
        self.words += words
        self.words += [word for item, use in uses.items() for word in (use, self.address(item), 0)]
        self.words += _STOP, 0, 0
        return first


@jitable
def append(network: Network, script: int) -> bool:
    """Add an event after all so far. If it does not fit, only `undo` may follow."""
    cells, words = network.cells, network.scripts
    point, fits = 0, True
    while fits and words[script] != _STOP:
        instruction, record, number = words[script], words[script + 1], words[script + 2]
        script += 3
        earlier = gap = 0
        if instruction == _NEW:
            point = _new_point(network, number)
            _set(network, POINT, point)
        elif instruction == _AT:
            _set(network, point + _TIME, number)
            _set(network, record + STARTED, point)
        elif instruction == _BEGIN:
            _set(network, record + STARTED, point)
            _set(network, record + _LEAST, number)
        elif instruction == _LIMIT:
            _set(network, record + _MOST, number)
        elif instruction == _END:
            earlier, gap = cells[record + STARTED], cells[record + _LEAST]
            _set(network, record + STARTED, earlier * number)
            if cells[record + _MOST] >= 0:
                fits = _require(network, point, earlier, -cells[record + _MOST])
        elif instruction == _HOLD:
            earlier, gap = cells[record + WRITTEN], number
            _join(network, record + _INSIDE, point)
        elif instruction == _RELEASE:
            earlier = cells[record + WRITTEN] * (cells[record + _USE] == _INCREASE)
            _join(network, record + _HELD, point)
        else:
            fits = _use(network, point, record, instruction)
        fits = fits and _require(network, earlier, point, gap)
    return fits


@jitable
def _use(network: Network, point: int, item: int, use: int) -> bool:
    cells = network.cells
    if use != cells[item + _USE] or use == _ASSIGN:
        _set(network, item + _USE, use)
        _set(network, item + _PREVIOUS, cells[item + _RUN])
        _set(network, item + _RUN, 0)
    _join(network, item + _RUN, point)
    fits = _require(network, cells[item + _PREVIOUS], point, network.epsilon)
    if use:
        _set(network, item + WRITTEN, cells[item + _RUN])
        fits = fits and _require(network, cells[item + _HELD], point, 0)
    if use == _INCREASE and cells[item + _INSIDE]:
        fits = fits and _require(network, cells[item + _INSIDE], point, 0)
        _set(network, item + _INSIDE, point)
    return fits


@jitable
def undo(network: Network, mark: int) -> None:
    """Go back to when the trail had this size."""
    trail = network.trail
    while trail[0] > mark:
        network.cells[trail[trail[0] - 1]] = trail[trail[0]]
        trail[0] -= 2


@jitable
def _set(network: Network, address: int, content: int) -> None:
    trail = network.trail
    trail[0] += 2
    if trail[0] < len(trail):
        trail[trail[0] - 1], trail[trail[0]] = address, network.cells[address]
    network.cells[address] = content


@jitable
def _new_point(network: Network, latest: int) -> int:
    cells = network.cells
    point = int(cells[TOP])
    _set(network, TOP, point + 4)
    cells[point + _TIME] = cells[point + _EDGES] = cells[point + _QUEUED] = 0
    cells[point + _LATEST] = latest
    return point


@jitable
def _join(network: Network, address: int, point: int) -> None:
    """Make the point at this address no earlier than another as well."""
    other = network.cells[address]
    if other:
        both = _new_point(network, -1)
        network.cells[both + _TIME] = max(time_of(network, point), time_of(network, other))
        _link(network, other, both, 0)
        _link(network, point, both, 0)
        point = both
    _set(network, address, point)


@jitable
def _link(network: Network, first: int, second: int, gap: int) -> None:
    cells = network.cells
    edge = cells[TOP]
    _set(network, TOP, edge + 3)
    cells[edge], cells[edge + 1], cells[edge + 2] = second, gap, cells[first + _EDGES]
    _set(network, first + _EDGES, edge)


@jitable
def _require(network: Network, first: int, second: int, gap: int) -> bool:
    if not first:
        return True
    _link(network, first, second, gap)
    return delay(network, second, time_of(network, first) + gap, first)


@jitable
def time_of(network: Network, point: int) -> int:
    return int(network.cells[point + _TIME]) if point else 0


@jitable
def delay(network: Network, point: int, time: int, fixed: int) -> bool:
    """False if that would move the point `fixed`, or any point past its latest time."""
    cells = network.cells
    if time <= cells[point + _TIME]:
        return True
    _set(network, point + _TIME, time)
    last, fits = point, True
    cells[point + _QUEUED] = -1
    while point > 0:
        time = cells[point + _TIME]
        fits = fits and point != fixed and not 0 <= cells[point + _LATEST] < time
        edge = cells[point + _EDGES] * fits
        while edge:
            later = cells[edge]
            if cells[later + _TIME] < time + cells[edge + 1]:
                _set(network, later + _TIME, time + cells[edge + 1])
                if not cells[later + _QUEUED]:
                    cells[last + _QUEUED], cells[later + _QUEUED], last = later, -1, later
            edge = cells[edge + 2]
        following = cells[point + _QUEUED]
        cells[point + _QUEUED], point = 0, following
    return fits
