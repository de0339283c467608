"""Plans as the models of a formula, projected on its action variables. This searches no states."""

from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from functools import cache
from itertools import product

from satplan.analysis.structure import Structure, count_states
from satplan.encoding.bounded import BoundedPlans
from satplan.errors import InputError
from satplan.solvers import new_solver
from satplan.solvers.formula import FALSE, TRUE
from satplan.task import Task
from satplan.task.features import ANY_QUESTION, CLASSICAL, supports
from satplan.task.question import Question
from satplan.transforms import Transformed


def without_numbers(task: Task, question: Question) -> Transformed:
    """A task with the same plans whose models can be enumerated."""
    if not task.numbers:
        return Transformed.of(task)
    from satplan.transforms.numeric.bits import numbers_as_bits

    try:
        return numbers_as_bits(Transformed.of(task), question)
    except InputError as error:
        reason = error.cause.partition(": ")[2].rpartition("; ")[0]  # the rest is about solving
        raise InputError(
            "engines sat and cpsat go through plans on bits, which cannot hold these numbers: "
            f"{reason}; go through the plans with engine auto or astar"
        ) from None


@supports(CLASSICAL | ANY_QUESTION)
def enumerate_models(
    structure: Structure, question: Question, backend: str, unordered: bool = False
) -> Iterator[tuple[int, ...] | int]:
    """Every plan within the bounds, once, shortest first. If `unordered`, one for each multiset.

    Between plans, and now and then during a long search, comes the length now being tried.
    """
    solver, task = new_solver(backend), structure.task
    runs = BoundedPlans(solver, task, structure, question)
    unrolling = runs.unrolling
    cheapest = int(task.costs.min()) if task.num_actions else 0

    def has_model(assumptions: list[int]) -> Generator[int, None, bool]:
        while True:
            answer = solver.solve(assumptions, solver.turn)
            if answer is False or (answer and not (question.no_revisit and runs.refine(solver))):
                return bool(answer)
            yield unrolling.horizon

    @cache
    def occurs(action: int, times: int, steps: int) -> int:
        """A literal that is forced if the first steps have the action at least this often."""
        if not 0 < times <= steps:
            return FALSE if times else TRUE
        lit, taken = solver.new_var(), int(unrolling.actions[steps - 1][action])
        solver.add_clause([lit, -occurs(action, times, steps - 1)])
        solver.add_clause([lit, -occurs(action, times - 1, steps - 1), -taken])
        return lit

    def marks_of(plan: tuple[int, ...]) -> list[int]:
        """Literals that all hold just in this plan, or in its reorderings too."""
        if not unordered:
            return [int(unrolling.actions[step][action]) for step, action in enumerate(plan)]
        counts = Counter(plan).items()
        for action, most in counts:
            for times, steps in product(range(most + 1), range(len(plan))):
                occurs(action, times, steps)  # in this order, the recursion stays shallow
        return [occurs(action, times, len(plan)) for action, times in counts]

    # A plan that is longer than the last one found by more than the number of states can have
    # loops cut out until it is not.
    most_states, last_found = count_states(structure), question.min_length
    while True:
        horizon = unrolling.horizon
        length = max(horizon, question.min_length)
        if not question.admits(length, length * cheapest) or horizon > last_found + most_states:
            return
        yield horizon
        if horizon >= question.min_length:
            # A plan may go on into a longer one, so it is blocked for this horizon only.
            this_horizon = solver.new_var()
            assumptions = [this_horizon, *runs.is_plan()]
            while (yield from has_model(assumptions)):
                plan = tuple(unrolling.plan(solver.values))
                solver.add_clause([-this_horizon, *(-lit for lit in marks_of(plan))])
                last_found = horizon
                yield plan
        # Now and then, see whether any run is this long at all.
        is_barren = horizon > last_found or 2 * horizon < question.min_length
        is_due = is_barren and horizon.bit_count() == 1
        if is_due and not (yield from has_model(runs.within_bounds())):
            return
        runs.extend()


def has_free_loop(task: Task, question: Question, plan: Sequence[int]) -> bool:
    """Whether the plan has a loop that could be repeated without end within the bounds."""
    if question.max_length is not None or question.no_revisit:
        return False
    spent = [0]
    for action in plan:
        spent.append(spent[-1] + (0 if question.max_cost is None else int(task.costs[action])))
    return len(set(zip(task.trajectory(plan), spent, strict=True))) < len(spent)
