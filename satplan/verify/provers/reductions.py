"""The planner's own simplification and mutexes, as reductions that the checker can follow."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from satplan.analysis.structure import Structure
from satplan.options import Objective
from satplan.rows import Ints, Rows
from satplan.runtime.bits import unpack
from satplan.strategies.evidence import Evidence
from satplan.task import Task
from satplan.task.features import Feature
from satplan.task.question import Question
from satplan.transforms import needed_for
from satplan.transforms.simplification import stages
from satplan.verify.checker.audit import Audit
from satplan.verify.checker.denial import Denial, Reduction
from satplan.verify.checker.invariants import Invariants
from satplan.verify.checker.reductions.mutexes import Mutexes
from satplan.verify.checker.reductions.restriction import Restriction
from satplan.verify.provers import Obligation

_AS_REQUIRED = re.compile("^the plan uses (.*)")
"""Other monitors differ between the planner and the checker, and so do their names."""


def reduce(
    denial: Denial, evidence: Evidence | None = None, is_relaxed: bool = False
) -> tuple[list[Reduction], Obligation]:
    """The obligation has the evidence if the strategies that left it had the task that results.

    `is_relaxed` says that no plan is left even with revisits and without a least length.
    """
    task, bounds = denial.task, denial.bounds
    objective = Objective.COST if bounds.max_steps is None else Objective.STEPS
    question = Question(bounds.min_length, no_revisit=bounds.no_revisit, objective=objective)
    question = Question(objective=objective) if is_relaxed else question
    counts_cost = bounds.max_cost is not None
    # With numbers for names, each stage tells what it kept.
    numbered = replace(task, fact_names=[*map(str, range(task.num_facts))])
    reductions: list[Reduction] = []
    actions, facts = _everything(task)
    for stage in (found := stages(numbered, needed_for(question), counts_cost)):
        kept = stage.origins, np.array([*map(int, stage.task.fact_names)], int)
        step = _restriction(denial.task, stage.task, not counts_cost)._replace(
            actions=actions.searchsorted(kept[0]), facts=facts.searchsorted(kept[1])
        )
        (actions, facts), structure = kept, stage.structure
        if stage is found[-1] and evidence and (same := _in_order_of(evidence, step, denial)):
            step, structure = same, evidence.structure
        elif stage is found[-1]:
            evidence = Evidence(structure, question)
        denial = step.apply(denial, Audit())
        reductions.append(step)
        for mutexes in _rounds(structure, denial.known):
            denial = replace(denial, known=denial.known | Invariants(denial.task, mutexes.pairs))
            reductions.append(mutexes)
    return reductions, Obligation(denial.task, denial.bounds, denial.known, evidence)


def _everything(task: Task) -> tuple[Ints, Ints]:
    return np.arange(task.num_actions), np.arange(task.num_facts)


def _restriction(task: Task, smaller: Task, ignores_cost: bool) -> Restriction:
    """With all actions and facts, and the variables of the smaller task."""
    names = ([each.name for each in one.numbers.variables] for one in (smaller, task))
    is_dropped = ignores_cost and Feature.VARIABLE_COSTS in task.features & ~smaller.features
    return Restriction(*_everything(task), _places(*names), is_dropped)


def _places(some: Sequence[str], names: Sequence[str]) -> Ints:
    place = {name: at for at, name in enumerate(names)}
    return np.array([place.get(name, -1) for name in some], int)


def _in_order_of(evidence: Evidence, step: Restriction, denial: Denial) -> Restriction | None:
    """The same restriction in the numbering of the strategies, if they had the same task."""
    task, theirs = denial.task, evidence.structure.task
    ordered = _restriction(task, theirs, bool(step.ignores_cost))._replace(
        actions=_places(theirs.action_names, task.action_names),
        facts=_places(
            [_AS_REQUIRED.sub(r"<used \1>", n) for n in theirs.fact_names], task.fact_names
        ),
    )
    pairs = zip(ordered[:3], step[:3], strict=True)
    if not all(np.array_equal(np.sort(one), other) for one, other in pairs):
        return None
    is_variable = Feature.VARIABLE_COSTS in task.features and not step.ignores_cost
    is_alike = is_variable == (Feature.VARIABLE_COSTS in theirs.features)
    return ordered if is_alike else None


def _rounds(structure: Structure, known: Invariants) -> Iterator[Mutexes]:
    """What each round of the h2 fixpoint adds."""
    task = structure.task
    found = (structure.boolean_structure if task.numbers else structure).along_plans
    if found is None:
        return
    literals = found.literals
    if task.numbers:
        literals = 2 * structure.boolean.fluents[literals >> 1] + (literals & 1)
    atom_of = np.full(2 * task.num_fluents, len(literals))
    atom_of[literals] = np.arange(len(literals))
    is_told = np.zeros((len(literals) + 1,) * 2, bool)
    one, other = atom_of[known.exclusions.owners], atom_of[known.exclusions.items]
    is_told[one, other] = is_told[other, one] = is_told[
        atom_of[literals ^ 1], atom_of[literals]
    ] = 1
    is_told = is_told[:-1, :-1]
    for turn, together in enumerate(found.rounds):
        apart = ~unpack(together, len(literals))
        one, other = np.nonzero(np.triu(apart & ~is_told))
        never, is_told = apart.diagonal(), is_told | apart
        is_news = (one == other) | ~(never[one] | never[other])
        if is_news.any():
            pairs = literals[one[is_news]], literals[other[is_news]]
            yield Mutexes(turn % 2, Rows.grouped(*pairs, 2 * task.num_fluents))
