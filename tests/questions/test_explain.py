import re
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest

import satplan
from satplan.commands.explain import explain_answer
from satplan.explanation.causes import explain_plan
from satplan.model.replay import Validation
from satplan.model.schemas import Model
from satplan.options import Objective, Query, Settings
from satplan.problem import Problem
from satplan.render.explain import describe as describe_explanation
from satplan.task import holds
from satplan.task.question import Question
from tests.support import brute_force
from tests.support.random_tasks import random_task

ENCODINGS = Path(__file__).parents[2] / "encodings"
BLOCKS = ENCODINGS / "blocks-world.toml"

VAULT = """
(define (domain vault)
  (:predicates (at ?p) (door ?p ?q) (locked) (armed) (alarm) (key) (card) (gold) (badge) (rich))
  (:action unlock :precondition (or (key) (card)) :effect (not (locked)))
  (:action find-card :effect (card))
  (:action lose-key :effect (not (key)))
  (:action disarm :effect (not (armed)))
  (:action walk :parameters (?p ?q)
    :precondition (and (at ?p) (door ?p ?q) (not (locked)))
    :effect (and (not (at ?p)) (at ?q) (when (armed) (alarm)) (when (card) (gold))))
  (:action sell :precondition (badge) :effect (and (rich) (not (badge)))))
"""


def vault(folder, goal):
    (folder / "domain.pddl").write_text(VAULT)
    (folder / "p.pddl").write_text(
        "(define (problem p) (:domain vault) (:objects hall safe)"
        f" (:init (at hall) (door hall safe) (locked) (armed)) (:goal (and {goal})))"
    )
    return folder / "domain.pddl", folder / "p.pddl"


class TaskProblem(Problem):
    def __init__(self, task):
        super().__init__(Model("random", is_pruned=False))
        self.task = task

    def resolve_action(self, text):
        return text

    def patterns(self, texts):
        return sorted(set(texts))

    def replay(self, plan, starts=None):
        actions = [self.task.action_names.index(name) for name in plan]
        brute_force.assert_is_plan(self.task, Question(), actions)
        return Validation(True, list(plan), len(plan), self.task.plan_cost(actions))


def literal_of(text):
    return 2 * int(re.search(r"\d+", text)[0]) + text.startswith("(not")


