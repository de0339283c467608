"""Compiling a task's constraints into monitors, preconditions and effects. Actions stay whole.

A constraint is a few *triggers*. Each action that can make a trigger's formula true tests it,
regressed through its own effects, as in TCORE (Bonassi et al. 2021). Mostly that leaves a plain
precondition or effect. Numbers and recursive rules are not regressed: there the test is *late*,
made by the next action that can change the formula, or else by the goal.
"""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.analysis import mutexes
from satplan.rows import Ints, Rows
from satplan.task import ConditionalEffects, Rules, Task, literal
from satplan.task.constraints import (
    FAILS,
    HOLDS,
    Gate,
    GroundConstraint,
    GroundFormula,
    gate,
    inputs,
    is_met,
    literals_in,
    rewritten,
)
from satplan.task.features import CLASSICAL, NUMERIC, Feature
from satplan.task.interference import supports_of, written
from satplan.task.renumbering import with_monitors
from satplan.transforms import Keeps, Transformed, transformation


class _Trigger(NamedTuple):
    """In a state that meets `formula`, if `given` held in the one before, it `sets` a monitor."""

    formula: GroundFormula
    given: GroundFormula = HOLDS
    sets: int | None = None
    """A literal. None rules the state out."""


class _TooIntricate(Exception):
    """The formula is not worth regressing, or cannot be."""


@transformation(Keeps.ALL, CLASSICAL | NUMERIC | Feature.CONSTRAINTS)
def enforce(source: Transformed, by_steps: bool = False, may_drop: bool = True) -> Transformed:
    """The plans that keep to the constraints.

    With `by_steps`, two actions that may change what one constraint reads never share a step.
    Unless it `may_drop`, an action that is ruled out stays, with a precondition that never holds.
    """
    if not source.task.constraints:
        return source
    compiler = _Compiler(source.task)
    for constraint in source.task.constraints:
        compiler.add(constraint)
        if by_steps:
            compiler.keep_apart(constraint)
    task = compiler.compiled()
    needs = task.preconditions
    is_dead = needs.count_where(needs.with_items(needs.items ^ 1).within(needs)) > 0
    is_dead[compiler.banned] = True
    if may_drop or not is_dead.any():
        return Transformed(task, source.origins).restricted(~is_dead)
    task, never = with_monitors(task, ["<ruled out>"]), literal(task.num_fluents)
    needs = task.preconditions.where(~is_dead[needs.owners]).beside(Rows.marked(is_dead, never))
    return Transformed(replace(task, preconditions=needs), source.origins)


