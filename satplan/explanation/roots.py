"""From a goal that even the delete relaxation cannot reach, down to what nothing provides."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from satplan import tuning
from satplan.analysis.relaxation import RelaxedPlanningGraph, relax_comparisons
from satplan.explanation import MAX_ROOTS, Cause, Finding, Link, Root
from satplan.explanation.abduction import Abduction, Lack, Way
from satplan.explanation.amounts import Trend, trends
from satplan.explanation.missing import Regression, atom_named, movement, use
from satplan.model.calls import split_call
from satplan.model.expressions import Fluent
from satplan.model.schemas import Model
from satplan.rows import Rows
from satplan.task import State, Task


def of_roots(roots: list[Root]) -> Finding:
    facts = [root.condition for root in roots if root.cause in (Cause.MISSING, Cause.FORBIDDEN)]
    return {"roots": roots, "unachievable": facts}


def may_be_short(roots: list[Root]) -> bool:
    """Whether other numbers may help."""
    conditions = [link.condition for root in roots for link in (Link(root.condition), *root.chain)]
    return all(root.cause is Cause.NEVER for root in roots) or any(
        text.startswith(("(<", "(>", "(= ")) for text in conditions
    )


class Reach:
    """What the relaxation reaches, from the start or from the end of an attempt.

    An action makes each comparison that it may bring nearer.
    """

    def __init__(
        self,
        model: Model,
        task: Task,
        describe: Callable[[int], str],
        forbidden: Sequence[int] = (),
        never: Collection[int] = (),
        unknown: Collection[int] = (),
    ) -> None:
        """`never` has literals of comparisons that are false in every state, and `unknown` the
        facts of those that may be either."""
        self._model, self._task, self._describe = model, task, describe
        self._forbidden, self._unknown = forbidden, unknown
        relaxation = relax_comparisons(task, [f for f in task.numbers.by_fact if f not in unknown])
        singles = np.concatenate(
            [task.conditional.literals, 2 * task.rules.heads, [relaxation.goal]]
        )
        effects = (
            task.effects.beside(_favoured(task, never)) if task.numbers.effects else task.effects
        )
        makes = Rows.stacked(effects, Rows.sized(np.ones(len(singles)), singles))
        self._relaxation = relaxation._replace(makes=makes)  # also what nothing needs
        self._made_by = makes.transposed(relaxation.goal + 1)
        self._move_to(task.initial_state())

    def _move_to(self, state: State) -> None:
        task = self._task
        truth = np.zeros(task.num_facts, bool)
        truth[[*{*state}.difference(task.rules.heads.tolist()), *self._unknown]] = True
        self._graph = RelaxedPlanningGraph(self._relaxation, truth, self._forbidden)

    def lost_goals(self) -> list[int]:
        return self._unmet(self._relaxation.needs.height - 1)

    def _unmet(self, operator: int) -> list[int]:
        needs = self._relaxation.needs.row(operator)
        return needs[~self._graph.is_reached[needs]].tolist()  # type: ignore[no-any-return]

    def attempt(self) -> list[Root]:
        """Follow relaxed plans. If that leads to a dead end, say what makes it one."""
        task, states, after = self._task, [self._task.initial_state()], list[str]()
        while not (goals := self.lost_goals()):
            moves = ((a, task.successor(a, states[-1])) for a in self._helpful(states[-1]))
            action, state = next((move for move in moves if move[1] not in states), (0, None))
            if state is None or len(after) == tuning.LONGEST_ATTEMPT:
                return []
            states.append(state)
            after.append(task.action_names[action])
            self._move_to(state)
        lost = {self._describe(2 * fact) for state in states for fact in state - states[-1]}
        roots = [replace(root, after=after) for root in self.roots(goals[:1])]
        return [
            replace(r, cause=Cause.USED_UP)
            if r.cause is Cause.MISSING and r.condition in lost
            else r
            for r in roots
        ]

    def _helpful(self, state: State) -> Iterator[int]:
        """Go down from the goal by the earliest ways to the farthest needs, or else the nearest."""
        needs, layer = self._relaxation.needs, self._graph.atoms.layers.__getitem__
        for pick in (max, min):
            operator = needs.height - 1
            while unmet := [*filter(layer, needs.row(operator))]:
                operator = self._earliest_maker(pick(unmet, key=layer))
            action = int(self._relaxation.action_of[operator])
            if action < self._task.num_actions and self._task.is_applicable(action, state):
                yield action

    def _earliest_maker(self, lit: int) -> int:
        return int(min(self._made_by.row(lit), key=self._graph.operators.layers.__getitem__))

    def earliest_way(self, lit: int) -> tuple[Link, list[int]]:
        """To a literal that is reached, with what that way needs. The relaxation has no way to
        a negated derived fact, and leaves those out of the needs."""
        if not len(self._made_by.row(lit)):
            return Link(self._describe(lit)), []
        needs = self._relaxation.needs.row(operator := self._earliest_maker(lit))
        return self._link(lit, operator), needs[needs != self._relaxation.always].tolist()

    def roots(self, goals: list[int]) -> list[Root]:
        regression, lits, forbidden = self._regression(), dict[str, int](), dict[str, str | None]()

        def lack_of(lit: int) -> Lack:
            lits[(lack := self._lack(lit)).text] = lit
            return lack

        def ways_to(lack: Lack) -> list[Way]:
            ways: list[Way] = []
            for operator in self._nearest_makers(lits[lack.text]) if lack.text in lits else ():
                action = self._link(lits[lack.text], operator).action
                if not (unmet := self._unmet(operator)):
                    forbidden[lack.text] = action
                    return []
                ways.append((action, [*map(lack_of, unmet)]))
            if regression is None or (ways and self._forbidden):  # which is the likelier cause
                return ways
            return ways + regression.ways_to(lack)

        found: dict[str, Root] = {}
        for root in Abduction([*map(lack_of, goals[: tuning.GOALS_TRACED])], ways_to).roots():
            if root.condition in forbidden:
                root = replace(root, cause=Cause.FORBIDDEN, action=forbidden[root.condition])
            found.setdefault(root.condition, root)
            if len(found) == MAX_ROOTS:
                break
        return [*found.values()]

    def _nearest_makers(self, lit: int) -> list[int]:
        if self._model.kinds and lit >> 1 >= self._task.num_fluents:
            return []  # a model file's rules only do arithmetic that its author never wrote
        makers = self._made_by.row(lit).tolist()
        return sorted(makers, key=lambda maker: len(self._unmet(maker)))[: tuning.HINT_BEAM]

    def _link(self, lit: int, operator: int) -> Link:
        if (action := int(self._relaxation.action_of[operator])) == self._task.num_actions:
            return Link(self._describe(lit))
        name = re.sub(r";\w+", "", self._task.action_names[action])  # of a durative action's end
        return Link(self._describe(lit), name)

    def _regression(self) -> Regression | None:
        """For a grounder that drops the actions which can never apply."""
        if not self._model.is_pruned:
            return None
        names, reached = enumerate(self._task.fact_names), self._graph.is_reached.tolist()
        may_hold = {(name, not side): reached[2 * f + side] for f, name in names for side in (0, 1)}
        return Regression(self._model, may_hold)

    def _lack(self, lit: int) -> Lack:
        numbers, name = self._task.numbers, self._task.fact_names[lit >> 1]
        if (comparison := numbers.by_fact.get(lit >> 1)) is not None:
            wanted = trends(comparison.polynomial, not lit & 1)
            calls = [(split_call(numbers.variables[v].name), is_up) for v, is_up in wanted]
            moves = [movement(Fluent(f, (*at,)), is_up) for (f, *at), is_up in calls]
            return Lack(self._describe(lit), Cause.NEVER, moves)
        if required := re.fullmatch(r"the plan uses (\(.*\))", name):
            return Lack(name, Cause.NEVER, [use(split_call(required[1]))])
        is_atom = name.startswith("(") and split_call(name)[0] in self._model.arities
        cause = Cause.MISSING if lit >> 1 < self._task.num_fluents else Cause.NEVER
        parts = [atom_named(name, not lit & 1)] if is_atom else []
        return Lack(self._describe(lit), cause, parts)


def _favoured(task: Task, never: Collection[int]) -> Rows:
    """By action, the literals of comparisons that its effects may bring nearer."""
    served = defaultdict[Trend, list[int]](list)
    for fact, polynomial, _ in task.numbers.conditions:
        for lit in (lit for lit in (2 * fact, 2 * fact + 1) if lit not in never):
            for trend in trends(polynomial, not lit & 1):
                served[trend].append(lit)
    return Rows.of(
        sorted(
            {
                lit
                for variable, amount, _, divisor in effects
                for more in (True, False)
                if amount.variables or divisor.variables or (amount.constant > 0) == more
                for lit in served[variable, more]
            }
        )
        for effects in task.numbers.effects
    )
