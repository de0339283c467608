"""Depth-first orders and strongly connected components of graphs given as rows of successors."""

import numpy as np

from satplan.rows import Ints, Rows
from satplan.runtime.native import Kernel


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
    for i in range(len(roots)):
        root = roots[i]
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
