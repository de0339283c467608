"""Trees that refute integer programs: found for true claims, and never accepted for false ones."""

import random
from itertools import product

import numpy as np
import pytest

from satplan.rows import Rows
from satplan.runtime.scheduler import finish
from satplan.verify.checker.audit import Audit, Rejected
from satplan.verify.checker.branching import Inequality, Rule, System, Tree
from satplan.verify.provers.branching import find_tree

COUNTS, MOST = 4, 4


def random_system(seed):
    """The first row is a budget that leaves some counts free, and the next limit each count."""
    rng = random.Random(seed)

    def row():
        counts = rng.sample(range(COUNTS), rng.randint(1, COUNTS))
        return Inequality(
            {c: rng.choice([-7, -3, -2, 1, 2, 5, 19]) for c in counts}, rng.randint(-6, 9)
        )

    budget = Inequality(
        {c: -rng.randint(1, 5) for c in range(rng.randint(0, COUNTS))}, -rng.randint(0, 14)
    )
    limits = [Inequality({count: -1}, -MOST) for count in range(COUNTS)]
    disjunctions = [
        [[row() for _ in range(rng.randint(1, 2))] for _ in range(rng.randint(2, 3))]
        for _ in range(rng.randint(0, 4))
    ]
    return System([budget, *limits, *(row() for _ in range(rng.randint(1, 4)))], disjunctions)


def has_solution(system):
    points = np.array(list(product(range(MOST + 1), repeat=COUNTS)))

    def meet(rows):
        sums = [sum(w * points[:, c] for c, w in r.weights.items()) >= r.least for r in rows]
        return np.all(np.broadcast_arrays(np.ones(len(points), bool), *sums), axis=0)

    met = [np.any([meet(rows) for rows in each], axis=0) for each in system.disjunctions]
    return np.all([meet(system.rows), *met], axis=0).any()


def is_accepted(tree, system):
    try:
        tree.refute(system, Audit())
    except Rejected:
        return False
    return True


def tree_of(*steps):
    rules, terms, constants = zip(*steps, strict=True)
    factors = [factor for each in terms for factor in each.values()]
    return Tree(np.array(rules), Rows.of(map(list, terms)), factors, list(constants))


def test_a_tree_is_found_just_if_there_is_no_solution_and_needs_only_what_it_uses():
    branched = dropped = 0
    for seed in range(250):
        system = random_system(seed)
        found = finish(find_tree(system, system.rows[0]))
        assert (found is None) == has_solution(system), seed
        if found:
            rows = [row for row in system.rows if found.uses(System([row]))]
            used = System(rows, [d for d in system.disjunctions if found.uses(System([], [d]))])
            for each in (system, used):
                (tree := found.numbered(each)).refute(each, Audit())
            branched += len(tree.rules) > 2
            dropped += len(rows) < len(system.rows)
    assert branched > 20 < dropped


def test_no_tree_is_accepted_for_a_system_that_has_a_solution():
    tried = 0
    for seed in range(250):
        system, rng = random_system(seed), random.Random(seed)
        if not (found := finish(find_tree(system, system.rows[0]))):
            continue
        tree = found.numbered(system)
        for place in (0, *range(COUNTS + 1, len(system.rows))):
            rows = list(system.rows)
            rows[place] = rows[place]._replace(least=rows[place].least - rng.randint(1, 9))
            if has_solution(easier := system._replace(rows=rows)):
                tried += 1
                assert not is_accepted(tree, easier)
                for field in ("rules", "factors", "constants") * 3:
                    changed = getattr(tree, field).copy()
                    if len(changed):
                        changed[rng.randrange(len(changed))] += rng.choice([-2, -1, 1, 2**40])
                    assert not is_accepted(tree._replace(**{field: changed}), easier)
    assert tried > 40


def test_duals_are_made_exact_where_no_count_has_a_limit():
    rates = [10007, 10009, 10037, 10039]
    rows = [Inequality({i: rate, (i + 1) % 4: -rates[i - 1]}, 1) for i, rate in enumerate(rates)]
    finish(find_tree(System(rows))).numbered(System(rows)).refute(System(rows), Audit())


def equations(*rows):
    signed = [(weights, total, sign) for *weights, total in rows for sign in (1, -1)]
    return System([Inequality({c: s * w for c, w in enumerate(ws)}, s * t) for ws, t, s in signed])


