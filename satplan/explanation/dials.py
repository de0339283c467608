"""The numbers of a model that may be too small or too large, and how to change each of them."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from enum import IntEnum, auto
from fractions import Fraction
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
    SEVERAL = auto()
    """The monotone dials of the ranks above, together."""
    MADE = auto()
    EXCESS = auto()
    """A number that starts too high."""


class Dial(NamedTuple):
    name: str
    value: ex.Number
    step: ex.Number
    """The least change, in the direction that may help."""
    is_monotone: bool
    """Whether it is sure that a plan stays one if the dial is turned further."""
    set_to: Callable[[Model, Any], Model]
    room: ex.Number | float = inf
    """The greatest change."""
    is_time: bool = False

    @property
    def unit(self) -> ex.Number:
        return max(self.step, -self.step)


_Ranked = Iterator[tuple[_Rank, bool, Dial]]
"""With whether the dial must be turned alone, because that may also spoil a plan."""


def dials_of(
    model: Model, epsilon: ex.Number, counts_cost: bool, omits_made: bool
) -> list[list[Dial]]:
    """In groups that are turned together, the likeliest roots first."""
    wanted, groups = _wanted(model, counts_cost), defaultdict[tuple[_Rank, str], list[Dial]](list)
    for rank, is_alone, dial in (
        *_value_dials(model, wanted),
        *_window_dials(model, wanted, epsilon),
        *_duration_dials(model, epsilon),
    ):
        if dial.room > 0 and not (omits_made and rank >= _Rank.MADE):
            groups[rank, dial.name if is_alone else ""].append(dial)
    early = [groups[key] for key in sorted(groups) if key[0] < _Rank.SEVERAL]
    sure = [[dial for dial in group if dial.is_monotone] for group in early]
    if sum(map(bool, sure)) > 1:
        groups[_Rank.SEVERAL, ""] = [dial for group in sure for dial in group]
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
                note(each, opposite if part.operator in "-/" and place else wanted, is_condition)
                for fluent in () if keeps else ex.fluents_in(each):  # a factor may be negative
                    signs[fluent.function].all.update(_BOTH)
        elif isinstance(part, ex.Junction | ex.Quantified):
            for inner in part.parts if isinstance(part, ex.Junction) else [part.body]:
                note(inner, wanted, is_condition)
            for atom in () if part.needs_all else ex.atoms_in(part):
                signs[atom.predicate].all.add(0)  # an event may read it and not need it
        elif isinstance(part, ex.Comparison):
            note(part.left, {">=": wanted, "<=": opposite}.get(part.operator, _BOTH))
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
        for change in effect.assignments:  # such as a tank that is filled to its capacity
            if change.operator == "=" and 1 in signs[change.fluent.function].compared:
                note(change.value, frozenset({1}))
    note(model.metric if counts_cost else 0, _BOTH, False)
    return signs


def _value_dials(model: Model, wanted: defaultdict[str, _Signs]) -> _Ranked:
    changes = [change for effect in model.effects() for change in effect.assignments]
    made = {change.fluent.function for change in changes if not change.is_decrease}
    step = _last_place(model)
    lasting = {
        fluent.function
        for name in _envelopes(model)
        for _, sign, length in model.durative[name].duration
        for fluent in (ex.fluents_in(length) if sign != ">=" else ())
    }
    for fluent, value in model.values.items():
        name, kind = fluent.function, model.kinds.get(fluent.function)
        set_to, (compared, signs) = partial(_with_value, fluent), wanted[name]
        rank = _Rank.RAW if name in model.assigned - made else _Rank.MADE
        if isinstance(kind, Integer) and type(value) is int:
            is_monotone = rank is _Rank.RAW and signs <= {1}  # else more of it may overflow
            most = partial(_with_max, name)
            if compared != {-1}:
                yield rank, -1 in compared, Dial(name, value, 1, is_monotone, set_to)
            yield _Rank.LIMIT, False, Dial(f"the max of {name}", kind.max, 1, not kind.clamps, most)
            yield _Rank.EXCESS, False, Dial(name, value, -1, False, set_to, value - kind.min)
        elif kind is None and not isinstance(value, str):
            shown, is_static = ex.show_expression(fluent, {}), name not in model.assigned
            more = Dial(shown, value, step, signs == {1}, set_to)
            if 1 in compared:
                yield _Rank.LIMIT if is_static else rank, -1 in compared, more
            elif name in lasting and is_static:
                yield _Rank.DURATION, False, more
            if -1 in compared and not is_static:
                less = Dial(shown, value, -step, signs == {-1}, set_to, value)
                yield _Rank.EXCESS, 1 in compared, less


def _last_place(model: Model) -> ex.Number:
    """The last decimal place that the problem's numbers use."""

    def fractions(part: object) -> Iterator[Fraction]:
        if isinstance(part, Fraction):
            yield part
        elif isinstance(part, list | tuple):
            yield from (number for each in part for number in fractions(each))

    parts = [*model.values.values(), *model.schemas.values(), *model.durative.values()]
    denominators = {n.denominator for n in fractions([parts, model.goal, model.constraints])}
    places = next((p for p in range(6) if all(10**p % d == 0 for d in denominators)), 6)
    return Fraction(1, 10**places) if places else 1


