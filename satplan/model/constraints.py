"""What constraints mean on the states of a plan, by PDDL3 (Gerevini et al. 2009)."""

from collections import defaultdict
from collections.abc import Iterable
from enum import Enum, auto

from satplan.model import expressions as ex
from satplan.model.schemas import Constraint, Model
from satplan.model.world import World


class Phase(Enum):
    """All that a constraint needs to know of the states so far."""

    AT_EASE = auto()
    OWING = auto()
    HOLDING = auto()
    OVER = auto()
    SETTLED = auto()
    BROKEN = auto()


class Tracker:
    """Follows a model's constraints. Seeing one state twice in a row changes nothing."""

    def __init__(self, model: Model) -> None:
        self._constraints = model.constraints
        self.phases = [
            Phase.OWING if each.kind == "sometime" else Phase.AT_EASE for each in model.constraints
        ]
        self._readers = defaultdict[object, list[int]](list)
        """By fact, or by a whole predicate or function. Those under None may read anything."""
        for index, (_, condition, other, _) in enumerate(model.constraints):
            both = ex.Junction(True, (condition, other))
            read: set[object] = {fluent.function for fluent in ex.fluents_in(both)}
            for name, terms, _ in ex.atoms_in(both):
                is_open = any(term[0] == "?" for term in terms)
                read.add(None if name in model.strata else name if is_open else (name, terms))
            for key in {None} if model.kinds else read:
                self._readers[key].append(index)

    def observe(self, world: World, changed: Iterable[ex.Fact] | None = None) -> Constraint | None:
        """The first constraint that this state breaks. If given, only these facts are new."""
        indices: Iterable[int] = range(len(self.phases))
        if changed is not None and self.phases:
            keys = {None, *(key for fact in changed for key in (fact, fact[0]))}
            indices = sorted({index for key in keys for index in self._readers.get(key, ())})
        for index in indices:
            self.phases[index] = _next_phase(self._constraints[index], self.phases[index], world)
            if self.phases[index] is Phase.BROKEN:
                return self._constraints[index]
        return None

    def observe_all(self, world: World) -> None:
        """Like `observe`, but it goes on past a broken constraint."""
        pairs = zip(self._constraints, self.phases, strict=True)
        self.phases = [_next_phase(constraint, phase, world) for constraint, phase in pairs]

    def reads(self, constraint: Constraint, fact: ex.Fact) -> bool:
        readers = (index for key in (fact, fact[0]) for index in self._readers.get(key, ()))
        return any(self._constraints[index] is constraint for index in readers)

    def unmet(self) -> list[Constraint]:
        """Those that the plan breaks if it ends here."""
        pairs = zip(self._constraints, self.phases, strict=True)
        return [constraint for constraint, phase in pairs if phase is Phase.OWING]


def _next_phase(constraint: Constraint, phase: Phase, world: World) -> Phase:
    if phase in (Phase.SETTLED, Phase.BROKEN):
        return phase
    match constraint.kind, world.holds(constraint.condition, {}):
        case ("always", False) | ("never", True) | ("sometime-before", True):
            return Phase.BROKEN
        case "sometime", True:
            return Phase.SETTLED
        case "at-most-once", True:
            return Phase.BROKEN if phase is Phase.OVER else Phase.HOLDING
        case "at-most-once", False if phase is Phase.HOLDING:
            return Phase.OVER
        case "sometime-before", False if world.holds(constraint.other, {}):
            return Phase.SETTLED
        case "sometime-after", _ if world.holds(constraint.other, {}):
            return Phase.AT_EASE
        case "sometime-after", True:
            return Phase.OWING
    return phase
