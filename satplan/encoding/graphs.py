"""Cycles in directed graphs: finding them by depth-first search, and forbidding them by clauses."""

from collections import defaultdict
from heapq import heapify, heappop, heappush

import numpy as np

from satplan import tuning
from satplan.rows import Ints, Rows
from satplan.runtime.native import Kernel
from satplan.solvers.formula import FALSE, Formula


def finishing_order(graph: Rows) -> Ints:
    """The nodes, each after its successors unless they share a cycle."""
    return _depth_first(graph, np.arange(graph.height, dtype=np.int32))[0]


def components(graph: Rows) -> Ints:
    """A label for each node that just the nodes on a cycle with it share (Kosaraju)."""
    roots = finishing_order(graph)[::-1].copy()
    return _depth_first(graph.transposed(graph.height), roots)[1]


def _depth_first(graph: Rows, roots: Ints) -> tuple[Ints, Ints]:
    order, root_of, stack = np.full((3, graph.height), -1, np.int32)
    call = _visit.bind(graph, roots, graph.starts.copy(), stack, order, root_of)
    call.sized(4 * (graph.height + len(graph.items))).run()
    return order, root_of


@Kernel
def _visit(graph: Rows, roots: Ints, cursor: Ints, stack: Ints, order: Ints, root_of: Ints) -> int:
    finished = 0
    for root in roots:
        if root_of[root] >= 0:
            continue
        root_of[root] = stack[0] = root
        depth = 0
        while depth >= 0:
            node = stack[depth]
            if cursor[node] == graph.starts[node + 1]:
                order[finished] = node
                finished += 1
                depth -= 1
                continue
            successor = graph.items[cursor[node]]
            cursor[node] += 1
            if root_of[successor] < 0:
                root_of[successor] = root
                depth += 1
                stack[depth] = successor
    return finished


def forbid_cycles(formula: Formula, sources: Ints, targets: Ints, chosen: Ints) -> None:
    """Edge i counts when the literal `chosen[i]` holds. Edges may repeat.

    Vertex elimination (Rankooh and Rintanen 2022) propagates well, but is cubic on dense graphs.
    So it removes the nodes of low degree, and the rest get binary ranks that rise along each edge.
    """
    edges: defaultdict[tuple[int, int], int] = defaultdict(formula.new_var)
    pairs = zip(sources.tolist(), targets.tolist(), strict=True)
    merged = [FALSE if source == target else edges[source, target] for source, target in pairs]
    formula.add_columns(-chosen, np.array(merged, np.int32))
    _eliminate_sparse_nodes(formula, edges)
    if edges:
        _rank(formula, np.array(list(edges)), np.array(list(edges.values())))


def _eliminate_sparse_nodes(formula: Formula, edges: defaultdict[tuple[int, int], int]) -> None:
    before: defaultdict[int, set[int]] = defaultdict(set)
    after: defaultdict[int, set[int]] = defaultdict(set)
    for source, target in edges:
        after[source].add(target)
        before[target].add(source)

    def degree(node: int) -> int:
        return len(before[node]) * len(after[node])

    queue = [(degree(node), node) for node in list(after)]
    heapify(queue)
    triangles = []
    while queue and queue[0][0] <= tuning.SHORTCUTS:
        queued, node = heappop(queue)
        if queued != degree(node):
            continue
        entering = {source: edges.pop((source, node)) for source in before.pop(node)}
        leaving = {target: edges.pop((node, target)) for target in after.pop(node)}
        for source, first in entering.items():
            for target, second in leaving.items():
                shortcut = FALSE if source == target else edges[source, target]
                triangles.append((-first, -second, shortcut))
            after[source] |= leaving.keys() - {source}
            after[source].remove(node)
        for target in leaving:
            before[target] |= entering.keys() - {target}
            before[target].remove(node)
        for neighbour in entering.keys() | leaving.keys():
            heappush(queue, (degree(neighbour), neighbour))
    formula.add_columns(*np.array(triangles, np.int32).reshape(-1, 3).T)


def _rank(formula: Formula, ends: Ints, chosen: Ints) -> None:
    nodes, ends = np.unique(ends, return_inverse=True)
    bits = (len(nodes) - 1).bit_length()
    ranks = formula.new_vars(len(nodes), bits)
    low, high = ranks[ends[:, 0]], ranks[ends[:, 1]]
    # Column i says that the source's rank is the lower one, judging by bits 0 to i - 1.
    inner = formula.new_vars(len(chosen), bits - 1)
    below = np.column_stack([np.full(len(chosen), FALSE), inner, chosen])
    formula.add_columns(-below[:, 1:], -low, high)
    formula.add_columns(-below[:, 1:], -low, below[:, :-1])
    formula.add_columns(-below[:, 1:], high, below[:, :-1])
