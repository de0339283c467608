"""The numbers of a model that may be too small or too large, and how to change each of them."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from enum import IntEnum, auto
from functools import partial
from math import inf
from typing import Any, NamedTuple

from satplan.model import expressions as ex
from satplan.model.editing import written
from satplan.model.schemas import Effect, Integer, Model

_BOTH = frozenset((1, -1))


class _Rank(IntEnum):
    RAW = auto()
    """A number that actions only use up."""
    LIMIT = auto()
    LATER = auto()
    SOONER = auto()
    DURATION = auto()
    MADE = auto()
    EXCESS = auto()
    """A number that starts too high."""


class Dial(NamedTuple):
    name: str
    value: ex.Number
    sign: int
    """Of the change that may help."""
    room: ex.Number | float
    """For that change."""
    is_monotone: bool
    """Whether it is sure that a plan stays one if the dial is turned further."""
    set_to: Callable[[Model, Any], Model]
    is_time: bool = False


def dials_of(model: Model, epsilon: ex.Number, counts_cost: bool) -> list[list[Dial]]:
    """In groups that are turned together, the likeliest roots first."""
    wanted = _wanted(model, counts_cost)
    groups = defaultdict[tuple[_Rank, str], list[Dial]](list)
    changes = [change for effect in model.effects() for change in effect.assignments]
    made = {change.fluent.function for change in changes if not change.is_decrease}

    def add(rank: _Rank, dial: Dial, is_alone: bool = False) -> None:
        if dial.room > 0:
            groups[rank, dial.name * is_alone].append(dial)

    for fluent, value in model.values.items():
        name, kind = fluent.function, model.kinds.get(fluent.function)
        set_to, (compared, signs) = partial(_with_value, fluent), wanted[name]
        rank = _Rank.RAW if name in model.assigned - made else _Rank.MADE
        if isinstance(kind, Integer) and type(value) is int:
            is_monotone = rank is _Rank.RAW and signs <= {1}  # else more of it may overflow
            add(rank, Dial(name, value, 1, inf, is_monotone, set_to))
            add(
                _Rank.LIMIT,
                Dial(
                    f"the max of {name}",
                    kind.max,
                    1,
                    inf,
                    not kind.clamps,
                    partial(_with_max, name),
                ),
            )
            add(_Rank.EXCESS, Dial(name, value, -1, value - kind.min, False, set_to))
        elif kind is None and not isinstance(value, str):
            shown, changes_at_all = ex.show_expression(fluent, {}), name in model.assigned
            if 1 in compared:
                more = Dial(shown, value, 1, inf, signs == {1}, set_to)
                add(rank if changes_at_all else _Rank.LIMIT, more, -1 in compared)
            if -1 in compared and changes_at_all:
                add(
                    _Rank.EXCESS,
                    Dial(shown, value, -1, value, signs == {-1}, set_to),
                    1 in compared,
                )
    for dial in _timed_dials(model, wanted, epsilon):
        add(_Rank.LATER if dial.sign > 0 else _Rank.SOONER, dial)
    for name, durative in model.durative.items():
        ended = {(a.predicate, not a.positive) for e in durative.end.effects for a in e.literals}
        is_envelope = ended & written(model.schemas[name].effects)
        length, set_to = model.fixed_duration(name), partial(_with_duration, name)
        if is_envelope and isinstance(length, ex.Number) and len(durative.duration) == 1:
            add(
                _Rank.DURATION,
                Dial(f"the duration of {name}", length, 1, inf, False, set_to, True),
                True,
            )
    return [groups[key] for key in sorted(groups)]


class _Signs(NamedTuple):
    """1 if more of a number, or the truth of a fact, may help a plan; -1 if the opposite may.

    Any other content of `all` than one of these means that the effect of a change is unsure.
    """

    compared: set[int]
    all: set[int]


def _wanted(model: Model, counts_cost: bool) -> defaultdict[str, _Signs]:
    """By function and predicate."""
    signs = defaultdict[str, _Signs](lambda: _Signs(set(), set()))

    def note(part: Any, wanted: frozenset[int], is_condition: bool = True) -> None:
        opposite = frozenset(-sign for sign in wanted)
        if isinstance(part, ex.Fluent | ex.Atom):
            wanted = opposite if part[2:] == (False,) else wanted
            signs[part[0]].all.update(wanted)
            signs[part[0]].compared.update(wanted if is_condition else ())
        elif isinstance(part, ex.Relation):
            sign = part.operator[0]
            note(part.left, {">": wanted, "<": opposite}.get(sign, _BOTH), is_condition)
            note(part.right, {">": opposite, "<": wanted}.get(sign, _BOTH), is_condition)
        elif isinstance(part, ex.Arithmetic):
            numbers = [each for each in part.operands if isinstance(each, ex.Number)]
            is_scaled = part.operator == "*" and len(numbers) == len(part.operands) - 1
            keeps = part.operator in "+-" or (is_scaled and min(numbers, default=0) >= 0)
            for place, each in enumerate(part.operands):
                flips = part.operator == "-" and place > 0
                note(each, (opposite if flips else wanted) if keeps else _BOTH, is_condition)
        elif isinstance(part, ex.Junction | ex.Quantified):
            for inner in part.parts if isinstance(part, ex.Junction) else [part.body]:
                note(inner, wanted, is_condition)
            for atom in () if part.needs_all else ex.atoms_in(part):
                signs[atom.predicate].all.add(0)  # an event may read it and not need it
        elif isinstance(part, ex.Comparison):
            note(part.left, wanted if part.operator == ">=" else _BOTH)
        elif isinstance(part, ex.Term):
            for name in model.kinds:
                signs[name].all.update(_BOTH)

    needs = [model.goal, *(schema.precondition for schema in model.schemas.values())]
    needs += [schema.outcome for schema in model.schemas.values() if schema.outcome]
    for durative in model.durative.values():
        needs += [durative.invariant, durative.end.precondition]
        note(ex.Junction(True, durative.duration), _BOTH, False)
    for kind, condition, other, _ in model.constraints:
        signed = {"always": {1}, "sometime": {1}, "never": {-1}}.get(kind, _BOTH)
        note(ex.Junction(True, (condition, other)), frozenset(signed))
    note(ex.Junction(True, tuple(needs)), frozenset({1}))
    for either in (*(a.body for a in model.axioms), *(e.condition for e in model.effects())):
        note(either, _BOTH)
    for effect in model.effects():
        for amount in (*effect.costs, *(change.value for change in effect.assignments)):
            note(amount, _BOTH, False)
    note(model.metric if counts_cost else 0, _BOTH, False)
    return signs


def _timed_dials(
    model: Model, wanted: defaultdict[str, _Signs], epsilon: ex.Number
) -> Iterator[Dial]:
    """A window may close later or open sooner, but keeps clear of the next change of its fact."""
    times = defaultdict[ex.Fact, list[ex.Number]](list)
    timed = [(t, atom) for t, effects in model.timed for e in effects for atom in e.literals]
    for time, atom in timed:
        times[atom[:2]].append(time)
    by_actions = replace(model, timed=[]).changing
    for time, atom in timed:
        signs = wanted[atom.predicate].all
        if (-1 if atom.positive else 1) in signs:
            sign, room = (
                1,
                min((t - epsilon for t in times[atom[:2]] if t > time), default=inf) - time,
            )
        else:
            sign, room = (
                -1,
                time - max((t for t in times[atom[:2]] if t < time), default=0) - epsilon,
            )
        is_monotone = (
            signs in ({1}, {-1}) and atom.predicate not in by_actions and not model.constraints
        )
        name = f"the time of {ex.show(atom, {})}"
        yield Dial(name, time, sign, room, is_monotone, partial(_with_time, atom, time), True)


def _with_value(fluent: ex.Fluent, model: Model, value: ex.Number) -> Model:
    if isinstance(kind := model.kinds.get(fluent.function), Integer) and value > kind.max:
        model = _with_max(fluent.function, model, int(value))
    return replace(model, values={**model.values, fluent: value})


def _with_max(name: str, model: Model, most: int) -> Model:
    kind = model.kinds[name]
    assert isinstance(kind, Integer)
    return replace(model, kinds={**model.kinds, name: kind._replace(max=most)})


def _with_duration(name: str, model: Model, length: ex.Number) -> Model:
    changed = model.durative[name]._replace(duration=(ex.Relation(ex.DURATION, "=", length),))
    return replace(model, durative={**model.durative, name: changed})


def _with_time(atom: ex.Atom, old: ex.Number, model: Model, new: ex.Number) -> Model:
    timed: dict[ex.Number, list[Effect]] = {}
    for time, effects in model.timed:
        for effect in effects:
            timed.setdefault(new if (time, effect.literals) == (old, [atom]) else time, []).append(
                effect
            )
    return replace(model, timed=sorted(timed.items(), key=lambda pair: pair[0]))