class _Compiler:
    """New facts are numbered after all the old ones, until `compiled` puts them in their places."""

    def __init__(self, task: Task) -> None:
        self._task, self._start = task, task.initial_state()
        self._names: list[str] = []
        self._derived: dict[Gate, int] = {}
        self._rules: list[tuple[int, list[int]]] = []
        self._initial: list[int] = []
        self._goal: list[int] = []
        self._regressed: list[_Trigger] = []
        self._needs: list[tuple[Ints, list[int]]] = []
        self._effects: list[tuple[Ints, list[int], int]] = []
        """In these two, each entry goes to all of its actions."""
        self.banned: list[int] = []
        read = sorted({lit & ~1 for each in task.constraints for lit in each.literals})
        self._supports = dict(zip(read, supports_of(task, read).lists(), strict=True))
        self._writers = written(task).transposed(2 * (task.num_facts + len(task.numbers.variables)))
        self._rules_of = task.rules.heads.argsort(kind="stable")
        self._unfolded = cache(self._unfold)

    def add(self, constraint: GroundConstraint) -> None:
        kind, condition, *_ = constraint
        if kind not in ("always", "never"):
            self._watch(constraint)
            return
        for case in inputs(False, _negated(condition) if kind == "always" else condition):
            self._watch(constraint._replace(kind="never", condition=case))

    def keep_apart(self, constraint: GroundConstraint) -> None:
        """By a monitor that they all read and may clear, and that is never set."""
        turn = self._new_fact("<step monitor>")
        self._effects.append((self._touching(constraint), [turn], turn ^ 1))

    def _watch(self, constraint: GroundConstraint) -> None:
        kind, condition, other, name = constraint
        is_first_met = is_met(condition, self._start)
        if kind == "sometime" and is_first_met:
            return
        if kind == "sometime-before" and is_met(other, self._start) and not is_first_met:
            return
        touching, is_late = self._touching(constraint), True
        with suppress(_TooIntricate):
            both = [rewritten(part, self._unfolded) for part in (condition, other)]
            if len(touching) * _size(Gate(True, (*both,))) <= tuning.REGRESSED_LITERALS:
                (condition, other), is_late = both, False
        triggers, goal = self._triggers(kind, condition, other, name, is_late)
        for formula, given, sets in triggers:
            if is_met(formula, self._start) and is_met(given, self._start):
                if sets is None:
                    self._goal.append(self._new_fact(f"<the start keeps to {name}>"))
                elif not sets & 1:
                    self._initial.append(sets)
            if not is_late:
                self._regressed += (_Trigger(c, given, sets) for c in inputs(False, formula))
                continue
            self._fire(touching, fires := gate(True, [formula, given]), sets)
            if sets is None:
                self._goal += self._literals(_negated(fires))
        self._goal += self._literals(goal)

    def _triggers(
        self, kind: str, now: GroundFormula, other: GroundFormula, name: object, is_late: bool
    ) -> tuple[list[_Trigger], GroundFormula]:
        """And what the goal needs. No trigger acts a second time while its formula stays true."""
        if kind == "never":
            return [_Trigger(now)], HOLDS
        mark = self._new_fact(f"<monitor of {name}>")
        if kind == "sometime":
            return [_Trigger(now, sets=mark)], gate(False, [mark, now]) if is_late else mark
        if kind == "sometime-before":
            return [_Trigger(now, mark ^ 1), _Trigger(other, sets=mark)], HOLDS
        if kind == "sometime-after":
            opens = gate(True, [now, _negated(other)])
            at_last = gate(False, [other, gate(True, [mark ^ 1, _negated(now)])])
            triggers = [_Trigger(opens, sets=mark), _Trigger(other, sets=mark ^ 1)]
            return triggers, at_last if is_late else mark ^ 1
        has_held = self._new_fact(f"<second monitor of {name}>") if is_late else None
        triggers = [_Trigger(_negated(now), now if has_held is None else has_held, mark)]
        return [*triggers, _Trigger(now, mark), *[_Trigger(now, sets=has_held)] * is_late], HOLDS

    def _touching(self, constraint: GroundConstraint) -> Ints:
        """The actions that may change what it reads."""
        read = {part | 1 for lit in constraint.literals for part in self._supports[lit & ~1]}
        starts, items = self._writers
        writers = (items[starts[lit - 1] : starts[lit + 1]] for lit in read)
        return np.unique(np.concatenate([items[:0], *writers]))

    def _unfold(self, lit: int, depth: int = 0) -> GroundFormula:
        """In terms of fluents."""
        task = self._task
        if lit >> 1 < task.num_fluents:
            return lit
        if lit >> 1 in task.numbers.by_fact or depth > tuning.RULE_DEPTH:
            raise _TooIntricate
        first, end = task.rules.heads.searchsorted(
            [lit >> 1, (lit >> 1) + 1], sorter=self._rules_of
        )
        bodies = task.rules.bodies.take(self._rules_of[first:end]).lists()
        whole = gate(False, (gate(True, (self._unfolded(p, depth + 1) for p in b)) for b in bodies))
        if _size(whole) > tuning.UNFOLDED_LITERALS:
            raise _TooIntricate
        return _negated(whole) if lit & 1 else whole

    def _regress_all(self) -> None:
        """Once for each class of actions that need and set the same, of all that is read here."""
        task, readers = self._task, defaultdict[int, list[int]](list)
        is_read = np.zeros(2 * task.num_facts, bool)
        for index, trigger in enumerate(self._regressed):
            for lit in set(literals_in(trigger.formula)):
                readers[lit].append(index)
                is_read[[lit, lit ^ 1]] = True
        writes = task.possible_effects
        actions = np.flatnonzero(writes.count_where(np.isin(writes.items, list(readers))))
        needs, sure = self._known(actions), task.effects.take(actions)
        owners, conditions, literals = task.conditional
        chosen = np.flatnonzero(is_read[literals])
        unsure = defaultdict(list)
        for owner, row, lit in zip(
            owners[chosen].tolist(),
            conditions.take(chosen).lists(),
            literals[chosen].tolist(),
            strict=True,
        ):
            unsure[owner].append((lit, gate(True, row)))
        classes = defaultdict(list)
        tables = (rows.where(is_read[rows.items]).lists() for rows in (needs, sure))
        for action, known, row in zip(actions.tolist(), *tables, strict=True):
            effects = (*((lit, HOLDS) for lit in row), *unsure.get(action, ()))
            classes[frozenset(known), effects].append(action)
        for (before, effects), members in classes.items():
            regression, group = _Regression(before, effects), np.array(members)
            for index in sorted({i for lit, _ in effects for i in readers.get(lit, ())}):
                formula, given, sets = self._regressed[index]
                fires = [rewritten(formula, regression.after), rewritten(given, regression.before)]
                self._fire(group, gate(True, fires), sets)

    def _known(self, actions: Ints) -> Rows:
        """What holds before each. Mutexes often settle whether it makes an `exists` false."""
        task = self._task.unconstrained
        needs = task.preconditions.take(actions)
        compound = (t.formula for t in self._regressed if t.sets is not None)
        facts = {
            lit >> 1 for each in compound if isinstance(each, Gate) for lit in literals_in(each)
        }
        if not facts or task.numbers or mutexes.work(task) > tuning.CHEAP_MUTEX_WORK:
            return needs
        if (found := mutexes.find_mutexes(task)) is None:
            return needs
        columns = np.array(sorted(facts))
        atoms, places = np.nonzero(~found.matrix()[columns].T)
        excluded = Rows.grouped(found.literals[atoms], 2 * columns[places] + 1, 2 * task.num_facts)
        implied = excluded.take(needs.items)
        return needs.beside(Rows(implied.starts[needs.starts], implied.items))

    def _fire(self, actions: Ints, when: GroundFormula, sets: int | None) -> None:
        if sets is not None:
            self._effects += (
                (actions, self._literals(c), sets) for c in inputs(False, _tidied(when))
            )
        elif when == HOLDS:
            self.banned += actions.tolist()
        else:
            self._needs.append((actions, self._literals(_tidied(_negated(when)))))

    def _literals(self, formula: GroundFormula) -> list[int]:
        """Whose conjunction it is."""
        return [p if isinstance(p, int) else self._derive(p) for p in inputs(True, formula)]

    def _derive(self, disjunction: Gate) -> int:
        if disjunction not in self._derived:
            head = self._derived[disjunction] = self._new_fact(f"<case {len(self._derived)}>")
            self._rules += [(head, self._literals(case)) for case in disjunction.parts]
        return self._derived[disjunction]

    def _new_fact(self, name: str) -> int:
        self._names.append(name)
        return literal(self._task.num_facts + len(self._names) - 1)

    def compiled(self) -> Task:
        self._regress_all()
        old, size = self._task, self._task.num_actions
        ranks = np.repeat(
            [0, 2, 1], [old.num_fluents, old.num_facts - old.num_fluents, len(self._names)]
        )
        ranks[[head >> 1 for head in self._derived.values()]] = 3
        places = 2 * ranks.argsort(kind="stable").argsort()
        new = np.column_stack([places, places + 1]).ravel().astype(np.int32)
        monitors, derived = (
            [
                name
                for name, rank in zip(self._names, ranks[old.num_facts :], strict=True)
                if rank == r
            ]
            for r in (1, 3)
        )
        task = with_monitors(old.unconstrained, monitors)

        def spread(entries: list[tuple[Ints, list[int]]]) -> tuple[Ints, Ints, Rows]:
            """For each action of each entry: the entry's number, the action and the literals."""
            groups, rows = [each[0] for each in entries], Rows.of(each[1] for each in entries)
            which = np.arange(len(groups)).repeat([len(group) for group in groups])
            actions = np.concatenate([which[:0], *groups]).astype(np.int32)
            return which, actions, rows.with_items(new[rows.items]).take(which)

        def extended(rows: Rows, entries: list[tuple[Ints, list[int]]]) -> Rows:
            _, actions, more = spread(entries)
            return rows.beside(Rows.grouped(actions[more.owners], more.items, size)).distinct()

        unsure = [each for each in self._effects if each[1]]
        which, actions, conditions = spread([each[:2] for each in unsure])
        owners = np.append(task.conditional.actions, actions)
        literals = np.append(task.conditional.literals, new[[each[2] for each in unsure]][which])
        conditions = Rows.stacked(task.conditional.conditions, conditions)
        order = owners.argsort(kind="stable")
        heads, bodies, strata = task.rules
        cases = Rows.of(body for _, body in self._rules)
        initial = task.initial.copy()
        initial[new[self._initial] >> 1] = True
        return replace(
            task,
            fact_names=[*task.fact_names, *derived],
            initial=initial,
            goal=np.array([*dict.fromkeys([*task.goal, *new[self._goal]])], np.int32),
            preconditions=extended(task.preconditions, self._needs),
            effects=extended(task.effects, [(a, [lit]) for a, c, lit in self._effects if not c]),
            conditional=ConditionalEffects(owners[order], conditions.take(order), literals[order]),
            rules=Rules(
                np.append(heads, new[[head for head, _ in self._rules]] >> 1),
                Rows.stacked(bodies, cases.with_items(new[cases.items])),
                np.append(strata, np.full(cases.height, strata.max(initial=-1) + 1, np.int32)),
            ),
        )


