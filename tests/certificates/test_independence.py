"""What the checker derives for itself is right, and what it does not derive is on its list."""

import ast
import random
import subprocess
import sys
from dataclasses import dataclass, fields, replace
from decimal import Decimal
from functools import partial
from itertools import permutations, product
from pathlib import Path

import pytest

import satplan
from satplan.options import Query
from satplan.results import Status
from satplan.task import Task
from satplan.task.features import Feature
from satplan.verify.checker.audit import Audit, Rejected
from satplan.verify.checker.bounds import Bounds
from satplan.verify.checker.canonical import canonical
from satplan.verify.checker.checker import TRUSTED, verify_no_plan
from satplan.verify.checker.claim import Claim
from satplan.verify.checker.denial import BOOLEAN_TASKS, NUMERIC_TASKS
from satplan.verify.checker.posing import pose_claim
from satplan.verify.checker.steps import count_steps
from tests.certificates.claims import PROVERS, true_proofs
from tests.support.bare_problem import bare_problem
from tests.support.random_tasks import make_task, random_task

ROOT = Path(satplan.__file__).parents[1]
COVERED = {
    "the reader": ["frontends.*"],
    "the grounder": ["grounding.*", "task.ranges"],
    "the replay": ["model.*", "problem", "results.mistakes"],
    "the ground task": [
        "task",
        "task.constraints",
        "task.features",
        "task.numbers",
        "task.polynomials",
    ],
    "the code that holds the claim": ["options", "results", "results.words", "errors"],
    "the integer tables": ["rows", "tuning", "runtime", "runtime.files", "runtime.log"],
    "the kernel compiler": ["runtime.native.*", "runtime.start_up"],
    "the checker itself": ["verify", "verify.checker.*"],
}
"""For the first words of each item of `TRUSTED`, the modules that it stands for."""


def source_of(module):
    path = ROOT.joinpath(*module.split("."))
    return next((p for p in (path / "__init__.py", path.with_suffix(".py")) if p.is_file()), None)


