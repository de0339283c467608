"""Annealing, rescheduling by CP-SAT, and the strategy that runs both."""

import random
from dataclasses import replace
from fractions import Fraction
from itertools import islice, pairwise, permutations, product

import pytest

from satplan.analysis.temporal.scheduling import Event, Scheduler
from satplan.frontends.load import load_problem
from satplan.model import expressions as ex
from satplan.options import Objective
from satplan.results import TimedAction
from satplan.runtime.scheduler import finish
from satplan.search.space import state_space
from satplan.strategies.temporal.annealing import Annealing
from satplan.strategies.temporal.compression import compressed
from satplan.strategies.temporal.durations import improve_durations
from satplan.strategies.temporal.job import TimedJob, TimedQuestion
from satplan.strategies.temporal.neighbourhoods import neighbourhoods
from satplan.strategies.temporal.prices import prices_of
from satplan.strategies.temporal.rescheduling import Rescheduling, Trace
from satplan.strategies.temporal.timing import Timetable
from tests.temporal.test_first_plans import EPSILON, action, makespan, model_of, random_model


def job_of(model, objective=Objective.MAKESPAN, **bounds):
    return TimedJob.of(model, TimedQuestion(EPSILON, objective, **bounds))


def scheduler_of(job):
    return Scheduler(job.model, job.shared.footprints, EPSILON)


def in_a_row(job, names):
    """A valid schedule in which nothing overlaps."""
    scheduler, schedule, now = scheduler_of(job), [], 0
    for name in names:
        schedule.append(TimedAction(now, name, scheduler.limits(Event(name))[0]))
        now += schedule[-1].duration + 1
    assert job.gap.offer_schedule(schedule).valid
    return schedule


def rescheduled(job, schedule, window=None):
    scheduler = scheduler_of(job)
    trace = Trace(scheduler, schedule)
    model = Rescheduling(trace, window or range(len(trace.events)))
    list(model.encode())
    events = finish(model.solve(prices_of(job), None, 60))
    if events is None:
        return schedule
    better = scheduler.of_events(events)
    assert job.gap.offer_schedule(better).valid
    return better


def improved_to(job, value):
    """The value at which the strategy ends, or as soon as it is this good."""
    bound = job.gap.lower_bound
    for _ in neighbourhoods(job):
        if job.gap.upper_bound <= value:
            break
    assert job.gap.lower_bound == bound
    return job.gap.upper_bound


@pytest.mark.parametrize("seed", range(4))
def test_a_job_shop_gets_its_best_order(seed, tmp_path):
    rng = random.Random(seed)
    steps = [(j, k, m) for j in range(3) for k, m in enumerate(rng.sample(range(2), 2))]
    lengths = {step: Fraction(rng.randint(3, 30), 3) for step in steps}
    actions = [
        action(
            f"do{j}{k}",
            "",
            f"(/ {lengths[j, k, m] * 3} 3)",
            f"(at start (free m{m}))" + f"(at start (done j{j} k0))" * k,
            f"(at start (not (free m{m}))) (at end (free m{m})) (at end (done j{j} k{k}))",
        )
        for j, k, m in steps
    ]
    names = "(:constants m0 m1 j0 j1 j2 k0 k1) (:predicates (free ?m) (done ?j ?k))"
    goal = "(done j0 k1) (done j1 k1) (done j2 k1)"
    job = job_of(model_of(tmp_path, names + "".join(actions), "", "(free m0) (free m1)", goal))

    def length_of(order):
        jobs, machines = [0] * 3, [0] * 2
        for j, k, m in order:
            if k and not jobs[j]:
                return 1000
            jobs[j] = machines[m] = max(jobs[j], machines[m]) + lengths[j, k, m] + EPSILON
        return max(jobs) - EPSILON

    first = in_a_row(job, [f"(do{j}{k})" for j, k, _ in steps])
    assert makespan(rescheduled(job, first)) == min(map(length_of, permutations(steps)))


@pytest.mark.parametrize("when", ["at start", "over all"])
def test_a_borrowed_number_is_shared_up_to_its_capacity(when, tmp_path):
    level = "(+ (load) (size ?x))" if when == "at start" else "(load)"
    effects = "(at start (increase (load) (size ?x))) (at end (decrease (load) (size ?x)))"
    run = action("run", "?x", 10, f"({when} (<= {level} 2.5))", effects + "(at end (done ?x))")
    sizes = {"a": 1.5, "b": 2, "c": 1, "d": 0.5}
    init = "(= (load) 0)" + "".join(f"(= (size {x}) {size})" for x, size in sizes.items())
    declared = "(:predicates (done ?x)) (:functions (load) (size ?x))"
    job = job_of(model_of(tmp_path, declared + run, "a b c d", init, "(forall (?x) (done ?x))"))
    assert 20 <= makespan(rescheduled(job, in_a_row(job, [f"(run {x})" for x in sizes]))) < 21


