"""Model files as PDDL that other planners read, with the same plans."""

import re
from collections.abc import Iterable

from satplan.model.calls import join_call
from satplan.model.expressions import Atom, conjuncts, show
from satplan.model.schemas import Model
from satplan.problem import Problem

HEADER = "; Written by satplan export.\n"

_KEYWORDS = """and or not imply exists forall when either object number define domain problem at
    over start end all always sometime within preference increase decrease assign scale-up
    scale-down minimize maximize total-cost total-time undefined block place on clear move"""
_RESERVED = frozenset(_KEYWORDS.split())

_BLOCKS_DOMAIN = """\
(define (domain blocks)
  (:requirements :strips :typing :equality :negative-preconditions)
  (:types place - object block - place)
  (:constants table - place)
  (:predicates (on ?block - block ?support - place) (clear ?place - place))
  ; The table stays clear, because an add wins over a delete.
  (:action move
    :parameters (?block - block ?from ?to - place)
    :precondition (and (on ?block ?from) (clear ?block) (clear ?to)
                       (not (= ?block ?from)) (not (= ?block ?to)) (not (= ?from ?to)))
    :effect (and (on ?block ?to) (not (on ?block ?from))
                 (clear ?from) (not (clear ?to)) (clear table))))
"""


def as_pddl(problem: Problem) -> tuple[str, str]:
    """The text of a domain and of a problem."""
    (name,) = legal_names([problem.name])
    texts = _blocks(problem.model, name) if problem.kind == "blocks" else _ground(problem, name)
    return HEADER + texts[0], HEADER + texts[1]


def legal_names(names: Iterable[str]) -> list[str]:
    """Distinct names that every PDDL reader takes, each as near to its original as it can be."""
    taken: dict[str, None] = {}
    repeats: dict[str, int] = {}
    for name in names:
        stem = re.sub(r"[^a-z0-9_-]+", "-", name.lower()).strip("-")
        if not stem[:1].isalpha() or stem in _RESERVED:
            stem = f"x-{stem}".rstrip("-")
        legal = stem
        while legal in taken:
            repeats[stem] = repeats.get(stem, 1) + 1
            legal = f"{stem}-{repeats[stem]}"
        taken[legal] = None
    return list(taken)


def _blocks(model: Model, name: str) -> tuple[str, str]:
    legal = dict(zip(model.objects, legal_names(model.objects), strict=True))
    objects = _section(":objects", [f"{legal[block]} - block" for block in model.members["block",]])
    init = [show(Atom(p, row), legal) for p, rows in model.init.items() for row in sorted(rows)]
    goal = [show(part, legal) for part in conjuncts(model.goal)]
    return _BLOCKS_DOMAIN, _problem(name, "blocks", objects, init, goal, "")


def _ground(problem: Problem, name: str) -> tuple[str, str]:
    """One predicate for each fact of the task, and one action for each of its actions."""
    task = problem.task
    names = legal_names([*task.action_names, *task.fact_names])
    action_names, facts = names[: task.num_actions], [f"({n})" for n in names[task.num_actions :]]
    literals = [text for fact in facts for text in (fact, f"(not {fact})")]

    def conjunction(row: list[int], *more: str) -> str:
        return join_call(["and", *(literals[lit] for lit in row), *more])

    requirements = [":strips", ":negative-preconditions", ":action-costs"]
    requirements += [":conditional-effects"] * bool(task.conditional or task.numbers)
    requirements += [":derived-predicates"] * bool(task.rules)
    parts = [_section(":requirements", requirements), _section(":predicates", facts)]
    parts.append("  (:functions (total-cost) - number)\n")
    for head, body in zip(task.rules.heads.tolist(), task.rules.bodies.lists(), strict=True):
        parts.append(f"  (:derived {facts[head]} {conjunction(body)})\n")
    conditions, written = task.conditional.conditions.lists(), task.conditional.literals.tolist()
    for action, action_name in enumerate(action_names):
        whens = [
            f"\n      (when {conjunction(conditions[effect])} {literals[written[effect]]})"
            for effect in task.conditional_by_action.row(action).tolist()
        ]
        for _, amount, condition, _ in task.numbers.effects_of(action):  # these are all costs
            surcharge = f"(increase (total-cost) {amount.constant})"
            whens.append(f"\n      (when {conjunction(list(condition))} {surcharge})")
        cost = f"(increase (total-cost) {task.costs[action]})"
        parts.append(
            f"  (:action {action_name} ; {task.action_names[action]!a}\n"
            "    :parameters ()\n"
            f"    :precondition {conjunction(task.preconditions.row(action).tolist())}\n"
            f"    :effect {conjunction(task.effects.row(action).tolist(), cost, *whens)})\n"
        )
    scale = 10**task.cost_decimals
    note = f"; Costs are multiplied by {scale}, since many planners take only whole numbers.\n"
    note *= scale > 1
    init = ["(= (total-cost) 0)", *(facts[fact] for fact in task.initial.nonzero()[0])]
    goal = [literals[lit] for lit in task.goal.tolist()]
    return (
        f"{note}(define (domain {name})\n{''.join(parts)})\n",
        note + _problem(name, name, "", init, goal, "  (:metric minimize (total-cost))\n"),
    )


def _problem(
    name: str, domain: str, objects: str, init: list[str], goal: list[str], metric: str
) -> str:
    return (
        f"(define (problem {name})\n  (:domain {domain})\n{objects}{_section(':init', init)}"
        f"{_section(':goal (and', goal).rstrip()})\n{metric})\n"
    )


def _section(keyword: str, items: list[str]) -> str:
    return "\n    ".join([f"  ({keyword}", *items]) + ")\n"
