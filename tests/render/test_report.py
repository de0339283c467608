"""The page of a batch's report, clicked through in headless Chromium."""

from dataclasses import replace
from decimal import Decimal

import pytest

import satplan
from satplan import Row, Status
from satplan.results import Statistics
from satplan.results.mistakes import Mistake
from tests.support.browser import MARKUP, PHONE, Page, browse, needs_browser

pytestmark = needs_browser
NAMES = 'found.names = seen("#problems .name"); found.count = all("#count")[0].value'


def row(problem, cost=3, seconds=1, **keys):
    keys = {"status": Status.OPTIMAL, "satplan_version": "1"} | keys
    return Row(problem=problem, cost=Decimal(cost), seconds=seconds, **keys)


def reply(problem, model, grade, **keys):
    valid = {"valid": True, "invalid": False}.get(grade)
    keys |= {"graded_plan": "m.csv:2", "grade": grade, "valid": valid}
    return row(problem, labels={"model": model}, **keys)


GRADED = [
    reply("p1", "big", "valid", gap=Decimal(0), domain="gripper"),
    reply("p2", "big", "valid", gap=Decimal(17), domain="blocks", settings={"encoding": "forall"}),
    reply("p3", "big-2", "invalid", mistake=Mistake.GOAL, reason=MARKUP, domain="blocks"),
    reply("p4", MARKUP, None, status=Status.ERROR, message="p4:1: a bracket is missing"),
]


@pytest.fixture
def graded(tmp_path):
    satplan.write_batch_page(GRADED, tmp_path / "page.html", group_by="model")
    return tmp_path / "page.html"


def test_two_runs_are_compared_sorted_and_filtered(tmp_path):
    cut_short = Row(problem=MARKUP, status=Status.FEASIBLE, message=f'"{MARKUP}', seconds=1)
    runs = {
        "old": [row("p1", 100, 8), row("p2", 9, 2), cut_short],
        "new": [row("p2", 9, 2), row("p1", 100, 2), row(MARKUP, 5, 0)],
    }
    satplan.write_comparison_page(runs, page := tmp_path / "page.html")
    found = browse(
        page,
        """
        const problems = () => seen("#problems tbody .name").map((text) => text.trim());
        const cost = all("#problems th button")[2];
        cost.click();
        found.up = problems();
        cost.click();
        found.down = problems();
        click("#only-differing");
        found.differing = problems();
        found.words = seen("h1, .speed-up");
        found.curves = all("#cactus path").map((e) => e.getAttribute("d").match(/V/g).length);
        found.injected = all("#injected").length
        """,
    )
    assert found["up"] == ["p2", "p1", MARKUP]
    assert found["down"] == ["p1", "p2", MARKUP]
    assert found["differing"] == [MARKUP]
    assert found["words"][0] == "old answered 2, and new answered 3"
    assert "2.00 times" in found["words"][1]
    assert (found["curves"], found["injected"]) == ([2, 3], 0)


def test_each_of_many_runs_has_its_curve_and_its_settings(tmp_path):
    counted = {"strategy": "pdr", "statistics": Statistics(clauses=1234)}
    runs = {f"r{n}": [row("p", 3, n, settings={"seed": n}, **counted)] for n in range(1, 8)}
    satplan.write_comparison_page(runs, page := tmp_path / "page.html")
    script = """
        const look = (e) => getComputedStyle(e).stroke + getComputedStyle(e).strokeDasharray;
        found.looks = new Set(all("#cactus path").map(look)).size;
        found.words = seen("#differences, .speed-up");
        found.seeds = seen("#settings td + td");
        click("#problems summary");
        found.details = seen("#problems details p")[6]
    """
    found = browse(page, script)
    assert (found["looks"], found["seeds"]) == (7, list("1234567"))
    assert found["words"][0] == "The runs differ in seed."
    assert "r4 ran at 0.25 times the speed of r1" in found["words"][3]
    assert found["details"] == "r7 strategy pdr, 1,234 clauses"


