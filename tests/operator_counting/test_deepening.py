"""The normal form, symmetry breaking and the slack budget lose no value that a plan has."""

from satplan.analysis.symmetries import find_symmetries
from satplan.options import Objective
from satplan.strategies.job import Job
from satplan.strategies.operator_counting.cutting_planes import CuttingPlanes
from satplan.strategies.operator_counting.deepening import CostBoundedPlans
from satplan.task.question import Question
from tests.operator_counting.tasks import (
    finish,
    named_task,
    optimum,
    random_delivery,
    scaled_duals,
    varied_task,
)
from tests.support.brute_force import assert_is_plan
from tests.support.running import strips_of


def test_a_plan_is_found_at_the_optimum_and_none_below_it():
    checked = symmetric = 0
    for seed, task in enumerate([*map(varied_task, range(70)), *map(random_delivery, range(14))]):
        has_cheap_loops = task.costs.max() > 7 * task.costs.min()  # no horizon might be enough
        question = Question(objective=Objective.LENGTH if has_cheap_loops else Objective.COST)
        job = Job.of(task, question)
        if not (best := optimum(task, question)) or not (strips := strips_of(job)):
            continue
        planes = CuttingPlanes(strips, job.gap)
        finish(planes.tighten(3))
        # Weakened duals leave slack, which exact ones seldom do on tasks this small.
        weak = scaled_duals(planes, [0.5, 0.8, 0.95][seed % 3])
        symmetries = find_symmetries(strips.as_task())

        for duals in (weak, finish(planes.duals_for(best))):
            plan = finish(
                CostBoundedPlans(planes, duals, [(strips.weights, best)], symmetries).find()
            )
            assert plan is not None, seed
            assert_is_plan(task, question, plan)
            assert (
                len(plan) if question.objective is Objective.LENGTH else task.plan_cost(plan)
            ) == best
        if weak.bound < best:
            below = CostBoundedPlans(planes, weak, [(strips.weights, best - 1)], symmetries)
            assert finish(below.find()) is None, seed
        checked += 1
        symmetric += bool(symmetries)
    assert checked >= 30
    assert symmetric >= 5


def test_there_is_no_plan_when_no_action_fits():
    job = Job.of(named_task([0], [1], [([0], [1], [0], 5)]), Question())
    planes = CuttingPlanes(strips_of(job), job.gap)
    plans = CostBoundedPlans(planes, planes.duals, [(planes.strips.weights, 4)], [])
    assert finish(plans.find()) is None


def test_a_free_switch_does_not_keep_a_run_going():
    switch = [([0], [1], [0], 0), ([1], [0], [1], 0)]
    task = named_task([0], [3], [*switch, ([1], [2], [], 1), ([0, 2], [3], [], 1)])
    job = Job.of(task, Question())
    planes = CuttingPlanes(strips_of(job), job.gap)
    within = [
        CostBoundedPlans(planes, planes.duals, [(planes.strips.weights, n)], []) for n in (1, 2)
    ]
    assert finish(within[0].find()) is None
    assert within[0]._steps.unrolling.horizon < 8
    assert finish(within[1].find()) == [0, 2, 1, 3]