def test_equations_without_a_whole_solution_are_refuted_though_counts_have_no_limit():
    system = equations((1, -1, 100_003, -3, 5), (1, -1, -200_006, 100_000, 7))
    finish(find_tree(system)).numbered(system).refute(system, Audit())


def test_cuts_keep_a_tree_small_that_branching_alone_would_not():
    """The covers of 15 separate triangles take 30 corners, but halves of 45 would do."""
    sides = [
        Inequality({t + i: 1, t + (i + 1) % 3: 1}, 1) for t in range(0, 45, 3) for i in range(3)
    ]
    system = System([Inequality(dict.fromkeys(range(45), -1), -29), *sides])
    tree = finish(find_tree(system, system.rows[0])).numbered(system)
    assert is_accepted(tree, system)
    assert len(tree.rules) < 40


def test_weights_of_a_billion():
    rows = [
        ({0: -1, 1: -1}, -2000),
        ({0: 10**9 + 1, 1: -5}, 10**12),
        ({0: -3, 1: 10**9 + 9}, 10**12),
    ]
    system = System([Inequality(*row) for row in rows])
    finish(find_tree(system, system.rows[0])).numbered(system).refute(system, Audit())


def test_constraints_are_asked_for_when_a_solution_meets_all_so_far():
    rows = [Inequality({0: -1, 1: -1}, -2)]

    def separate(values, is_whole):
        lacking = [Inequality({c: 1}, 2) for c in (0, 1) if is_whole and values.get(c, 0) < 2]
        rows.extend(lacking[:1])
        return System(lacking[:1])

    found = finish(find_tree(System(list(rows)), rows[0], separate))
    found.numbered(System(rows)).refute(System(rows), Audit())
    assert len(rows) == 3


ONE = System([Inequality({0: 1}, 1), Inequality({0: -1}, -1)], [[[Inequality({0: 1}, 1)]]])
ABSURD = (Rule.COMBINE, {1: 1, 2: 1}, 1)


@pytest.mark.parametrize(
    ("tree", "reason"),
    [
        (tree_of((Rule.COMBINE, {1: -1, 0: -2}, 1)), "negative number of times"),
        (tree_of((Rule.COMBINE, {1: 1}, -1)), "divisor is not positive"),
        (tree_of((Rule.COMBINE, {1: 1}, 0)), "divisor is not positive"),
        (tree_of(ABSURD), "row of the tree is out of range"),
        (tree_of((Rule.CHOOSE, {}, 1)), "disjunction is out of range"),
        (tree_of((Rule.CHOOSE, {}, -1)), "disjunction is out of range"),
        (tree_of((Rule.SPLIT, {0: 1}, 2), ABSURD), "leaves a case open"),
        (tree_of((Rule.SPLIT, {0: 1}, 2), ABSURD, ABSURD), "leaves a case open"),
        (tree_of((Rule.COMBINE, {0: 2**9000}, 1), (Rule.COMBINE, {2: 2**9000}, 1)), "of size"),
        (tree_of((Rule.COMBINE, {0: 1}, 1))._replace(factors=[]), "do not pair up"),
        (tree_of((Rule.COMBINE, {0: 1}, 1))._replace(constants=[]), "do not pair up"),
    ],
)
def test_a_forged_tree_is_rejected(tree, reason):
    with pytest.raises(Rejected, match=reason):
        tree.refute(ONE, Audit())


def test_a_tree_ends_with_its_last_case():
    step, system = (Rule.COMBINE, {0: 1}, 1), System([Inequality({}, 1)])
    assert is_accepted(tree_of(step), system)
    assert not is_accepted(tree_of(step, step), system)


def test_rows_count_against_the_memory_only_while_they_are_known(monkeypatch):
    system = System([Inequality(dict.fromkeys(range(100), 1), 1), Inequality({}, 1)])
    copy, end, split = (Rule.COMBINE, {0: 1}, 1), (Rule.COMBINE, {1: 1}, 1), (Rule.SPLIT, {0: 1}, 1)
    monkeypatch.setattr("satplan.verify.checker.branching.MAX_BYTES", 20_000)
    assert is_accepted(tree_of(split, copy, copy, end, copy, copy, end), system)
    with pytest.raises(Rejected, match="limit of 2 GB"):
        tree_of(copy, copy, copy, copy, end).refute(system, Audit())
