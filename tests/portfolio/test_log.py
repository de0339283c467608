"""What a run says of its work: the log of `verbose`, and the attempts in its result."""

import json
import logging
import re
from contextlib import suppress
from pathlib import Path

import pytest

import satplan
from satplan import tuning
from satplan.cli.app import run
from satplan.results import Attempt
from satplan.strategies.gap import Gap
from satplan.task.question import Question

ENCODINGS = Path(__file__).parents[2] / "encodings"
TOWER, DRAGON = ENCODINGS / "blocks-world.toml", ENCODINGS / "dragon-boss.toml"
HANOI, DINNER = ENCODINGS / "hanoi" / "problem.pddl", ENCODINGS / "dinner" / "problem.pddl"
LINE = re.compile(r" *\d+\.\d{3} s \[(\d+)\] (.+)")
SIZE = r"[\d,]+ variables, [\d,]+ clauses"


@pytest.mark.parametrize(
    ("arguments", "patterns"),
    [
        (
            [DRAGON, "--engine", "sat", "--certificate", "proof"],
            [
                "ground: 7 actions",
                "horizons: started",
                rf"horizons: horizon 2, sequential: {SIZE}: unsat",
                "horizons: bound: cost >= 3",
                "horizons: a plan of length 5, cost 7.5",
                "horizons: (stopped|ended) after",
                "the check by .* agrees",
                "wrote the certificate",
            ],
        ),
        ([TOWER, "--at-most", "4", "--strategy", "astar"], ["astar: there is no plan"]),
        ([ENCODINGS / "bakery" / "problem.pddl"], ["4 numbers", "a plan of length 14, cost 5.9"]),
        (
            [DINNER, "--any", "--strategy", "horizons"],
            ["ground: ", rf"timed: {SIZE}: sat", "horizons: a plan of .* makespan"],
        ),
        (
            [HANOI, "--at-most", "3", "--strategy", "lifted-horizons"],
            [rf"horizon 1, lifted: {SIZE}: unsat", "lifted-horizons: bound: cost >= 2"],
        ),
    ],
    ids=["classical", "no", "numeric", "temporal", "lifted"],
)
def test_the_log_goes_to_standard_error(arguments, patterns, capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(["solve", *map(str, arguments), "--verbose", "--json", "-j", "1", "--time-limit", "60"])
    out, err = capfd.readouterr()
    assert json.loads(out)["status"] not in ("unknown", "error")
    lines = iter([LINE.fullmatch(line)[2] for line in err.splitlines()])
    for pattern in patterns:
        assert any(re.search(pattern, line) for line in lines), f"no {pattern} in {err}"


def test_a_warm_worker_is_quiet_again(capfd):
    satplan.solve(TOWER, verbose=True)
    assert capfd.readouterr().err
    satplan.solve(TOWER)
    assert capfd.readouterr() == ("", "")


def test_every_worker_reaches_a_handler_of_the_logger(capfd, monkeypatch):
    records = []
    handler = logging.Handler()
    handler.emit = records.append
    monkeypatch.setattr(logging.getLogger("satplan"), "handlers", [handler])
    satplan.solve(DINNER, verbose=True, jobs=2, time_limit=60)
    lines = [LINE.fullmatch(record.getMessage()) for record in records]
    assert len({line[1] for line in lines if line[2].endswith("started")}) == 2
    assert capfd.readouterr().err == ""


def test_attempts_name_their_strategy_and_bound_and_include_the_last_plan():
    def rows(problem, **options):
        attempts = satplan.solve(problem, strategy="horizons", jobs=1, **options).attempts
        return [(a.strategy, a.horizon, a.bound, a.answer) for a in attempts]

    assert rows(TOWER, exactly=6)[-1] == ("horizons", 6, "exactly 6 actions", "sat")
    assert ("horizons", 5, "cost better than 7.5", "unsat") in rows(DRAGON, encoding="sequential")


def test_an_attempt_is_reported_while_it_runs():
    latest = []

    def stop_in_an_attempt(result):
        latest[:] = result.attempts
        if latest and not latest[-1].finished:
            raise KeyboardInterrupt

    options = {"strategy": "lifted-horizons", "progress": stop_in_an_attempt, "time_limit": 60}
    with suppress(KeyboardInterrupt):
        satplan.solve(HANOI, **options)
    assert (latest[-1].answer, latest[-1].finished) == ("open", False)


def test_an_attempt_replaces_its_unfinished_self_and_the_plan_is_never_dropped():
    gap = Gap(satplan.load_problem([TOWER]).task, Question())
    gap.publish(found := Attempt("sat", 0, "sat", 0))
    for horizon in range(1, 2 * tuning.ATTEMPTS_KEPT):
        gap.publish(Attempt("sat", horizon, "open", 1, finished=False))
        gap.publish(last := Attempt("sat", horizon, "unsat", 2))
    assert (gap.attempts[0], gap.attempts[-1]) == (found, last)
    assert [attempt.finished for attempt in gap.attempts] == [True] * tuning.ATTEMPTS_KEPT
