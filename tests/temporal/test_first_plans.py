"""Compression, the scheduler, and the search that keeps track of time."""

import random
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest

from satplan.analysis.temporal.footprints import Footprints, Part
from satplan.analysis.temporal.scheduling import Event, Scheduler
from satplan.frontends.load import load_problem
from satplan.model import expressions as ex
from satplan.model.calls import join_call
from satplan.model.world import World
from satplan.options import Objective
from satplan.strategies.temporal.compression import compression
from satplan.strategies.temporal.greedy import greedy
from satplan.strategies.temporal.job import TimedJob, TimedQuestion
from satplan.transforms.temporal.compression import Compression, envelopes
from tests.support.running import run_alone

CASES = Path(__file__).parent / "cases"
EPSILON = Fraction(1, 1000)


def model_of(folder, declarations, objects, init, goal):
    domain, problem = folder / "domain.pddl", folder / "problem.pddl"
    needs = ":adl :fluents :durative-actions :duration-inequalities :timed-initial-literals"
    domain.write_text(f"(define (domain d) (:requirements {needs}) {declarations})")
    problem.write_text(
        f"(define (problem p) (:domain d) (:objects {objects}) (:init {init}) (:goal (and {goal})))"
    )
    return load_problem([domain, problem]).model


def action(name, parameters, duration, conditions, effects):
    duration = duration if str(duration).startswith("(and") else f"(= ?duration {duration})"
    return (
        f"(:durative-action {name} :parameters ({parameters}) :duration {duration}"
        f" :condition (and {conditions}) :effect (and {effects}))"
    )


def job_of(model, **bounds):
    return TimedJob.of(model, TimedQuestion(EPSILON, Objective.NONE, **bounds))


def makespan(schedule):
    return max((each.start + each.duration for each in schedule), default=0)


def found(strategy, model, engine="astar", **bounds):
    """The schedule, which the gap has replayed. These strategies must never claim a bound."""
    gap = run_alone(strategy, job_of(model, **bounds), engine)
    assert gap.lower_bound == 0
    return gap.incumbent and gap.incumbent.schedule


def random_model(seed, folder, timed=False):
    """Terms often coincide, and effects may be conditional, quantified or numeric."""
    rng = random.Random(seed)

    def literal(terms=("?x", "?y")):
        atom = rng.choice(["(r)", *(f"({p} {term})" for p in "pq" for term in terms)])
        return atom if rng.random() < 0.6 else f"(not {atom})"

    def effect():
        change = rng.choice(["increase", "decrease", "assign"])
        options = [
            f"(when {literal()} {literal()})",
            f"(forall (?z) (when (q ?z) {literal(['?z'])}))",
            f"({change} (n) {rng.choice(['2', '?duration'])})",
        ]
        return rng.choice(options) if rng.random() < 0.3 else literal()

    def durative(name):
        times = [t for t in ("at start", "over all", "at end") if rng.random() < 0.5]
        needs = [f"({time} {literal()})" for time in times]
        needs += ["(at end (>= (n) 0))"] * (rng.random() < 0.3)
        does = [f"(at {rng.choice(['start', 'end'])} {effect()})" for _ in range(3)]
        duration = rng.choice([1, 3, "(/ 7 3)", "(+ 1 (* (n) (n)))", "(and (>= ?duration 2))"])
        return action(name, "?x ?y", duration, " ".join(needs), " ".join(does))

    declarations = "(:predicates (p ?x) (q ?x) (r)) (:functions (n))"
    init = [fact for fact in ("(p a)", "(p b)", "(q a)", "(q b)", "(r)") if rng.random() < 0.6]
    init += [f"(at {time} {literal('ab')})" for time in (4, 9, 15) if timed]
    actions = " ".join(map(durative, "uvw"))
    return rng, model_of(folder, declarations + actions, "a b", f"(= (n) 1) {' '.join(init)}", "")


def random_walk(rng, compressed, steps):
    """A plan of the compressed model, and the world after it."""
    world, plan = World(compressed), []
    for _ in range(8 * steps):
        schema = rng.choice(list(compressed.schemas.values()))
        binding = {name: rng.choice("ab") for name in schema.parameters}
        kinds = [change.operator for change in schema.assignments]
        is_defined = "=" not in kinds or len(kinds) == 1
        if len(plan) < steps and is_defined and world.allows(schema, binding):
            world.update(world.changes(schema, binding))
            plan.append(join_call([schema.name, *binding.values()]))
    return plan, world