def _window_dials(model: Model, wanted: defaultdict[str, _Signs], epsilon: ex.Number) -> _Ranked:
    """A window may close later or open sooner, but keeps clear of the next change of its fact."""
    times = defaultdict[ex.Fact, list[ex.Number]](list)
    timed = [(t, atom) for t, effects in model.timed for e in effects for atom in e.literals]
    for time, atom in timed:
        times[atom[:2]].append(time)
    by_actions = replace(model, timed=[]).changing
    for time, atom in timed:
        signs, others = wanted[atom.predicate].all, times[atom[:2]]
        is_plain = atom.predicate not in by_actions and not model.constraints
        name, set_to = ex.show(atom, {}), partial(_with_time, atom, time)
        dial = Dial(name, time, epsilon, is_plain and signs in ({1}, {-1}), set_to, is_time=True)
        if (-1 if atom.positive else 1) in signs:
            room = min((t for t in others if t > time), default=inf) - time - epsilon
            yield _Rank.LATER, False, dial._replace(room=room)
        else:
            room = time - max((t for t in others if t < time), default=0) - epsilon
            yield _Rank.SOONER, False, dial._replace(step=-epsilon, room=room)


def _envelopes(model: Model) -> Iterator[str]:
    """The durative actions whose end undoes something that their start does."""
    for name, durative in model.durative.items():
        ended = {(a.predicate, not a.positive) for e in durative.end.effects for a in e.literals}
        if ended & written(model.schemas[name].effects):
            yield name


def _duration_dials(model: Model, epsilon: ex.Number) -> _Ranked:
    """A fixed duration becomes a range, so that one refutation covers all durations in it."""
    for name in _envelopes(model):
        for limit in model.durative[name].duration:
            if limit.operator != ">=" and isinstance(limit.right, ex.Number):
                shown, set_to = f"the longest duration of {name}", partial(_with_most, name, limit)
                yield _Rank.DURATION, True, Dial(shown, limit.right, epsilon, True, set_to)


def _with_value(fluent: ex.Fluent, model: Model, value: ex.Number) -> Model:
    if isinstance(kind := model.kinds.get(fluent.function), Integer) and value > kind.max:
        model = _with_max(fluent.function, model, int(value))
    return replace(model, values={**model.values, fluent: value})


def _with_max(name: str, model: Model, most: int) -> Model:
    kind = model.kinds[name]
    assert isinstance(kind, Integer)
    return replace(model, kinds={**model.kinds, name: kind._replace(max=most)})


def _with_most(name: str, limit: ex.Relation, model: Model, most: ex.Number) -> Model:
    limits = [each for each in model.durative[name].duration if each != limit]
    limits += [limit._replace(operator=">=")] if limit.operator == "=" else []
    limits.append(ex.Relation(ex.DURATION, "<=", most))
    changed = model.durative[name]._replace(duration=tuple(limits))
    return replace(model, durative={**model.durative, name: changed})


def _with_time(atom: ex.Atom, old: ex.Number, model: Model, new: ex.Number) -> Model:
    timed = defaultdict[ex.Number, list[Effect]](list)
    for time, effects in model.timed:
        for effect in effects:
            timed[new if (time, effect.literals) == (old, [atom]) else time].append(effect)
    return replace(model, timed=sorted(timed.items(), key=lambda pair: pair[0]))
