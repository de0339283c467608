"""Keeping events that interfere epsilon apart."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product

from satplan.analysis.temporal.footprints import Use, interfere
from satplan.encoding.temporal.activities import Activities, Activity
from satplan.encoding.temporal.moments import Moment
from satplan.encoding.temporal.reals import Reals
from satplan.encoding.temporal.timeline import Timeline
from satplan.model.calls import join_call
from satplan.runtime.scheduler import Work
from satplan.solvers.formula import FALSE, TRUE


def separate(
    source: Activities,
    timeline: Timeline,
    reals: Reals,
    moments: Sequence[Moment],
    resources: Sequence[Sequence[Activity]],
) -> Work[int]:
    """Actions that share one of the resources are apart already.

    A conditional effect on something that the ground task lacks may or may not happen. It keeps
    events apart unless the returned literal holds.
    """
    groups: defaultdict[object, int] = defaultdict(int)
    for index, group in enumerate(resources):
        for action in group:
            groups[action] |= 1 << index
    users = _users(source, timeline, moments)
    unseen = reals.solver.new_var()
    pairs: defaultdict[tuple[int, int], set[tuple[int, ...]]] = defaultdict(set)
    for uses in users.values():
        for one, two in product(uses, repeat=2):
            if one <= two and interfere(one, two):
                for (i, first), (j, second) in product(uses[one], uses[two]):
                    excuses = (
                        (unseen,) if None in (first, second) else (-(first or 0), -(second or 0))
                    )
                    pairs[min(i, j), max(i, j)].add(excuses)
        yield
    for done, ((i, j), reasons) in enumerate(pairs.items()):
        early, late = moments[i], moments[j]
        is_shared = groups[early.snap.owner] & groups[late.snap.owner]
        if i != j and j >= len(source.timed) and (late.start is early or not is_shared):
            for unless in [()] if (FALSE, FALSE) in reasons else sorted(reasons):
                timeline.keep_apart(early, late, unless)
        if not done % 200:
            yield
    return unseen


def _users(
    source: Activities, timeline: Timeline, moments: Sequence[Moment]
) -> dict[int, dict[Use, list[tuple[int, int | None]]]]:
    """By item and use: the number of each moment, and the literal that makes the use, if known."""
    footprints = {i: source.footprint(m.snap) for i, m in enumerate(moments) if not m.further}
    is_conditional = any(footprint.maybe for footprint in footprints.values())
    items = source.footprints.items if is_conditional else {}
    names = {item: join_call([name, *objects]) for (name, objects), item in items.items()}
    users: defaultdict[int, dict[Use, list[tuple[int, int | None]]]] = defaultdict(dict)
    for index, footprint in footprints.items():
        for item, use in footprint.possible:
            is_sure = (item, use) in footprint.sure
            is_unclear = (
                use >= Use.INCREASE
                and {(item, Use.INCREASE), (item, Use.ASSIGN)} <= footprint.possible
            )
            literal = (
                TRUE
                if is_sure
                else None
                if is_unclear
                else timeline.writes(moments[index], names[item], use)
            )
            users[item].setdefault(use, []).append((index, literal))
    return users