def with_goal_of(model, world):
    """The model whose goal is just that world's facts and value."""
    atoms = [ex.Atom(p, (name,)) for p in "pq" for name in "ab"] + [ex.Atom("r", ())]
    goal = [atom._replace(positive=world.holds(atom, {})) for atom in atoms]
    goal.append(ex.Relation(ex.Fluent("n"), "=", world.number(ex.Fluent("n"), {})))
    return replace(model, goal=ex.junction(True, goal))


def test_a_compressed_plan_has_a_schedule_that_ends_in_the_same_state(tmp_path):
    overlaps = 0
    for seed in range(120):
        rng, model = random_model(seed, tmp_path)
        compressed = Compression(model, EPSILON)
        plan, world = random_walk(rng, compressed.model, 5)
        scheduler = Scheduler(model, Footprints(model), EPSILON)
        schedule = scheduler.of_events(compressed.events(plan))
        gap = job_of(with_goal_of(model, world)).gap
        assert gap.offer_schedule(schedule).valid, seed
        overlaps += makespan(schedule) < sum(each.duration for each in schedule)
        again = scheduler.of_events(scheduler.events_of(schedule[::-1]))
        assert gap.offer_schedule(again).valid and makespan(again) <= makespan(schedule), seed
    assert overlaps > 40


def test_starts_ends_and_timed_literals_are_scheduled_validly_or_not_at_all(tmp_path):
    outcomes = []
    for seed in range(250):
        rng, model = random_model(seed, tmp_path, timed=True)
        compressed = Compression(model, EPSILON, rng.sample("uvw", rng.randrange(3)))
        plan, world = random_walk(rng, compressed.model, rng.randrange(2, 9))
        if world.holds(compressed.model.goal, {}):
            scheduler = Scheduler(model, Footprints(model), EPSILON)
            schedule = scheduler.of_events(compressed.events(plan))
            outcomes.append(schedule is not None)
            assert schedule is None or job_of(model).gap.offer_schedule(schedule).valid, seed
    assert outcomes.count(True) > 40 and outcomes.count(False) > 5


@pytest.mark.parametrize("strategy", [compression, greedy])
@pytest.mark.parametrize("case", sorted(path.name for path in CASES.iterdir()))
def test_the_cases(case, strategy):
    schedule = found(strategy, load_problem(CASES / case / "problem.pddl").model)
    assert (schedule is not None) == ('"plan"' in (CASES / case / "expect.json").read_text())


def shop(folder, init):
    walk = action("walk", "", 6, "", "(at end (there))")
    buy = action("buy", "", 4, "(at start (there)) (over all (open))", "(at end (bought))")
    declarations = f"(:predicates (open) (there) (bought)) {walk} {buy}"
    return model_of(folder, declarations, "", init, "(bought)")


def test_the_first_window_that_is_long_enough_is_chosen(tmp_path):
    changes = [(9, "(not (open))"), (12, "(open)"), (15, "(not (open))"), (20, "(open)")]
    model = shop(tmp_path, "(open)" + " ".join(f"(at {time} {what})" for time, what in changes))
    events = [Event(name, part) for name in ("(walk)", "(buy)") for part in (Part.START, Part.END)]
    schedule = Scheduler(model, Footprints(model), EPSILON).of_events(events)
    assert [each.start for each in schedule] == [0, 20]


def lamps(folder, duration, count, jobs):
    burn = action(
        "burn",
        "?l - lamp",
        duration,
        "(at start (new ?l))",
        "(at start (not (new ?l))) (at start (lit ?l)) (at end (not (lit ?l)))",
    )
    work = action(
        "work",
        "?j - job ?l - lamp",
        2,
        "(at start (free)) (over all (lit ?l))",
        "(at start (not (free))) (at end (free)) (at end (done ?j))",
    )
    head = "(:types lamp job) (:predicates (new ?l - lamp) (lit ?l - lamp) (free) (done ?j - job))"
    all_lamps, all_jobs = [f"l{i}" for i in range(count)], [f"j{i}" for i in range(jobs)]
    objects = f"{' '.join(all_lamps)} - lamp {' '.join(all_jobs)} - job"
    init = " ".join(f"(new {lamp})" for lamp in all_lamps)
    goal = " ".join(f"(done {job})" for job in all_jobs)
    return model_of(folder, head + burn + work, objects, f"(free) {init}", goal)