def test_a_graded_row_shows_its_labels_gap_settings_and_errors(graded):
    script = """
        found.lines = seen("#problems tbody tr");
        const green = getComputedStyle(all("#problems .valid")[0]).color;
        const isGreen = (line) =>
          [...line.querySelectorAll("*")].some((e) => getComputedStyle(e).color == green);
        found.green = all("#problems tbody tr").map(isGreen);
        found.grades = seen("#grades tr");
        found.injected = all("#injected").length
    """
    found = browse(graded, script)
    best, long, wrong, faulty = (" ".join(line.split()) for line in found["lines"])
    assert ("valid, optimal" in best, "optimal" in long + wrong) == (True, False)
    assert all(part in long for part in ("model: big", " 17 ", "forall"))
    assert f"goal not reached {MARKUP} invalid" in wrong
    assert "p4:1: a bracket is missing" in faulty
    assert (found["green"], found["injected"]) == ([True, True, False, False], 0)
    grades = [" ".join(line.split()) for line in found["grades"]]
    assert grades[0].startswith("model graded valid optimal invalid unreadable blank not graded")
    assert grades[2:4] == ["big 2 2 1 0 0 0 0", "big-2 1 0 0 1 0 0 0 goal not reached (1)"]


def test_a_page_of_grades_alone_does_not_speak_of_optima(tmp_path):
    alone = [replace(r, status=Status.UNKNOWN, gap=None, grade_only=True) for r in GRADED[:3]]
    satplan.write_batch_page(alone, page := tmp_path / "page.html")
    (text,) = browse(page, 'found.text = seen("body")')["text"]
    assert "2 of 3 graded plans valid" in text
    assert not any(word in text for word in ("optim", "unknown", "answered"))


def test_the_filter_takes_words_in_any_order_and_survives_back_and_reload(graded):
    page = Page(graded)
    wanted = {"gripper": ["p1"], "P2 ": ["p2"], "big  blocks": ["p2", "p3"], "valid": ["p1", "p2"]}
    for text, names in wanted.items():
        assert page.run(f'type("#filter", "{text}"); {NAMES}')["names"] == names
    sort = 'all("#problems th button")[0].click();'
    page.run(f'type("#filter", "blocks"); {sort * 2}')
    for move in (page.leave_and_go_back, page.reload):
        move()
        found = page.run(f'{NAMES}; found.text = all("#filter")[0].value')
        assert found == {"names": ["p3", "p2"], "count": "2 of 4", "text": "blocks"}
    assert page.run(f'type("#group", "1"); {NAMES}')["names"] == ["p2"]


@pytest.mark.parametrize("runs", [1, 3])
def test_every_cell_is_in_view_on_a_phone(tmp_path, runs):
    listed = [replace(r, problem=f"/{'folder' * 20}/{r.problem}") for r in GRADED]
    named = {f"{'run' * 20}{n}": [replace(r, time_limit=n) for r in listed] for n in range(runs)}
    satplan.write_comparison_page(named, page := tmp_path / "page.html", "model")
    script = """
        const parts = all("h1, td, td *, th, #view *").filter((e) => e.checkVisibility());
        found.right = Math.max(...parts.map((e) => e.getBoundingClientRect().right));
        found.results = seen("#problems td.valid").length;
        found.gap = getComputedStyle(all("#problems [data-label=gap]")[0], "::before").content
    """
    found = browse(page, script, width=PHONE)
    assert found["right"] <= PHONE
    assert (found["results"], found["gap"]) == (2 * runs, '"gap "')


def test_ten_thousand_rows_are_shown_in_parts_but_sorted_and_filtered_whole(tmp_path):
    satplan.write_batch_page((row(f"p{n}", n) for n in range(10_000)), tmp_path / "page.html")
    page = Page(tmp_path / "page.html")
    assert page.run(NAMES)["names"] == [f"p{n}" for n in range(200)]
    assert page.run(f'click("#more"); {NAMES}')["count"] == "10000 of 10000, the first 400 shown"
    by_cost = 'all("#problems th button")[2].click();'
    assert page.run(f"{by_cost * 2} {NAMES}")["names"][:2] == ["p9999", "p9998"]
    assert page.run(f'type("#filter", "p5432"); {NAMES}')["names"] == ["p5432"]
