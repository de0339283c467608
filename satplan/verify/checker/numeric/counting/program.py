"""Constraints that every plan meets, once each new count is given the meaning stated for it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import count

from satplan.task.numbers import COST
from satplan.task.polynomials import Polynomial
from satplan.verify.checker.audit import require
from satplan.verify.checker.bounds import Bounds
from satplan.verify.checker.branching import Disjunction, Inequality, System
from satplan.verify.checker.numeric.counting.equation import Demand, StateEquation, Values
from satplan.verify.checker.numeric.counting.flows import Leg, Projection
from satplan.verify.checker.numeric.regions import End, comparison

MAX_LEGS = 2**20
MAX_BEFORE = 2**9


def some(counts: Iterable[int]) -> Inequality:
    return Inequality(dict.fromkeys(counts, 1), 1)


def at_most(fewer: int, more: int) -> Inequality:
    return Inequality({fewer: -1, more: 1}, 0)


class Program:
    """Count i is that of action i. Further counts are numbered as they are needed."""

    def __init__(self, equation: StateEquation) -> None:
        self.equation, self.task = equation, equation.task
        self.rows: list[Inequality] = []
        self.disjunctions: list[Disjunction] = []
        self.flows: list[dict[int, Leg]] = []
        """For each projection, the leg that each count stands for."""
        self._new = count(self.task.num_actions)
        self._checkpoints: list[tuple[int, dict[int, int]]] = []
        self._by_state = defaultdict[int, list[dict[int, Values]]](list)
        """For an action, ways to split its count by the values in the state before it."""
        self._bodies = defaultdict[int, list[list[int]]](list)
        rules = self.task.rules
        for head, body in zip(rules.heads.tolist(), rules.bodies.lists(), strict=True):
            self._bodies[head].append(body)
        self._needed_by = self.task.preconditions.transposed(2 * self.task.num_facts)

    def row_for(self, demand: Demand) -> Inequality:
        """One that holds wherever the demand is met. If need be, a new count is its truth."""
        if not demand.boundless:
            return demand.row
        flag = some([next(self._new)])
        self.disjunctions.append([[flag.negation], [some(demand.boundless)], [demand.row]])
        return flag

    def add_invariants(self) -> None:
        self.rows += self.equation.truth_values()
        for polynomial, modulus, is_strict in self.equation.reachable.claims:
            if not modulus:
                self.rows.append(self.row_for(self._to_keep(polynomial, is_strict)))

    def breaking(self, limits: Sequence[Polynomial]) -> System:
        """What the counts up to a state meet, if one of the polynomials is negative there."""
        self.add_invariants()
        ways = [[self.row_for(self._to_keep(-limit, True))] for limit in limits]
        return System(self.rows, [*self.disjunctions, ways])

    def _to_keep(self, polynomial: Polynomial, is_strict: bool) -> Demand:
        return Demand.of(self._gains(polynomial), self.equation.lack(polynomial), is_strict)

    def _gains(self, polynomial: Polynomial) -> dict[int, End]:
        """An action whose effect varies is counted leg by leg, if a projection knows more."""
        gains, most_added = self.equation.gains(polynomial), self.equation.most_added
        for action in self.equation.varying(polynomial):
            for legs in self._by_state[action]:
                split = {leg: most_added(polynomial, action, at) for leg, at in legs.items()}
                if any(gain < gains[action] for gain in split.values()):
                    del gains[action]
                    gains |= split
                    break
        return gains

    def add_bounds(self, bounds: Bounds) -> None:
        """The last row is then the bound on the cost, if there is one, or else on the length."""
        actions = range(self.task.num_actions)
        self.rows.append(Inequality(dict.fromkeys(actions, 1), bounds.min_length))
        if bounds.max_length is not None:
            self.rows.append(Inequality(dict.fromkeys(actions, -1), -bounds.max_length))
        if bounds.max_cost is not None:
            gains = self._gains(-Polynomial.variable(COST))
            for action, cost in enumerate(self.task.costs.tolist()):
                gains[action] = gain if isinstance(gain := gains[action], float) else gain - cost
            demand = Demand.of(gains, -bounds.max_cost, bounds.is_strict)
            self.rows.append(self.row_for(demand))

    def add_goal(self) -> None:
        def demand(lit: int) -> Demand:
            is_compared = lit >> 1 in self.task.numbers.by_fact
            return self._to_keep(*comparison(self.task, lit)) if is_compared else plain(lit)

        plain = self.equation.demand
        self.rows += self._rows_for(self.task.goal.tolist(), demand, True)

    def _rows_for(
        self, literals: list[int], demand: Callable[[int], Demand], is_sure: bool
    ) -> list[Inequality]:
        """That they hold in one state. A derived literal gets a count, which is its truth there."""
        rows: dict[int, Inequality] = {}
        derived: list[int] = []

        def holds(lit: int) -> Inequality:
            if lit not in rows:
                is_derived = lit >> 1 in self._bodies
                rows[lit] = some([next(self._new)]) if is_derived else self.row_for(demand(lit))
                derived.extend([lit] * is_derived)
            return rows[lit]

        required = [*map(holds, literals)]
        for lit in derived:
            unless = [] if is_sure and lit in literals else [[rows[lit].negation]]
            bodies = self._bodies[lit >> 1]
            if lit & 1:
                self.disjunctions += [unless + [[holds(p ^ 1)] for p in body] for body in bodies]
            else:
                self.disjunctions.append(unless + [[*map(holds, body)] for body in bodies])
        return required

    def add_checkpoint(self, action: int, literals: list[int]) -> None:
        """New counts are of the other actions before its first use, or 0 if there is none."""
        is_needed = set(literals) <= set(self.task.preconditions.row(action).tolist())
        require(is_needed, "a checkpoint has a condition that its action lacks")
        before = defaultdict[int, int](lambda: next(self._new))

        def demand(lit: int) -> Demand:
            (gains, least), boundless = self.equation.demand(lit)
            row = Inequality({before[a]: gain for a, gain in gains.items() if a != action}, least)
            return Demand(row, [before[a] for a in boundless])

        unused = [some([action]).negation]
        self.disjunctions.append([unused, self._rows_for(literals, demand, False)])
        require(len(before) <= MAX_BEFORE, "a checkpoint counts too many actions")
        self.rows += [at_most(part, whole) for whole, part in before.items()]
        for other, theirs in self._checkpoints:
            if shared := [(before[a], theirs[a]) for a in sorted(before.keys() & theirs.keys())]:
                orders = [at_most(a, b) for a, b in shared], [at_most(b, a) for a, b in shared]
                self.disjunctions.append([unused, [some([other]).negation], *orders])
        self._checkpoints.append((action, before))

    def add_flow(self, projection: Projection, weights: Sequence[int]) -> None:
        """A new count says how often the plan takes a leg."""
        self.flows.append(legs := {next(self._new): leg for leg in projection.legs(weights)})
        require(sum(map(len, self.flows)) <= MAX_LEGS, "the projections have too many legs")
        balances = defaultdict[int | None, dict[int, int]](dict, {0: {}})
        uses: dict[object, dict[int, Values]] = defaultdict(dict)
        for number, (source, _, stop, move, target) in legs.items():
            if source != target:
                balances[source][number], balances[target][number] = 1, -1
            uses[move][number] = projection.values[stop]
        for state, row in balances.items():
            self._add_equation(row, (state == 0) - (state is None))
        travel = {number: -leg.weight for number, leg in legs.items() if leg.weight}
        for move, actions in projection.actions.items():
            if move.is_travel:
                travel |= {action: weights[action] for action in actions}
                continue
            self._add_equation(dict.fromkeys(actions, 1) | dict.fromkeys(uses[move], -1), 0)
            if move.reader is not None:
                self._by_state[move.reader].append(uses[move])
        self.rows.append(Inequality(travel, 0))

    def _add_equation(self, weights: dict[int, int], total: int) -> None:
        self.rows += Inequality(weights, total), Inequality(weights, total + 1).negation

    def entrance(self, flow: int, states: set[int]) -> Disjunction:
        """A path leaves these states, none of which is the start, only if it has entered them."""
        require(flow < len(self.flows) and 0 not in states, "a zone of a projection is not one")
        legs = self.flows[flow].items()
        inside = some(number for number, leg in legs if leg.source in states)
        entering = (n for n, leg in legs if leg.source not in states and leg.target in states)
        return [[inside.negation], [some(entering)]]

    def landmark(self, literals: list[int]) -> Disjunction:
        """If any of these is needed, the first to hold is achieved by actions that need none."""
        waiting = {action for lit in literals for action in self._needed_by.row(lit).tolist()}
        enough, ways = set[int](), []
        for lit in literals:
            (gains, least), boundless = self.equation.demand(lit)
            require(least > 0, "a landmark may hold at the start")
            gains = {**gains, **dict.fromkeys(boundless, least)}
            gains = {a: gain for a, gain in gains.items() if gain > 0 and a not in waiting}
            enough.update(a for a, gain in gains.items() if gain >= least)
            if partial := {a: gain for a, gain in gains.items() if gain < least}:
                ways.append([Inequality(partial, least)])
        unneeded = [[some(waiting).negation]] * set(literals).isdisjoint(self.task.goal.tolist())
        return [*unneeded, *[[some(enough)]] * bool(enough), *ways]
