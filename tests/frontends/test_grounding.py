import pickle

import pytest

from satplan.errors import InputError
from satplan.grounding import reachability


def pddl(predicates, actions, num_objects, init, goal):
    objects = " ".join(f"o{i}" for i in range(num_objects))
    return f"""(define (domain d) (:predicates {predicates}) {actions})
        (define (problem p) (:objects {objects}) (:init {init}) (:goal {goal}))"""


def test_what_is_decided_leaves_no_trace(load):
    action = """(:action ship :parameters (?o)
        :precondition (and (ready) (or (exempt ?o) (paid ?o))
                           (forall (?p) (imply (part ?p ?o) (paid ?p))))
        :effect (and (when (paid ?o) (sent ?o)) (when (not (paid ?o)) (not (ready)))))
      (:action pay :parameters (?o) :effect (and (paid ?o) (not (paid ?o))))"""
    predicates = "(ready) (exempt ?o) (paid ?o) (sent ?o) (part ?p ?o)"
    problem = load(pddl(predicates, action, 2, "(ready) (part o0 o1)", "(sent o1)"))
    task = pickle.loads(pickle.dumps(problem.task))
    assert list(task.action_names) == ["(ship o0)", "(ship o1)", "(pay o0)", "(pay o1)"]
    assert list(task.fact_names) == ["(paid o0)", "(paid o1)", "(sent o0)", "(sent o1)"]
    assert task.preconditions.lists() == [[0], [0, 2], [], []]
    assert task.effects.lists() == [[4], [6], [0], [2]]
    assert not len(task.conditional.actions)


def test_a_conjunction_of_disjunctions_is_one_action(load):
    actions = """(:action set :parameters (?o) :effect (and (p ?o) (q ?o)))
        (:action end :precondition (forall (?o) (or (p ?o) (q ?o))) :effect (done))"""
    problem = load(pddl("(p ?o) (q ?o) (done)", actions, 40, "", "(done)"))
    task = problem.task
    assert (task.num_actions, len(task.rules.heads)) == (41, 80)
    assert problem.describe_literal(task.preconditions.row(40)[0]) == "(or (p o0) (q o0))"


def test_atoms_may_have_too_many_arguments_for_64_bits(load):
    variables = " ".join(f"?v{i}" for i in range(12))
    action = f"(:action go :parameters ({variables}) :precondition (p {variables}) :effect (done))"
    row = " ".join(f"o{99 - i}" for i in range(12))
    task = load(pddl(f"(p {variables}) (done)", action, 100, f"(p {row})", "(done)")).task
    assert list(task.action_names) == [f"(go {row})"]


@pytest.mark.parametrize("effect", ["(done)", "(p ?a ?b ?c ?d ?e)"])
def test_an_enormous_task_is_refused_but_its_plans_are_validated(effect, load, monkeypatch):
    monkeypatch.setattr(reachability, "MAX_GROUND_SIZE", 50_000)
    actions = f"""(:action open :effect (ready))
        (:action go :parameters (?a ?b ?c ?d ?e) :precondition (ready)
         :effect (and (done) {effect}))"""
    problem = load(pddl("(p ?a ?b ?c ?d ?e) (ready) (done)", actions, 200, "", "(done)"))
    assert problem.replay(["(open)", "(go o1 o2 o3 o4 o5)"]).valid
    with pytest.raises(InputError, match="too large to ground"):
        _ = problem.task


def test_a_task_that_only_could_have_been_enormous_is_ground(load):
    action = """(:action copy :parameters (?a ?b ?c ?d) :precondition (and (p ?a ?b) (p ?c ?d))
        :effect (q ?a ?b ?c ?d))"""
    init = " ".join(f"(p o{i} o{i * 7 % 90})" for i in range(90))
    task = load(pddl("(p ?a ?b) (q ?a ?b ?c ?d)", action, 90, init, "(and)")).task
    assert task.num_actions == task.num_facts == 90 * 90


def test_a_wide_quantifier_is_split(load):
    action = "(:action link :parameters (?a ?b) :effect (p ?a ?b))"
    path = " ".join(f"(p ?v{i} ?v{i + 1})" for i in range(9))
    goal = f"(exists ({' '.join(f'?v{i}' for i in range(10))}) (and {path}))"
    task = load(pddl("(p ?a ?b)", action, 20, "", goal)).task
    assert len(task.rules.heads) < 10 * 20**2
    there, back = map(task.action_names.index, ["(link o1 o2)", "(link o2 o1)"])
    assert [task.is_goal(s) for s in task.trajectory([there, back])] == [False, False, True]


def test_too_many_literals_are_refused(load):
    action = """(:action go :parameters (?a ?b) :precondition (forall (?c) (not (p ?c)))
        :effect (p ?a))"""
    with pytest.raises(InputError, match="conditions and effects are over the limit"):
        _ = load(pddl("(p ?a)", action, 400, "", "(p o1)")).task


def test_alternating_quantifiers_take_no_exponential_time(load):
    goal = "(p ?v0)"
    for i in range(0, 40, 2):
        goal = f"(exists (?v{i}) (and (p ?v{i}) {goal}))"
        goal = f"(forall (?v{i + 1}) (or (p ?v{i + 1}) {goal}))"
    problem = load(pddl("(p ?a)", "(:action go :parameters (?a) :effect (p ?a))", 9, "", goal))
    assert [problem.replay(plan).valid for plan in ([], ["(go o1)"])] == [False, True]
    assert [problem.task.is_goal(s) for s in problem.task.trajectory([1])] == [False, True]


def test_the_cases_of_a_disjunction_guide_a_join_that_is_too_large_without_them(load):
    action = """(:action hop :parameters (?a ?b ?c ?d)
        :precondition (and (at ?a ?b) (or (and (= ?a ?c) (next ?b ?d))
                                          (and (= ?b ?d) (next ?a ?c))
                                          (and (= ?b ?d) (next ?a ?c) (at ?b ?a))))
        :effect (and (not (at ?a ?b)) (at ?c ?d)))"""
    init = " ".join(f"(next o{i} o{i + 1})" for i in range(59))
    task = load(pddl("(at ?a ?b) (next ?a ?b)", action, 60, f"(at o0 o0) {init}", "(and)")).task
    assert task.num_actions == 2 * 59 * 60
    assert task.action_names[:3] == ["(hop o0 o0 o0 o1)", "(hop o0 o0 o1 o0)", "(hop o0 o1 o0 o2)"]