class _Regression:
    """Of literals, through actions with this much known before them and these effects."""

    def __init__(self, known: frozenset[int], effects: Iterable[tuple[int, GroundFormula]]) -> None:
        self._known, self._ways = known, dict[int, GroundFormula]()
        for lit, condition in effects:
            self._ways[lit] = gate(False, [self._ways.get(lit, FAILS), condition])

    def before(self, lit: int) -> GroundFormula:
        return HOLDS if lit in self._known else FAILS if lit ^ 1 in self._known else lit

    def after(self, lit: int) -> GroundFormula:
        if lit not in self._ways and lit ^ 1 not in self._ways:
            return self.before(lit)
        if self._ways.get(lit & ~1) == HOLDS:
            return FAILS if lit & 1 else HOLDS
        stays = gate(True, [self.before(lit & ~1), _negated(self._ways.get(lit | 1, FAILS))])
        is_true = gate(False, [self._ways.get(lit & ~1, FAILS), stays])  # an add wins
        return _negated(is_true) if lit & 1 else is_true


def _negated(formula: GroundFormula) -> GroundFormula:
    if isinstance(formula, int):
        return formula ^ 1
    return Gate(not formula.needs_all, tuple(map(_negated, formula.parts)))


def _tidied(formula: GroundFormula) -> GroundFormula:
    """The literals of a conjunction hold within its other parts."""
    if len(parts := inputs(True, formula)) < 2:
        return formula
    units = _Regression(frozenset(part for part in parts if isinstance(part, int)), ())
    return gate(True, (p if isinstance(p, int) else rewritten(p, units.before) for p in parts))


def _size(formula: GroundFormula) -> int:
    return sum(1 for _ in literals_in(formula))
