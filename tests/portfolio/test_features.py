"""Nothing is handed a task or a question that it has not declared support for."""

from dataclasses import dataclass, field
from pathlib import Path

import pytest

import satplan
from satplan import InputError, InternalError
from satplan.analysis.structure import Structure
from satplan.options import Settings, Strategy
from satplan.portfolio import settle, workers
from satplan.strategies import engines_of, implementation
from satplan.strategies.gap import Gap
from satplan.strategies.job import Job
from satplan.task import Task
from satplan.task.features import CLASSICAL, Feature
from satplan.task.question import Question
from satplan.task.renumbering import restrict, with_monitors
from satplan.transforms import Keeps, Transformed, needed_for, simplification
from satplan.transforms.monitors import forbid, require
from satplan.transforms.parallel_steps import with_step_action
from satplan.transforms.strips import to_strips
from tests.support import brute_force
from tests.support.random_tasks import random_question, random_task

STRATEGIES = list(Strategy)[1:]
TOWER = Path(__file__).parents[2] / "encodings" / "blocks-world.toml"
SIMPLIFICATIONS = [
    getattr(simplification, f"drop_{name}")
    for name in ("irrelevant", "irrelevant_actions", "unread_facts", "dead_actions")
]


@dataclass(frozen=True, eq=False)
class TaskWithFuel(Task):
    """Stands for the next extension of `Task`. Its feature is one that some code lacks."""

    fuel: int = field(default=1, metadata={"feature": Feature.EXACT_LENGTH})


def with_fuel(task):
    return TaskWithFuel(**{name: getattr(task, name) for name in Task.__dataclass_fields__})


def test_a_new_field_must_name_its_feature():
    @dataclass(frozen=True, eq=False)
    class Careless(Task):
        fuel: int = 0

    fields = {name: getattr(random_task(0), name) for name in Task.__dataclass_fields__}
    with pytest.raises(KeyError, match="feature"):
        assert Careless(**fields).features


def test_what_renumbers_or_analyses_a_task_refuses_an_unknown_feature():
    task = with_fuel(random_task(0))
    assert task.features not in CLASSICAL
    source = Transformed.of(task)
    for function, first in [
        *((each, task) for each in (restrict, with_monitors, to_strips, Structure)),
        *((each, source) for each in (*SIMPLIFICATIONS, forbid, require, with_step_action)),
    ]:
        with pytest.raises(InternalError, match="does not support"):
            function(first)
    assert not any(each.may_run(source, Keeps.EXISTENCE) for each in SIMPLIFICATIONS)


@pytest.mark.parametrize("engine", ["auto", "sat", "astar"])
def test_a_strategy_is_handed_only_what_it_supports(monkeypatch, engine):
    """Every slot starts at once here, and each strategy in turn gives up a feature."""
    handed = []

    def spy(name, features):
        def strategy(job):
            handed.append((job.features, strategy.supports))
            yield

        strategy.supports = implementation(name).supports & ~Feature.AXIOMS
        return strategy

    monkeypatch.setattr(workers, "implementation", spy)
    for seed in range(150):
        settle.settle(Gap(random_task(seed), random_question(seed)), Settings(engine))
    assert len(handed) > 150
    assert all(features in supported for features, supported in handed)


def test_a_strategy_called_directly_checks_its_job():
    with pytest.raises(InternalError, match="does not support exact length"):
        implementation(Strategy.OPERATOR_COUNTING)(Job.of(random_task(0), Question(2, 2)))


@pytest.mark.parametrize("transformation", SIMPLIFICATIONS, ids=lambda t: t.apply.__name__)
def test_a_transformation_keeps_what_it_declares(transformation):
    changed = 0
    for seed in range(200):
        source, question = Transformed.of(random_task(seed)), random_question(seed)
        result = transformation(source)
        changed += result is not source
        if needed_for(question) in transformation.keeps:
            optimum = brute_force.best_value(source.task, question)
            assert brute_force.best_value(result.task, question) == optimum
        short = Question(max_length=3)
        plans = {tuple(result.plan_back(plan)) for plan in brute_force.plans(result.task, short)}
        original = set(brute_force.plans(source.task, short))
        assert plans == original if Keeps.PLANS in transformation.keeps else plans <= original
    assert changed > 20


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_each_strategy_alone_says_only_what_is_true(strategy):
    for seed in range(60):
        gap = Gap(random_task(seed), random_question(seed))
        try:
            settle.settle(gap, Settings(strategy=strategy), seconds=0.05)
        except InputError as error:
            assert "does not support" in str(error)
            continue
        if gap.incumbent:
            brute_force.assert_is_plan(gap.task, gap.question, gap.incumbent.plan)
        if gap.is_settled:
            brute_force.assert_settled_rightly(gap)
            assert gap.settled_by in ((strategy, engines_of(strategy)[0]), None)


@pytest.mark.parametrize(
    "strategy", ["astar", "horizons", "pdr", "operator-counting", "cost-deepening"]
)
def test_a_strategy_proves_the_optimum_alone(strategy):
    result = satplan.solve(TOWER, strategy=strategy)
    assert (result.status, result.cost, result.strategy) == ("optimal", 5, strategy)


@pytest.mark.parametrize(
    "strategy", ["greedy", "lookahead", "width", "goal-agenda", "geometric-horizons"]
)
def test_a_strategy_that_proves_nothing_gives_a_feasible_plan(strategy):
    result = satplan.solve(TOWER, strategy=strategy)
    assert (result.status, result.strategy) == ("feasible", strategy)
    assert "without settling" in result.message


def test_a_strategy_refuses_what_it_cannot_do():
    with pytest.raises(InputError, match="operator-counting does not support exact length"):
        satplan.solve(TOWER, strategy="operator-counting", exactly=5)
    with pytest.raises(InputError, match="needs engine sat or cpsat"):
        satplan.solve(TOWER, strategy="pdr", engine="astar")
    assert satplan.solve(TOWER, strategy="pdr", engine="cpsat").engine == "cpsat"


@pytest.mark.parametrize("encoding", ["sequential", "forall", "exists"])
def test_naming_an_encoding_keeps_the_lower_bounds(encoding):
    job = Job.of(random_task(0), Question(), encoding)
    schedule = settle.schedule_for(job, Settings(encoding=encoding, jobs=2))
    strategies = {slot.strategy for slots in schedule for slot in slots}
    assert strategies >= {"horizons", "operator-counting", "cost-deepening"}
