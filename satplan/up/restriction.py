"""A temporal model whose plans by PDDL 2.1 are all plans to unified-planning as well.

The library forbids two events to set one fact at once, even to the same value, and by default an
action to overlap itself. Its timed goals and invariants become hidden facts that the goal needs.
"""

from collections import defaultdict
from dataclasses import replace

from satplan.model import expressions as ex
from satplan.model.editing import change_events, declare, editable, extended, setting, written
from satplan.model.schemas import Effect, Model, Schema
from satplan.up.timing import Window
from satplan.up.translation import Translation


class Restriction:
    def __init__(self, translation: Translation, model: Model) -> None:
        self._model = editable(model)
        self._timed = defaultdict(list, {time: [*effects] for time, effects in model.timed})
        change_events(self._model, _reading_its_writes)
        for name in () if translation.source.self_overlapping else model.durative:
            if model.fixed_duration(name) != 0:
                self._lock(name)
        for window in translation.windows:
            self._watch(window)
        if not self._timed and not model.durative:  # something must make the model temporal
            self._timed[0].append(setting(declare(self._model, "begun")))

    def model(self) -> Model:
        return replace(self._model, timed=sorted(self._timed.items()))

    def separate_all_events(self) -> None:
        """From each other, from the times that the problem names, and from time 0."""
        tick = declare(self._model, "tick")
        change_events(
            self._model, lambda event: extended(event, [], [_reading(tick), setting(tick)])
        )
        for time in {0, *self._timed}:
            self._timed[time].append(setting(tick))

    def _lock(self, name: str) -> None:
        model, start, durative = self._model, self._model.schemas[name], self._model.durative[name]
        busy = declare(model, "busy", start.parameters)
        idle = busy._replace(positive=False)
        model.schemas[name] = extended(start, [idle], [setting(busy)])
        model.durative[name] = durative._replace(end=extended(durative.end, [], [setting(idle)]))

    def _watch(self, window: Window) -> None:
        """A state in the window is tested by whatever ends it: an event, or the window's end."""
        condition, start, end, is_closed = window
        read = {atom.predicate for atom in ex.atoms_in(condition)}
        read |= {fluent.function for fluent in ex.fluents_in(condition)}

        def matters(effects: list[Effect]) -> bool:
            return not read.isdisjoint(name for name, _ in written(effects))

        tests = {start} if is_closed else set()
        if end is None or start < end:
            inside = [t for t in self._timed if start < t and (end is None or t < end)]
            tests |= {time for time in inside if matters(self._timed[time])}
            guard = condition
            if window[1:] != (0, None, True):
                is_open = declare(self._model, "open")
                guard = ex.junction(False, [is_shut := is_open._replace(positive=False), condition])
                self._timed[start].append(setting(is_open))
                if end is not None:
                    self._timed[end].append(setting(is_shut))
                    tests.add(end)
            elif not matters(self._timed.get(0, [])):
                tests.remove(0)
            change_events(
                self._model, lambda e: extended(e, [guard], []) if matters(e.effects) else e
            )
        goals = [self._model.goal, condition] if end is None else [self._model.goal]
        for time in sorted(tests):
            goals.append(met := declare(self._model, "met"))
            self._timed[time].append(setting(met, condition))
        self._model.goal = ex.junction(True, goals)


def _reading_its_writes(event: Schema) -> Schema:
    """Two events that set one fact then interfere."""
    read = {part[:2] for part in ex.conjuncts(event.precondition) if isinstance(part, ex.Atom)}
    readings = [
        _reading(atom._replace(positive=True))._replace(variables=effect.variables)
        for effect in event.effects
        for atom in effect.literals
        if atom[:2] not in read
    ]
    return extended(event, [], readings)


def _reading(atom: ex.Atom) -> Effect:
    return Effect({}, atom, [], [])
