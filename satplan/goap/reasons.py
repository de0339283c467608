"""Why a goal has no plan: what the relaxation cannot reach, traced back to its roots."""

from collections.abc import Container, Iterator
from difflib import get_close_matches

import numpy as np

from satplan.analysis.relaxation import RelaxedPlanningGraph
from satplan.goap.action import Action
from satplan.goap.answers import PlanResult, PlanSearch
from satplan.goap.catalog import Catalog
from satplan.goap.codec import NEVER
from satplan.goap.search.goals import NEGATED
from satplan.model.schemas import Boolean
from satplan.results import Status
from satplan.runtime.bits import unpack
from satplan.search.packed_numbers import evaluate

_MOST_CAUSES = 5


def why_no_plan(
    search: PlanSearch, result: PlanResult, agent: object, cooling: Container[Action] = ()
) -> str:
    if result:
        return (
            f"there is a plan, such as one that costs {result.cost}."
            if result.plan
            else "it is met."
        )
    # The likeliest mistakes, which are near misses of a name, come first.
    causes = dict.fromkeys(_causes(search, agent, cooling))
    lines = sorted(causes, key=lambda cause: not cause.endswith("?"))[:_MOST_CAUSES]
    if lines:
        return str(search.catalog.codec.roster.outward("\n  ".join(["no plan exists.", *lines])))
    if result.status is Status.UNKNOWN:
        return "the search reached its limit before it found a plan or ruled one out."
    return "no plan exists. Each requirement can be met, but not all together, or not often enough."


def _causes(search: PlanSearch, agent: object, cooling: Container[Action]) -> Iterator[str]:
    catalog, start, goal, prices = search.catalog, search.start, search.goal, search.prices
    pool = catalog.workspaces.domain.search.heuristic.data
    relaxation, made_by, state = (
        pool.space.relaxation,
        pool.space.made_by,
        np.frombuffer(start, np.int64),
    )
    truth = np.zeros(relaxation.always // 2, bool)
    truth[: pool.num_fluents] = unpack(state, pool.num_fluents)
    arithmetic = pool.arithmetic._replace(inexact=np.zeros(1, np.int64))
    for fact in np.flatnonzero(pool.rows >= 0).tolist():
        truth[fact] = evaluate(arithmetic, pool.rows[fact], state) >= 0
    wanted = _goal_atoms(catalog, state.tolist(), goal)
    for atom in wanted:  # the goal's own comparisons are among them only if they fail
        truth[atom >> 1] = truth[atom >> 1] if atom < 2 * pool.num_fluents else atom & 1
    off = [number for number, price in enumerate(prices) if price < 0]
    is_reached = RelaxedPlanningGraph(relaxation, truth, off).is_reached
    pending = [(atom, "the goal", text) for atom, text in wanted.items() if not is_reached[atom]]
    seen, has_root = set(), False
    for atom, user, text in pending:
        if atom in seen:
            continue
        seen.add(atom)
        makers = made_by.row(atom).tolist()
        if not makers or text is None:
            has_root = True
            yield _unprovided(catalog, user, text)
        for operator in makers:
            number = int(relaxation.action_of[operator])
            is_real = number < len(catalog.instances)
            if is_real and prices[number] < 0:
                has_root = True
                yield f"{_why_off(catalog, number, agent, cooling)}, and {user} requires {text}."
                continue
            maker = f"'{catalog.actions[number].name}'" if is_real else user
            for need in relaxation.needs.row(operator).tolist():
                if not is_reached[need] and need < 2 * catalog.task.num_facts:
                    pending.append((need, maker, catalog.bits.meaning(need)))
    if pending and not has_root:
        yield f"Every way to {pending[0][2]} needs something that only it can lead to."


def _goal_atoms(catalog: Catalog, state: list[int], goal: bytes) -> dict[int, str | None]:
    """With their words. None stands for a goal that nothing could meet."""
    target, bits = catalog.workspaces.domain.search.pruning.data.target, catalog.bits
    record, first = np.frombuffer(goal, np.int64), target.first_value
    values = unpack(record[first:], 64 * first)
    atoms: dict[int, str | None] = {}
    for fact in np.flatnonzero(unpack(record, 64 * first)).tolist():
        text = bits.meaning(atom := 2 * fact + (not values[fact]))
        atoms[atom] = None if text.startswith(NEVER) else text.replace("\0aim ", "")
    for name, integer in bits.integers.items():
        margins = record[2 * (first + integer) :][:2].tolist()
        for side, sign in enumerate((1, -1) if margins[0] < NEGATED else ()):
            least = int(target.floors[2 * integer + side]) + margins[side]
            if sign * state[first + integer] < least:
                atom = 2 * (target.first_end + 2 * integer + side) + side
                atoms[atom] = f"{name} {'<=' if side else '>='} {sign * least}"
    return atoms


def _unprovided(catalog: Catalog, user: str, text: str | None) -> str:
    if text is None:
        return "The goal asks for what no action changes, or a value or target that does not exist."
    name, kinds = text.rpartition(" = ")[0], catalog.model.kinds
    changed = {change.name for instance in catalog.instances for change in instance.changes}
    is_suspect = isinstance(kinds.get(name), Boolean) and name not in changed and "[" not in name
    near = get_close_matches(name, sorted(kinds.keys() - {name}), 1, 0.75) if is_suspect else []
    hint = f"; did you mean '{near[0]}'?" if near else "."
    return f"{user[0].upper()}{user[1:]} requires {text}, which nothing provides{hint}"


def _why_off(catalog: Catalog, number: int, agent: object, cooling: Container[Action]) -> str:
    if (action := catalog.actions[number]) is None:
        return f"'{catalog.sources[number].name}' has no further target"
    if not action.enabled:
        return f"'{catalog.sources[number].name}' is not enabled"
    if action in cooling:
        return f"'{action.name}' is cooling down"
    is_valid = action.call("validate", agent)
    return (
        f"'{action.name}' has None as its cost" if is_valid else f"'{action.name}' fails `validate`"
    )
