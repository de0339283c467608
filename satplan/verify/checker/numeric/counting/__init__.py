"""A proof by operator counting with numbers: no counts within the bounds meet the constraints."""

from typing import NamedTuple

from satplan.rows import Rows
from satplan.task.features import Feature
from satplan.verify.checker.audit import Audit, require, require_within
from satplan.verify.checker.bounds import Bounds
from satplan.verify.checker.branching import Disjunction, System, Tree
from satplan.verify.checker.counting.constraints import Constraints
from satplan.verify.checker.denial import NUMERIC_TASKS, Denial
from satplan.verify.checker.numeric.counting.equation import StateEquation
from satplan.verify.checker.numeric.counting.flows import Projection
from satplan.verify.checker.numeric.counting.orders import beyond
from satplan.verify.checker.numeric.counting.program import Program
from satplan.verify.checker.numeric.induction import NumericInvariants, Polynomials
from satplan.verify.checker.numeric.regions import Range, Region

MAX_CHECKPOINTS = 32
MAX_PROJECTIONS = 256


class Limits(NamedTuple):
    """Polynomials that are not negative along any plan, as no counts could make one so."""

    polynomials: Polynomials
    tree: Tree

    def ranges(self, equation: StateEquation, audit: Audit) -> list[Range]:
        if limits := self.polynomials.read(equation.task):
            self.tree.refute(Program(equation).breaking(limits), audit)
        return Region(equation.task, equation.reachable.ranges, limits).ranges


class Refinements(NamedTuple):
    """Witnesses of the constraints that bring counts of their own."""

    limits: Limits
    measure: int
    """By which travel is weighed."""
    fluents: Rows
    """Of each projection, as are the next two."""
    numbers: Rows
    travel: Rows
    checkpoints: Rows
    """Each an action, then some of its preconditions."""

    def program(self, bounds: Bounds, equation: StateEquation, audit: Audit) -> Program:
        task, program = equation.task, Program(equation)
        is_paired = self.fluents.height == self.numbers.height == self.travel.height
        require(is_paired, "the parts of the projections do not pair up")
        is_modest = self.fluents.height <= MAX_PROJECTIONS
        is_modest &= self.checkpoints.height <= MAX_CHECKPOINTS
        require(is_modest, "there are too many projections or checkpoints")
        require_within(self.fluents.items, 0, task.num_fluents, "a fluent of a projection")
        require_within(self.numbers.items, 0, len(task.numbers.variables), "a projected variable")
        weights = bounds.budget(task, self.measure)[0].tolist()
        ranges = self.limits.ranges(equation, audit)
        parts = self.fluents.lists(), self.numbers.lists(), self.travel.lists()
        for fluents, numbers, travel in zip(*parts, strict=True):
            within = {variable: ranges[variable] for variable in numbers}
            program.add_flow(Projection(equation, set(fluents), within, set(travel)), weights)
        program.add_invariants()
        program.add_goal()
        for row in self.checkpoints.lists():
            require(row and 0 <= row[0] < task.num_actions, "a checkpoint has no action")
            program.add_checkpoint(row[0], row[1:])
        program.add_bounds(bounds)
        return program


class NumericCounting(NamedTuple):
    invariants: NumericInvariants
    refinements: Refinements
    boolean: Constraints
    landmarks: Rows
    """Literals."""
    entrances: Rows
    """Each a projection, then some of its states."""
    supplies: Rows
    """Actions, with repeats, from which no plan can be made."""
    tree: Tree

    @property
    def supports(self) -> Feature:
        return NUMERIC_TASKS

    def verify(self, denial: Denial, audit: Audit) -> None:
        equation = StateEquation(denial, self.invariants.proved(denial.task, audit))
        program = self.refinements.program(denial.bounds, equation, audit)
        self.tree.refute(system := self.system(program, denial.bounds, audit), audit)
        audit.passed("constraints on counts re-derived from the task", sum(map(len, system)))

    def system(self, program: Program, bounds: Bounds, audit: Audit) -> System:
        require_within(self.landmarks.items, 0, 2 * program.task.num_facts, "a landmark's literal")
        require(self.entrances.sizes.all(), "a zone has no projection")
        cuts: list[Disjunction] = [*map(program.landmark, self.landmarks.lists())]
        cuts += [program.entrance(row[0], set(row[1:])) for row in self.entrances.lists()]
        cuts += [beyond(program.task, bounds, supply) for supply in self.supplies.lists()]
        rows = self.boolean.rows(program.equation.cases, audit)
        return System(program.rows + rows, program.disjunctions + cuts)
