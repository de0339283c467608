"""What users see of time: charts, plan files, validation, explanations and batches."""

import csv
import json
import shlex
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import pytest

import satplan
from satplan import TimedAction
from satplan.cli.app import run
from satplan.frontends.plan_text import parse_plan
from satplan.render.schedule import chart, plan_lines

CASES = Path(__file__).parent / "cases"
MATCH, HOURS, TAP = (
    CASES / name / "problem.pddl"
    for name in ("by-the-light-of-a-match", "opening-hours", "chosen-duration")
)
THIRDS = satplan.load_problem(
    [
        """(define (domain d) (:predicates (on) (a) (b) (c) (never)) (:functions (x))
        (:action switch :effect (on))
        (:durative-action one :duration (= ?duration (/ 7 3)) :condition (at start (on))
          :effect (at end (and (a) (increase (x) (* 3 ?duration)))))
        (:durative-action two :duration (= ?duration (/ 2 7)) :condition (over all (a))
          :effect (at end (b)))
        (:action finish :precondition (and (b) (>= (x) 7)) :effect (c)))""",
        "(define (problem p) (:domain d) (:init (= (x) 0)) (:goal (c)))",
    ]
)
QUICK = {"strategy": "intervals", "jobs": 1}
MENDING = "0.000: (strike) [5.000]\n0.000: (mend f1) [2.000]\n2.001: (mend f2) [2.000]\n"


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def command(name, problem, options=""):
        code = run([name, str(problem), *shlex.split(options)])
        return code, "".join(capsys.readouterr())

    return command


@pytest.fixture(scope="module")
def thirds():
    return satplan.solve(THIRDS, **QUICK)


def test_the_answer_names_the_makespan_and_the_deadline(cli):
    code, out = cli("solve", HOURS, "--strategy intervals --html page.html")
    assert (code, out.splitlines()[0]) == (
        0,
        "Yes: 2 actions with makespan 14, and no plan ends sooner.",
    )
    page = Path("page.html").read_text()
    assert "margin-left: 71.43%; width: 28.57%" in page
    assert "a timed literal" in page
    code, out = cli("solve", HOURS, "--strategy intervals --deadline 9")
    assert (code, out.splitlines()[0]) == (10, "No: there is no plan that ends by 9.")


def test_only_a_plan_is_said_to_be_checked(tmp_path):
    found = satplan.solve(HOURS, objective="none", **QUICK)
    assert (found.cross_check, found.checked_by) == ("agrees", "replay")
    best = satplan.solve(HOURS, cross_check=True, certificate=tmp_path / "c.cert", **QUICK)
    assert (best.status, best.cross_check, best.checked_by) == ("optimal", "gave_up", None)
    assert "no independent method" in best.message
    assert "optimality is not certified" in best.message


def test_a_third_survives_every_form(thirds, tmp_path):
    assert thirds.makespan == Fraction(7, 3) + Fraction(2, 7) + Fraction(2, 1000)
    assert thirds.initial_state == ["(= (x) 0)"]
    assert thirds.final_state == ["(a)", "(b)", "(c)", "(on)", "(= (x) 7)"]
    satplan.write_plan(thirds, path := tmp_path / "thirds.plan")
    assert path.read_text().startswith("0.000: (switch) [0.000]\n0.001: (one) [2.333333333]\n")
    for plan in (path, satplan.to_json(thirds), thirds.schedule):
        judged = satplan.validate(THIRDS, plan=plan)
        assert (judged.valid, judged.is_rounded) == (True, plan is not thirds.schedule)
        assert judged.shortfall(judged.cost, thirds.cost) == 0


def test_rounded_durations_excuse_as_much_in_the_gaps():
    plan = "0: (switch)\n0.001: (one) [2.333333]\n2.334334: (two) [0.285714]\n{}: (finish)\n"
    assert satplan.validate(THIRDS, plan=plan.format("2.621047")).valid
    assert "0.001 apart" in satplan.validate(THIRDS, plan=plan.format("2.621040")).reason
    assert not satplan.validate(MATCH, plan=MENDING.replace("2.001", "2.000999")).valid