def test_a_needless_action_is_dropped(tmp_path):
    slow, quick = (action(n, "", d, "", "(at end (p))") for n, d in (("slow", 9), ("quick", 2)))
    use = action("use", "", 1, "(over all (p))", "(at end (q))")
    job = job_of(model_of(tmp_path, "(:predicates (p) (q))" + slow + quick + use, "", "", "(q)"))
    better = rescheduled(job, in_a_row(job, ["(slow)", "(use)", "(quick)"]))
    assert better == [TimedAction(0, "(quick)", 2), TimedAction(2, "(use)", 1)]


def random_plan(seed, folder):
    """A job whose goal is part of where a random walk ends, with that walk as its incumbent."""
    rng, model = random_model(seed, folder, timed=seed % 3 == 0)
    job, schedule = job_of(model), []
    for _ in range(40):
        name = f"({rng.choice('uvw')} {rng.choice('ab')} {rng.choice('ab')})"
        start = Fraction(rng.randrange(200), 7)
        longer = [*schedule, TimedAction(start, name, scheduler_of(job).limits(Event(name))[0])]
        if len(schedule) < 8 and job.gap.offer_schedule(longer).valid:
            schedule = longer
    goals = [ex.Atom(p, (x,), sign) for p in "pq" for x in "ab" for sign in (True, False)]
    goals = [g for g in goals if job_of(replace(model, goal=g)).gap.offer_schedule(schedule).valid]
    job = job_of(replace(model, goal=ex.junction(True, goals)))
    job.gap.offer_schedule(schedule)
    return rng, job, schedule