@pytest.mark.parametrize(
    ("duration", "length"),
    [(5, 5), (4, None), ("(and (>= ?duration 1) (<= ?duration 9))", 4 + EPSILON)],
)
def test_an_envelope_stretches_only_within_its_limits(tmp_path, duration, length):
    model = lamps(tmp_path, duration, 1, 2)
    jobs = [Event(f"(work {j} l0)", part) for j in ("j0", "j1") for part in (Part.START, Part.END)]
    events = [Event("(burn l0)"), *jobs, Event("(burn l0)", Part.END)]
    schedule = Scheduler(model, Footprints(model), EPSILON).of_events(events)
    assert (schedule and schedule[0].duration) == length


def test_search_fills_each_envelope(tmp_path):
    model = lamps(tmp_path, 7, 4, 12)
    assert envelopes(model) == {"burn"}
    assert len(found(greedy, model)) == 16


def roads(folder, init=""):
    """The plan with the fewest actions takes 20, and the other takes a little over 3."""
    drive = action(
        "drive",
        "?a ?b",
        "(far ?a ?b)",
        "(at start (in ?a)) (at end (open ?b))",
        "(at start (not (in ?a))) (at end (in ?b))",
    )
    declarations = f"(:predicates (in ?a) (open ?a)) (:functions (far ?a ?b)) {drive}"
    lengths = {"a c": 19, "a b": 1, "b c": 1, "c d": 1}
    init += " ".join(f"(= (far {road}) {n}) (open {road[-1]})" for road, n in lengths.items())
    return model_of(folder, declarations, "a b c d", f"(in a) {init}", "(in d)")


def test_search_meets_deadlines(tmp_path):
    assert len(found(greedy, roads(tmp_path))) == 2
    assert len(found(greedy, roads(tmp_path), deadline=4)) == 3
    assert len(found(greedy, roads(tmp_path, "(at 4 (not (open d)))"))) == 3
    assert found(greedy, roads(tmp_path), deadline=3) is None


def test_search_goes_on_to_quicker_plans(tmp_path):
    job = TimedJob.of(roads(tmp_path), TimedQuestion(EPSILON))
    assert run_alone(greedy, job).incumbent.value == 3 + 2 * EPSILON


@pytest.mark.parametrize("engine", ["astar", "sat"])
def test_compression_keeps_to_a_number_of_actions(tmp_path, engine):
    assert len(found(compression, roads(tmp_path), engine, min_length=3, max_length=3)) == 3
    assert found(compression, roads(tmp_path), engine, max_length=1) is None


def test_search_interleaves_actions_that_need_each_other_at_their_ends(tmp_path):
    actions = [
        action(own, "", 2, f"(at end (on-{other}))", f"(at start (on-{own})) (at end (did-{own}))")
        for own, other in ("ab", "ba")
    ]
    declarations = f"(:predicates (on-a) (on-b) (did-a) (did-b)) {' '.join(actions)}"
    model = model_of(tmp_path, declarations, "", "", "(did-a) (did-b)")
    assert found(compression, model) is None
    assert makespan(found(greedy, model)) == 2


def test_search_waits_for_a_timed_literal_that_only_does_harm(tmp_path):
    walk = action("walk", "", 6, "", "(at end (there))")
    unlock = action("unlock", "", 1, "(at start (there))", "(at end (open))")
    buy = action("buy", "", 4, "(at start (there)) (over all (open))", "(at end (bought))")
    declarations = f"(:predicates (open) (there) (bought)) {walk} {unlock} {buy}"
    model = model_of(tmp_path, declarations, "", "(open) (at 3 (not (open)))", "(bought)")
    assert [each.action for each in found(greedy, model)] == ["(walk)", "(unlock)", "(buy)"]
