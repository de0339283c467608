"""The reference's count of states, dead ends and distances."""

from collections import Counter, defaultdict

from satplan.options import Query
from satplan.problem import Problem
from satplan.runtime.scheduler import Work
from satplan.verify.reference_space import reference_space


def count_states(problem: Problem, query: Query) -> Work[tuple[int, int, list[int], int | None]]:
    """States, dead ends, states by distance, and the length of the shortest trap."""
    space = reference_space(problem.task, (), problem.patterns(query.forbid))
    order = [(space.start, space.first_history)]
    depths, sources = {order[0]: 0}, defaultdict(list)
    for node in order:
        for _, state, history in space.successors(*node):
            sources[state, history].append(node)
            if (state, history) not in depths:
                depths[state, history] = depths[node] + 1
                order.append((state, history))
        if space.is_slice_over():
            yield
    alive = [node for node in order if space.is_goal(*node)]
    distances = dict.fromkeys(alive, 0)
    for node in alive:
        for source in sources[node]:
            if source not in distances:
                distances[source] = distances[node] + 1
                alive.append(source)
    trap = min((depths[node] for node in order if node not in distances), default=None)
    return len(order), len(order) - len(alive), [*Counter(distances.values()).values()], trap
