"""Setting up a lifted search, running it in slices, and reading its plan."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from satplan import tuning
from satplan.analysis.relations import Relations, flattened
from satplan.model import expressions as ex
from satplan.model.calls import join_call
from satplan.model.schemas import Axiom, Model, Schema
from satplan.runtime import counters
from satplan.runtime.clock import perf_counter, spend
from satplan.runtime.heap import push
from satplan.runtime.native import reserve
from satplan.runtime.scheduler import Work
from satplan.search.lifted import machine as op
from satplan.search.lifted import width
from satplan.search.lifted.program import JoinProgram
from satplan.search.lifted.relaxation import RelaxedRules, new_relaxation
from satplan.search.lifted.store import add, new_store

NODE_ITEMS = 2**25
"""Of four bytes. A node takes at least eight."""


def literal_goals(model: Model) -> list[ex.Atom]:
    """The conjuncts of the goal that can be read off an action's effects."""
    atoms = [part for part in ex.conjuncts(model.goal) if isinstance(part, ex.Atom)]
    return [a for a in atoms if a.predicate in model.changing and a.predicate not in model.strata]


class LiftedSearch:
    """`in_order` takes the goals one at a time. `largest` is for `RelaxedRules`, or else 0."""

    def __init__(
        self, relations: Relations, goals: Sequence[ex.Atom], in_order: bool, largest: int
    ) -> None:
        self._model, self._goals, self._in_order = relations.model, goals, in_order
        self._program = JoinProgram(relations)
        self._relaxed = RelaxedRules(self._program, goals, largest) if largest else None
        self.is_advancing = False
        """Whether it has come nearer to the goal in the latter half of its work."""
        self.is_exhausted = False
        """Whether it has seen every state, rather than run out of room or of length."""

    def plans(self, longest: Callable[[], int]) -> Iterator[list[str] | None]:
        """Plans of at most `longest()` actions, which may fall, and None after each slice."""
        frontier = yield from self._set_up()
        call, registers = width.search.bind(frontier), frontier.registers
        outcome, budget = op.PAUSED, 256
        while outcome not in (op.EXHAUSTED, op.FULL):
            registers[width.PAUSE] = frontier.machine.counters[op.WORK] + budget
            registers[width.LONGEST] = longest()
            start, expanded = perf_counter(), int(registers[width.EXPANDED])
            before, outcome = frontier.machine.counters[op.WORK], call.run()
            counters["expansions"] += int(registers[width.EXPANDED]) - expanded
            work = frontier.machine.counters[op.WORK]
            spend(tuning.JOIN_STEP_SECONDS * int(work - before))
            self.is_advancing = bool(2 * registers[width.PROGRESS_AT] > work)
            if perf_counter() - start > tuning.SLICE / 4:
                budget = budget // 2 + 1
            elif outcome == op.PAUSED:
                budget *= 2
            yield self._plan_to(frontier, outcome) if outcome > 0 else None
        self.is_exhausted = outcome == op.EXHAUSTED and not registers[width.HAS_PRUNED]

    def _set_up(self) -> Work[width.Frontier]:
        model, program, relaxed = self._model, self._program, self._relaxed
        actions = len(program.code)
        for number, schema in enumerate(model.schemas.values()):
            with program.branch():
                self._add_action(number, schema)
            yield
        program.add(op.FAIL)
        strata = [
            self._add_axioms([a for a in model.axioms if model.strata[a.head.predicate] == level])
            for level in sorted({*model.strata.values()})
        ]
        strata.append(self._add_axioms(self._violations()))
        woken, targets = {}, []
        if relaxed is not None:
            yield from relaxed.build()
            woken = yield from relaxed.compile()
            targets = list(map(relaxed.target, self._goals))
        watched = program.numbers[";watched"]
        for name in model.changing & program.indexes.keys() - model.strata.keys():
            if len(model.init[name]) <= tuning.WATCHED_FACTS:
                program.indexes[name][watched] = 0
        machine, facts = program.load([*self._goals, *targets])
        entries = [woken.get(number, op.RESUME) for number in range(-1, len(program.numbers))]
        frontier = width.Frontier(
            machine=machine,
            actions=actions,
            strata=np.array(strata, np.int32),
            watched=watched,
            goals=facts[: len(self._goals)],
            goal_values=np.array([goal.positive for goal in self._goals], np.int32),
            targets=facts[len(self._goals) :],
            in_order=self._in_order,
            relaxation=new_relaxation(entries if woken else []),
            nodes=new_store(NODE_ITEMS),
            open=reserve(NODE_ITEMS // 4, np.int64),
            roles=machine.database.signatures.copy(),
            seen=reserve(2**21, np.uint16),
            derived=reserve(op.SCRATCH, np.int32),
            achieved=np.zeros(2 * width.MAX_HELP, np.int32),
            changes=reserve(op.SCRATCH, np.int32),
            features=np.zeros(2 * tuning.WATCHED_FACTS, np.int32),
            registers=np.zeros(width.NUM_REGISTERS, np.int64),
        )
        root = add(frontier.nodes, 1, width.ARGUMENTS)
        frontier.registers[width.CURRENT] = root
        push(frontier.open, 0, root)
        return frontier

    def _add_action(self, number: int, schema: Schema) -> None:
        program = self._program
        effects = [effect for effect in schema.effects if effect.literals]
        parts = [part for effect in effects for part in (effect.condition, *effect.literals)]
        needed = {term for part in parts for term in ex.terms_in(part)}
        program.satisfy(schema.parameters, schema.precondition, needed, is_action=True)
        for variables, condition, literals, *_ in effects:
            with program.branch():
                program.satisfy(variables, condition, {t for atom in literals for t in atom.terms})
                for atom in literals:
                    program.emit(atom, op.ADD if atom.positive else op.DELETE)
                    if self._relaxed and atom.positive:
                        for piece in self._relaxed.pieces(atom):
                            program.emit(piece, op.HINT)
        program.add(op.YIELD, number, 0, schema.parameters)

    def _add_axioms(self, axioms: list[Axiom]) -> int:
        program, entry = self._program, len(self._program.code)
        for head, parameters, body in axioms:
            with program.branch():
                program.satisfy(parameters, body, parameters.keys())
                program.emit(head, op.ADD)
                program.add(op.YIELD)
        program.add(op.FAIL)
        return entry

    def _violations(self) -> list[Axiom]:
        """Rules that derive a fact for each other conjunct of the goal, or instance, that fails."""
        literals, axioms = set(self._goals), []
        for number, part in enumerate(ex.conjuncts(self._model.goal)):
            if not (isinstance(part, ex.Atom) and part in literals):
                variables, parts = flattened(ex.negated(part))
                head = ex.Atom(f";violation {number}", tuple(variables))
                axioms.append(Axiom(head, variables, ex.junction(True, parts)))
        return axioms

    def _plan_to(self, frontier: width.Frontier, node: int) -> list[str]:
        nodes, code, plan = frontier.nodes.items, frontier.machine.code, []
        names = list(self._model.schemas)
        while nodes[node + width.PARENT]:
            action = nodes[node + width.ACTION]
            arguments = nodes[node + width.ARGUMENTS :][: code[action + op.COUNT]]
            objects = map(self._model.objects.__getitem__, arguments)
            plan.append(join_call([names[code[action + op.A]], *objects]))
            node = nodes[node + width.PARENT]
        return plan[::-1]