def test_rescheduled_random_plans_are_valid_and_no_longer(tmp_path):
    shorter = 0
    for seed in range(40):
        rng, job, schedule = random_plan(seed, tmp_path)
        size = 2 * len(schedule)
        window = range(rng.randint(0, size // 3), size - rng.randint(0, size // 3))
        length = makespan(rescheduled(job, schedule, window if seed % 2 else None))
        assert length <= makespan(schedule)
        shorter += length < makespan(schedule)
    assert shorter > 20


def test_annealing_knows_the_makespans_of_its_plans(tmp_path):
    job = job_of(deliveries(tmp_path, 0, fuel=True)[0])
    source = compressed(job)
    space = state_space(source.task)
    finish((table := Timetable(job, source, space.first_value)).prepare())
    annealing, values = Annealing(job, source, space, table, 100), set()
    for _ in range(15):
        list(annealing.cool(60, 16, 100))
        if annealing.best:
            schedule = source.scheduler.of_events(source.events(annealing.best))
            assert job.gap.offer_schedule(schedule).valid
            assert annealing.record == pytest.approx(float(makespan(schedule)), abs=1e-6)
            values.add(makespan(schedule))
    assert len(values) > 1


def deliveries(folder, seed, fuel=False):
    """Two vans visit five places. Returns the model, and the least makespan without fuel."""
    rng, places = random.Random(seed), [f"p{i}" for i in range(6)]
    spots = {place: (rng.randrange(20), rng.randrange(20)) for place in places}
    far = {
        (a, b): 1 + sum(abs(x - y) for x, y in zip(spots[a], spots[b], strict=True))
        for a, b in permutations(places, 2)
    }
    burns = "(at start (decrease (fuel ?v) (far ?a ?b)))" * fuel
    needs = "(at start (at ?v ?a))" + "(at start (>= (fuel ?v) (far ?a ?b)))" * fuel
    moves = "(at start (not (at ?v ?a))) (at end (at ?v ?b))"
    declared = [
        "(:predicates (at ?v ?a) (seen ?a)) (:functions (far ?a ?b) (fuel ?v))",
        action("go", "?v ?a ?b", "(far ?a ?b)", needs, moves + burns),
        action("look", "?v ?a", 2, "(over all (at ?v ?a))", "(at end (seen ?a))"),
        action("fill", "?v", "(/ (- 41 (fuel ?v)) 4)", "", "(at end (assign (fuel ?v) 40))") * fuel,
    ]
    init = "".join(f"(at {v} p0) (= (fuel {v}) 5)" for v in "uv")
    init += "".join(f"(= (far {a} {b}) {length})" for (a, b), length in far.items())
    goal = "".join(f"(seen {place})" for place in places[1:])

    def tour(stops):
        return sum(far[leg] + 2 for leg in pairwise(["p0", *stops]))

    cuts = product(permutations(places[1:]), range(6))
    least = min(max(tour(order[:cut]), tour(order[cut:])) for order, cut in cuts)
    return model_of(folder, "".join(declared), " ".join(["u v", *places]), init, goal), least


@pytest.mark.parametrize("seed", range(3))
def test_the_work_is_shared_out_in_the_best_way(seed, tmp_path):
    model, least = deliveries(tmp_path, seed)
    job = job_of(model)
    legs = pairwise(f"p{i}" for i in range(6))
    in_a_row(job, [name for a, b in legs for name in (f"(go u {a} {b})", f"(look u {b})")])
    assert improved_to(job, least) == least


def test_a_tight_deadline_is_met_without_an_incumbent(tmp_path):
    model, least = deliveries(tmp_path, 3)
    job = job_of(model, Objective.NONE, deadline=least)
    assert improved_to(job, 0) == 0
    assert makespan(job.gap.incumbent.schedule) == least


@pytest.mark.parametrize(
    ("objective", "value"), [(Objective.MAKESPAN, 2), (Objective.COST, 17), (Objective.LENGTH, 1)]
)
def test_each_objective_has_its_own_best_plan(objective, value, tmp_path):
    ways = [("a", 2, 20, "p"), ("b", 2, 20, "q"), ("c", 5, 1, "p"), ("d", 4, 1, "q")]
    actions = [
        action(name, "", length, "", f"(at end ({fact})) (at start (increase (paid) {price}))")
        for name, length, price, fact in ways
    ]
    actions.append(action("both", "", 30, "", "(at end (p)) (at end (q))"))
    declared = "(:predicates (p) (q)) (:functions (paid))" + "".join(actions)
    model_of(tmp_path, declared, "", "(= (paid) 0)", "(p) (q)")
    problem = tmp_path / "problem.pddl"
    metric = "(:metric minimize (+ (* 3 (total-time)) (paid))))"
    problem.write_text(problem.read_text()[:-1] + metric)
    job = job_of(load_problem([tmp_path / "domain.pddl", problem]).model, objective)
    in_a_row(job, ["(a)", "(d)", "(c)"])
    assert improved_to(job, value) == value


def test_a_chosen_duration_is_shortened_to_what_is_needed(tmp_path):
    limits, gain = "(and (>= ?duration 1) (<= ?duration 9))", "(increase (n) (* 3 ?duration))"
    charge = action("charge", "", limits, "(at start (p))", f"(at start (not (p))) (at end {gain})")
    declared = "(:predicates (p)) (:functions (n))" + charge
    job = job_of(model_of(tmp_path, declared, "", "(p) (= (n) 0)", "(>= (n) 7)"))
    assert improved_to(job, Fraction(7, 3)) == Fraction(7, 3)


def test_short_runs_of_an_action_are_merged(tmp_path):
    limits = "(and (>= ?duration 1) (<= ?duration 4))"
    effects = "(at start (not (p))) (at end (p)) (at end (increase (n) (* 2 ?duration)))"
    declared = "(:predicates (p)) (:functions (n))"
    declared += action("pour", "", limits, "(at start (p))", effects)
    job = job_of(model_of(tmp_path, declared, "", "(p) (= (n) 0)", "(>= (n) 13)"))
    offer, scheduler = job.gap.offer_schedule, scheduler_of(job)

    def fits(events):
        return (schedule := scheduler.of_events(events)) is not None and offer(schedule).valid

    list(improve_durations(scheduler, scheduler.events_of(in_a_row(job, ["(pour)"] * 7)), fits))
    assert job.gap.upper_bound == Fraction(13, 2) + EPSILON


def test_it_ends_and_claims_nothing_where_there_is_no_plan(tmp_path):
    once = action("once", "", 5, "(over all (p))", "(at end (q))")
    job = job_of(
        model_of(tmp_path, "(:predicates (p) (q))" + once, "", "(p) (at 3 (not (p)))", "(q)")
    )
    assert len(list(islice(neighbourhoods(job), 5000))) < 5000
    assert job.gap.incumbent is None and not job.gap.is_settled