def imported_names(node):
    """Those that can run, inside functions too."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        assert not node.level
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imported_names(child)


def reached_from(modules):
    """Every module of satplan that these import, at any remove, and the packages around them."""
    found = list(modules)
    for module in found:
        for name in imported_names(ast.parse(source_of(module).read_bytes())):
            parts = name.split(".")
            around = {".".join(parts[:size]) for size in range(2, len(parts) + 1)}
            if parts[0] == "satplan":
                found += [each for each in around if each not in found and source_of(each)]
    return {module.removeprefix("satplan.") for module in found}


def is_covered(module):
    return any(
        module == pattern or (pattern.endswith(".*") and f"{module}.".startswith(pattern[:-1]))
        for patterns in COVERED.values()
        for pattern in patterns
    )


def test_the_trusted_list_covers_every_module_that_a_check_runs():
    assert all(item.startswith(words) for item, words in zip(TRUSTED, COVERED, strict=True))
    files = (ROOT / "satplan/verify/checker").rglob("*.py")
    own = [".".join(p.relative_to(ROOT).with_suffix("").parts) for p in files]
    reached = reached_from([*own, "satplan.frontends.load", "satplan.results.words"])
    assert {"rows", "runtime.native.compiler"} <= reached
    assert sorted(module for module in reached if not is_covered(module)) == []
    assert not is_covered("task.interference")


def test_a_verdicts_conditions_are_read_without_numpy():
    script = "import sys, satplan.verify.checker.audit; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT).returncode == 0


def legal_sequences(task, longest):
    found = [()]
    for actions in found:
        if len(actions) < longest:
            state = task.trajectory(actions)[-1]
            found += [
                (*actions, a) for a in range(task.num_actions) if task.is_applicable(a, state)
            ]
    return found


def plans_by_name(task, is_wanted):
    return {
        tuple(task.action_names[action] for action in actions)
        for actions in legal_sequences(task, 3)
        if task.is_goal(task.trajectory(actions)[-1]) and is_wanted(actions)
    }


def meets(task, query, plan):
    names = {task.action_names[action] for action in plan}
    return (
        query.exactly in (None, len(plan))
        and (query.at_most is None or len(plan) <= query.at_most)
        and (query.max_cost is None or Decimal(task.plan_cost(plan)) / 10 <= query.max_cost)
        and (not query.no_revisit or len(set(task.trajectory(plan))) > len(plan))
        and names.issuperset(query.require)
        and names.isdisjoint(query.forbid)
    )


def posed(task, query):
    return pose_claim(bare_problem(task), Claim(Status.NO_PLAN, query))


def test_monitors_and_bounds_keep_just_the_plans_that_the_query_asks_about():
    narrowed = 0
    for seed in range(120):
        task, rng = random_task(seed), random.Random(seed)
        task = replace(
            task,
            fact_names=rng.sample(task.fact_names, task.num_facts),
            action_names=rng.sample(task.action_names, task.num_actions),
            cost_decimals=1,
        )
        names = [*task.action_names, "(never applicable)"]
        query = Query(
            exactly=rng.choice([None, None, 2, 3]),
            at_most=rng.choice([None, None, 2, 3]),
            max_cost=rng.choice([None, None, Decimal("0.29"), Decimal("0.3"), Decimal("1e29")]),
            no_revisit=rng.random() < 0.3,
            require=rng.choices(names, k=rng.randint(0, 2)),
            forbid=rng.choices(names, k=rng.randint(0, 2)),
        )
        own, bounds = posed(task, query)
        wanted = plans_by_name(task, partial(meets, task, query))
        assert plans_by_name(own, partial(bounds.admit, own)) == wanted
        narrowed += bool(wanted and (query.require or query.forbid))
    assert narrowed > 15


def interferes(task, one, other):
    """Whether `one` may undo what `other` relies on or may set, by the definition in the manual."""

    def conditional(action):
        owners, conditions, literals = task.conditional
        return [
            (c, e)
            for a, c, e in zip(owners, conditions.lists(), literals, strict=True)
            if a == action
        ]

    def may_set(action):
        return {*task.effects.lists()[action], *(lit for _, lit in conditional(action))}

    read = {
        lit ^ sign for condition, _ in conditional(other) for lit in condition for sign in (0, 1)
    }
    relied_on = read.union(task.preconditions.lists()[other])
    rules = list(zip(task.rules.heads, task.rules.bodies.lists(), strict=True))
    for (head, body), sign in product(rules * len(rules), (0, 1)):
        if 2 * head + sign in relied_on:
            relied_on |= {lit ^ sign for lit in body}
    return any(lit ^ 1 in relied_on | may_set(other) for lit in may_set(one))


def is_step(task, state, actions):
    return all(task.is_applicable(action, state) for action in actions) and not any(
        one == other or interferes(task, one, other) for one, other in permutations(actions, 2)
    )


def fewest_steps(task, plan):
    states, fewest = task.trajectory(plan), [0]
    for end in range(1, len(plan) + 1):
        starts = (start for start in range(end) if is_step(task, states[start], plan[start:end]))
        fewest.append(1 + min(fewest[start] for start in starts))
    return fewest[-1]


def test_steps_are_counted_as_the_best_of_all_cuts_and_run_in_any_order():
    shared = 0
    for seed in range(100):
        task, rng = random_task(seed, adl=seed % 4 > 0), random.Random(seed)
        sequences = legal_sequences(task, 3)
        for plan in rng.sample(sequences, min(25, len(sequences))):
            steps = count_steps(task, plan)
            assert steps == fewest_steps(task, plan)
            if steps == 1 < len(plan):
                shared += 1
                ends = [task.trajectory(order)[len(plan)] for order in permutations(plan)]
                assert len(set(ends)) == 1
    assert shared > 50


SWITCH = make_task([False], [0], [([], [0], 1)])


def test_a_task_with_a_feature_that_the_checker_does_not_know_is_refused():
    class Richer(Task):
        features = ~NUMERIC_TASKS

    task = Richer(**{field.name: getattr(SWITCH, field.name) for field in fields(SWITCH)})
    with pytest.raises(Rejected, match="the checker does not support"):
        canonical(task)
    with pytest.raises(Rejected, match="does not support"):
        verify_no_plan(task, Bounds(2, 1), None, Audit())


@pytest.mark.parametrize("kind", PROVERS)
def test_a_proof_is_checked_only_on_the_features_that_its_kind_declares(kind, monkeypatch):
    task, bounds, _, proof = next(entry for entry in true_proofs(kind) if entry[0].rules)
    monkeypatch.setattr(type(proof), "supports", BOOLEAN_TASKS & ~Feature.AXIOMS)
    with pytest.raises(Rejected, match="does not support axioms"):
        verify_no_plan(task, bounds, proof, Audit())


def test_a_question_that_the_checker_does_not_know_is_refused():
    @dataclass(frozen=True)
    class Richer(Query):
        novelty: int | None = None

    assert posed(SWITCH, Richer(at_most=2))[1] == Bounds(max_length=2)
    with pytest.raises(Rejected, match="'novelty' is not supported"):
        posed(SWITCH, Richer(novelty=3))
    with pytest.raises(Rejected, match="objective is not supported"):
        Bounds().better_than(SWITCH, [0], "another")
