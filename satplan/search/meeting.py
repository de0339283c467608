"""Where a forward search and a backward search meet."""

from satplan.rows import Ints
from satplan.runtime.native import Kernel
from satplan.search.astar import AStar
from satplan.search.nodes import Nodes, hash_state, node_in, path_to, probe, state_of


def lightest_meeting(forward: AStar, backward: AStar) -> list[int] | None:
    """The lightest plan through a state that both sides have reached."""
    few, many = sorted((forward.data, backward.data), key=lambda side: side.nodes.count_[0])
    meet = _meet.bind(few.nodes, few.g, many.nodes, many.g).sized(20 * int(few.nodes.count_[0]))
    if (found := meet.run()) < 0:
        return None
    paths = [path_to(few.nodes, found >> 31), path_to(many.nodes, found & 2**31 - 1)]
    first, last = paths if few is forward.data else paths[::-1]
    return first + last[::-1]


@Kernel
def _meet(ours: Nodes, our_g: Ints, theirs: Nodes, their_g: Ints) -> int:
    """Our node above theirs, in 31 bits each, or -1."""
    best, lightest = -1, 0
    for node in range(ours.count_[0]):
        state = state_of(ours, node)
        digest = hash_state(state, ours.width, 0)
        twin = node_in(theirs, probe(theirs, state, digest, digest))
        if twin >= 0 and (best < 0 or our_g[node] + their_g[twin] < lightest):
            best, lightest = node << 31 | twin, our_g[node] + their_g[twin]
    return best
