"""The meaning of a timed plan."""

from decimal import Decimal
from pathlib import Path

import pytest

from satplan.frontends.load import load_problem
from satplan.results import TimedAction

CASES = Path(__file__).parent / "cases"


def replay(problem, *lines, epsilon="0.001"):
    if isinstance(problem, str):
        problem = load_problem(CASES / problem / "problem.pddl")
    steps = [TimedAction(Decimal(start), action, Decimal(span)) for start, action, span in lines]
    return problem.replay_timed(steps, Decimal(epsilon))


def mending(second_start, first_start="0"):
    lines = [(first_start, "(mend f1)", 2), (second_start, "(mend f2)", 2)]
    return replay("by-the-light-of-a-match", ("0", "(strike)", 5), *lines)


def test_over_all_is_an_open_interval():
    assert (mending("2.001").valid, mending("2.001").makespan) == (True, 5)
    assert mending("3").valid
    late = mending("3.001")
    assert (late.valid, late.failed_step, late.time, late.condition) == (False, 3, 5, "(light)")


@pytest.mark.parametrize("start", ["2", "2.0009"])
def test_events_that_interfere_are_epsilon_apart(start):
    assert "must be 0.001 apart" in mending(start).reason


def test_a_timed_literal_is_an_event_and_precedes_the_goal():
    walk = "0", "(walk)", 6
    assert replay("opening-hours", walk, ("10", "(buy)", 4)).cost == 14
    assert replay("opening-hours", walk, ("9.999", "(buy)", 4)).condition == "(open)"
    assert replay("closes-too-soon", walk, ("6.001", "(buy)", 4)).time == 9


def test_durations_are_chosen_or_read_from_the_state():
    assert replay("chosen-duration", ("0", "(run-tap)", "7.5")).valid
    assert replay("chosen-duration", ("0", "(run-tap)", "7.499")).unmet_goals
    assert replay("chosen-duration", ("0", "(run-tap)", "21")).condition == "(<= ?duration 20)"
    assert replay("duration-from-state", ("0", "(charge)", "6.5"), ("6.501", "(trip)", 2)).valid
    assert replay("duration-from-state", ("0", "(charge)", "6.4")).values["(level)"] == 35


def test_increases_at_one_time_commute_but_not_with_a_reader():
    first = [("0", "(build j0)", 3), ("0.001", "(build j1)", 3)]
    rest = [("3.002", "(build j2)", 2), ("3.003", "(build j3)", 2), ("5.004", "(build j4)", 2)]
    assert replay("shared-crew", *first, *rest).valid
    assert not replay("shared-crew", first[0], ("0", "(build j1)", 3), *rest).valid


THIRDS = (
    """(define (domain d) (:predicates (lit) (seen) (done))
    (:durative-action glance :duration (= ?duration (/ 1 3)) :condition ()
      :effect (when (at start (lit)) (at end (seen))))
    (:action dim :effect (not (lit))))""",
    "(define (problem p) (:domain d) (:init (lit)) (:goal (seen)))",
)


@pytest.mark.parametrize(
    ("duration", "valid"),
    [("0.333", True), ("0.333333333", True), ("0.33", False), ("0.334", False)],
)
def test_a_duration_may_be_rounded_to_three_places_or_more(duration, valid):
    assert replay(load_problem(THIRDS), ("0", "(glance)", duration)).valid == valid


def test_each_occurrence_remembers_its_own_start():
    lines = [("0", "(glance)", "0.333"), ("0.1", "(dim)", 0), ("0.2", "(glance)", "0.333")]
    assert replay(load_problem(THIRDS), *lines).valid
    assert not replay(load_problem(THIRDS), *lines[1:]).valid


@pytest.mark.parametrize(
    ("duration", "valid"), [("0.666", True), ("0.667", True), ("0.665", False)]
)
def test_a_duration_may_be_cut_short_at_its_last_place(duration, valid):
    problem = load_problem((THIRDS[0].replace("(/ 1 3)", "(/ 2 3)"), THIRDS[1]))
    assert replay(problem, ("0", "(glance)", duration)).valid == valid