@pytest.mark.parametrize(
    "text",
    [
        MENDING,
        "2.001: (mend f2)\n0: (strike)\n0: (mend f1)\n",
        f"; Plan found with metric 9\n; Time 0.01\n4.000: (strike)  [5.000]\n\n * All goal\n"
        f"b (1.000 | 5.000);;;; Solution Found\n; Time 0.02\n{MENDING}",
        "; Version LPG-td-1.4\n0.0000:   (STRIKE) [5.0000])\n0.0000:   (MEND F1) [2.0000])\n"
        "2.0010:   (MEND F2) [2.0000])\n",
        "   Time: (ACTION) [action Duration; action Cost]\n 0.0000: (STRIKE) [D:5.00; C:1.00]\n"
        " 0.0000: (MEND F1) [D:2.00; C:1.00]\n 2.0010: (MEND F2) [D:2.00; C:1.00]\n\nSolution 1\n",
        f"Found new plan:\n1.00000000: (strike) [5.00000000]\nRescheduled Plan:\n{MENDING}"
        "Solution with original makespan 6 found\n",
        '[{"start": 0, "action": "(strike)", "duration": 5}, {"start": 0, "action": "(mend f1)"},'
        '{"start": 2.001, "action": "(mend f2)", "duration": 2}]',
    ],
)
def test_plans_are_read_as_planners_write_them(text):
    schedule = parse_plan(text, "p", satplan.load_problem([MATCH]).model).schedule
    assert "\n".join([*plan_lines(schedule), ""]).lower() == MENDING


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        ("(run-tap)\n", "needs a plan with times"),
        (["(run-tap)"], "needs a schedule"),
        ("0: (run-tap)\n", "is not fixed"),
        ("0: (run-tap) [long]\n", "must be a number"),
        ("0: (run-tap) [8] (run-tap) [8]\n", "its own line"),
        ('[{"start": 1e999999999, "action": "(run-tap)", "duration": 8}]', "must be a number"),
        ([TimedAction(float("nan"), "(run-tap)", 8)], "must be a number"),
    ],
)
def test_a_plan_without_its_times_is_unreadable(plan, cause):
    with pytest.raises(satplan.UnreadablePlan, match=cause):
        satplan.validate(TAP, plan=plan)


def test_validate_names_the_time_the_action_and_the_condition(cli):
    Path("late.plan").write_text(MENDING.replace("2.001", "3.5"))
    assert cli("validate", MATCH, "--plan late.plan") == (
        10,
        "Invalid at time 5: step 3, (mend f2), needs (light) over all.\n"
        "Mistake: precondition unmet.\n",
    )
    assert not satplan.validate(MATCH, plan=MENDING, epsilon="0.01").valid
    judged = satplan.validate(HOURS, plan="0: (walk)\n11: (buy)\n", optimal=True, engine="cpsat")
    assert (judged.gap, judged.best_schedule[-1]) == (1, TimedAction(10, "(buy)", 4))


def test_the_chart_fits_a_narrow_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    steps = [TimedAction(0, "(a)", 6), TimedAction(6, "(b)", 0), TimedAction(9, "(c)", 3)]
    assert chart(steps) == [
        "  0               12  start  end  action",
        "  |########........|      0    6  (a)",
        "  |........*.......|      6    6  (b)",
        "  |............####|      9   12  (c)",
    ]
    lines = chart([TimedAction(k, "(move a-long-name b c)", Fraction(1, 3)) for k in range(300)])
    assert max(map(len, lines)) <= 40
    assert sum(line.count("#") for line in lines) == 300


def waits(explanation):
    return [(e.time, e.event, e.waits, e.fact, e.slack) for e in explanation.critical_path]


def test_the_critical_path_says_what_each_event_waits_for(thirds):
    assert waits(satplan.explain(HOURS, plan="0: (walk)\n11: (buy)\n")) == [
        (10, "a timed literal", None, None, 0),
        (11, "start of (buy)", "over_all", "(open)", 1),
        (15, "end of (buy)", "duration", None, 0),
    ]
    path = satplan.explain(THIRDS, plan="\n".join(plan_lines(thirds.schedule))).critical_path
    assert [(e.waits, e.fact, e.slack) for e in path[1:]] == [
        ("epsilon", "(on)", 0),
        ("duration", None, 0),
        ("over_all", "(a)", 0),
        ("duration", None, 0),
        ("epsilon", "(b)", 0),
    ]


def test_an_action_may_start_late_so_as_to_last_long_enough():
    problem = satplan.load_problem(
        [
            """(define (domain d) (:predicates (lit) (ready) (done))
            (:durative-action burn :duration (= ?duration 5)
              :effect (and (at start (lit)) (at end (not (lit)))))
            (:durative-action prepare :duration (= ?duration 7) :effect (at end (ready)))
            (:durative-action mend :duration (= ?duration 1)
              :condition (over all (and (lit) (ready))))
            (:durative-action leave :duration (= ?duration 9) :condition (at start (lit))
              :effect (at end (done))))""",
            "(define (problem p) (:domain d) (:goal (done)))",
        ]
    )
    found = satplan.explain(problem, plan="0: (prepare)\n3: (burn)\n3.001: (leave)\n7: (mend)\n")
    assert [e.waits for e in found.critical_path[4:7]] == ["release", "own_end", "epsilon"]


