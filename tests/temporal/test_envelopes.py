"""Envelopes whose contents only numbers tell apart, and plans that a bound turns down."""

from itertools import islice

from satplan.strategies.temporal.compression import compression
from satplan.strategies.temporal.greedy import greedy
from tests.temporal.test_first_plans import action, found, job_of, model_of

WORK = action(
    "work",
    "",
    3,
    "(at start (idle)) (over all (on))",
    "(at start (not (idle))) (at end (idle)) (at end (increase (made) 1))",
)


def providing(name, duration, fact, conditions=""):
    effects = f"(at start {fact}) (at end (not {fact}))"
    return action(name, "", duration, f"(at start (not {fact})) {conditions}", effects)


def workshop(folder, *envelopes):
    declarations = "(:predicates (on) (idle) (power)) (:functions (made))"
    actions = " ".join([WORK, *envelopes])
    return model_of(folder, declarations + actions, "", "(idle) (= (made) 0)", "(>= (made) 9)")


def test_work_is_spread_over_as_many_envelopes_as_it_needs(tmp_path):
    schedule = found(compression, workshop(tmp_path, providing("shift", 8, "(on)")))
    assert sum(each.action == "(shift)" for each in schedule) >= 5


def test_an_inner_envelope_takes_its_time_from_the_outer_one(tmp_path):
    shift = providing("shift", 8, "(on)", "(over all (power))")
    schedule = found(compression, workshop(tmp_path, shift, providing("run", 20, "(power)")))
    assert sum(each.action == "(run)" for each in schedule) >= 3


def test_the_search_goes_on_after_any_number_of_plans_that_are_too_long(tmp_path, monkeypatch):
    monkeypatch.setattr("satplan.tuning.ALL_SPLIT_DELAY", 0)
    mark = action("mark", "?x", 1, "", "(at end (marked ?x))")
    objects = " ".join(f"o{number}" for number in range(100))
    goal = "(exists (?x) (marked ?x))"
    job = job_of(
        model_of(tmp_path, f"(:predicates (marked ?x)) {mark}", objects, "", goal), max_length=0
    )
    assert len(list(islice(greedy(job), 400))) > 100
    assert job.gap.incumbent is None
