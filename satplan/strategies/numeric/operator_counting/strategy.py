"""Find the best counts, sequence them, and where that fails, add constraints that say why."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from math import ceil, floor, inf

import numpy as np

from satplan import tuning
from satplan.options import Objective
from satplan.runtime.scheduler import Work
from satplan.solvers.formula import TRUE
from satplan.solvers.solver import BeyondSolver
from satplan.strategies.job import Job
from satplan.strategies.numeric.operator_counting.constraints import ClassicalCuts, CountingProgram
from satplan.strategies.numeric.operator_counting.program import LinearRow, Optimum, Sum, negated
from satplan.strategies.numeric.operator_counting.projections import (
    FlowProjection,
    add_rates,
    find_projections,
)
from satplan.strategies.numeric.operator_counting.refutation import refute, relaxation
from satplan.strategies.numeric.operator_counting.sequencing import Sequencer
from satplan.strategies.numeric.refined import Refined
from satplan.strategies.operator_counting.cutting_planes import Stage
from satplan.task import MAX_TOTAL
from satplan.task.features import CLASSICAL, NUMERIC, Feature, supports
from satplan.transforms.strips import to_strips

_QUESTIONS = Feature.UPPER_BOUNDS | Feature.EXACT_LENGTH | Feature.NO_OBJECTIVE


@supports(CLASSICAL | NUMERIC | _QUESTIONS)
def operator_counting(job: Job) -> Iterator[None]:
    """Best where effects are constant, however long the plan and however many the states."""
    if job.task.is_goal(job.task.initial_state()):
        job.gap.offer_plan([])
    if job.task.num_actions <= tuning.COUNTED_ACTIONS and not job.gap.is_settled:
        with suppress(BeyondSolver):
            yield from _NumericCounting(job).run()


class _NumericCounting:
    def __init__(self, job: Job) -> None:
        task, question = job.task, job.question
        self._job, self._gap = job, job.gap
        self._program = CountingProgram(job.structure)
        self._sequencer = Sequencer(self._program, job.gap)
        by_cost = question.objective is Objective.COST and not task.numbers.cost_may_fall
        self._weights: list[int] = task.costs.tolist() if by_cost else [1] * task.num_actions
        self._is_measured = by_cost or question.objective is Objective.LENGTH
        """Whether the weights bound the objective. If not, they only keep plans short."""
        self._objective = self._program.weighted(self._weights)
        self._least = 0
        """No plan of interest weighs less."""
        self._cuts: ClassicalCuts | None = None
        self._flows: list[FlowProjection] = []
        self._spare_flows: list[FlowProjection] | None = None
        """Projections that are not in the program yet."""
        self._guesses = 0
        """Constraints that a plan may violate. After the first, nothing more is proved."""
        self._circles = 0
        self._retries = 0
        """How often CP-SAT has run out of time."""

    def run(self) -> Iterator[None]:
        gap, program = self._gap, self._program
        self._add_classical_cuts()
        yield from self._tighten_relaxation()
        program.add_landmarks()
        heaviest, misses = max(self._weights, default=0) + 1, 0
        span = 64 * heaviest
        while (
            self._guesses <= tuning.COUNTING_GUESSES and span < 16 * tuning.COUNTED_USES * heaviest
        ):
            yield
            if gap.is_settled or (gap.incumbent and not self._is_measured):
                return
            most = 2 * self._least + span
            if self._is_measured:
                most = min(most, ceil(gap.upper_bound) - 1)
            values, bound = yield from self._best_counts(
                most, min(most + span, tuning.COUNTED_USES)
            )
            if values is not None:
                yield from self._sequence_or_refine(values, self._weight(values) <= bound)
                continue
            misses += 1
            if misses == 1:
                yield from self._refute()
            elif bound == inf and not gap.is_settled:
                yield from self._refute_by_saturation()
            if bound == inf:
                span *= 16
            else:
                self._retries += 1

    def _weight(self, values: Sequence[int]) -> int:
        return sum(weight * values[variable] for variable, weight in self._objective.items())

    def _raise_bound(self, value: int) -> None:
        self._least = max(self._least, value)
        self._keep(self._least)
        if self._is_measured and self._least < MAX_TOTAL:
            self._gap.raise_bound(min(self._least, self._gap.upper_bound))

    def _keep(self, bound: float) -> None:
        if evidence := self._job.evidence:
            flows = [(sorted(f.pattern.fluents), f.ranges, sorted(f.travel)) for f in self._flows]
            tested = [[a, *self._program.tested_by(a)] for a in self._program.checkpoints]
            cuts = [*self._cuts.known.values()] if self._cuts else []
            evidence.keep(Refined(bound, flows, tested, cuts))

    def _bounds(self) -> list[LinearRow]:
        """The question's."""
        task, question = self._job.task, self._job.question
        length = self._program.weighted([1] * task.num_actions)
        rows = [LinearRow(length, question.min_length)] if question.min_length else []
        if question.max_length is not None:
            rows.append(LinearRow(negated(length), -question.max_length))
        if question.max_cost is not None and not task.numbers.cost_may_fall:
            cost = self._program.weighted(task.costs.tolist())
            rows.append(LinearRow(negated(cost), -floor(question.max_cost)))
        return rows

    def _add_classical_cuts(self) -> None:
        structure, weights = self._job.structure, np.array(self._weights, np.int64)
        if structure.task.num_fluents:
            strips = to_strips(structure.boolean.task, structure.boolean_structure, weights)
            if strips and strips.num_actions:
                self._cuts = ClassicalCuts(self._program, strips)

    def _tighten_relaxation(self) -> Iterator[None]:
        program = self._program
        lp, known = relaxation(program, ()), 0
        lp.minimise(*LinearRow(self._objective, 0).arrays)
        for _ in range(tuning.COUNTING_ROUNDS):
            for row in program.rows[known:]:
                if row.when == TRUE and abs(row.least) < MAX_TOTAL:
                    lp.add_linear(*row.arrays, row.least)
            known = len(program.rows)
            if (counts := (yield from lp.optimise())) is None:
                yield from self._refute()
                return
            self._raise_bound(lp.proved_bound())
            stages = [Stage.EACH_ROUND, Stage.STALLED]
            if not (self._cuts and self._cuts.separate(counts.tolist(), stages)):
                return

    def _refute(self) -> Iterator[None]:
        if not self._gap.is_settled and (
            yield from refute(self._program, self._program.goal_clauses)
        ):
            self._keep(inf)
            self._gap.declare_unsolvable()

    def _refute_by_saturation(self) -> Iterator[None]:
        """This sees all constraints, but drops a row once a count that helps it is large."""
        gap = self._gap
        if (
            not self._guesses
            and (yield from self._solve({}, self._bounds(), 1000, True)).bound == inf
        ):
            self._keep(inf)
            if self._job.question.is_bounded or gap.incumbent:
                gap.rule_out_better()
            else:
                gap.declare_unsolvable()

    def _solve(
        self, objective: Sum, rows: list[LinearRow], uses: int, saturates: bool = False
    ) -> Work[Optimum]:
        """Variables without a proved limit get `uses`, so a proof needs `saturates`."""
        limits = self._program.limits(rows)
        unlimited = [
            variable for variable, limit in enumerate(limits) if limit > tuning.COUNTED_USES
        ]
        for variable in unlimited:
            limits[variable] = uses
        return self._program.minimise(
            objective,
            rows,
            limits,
            unlimited if saturates else (),
            follows_lp=self._retries % 2 == 0,  # each way is much faster on some tasks
            max_deterministic_time=tuning.COUNTING_EFFORT * 2 ** min(self._retries, 20),
            stop_after_first_solution=not self._is_measured,
            linearization_level=1 + self._is_measured,
        )

    def _best_counts(self, most: int, uses: int) -> Work[Optimum]:
        """Among those that weigh at most `most`. What is proved on the way raises the bound."""
        program, objective = self._program, self._objective

        def up_to(weight: int) -> list[LinearRow]:
            lowest = LinearRow(objective, self._least)
            return [*self._bounds(), lowest, LinearRow(negated(objective), -weight)]

        values, bound = yield from self._solve(objective, up_to(most), uses)
        claim = int(max(min(bound, most + 1), 0))
        if claim > self._least and not self._guesses:
            if max(program.limits(up_to(most))) > tuning.COUNTED_USES:
                proof = yield from self._solve(objective, up_to(claim - 1), uses, True)
                claim = int(max(min(proof.bound, claim), 0))
            self._raise_bound(claim)
        if values is not None and not all(self._weights):
            fixed = [LinearRow({variable: 1}, values[variable]) for variable in objective]
            length = program.weighted(not weight for weight in self._weights)
            rows = up_to(self._weight(values)) + fixed
            values = (yield from self._solve(length, rows, uses)).values or values
        return Optimum(values, bound)

    def _sequence_or_refine(self, values: list[int], is_best: bool) -> Iterator[None]:
        program = self._program
        if not is_best and self._is_measured:
            self._retries += 1
        unused = yield from self._sequencer.greedily(values, self._flows)
        if unused is None:
            return
        landmarks, *tours = program.achievers
        by_layers = not self._is_measured and self._circles >= tuning.COUNTING_CIRCLES
        if landmarks.separate(values, by_layers):
            self._circles += 1
            self._guesses = max(self._guesses, by_layers)
            return
        is_refined = sum(achievers.separate(values) for achievers in tours) > 0
        is_refined |= bool(self._cuts and self._cuts.separate(values, list(Stage)))
        counts = [values[variable] for variable in program.counts.values()]
        is_refined |= yield from self._add_flows(counts)
        projections = [*self._flows, *(self._spare_flows or ())]
        for action in set(unused).difference(*(each.labels for each in projections)):
            is_refined |= program.add_checkpoint(action)
        if is_refined:
            return
        blocked = None
        if sum(counts) <= tuning.EXHAUSTED_LENGTH:
            blocked = yield from self._sequencer.exhaustively(counts, tuning.EXHAUSTED_NODES)
        if blocked is not None:
            program.clauses.append(
                [program.at_least(program.counts[a], counts[a] + 1) for a in sorted(blocked)]
            )
        elif self._spare_flows:
            yield from self._add_flows(None)
        elif not (yield from self._sequencer.by_patterns(counts, self._is_measured)):
            self._guesses += 1
            used = [(program.counts[a], count) for a, count in enumerate(counts) if count]
            program.clauses.append([-program.at_least(*each) for each in used])

    def _add_flows(self, counts: list[int] | None) -> Work[bool]:
        """Those that rule out these counts, as only they may be worth their size; or else all."""
        program, before = self._program, len(self._flows)
        if self._spare_flows is None:
            weights = self._path_weights()
            self._spare_flows = yield from find_projections(program, self._job.structure, weights)
        for projection in list(self._spare_flows):
            if counts is None or (yield from projection.rules_out(counts)):
                self._spare_flows.remove(projection)
                self._flows.append(projection)
                program.achievers.append(projection.add_flow(program, program.counts))
        if has_grown := len(self._flows) > before:
            add_rates(program, self._flows)
            yield from self._tighten_relaxation()
        return has_grown

    def _path_weights(self) -> list[int] | None:
        """The weights, if a plan that weighs less is within the question's bounds too."""
        question = self._job.question
        other_bound = (
            question.max_length if question.objective is Objective.COST else question.max_cost
        )
        is_safe = question.is_monotone and not self._job.task.numbers.cost_may_fall
        return self._weights if is_safe and other_bound is None else None
