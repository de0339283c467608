"""Makes the pattern databases of a numeric search again, over the checker's views.

The search chose the patterns and the orders in which they share the costs, which is the slow part.
"""

from collections.abc import Sequence

import numpy as np

from satplan import tuning
from satplan.rows import Ints, Rows
from satplan.runtime.scheduler import Work
from satplan.search.heuristics import projection
from satplan.search.heuristics.cost_partitioning import new_saturator, saturate_in_order
from satplan.search.numeric.partitionings import Partitioning, Partitionings, Seen
from satplan.task import Task
from satplan.verify.checker.audit import Rejected
from satplan.verify.checker.numeric import machine as mc
from satplan.verify.checker.numeric import tables as tb
from satplan.verify.checker.numeric.closed_set import Limits
from satplan.verify.checker.numeric.repetitions import Repetitions
from satplan.verify.checker.numeric.views import Projector
from satplan.verify.provers.numeric.collecting import Collector

_MAX_WEIGHT = 2**21
"""Weights are scaled down to about this, so that distances fit the pool's 32 bits."""


def tables_from(
    work: Partitionings, projector: Projector, weights: Ints
) -> Work[tuple[tb.Tables, list[tb.Graph]]]:
    """A projection that the checker cannot follow, or that is too large, is left out."""
    columns, projections = list(work.by_column.values()), work.projections
    graphs: dict[int, tb.Graph] = {}
    trees, room = [], projection.MAX_STATES
    for index in dict.fromkeys(index for column in columns for index in column.order):
        try:
            tree = yield from _explored(projector, projections[index])
            graph = tb.graph_of(projector, *projections[index][:2], *tree)
        except (Rejected, mc.TooLarge):
            continue
        # So many states' worth of the room keeps all tables within the checker's other limits.
        size = max(len(graph.is_goal), (len(graph.steps) + len(graph.charges)) // 4, 3000)
        is_modest = len(graph.steps) <= tuning.PATTERN_TRANSITIONS and len(graph.reads) <= 80
        if is_modest and size <= room:
            graphs[index], room = graph, room - size
            trees.append(tree)
    if not graphs:
        return tb.Tables(), []
    entries = yield from _partitioned(projector.task, graphs, columns, weights)
    parts = zip(*trees, strict=True)
    parents, actions = (Rows.sized([*map(len, part)], np.concatenate(part)) for part in parts)
    tables = tb.Tables(
        Rows.of(projections[index].fluents for index in graphs),
        Rows.of(projections[index].variables for index in graphs),
        parents,
        actions,
        len(columns),
        entries.ravel(),
    )
    return tables, list(graphs.values())


def _explored(projector: Projector, seen: Seen) -> Work[tuple[Ints, Ints]]:
    """The tree of the states that are nearest to the start."""
    view, actions = projector.project(seen.fluents, seen.variables)
    machine = mc.make_machine(projector.task, view, is_exact=False)
    none, no_rows = np.zeros(0, np.int64), Rows.of([])
    # The clock stands still, so nothing ends.
    limits = Limits(
        np.ones(3, np.int64), 0, 0, 0, Repetitions(none, no_rows, none, no_rows, no_rows)
    )
    most = min(int(seen.states * tuning.TABLE_SLACK), tuning.PATTERN_STATES - 1)
    lookup, signs = tb.lookup_of([], tb.Tables(), machine), np.zeros_like(machine.start)
    collector = Collector(machine, limits, lookup, signs, most)
    yield from collector.run()
    parents, moves = collector.tree()
    return parents, np.array([each[0] for each in actions], np.int32)[moves]


def _partitioned(
    task: Task, graphs: dict[int, tb.Graph], columns: Sequence[Partitioning], weights: Ints
) -> Work[Ints]:
    """The search's saturated cost partitioning, with the checker's accounts for its actions."""
    funds, draws = tb.accounts(list(graphs.values()), weights)
    unit = max(1, int(np.gcd.reduce(funds)), int(funds.max(initial=0)) // _MAX_WEIGHT)
    pool, saturator = _pool_of(list(graphs.values()), draws), new_saturator(len(funds))
    starts, place = pool.state_starts[: len(graphs) + 1], {i: at for at, i in enumerate(graphs)}
    entries = np.zeros((len(columns), starts[-1]), np.int32)
    for sums, (indices, fluents, values) in zip(entries, columns, strict=True):
        chosen = [place[index] for index in indices if index in place]
        order = np.array([len(graphs), *dict.fromkeys([*chosen, *place.values()])], np.int32)
        state = np.array([*mc.packed(task, fluents), *values], np.int64)
        rims = np.array([_place_in(graph, state) for graph in graphs.values()], np.int64)
        saturator.remaining[:] = funds // unit
        for perimeter in (np.where(rims < 0, -1, rims + starts[:-1]), np.full_like(rims, -1)):
            saturate_in_order.bind(pool, saturator, order, perimeter, sums).sized(
                10 * int(pool.arrivals[starts[-1]])
            ).run()
        yield
    listed = np.delete(entries, starts[1:] - 1, axis=1).T.astype(np.int64)
    return np.where(listed < 0, -1, np.minimum(listed * unit, tb.MAX_ENTRY - 1))


def _place_in(graph: tb.Graph, state: Ints) -> int:
    places, masks, lows, highs = graph.reads.T
    is_same = (graph.states == (state[places] & masks).clip(lows, highs)).all(axis=1)
    return int(is_same.argmax()) if is_same.any() else -1


def _pool_of(graphs: list[tb.Graph], draws: list[tuple[Ints, Ints]]) -> projection.Pool:
    def starts(sizes: list[int]) -> Ints:
        return np.cumsum([0, *sizes], dtype=np.int32)

    def joined(parts: list[Ints], offsets: Ints) -> Ints:
        return np.concatenate([*map(np.add, parts, offsets)]).astype(np.int32)

    states = starts([len(graph.is_goal) for graph in graphs])
    labels = starts([int(graph.steps.max(initial=-1)) + 1 for graph in graphs])
    targets = joined([graph.targets for graph in graphs], states)
    arrivals = Rows.grouped(targets, np.arange(len(targets)), states[-1])
    is_goal = np.concatenate([graph.is_goal for graph in graphs])
    return projection.Pool(
        size=np.array([len(graphs)], np.int32),
        state_starts=states,
        label_starts=labels,
        use_starts=starts([len(steps) for steps, _ in draws]),
        kinds=np.where(is_goal, projection.GOAL, projection.ORDINARY).astype(np.int8),
        arrivals=arrivals.starts,
        sources=joined([graph.sources for graph in graphs], states)[arrivals.items],
        labels=joined([graph.steps for graph in graphs], labels)[arrivals.items],
        has_loop=np.ones(labels[-1], bool),  # so no cost is given back
        use_actions=np.concatenate([accounts for _, accounts in draws]),
        use_labels=joined([steps for steps, _ in draws], labels),
    )