def test_no_plan_is_explained_by_the_least_makespan_or_a_goal(tmp_path):
    late = satplan.explain(HOURS, deadline=9, engine="cpsat")
    assert (late.status, late.least_makespan, late.remedies[0].bound) == ("no_plan", 14, "deadline")
    domain = """(define (domain d) (:predicates (a) (b) (key))
        (:durative-action one :duration (= ?duration 1) :effect (at end (a)))
        (:durative-action two :duration (= ?duration 1) :condition (over all (key))
          :effect (at end (b))))"""
    problem = "(define (problem p) (:domain d) (:goal (and (a) (b))))"
    assert satplan.explain(domain, problem, engine="cpsat").conflict == ["(b)"]


def test_a_batch_grades_timed_plans_and_resumes(tmp_path):
    rows = [
        {"plan": "0: (walk)\n11: (buy)"},
        {"plan": [{"start": 0, "action": "(buy)", "duration": 4}]},
        {"plan": "(walk)\n(buy)"},
        {"deadline": 9, "epsilon": 0.01, "expected": "no_plan"},
    ]
    manifest, output, table, page = (
        tmp_path / n for n in ("m.jsonl", "o.jsonl", "o.csv", "o.html")
    )
    manifest.write_text("".join(json.dumps({"problem": str(HOURS)} | r) + "\n" for r in rows))
    satplan.run_batch(manifest, output=output, csv=table, html=page, **QUICK)
    written = csv.DictReader(table.read_text("utf-8-sig").splitlines())
    keys = "makespan", "grade", "graded_makespan", "gap", "expectation"
    assert sorted(tuple(row[key] for key in keys) for row in written) == [
        ("", "", "", "", "met"),
        ("14", "invalid", "", "", ""),
        ("14", "unreadable", "", "", ""),
        ("14", "valid", "15", "1", ""),
    ]
    assert ">makespan</button>" in page.read_text()
    assert satplan.run_batch(manifest, output=output, **QUICK).resumed == 4


@pytest.mark.parametrize(
    "line",
    [
        "count",
        "plans",
        "actions",
        "encode --exactly 2 -o f.cnf",
        "export -o folder",
        "solve --unique",
        "solve --no-revisit",
        "solve --objective steps",
    ],
)
def test_what_has_no_meaning_says_so(cli, line):
    name, _, options = line.partition(" ")
    code, out = cli(name, HOURS, options)
    assert (code, "has no meaning with durative actions" in out) == (2, True)


@pytest.mark.parametrize(
    ("part", "cause"),
    [
        (":condition (at start (p) (p))", "join several with 'and'"),
        (":condition (not (at start (p)))", "'at start' may only stand inside"),
        (":effect (at end (when (at start (p)) (p)))", "no other time around it"),
        (":effect (over all (p))", "expected .at start EFFECT"),
        (":effect (increase (x) (* #t 2))", "continuous effects"),
    ],
)
def test_a_misplaced_time_is_named(part, cause):
    action = f"(:durative-action a :duration (= ?duration 1) {part})"
    domain = f"(define (domain d) (:predicates (p)) (:functions (x)) {action})"
    with pytest.raises(satplan.InputError, match=cause):
        satplan.load_problem([domain, "(define (problem p) (:domain d) (:goal (p)))"])


def read_by_plansys2(output):
    """Each line after the heading is a remark or a step, which is cut at its marks."""
    lines = output.splitlines()
    after = next((at + 1 for at, line in enumerate(lines) if "Solution Found" in line), len(lines))
    for line in (line for line in lines[after:] if line[0] != ";"):
        colon = line.index(":")
        action, duration = line[colon + 2 : line.index(")") + 1], line[line.index("[") + 1 : -1]
        yield TimedAction(Decimal(line[:colon]), action, Decimal(duration))


def read_by_rosplan(output):
    """The steps follow the line with the time, up to a short line, and have all five marks."""
    if ";;;; Solution Found" in output:
        for line in output.partition("; Time")[2].splitlines()[1:]:
            if len(line) < 2:
                break
            if set("[]():") <= set(line):
                action = line[line.index("(") : line.index(")") + 1]
                duration = line[line.index("[") + 1 : line.index("]")]
                yield TimedAction(Decimal(line.partition(":")[0]), action, Decimal(duration))


@pytest.mark.parametrize("read", [read_by_plansys2, read_by_rosplan])
def test_robot_frameworks_read_the_popf_shape(cli, read):
    schedule = list(read(cli("solve", MATCH, "--popf --strategy intervals")[1]))
    assert satplan.validate(MATCH, plan=schedule).makespan == 5
    assert list(read(cli("solve", MATCH, "--popf --strategy intervals --deadline 4")[1])) == []
    tower = Path(__file__).parents[2] / "encodings" / "sussman.toml"
    starts = [step.start for step in read(cli("solve", tower, "--popf")[1])]
    assert starts == [0, Decimal("0.001"), Decimal("0.002")]