def test_reasons_are_true_and_the_steps_that_serve_a_goal_suffice():
    idle_steps = 0
    for seed in range(300):
        task = random_task(seed, adl=seed % 3 > 0)
        plans = list(brute_force.plans(task, Question(4, 4)))
        for plan in plans[:: len(plans) // 3 + 1]:
            explanation = explain_plan(TaskProblem(task), [task.action_names[a] for a in plan])
            states = task.trajectory(plan)
            for time, step in enumerate(explanation.steps):
                needs = [literal_of(need.condition) for need in step.needs]
                assert needs == task.preconditions.row(plan[time]).tolist()
                reasons = step.needs + [r for effect in step.effects for r in effect.because]
                for reason in reasons + [part for whole in reasons for part in whole.because]:
                    held = [holds([literal_of(reason.condition)], state) for state in states]
                    assert all(held[reason.since : time + 1])
                    assert reason.since == 0 or not held[reason.since - 1]
            useful = [a for a, step in zip(plan, explanation.steps, strict=True) if step.serves]
            idle_steps += len(plan) - len(useful)
            brute_force.assert_is_plan(task, Question(), useful)
    assert idle_steps > 100


def test_conflicts_are_minimal_and_remedies_least():
    sizes = set()
    for seed in range(150):
        task = random_task(seed)
        query = [Query(), Query(at_most=1), Query(exactly=2), Query(max_cost=Decimal(1))][seed % 4]
        cost = None if query.max_cost is None else int(query.max_cost)
        question = Question(query.exactly or 0, query.exactly or query.at_most, cost)

        def has_plan(goals, task=task, question=question):
            subtask = replace(task, goal=np.array(goals, np.int32))
            return brute_force.best_value(subtask, question) is not None

        if has_plan(task.goal):
            continue
        explanation = explain_answer(TaskProblem(task), query, Settings(), lambda _: None)
        conflict = [literal_of(goal) for goal in explanation.conflict]
        sizes.add(len(conflict))
        assert explanation.minimal and set(conflict) <= set(task.goal) and not has_plan(conflict)
        assert all(has_plan([g for g in conflict if g != dropped]) for dropped in conflict)
        objective = Objective.LENGTH if cost is None else Objective.COST
        least = brute_force.best_value(task, Question(objective=objective))
        assert [r.value for r in explanation.remedies[:1]] == [least] * (least is not None)
        for fact in explanation.unachievable:
            assert (
                brute_force.best_value(
                    replace(task, goal=np.array([literal_of(fact)], np.int32)), Question()
                )
                is None
            )
    assert {1, 2} <= sizes


def test_a_blocks_plan_is_explained_in_words():
    plan = ["move(e, d, table)", "move(d, c, e)", "move(c, b, table)", "move(d, e, c)"]
    explanation = satplan.explain(BLOCKS, plan=[*plan, "move(e, table, d)"])
    last = explanation.steps[-1]
    assert [(need.condition, need.since) for need in last.needs] == [
        ("e is on the table", 1),
        ("nothing is on e", 4),
        ("nothing is on d", 1),
    ]
    assert (last.added, last.deleted) == (["(on e d)"], ["(on e table)"])
    assert last.achieves == ["e is on d"]
    assert explanation.steps[1].enables == [3, 4]


def test_four_moves_are_too_few():
    explanation = satplan.explain(BLOCKS, exactly=4)
    assert explanation.status == "no_plan"
    assert explanation.conflict == ["c is on the table", "d is on c", "e is on d"]
    assert [(remedy.bound, remedy.value) for remedy in explanation.remedies] == [("exactly", 5)]


def test_why_not_this_move():
    explanation = satplan.explain(BLOCKS, at_most=5, require=["move(e, d, b)"])
    assert "the plan uses (move e d b)" in explanation.conflict and explanation.minimal
    assert [remedy.bound for remedy in explanation.remedies] == ["at_most", "require"]


def test_every_kind_of_condition_is_explained(tmp_path):
    files = vault(tmp_path, "(gold) (not (alarm))")
    plan = ["(find-card)", "(unlock)", "(disarm)", "(lose-key)", "(walk hall safe)"]
    text = "\n".join(describe_explanation(satplan.explain(*files, plan=plan)))
    for line in [
        "needs   (not (locked)): since action 2",
        "needs   (door hall safe): always",
        "causes  (gold), because\n             (card): since action 1",
        "avoids  (alarm), because\n             (not (armed)): since action 3",
        "4. (lose-key)\n   serves  no goal",
    ]:
        assert line in text


def test_a_fact_that_nothing_achieves_is_named(tmp_path):
    explanation = satplan.explain(*vault(tmp_path, "(gold) (rich)"))
    assert (explanation.status, explanation.conflict) == ("unsolvable", ["(rich)"])
    assert explanation.unachievable == ["(badge)"]
    explanation = satplan.explain(*vault(tmp_path, "(at safe)"), forbid=["(unlock)"])
    assert explanation.unachievable == ["(not (locked))"]
    assert [remedy.bound for remedy in explanation.remedies] == ["forbid"]


def test_an_invalid_plan_is_explained_as_far_as_it_runs(tmp_path):
    (tmp_path / "plan").write_text("(move e d table)\n(move c b table)\n")
    explanation = satplan.explain(BLOCKS, plan=tmp_path / "plan")
    assert (explanation.valid, explanation.failed_step, len(explanation.steps)) == (False, 2, 1)
    assert "(clear c)" in explanation.message
    with pytest.raises(satplan.InputError, match="no bounds"):
        satplan.explain(BLOCKS, plan=tmp_path / "plan", exactly=2)


def test_numbers_in_a_game_are_not_shown_as_bits():
    text = "\n".join(describe_explanation(satplan.explain(ENCODINGS / "dragon-boss.toml")))
    assert "dragon_health >= " in text
    assert "bit " not in text


@pytest.mark.parametrize(
    ("exactly", "at_most", "remedies"),
    [(6, 4, [("at_most", 6)]), (7, 5, [("exactly", 5), ("at_most", 7)]), (3, 4, [("all", None)])],
)
def test_a_remedy_for_one_length_bound_keeps_the_other(exactly, at_most, remedies):
    explanation = satplan.explain(BLOCKS, exactly=exactly, at_most=at_most)
    assert [(remedy.bound, remedy.value) for remedy in explanation.remedies] == remedies
