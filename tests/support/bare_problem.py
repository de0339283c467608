"""A task in the place of a problem, for code that reads no more of one."""

from types import SimpleNamespace


def bare_problem(task):
    """An action's name does for the pattern that matches just it."""
    problem = SimpleNamespace(task=task, model=SimpleNamespace(kinds={}))
    problem.under, problem.patterns = lambda _: problem, lambda names: sorted(set(names))
    return problem
