"""The page of a result, clicked through in headless Chromium."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

import satplan
from satplan import Result, Status
from satplan.explanation import Explanation
from satplan.render import explain
from satplan.results import Attempt
from tests.lifted.test_routes import crews
from tests.support.browser import MARKUP, PHONE, Page, browse, needs_browser

ENCODINGS = Path(__file__).parents[2] / "encodings"
TOWER, DRAGON = ENCODINGS / "blocks-world.toml", ENCODINGS / "dragon-boss.toml"
LAMPS = """(define (domain lamps) (:predicates (on ?l) (bright) (wired ?l))
  (:derived (bright) (exists (?l) (on ?l)))
  (:action light :parameters (?l) :precondition (wired ?l) :effect (on ?l)))
(define (problem hall) (:domain lamps) (:objects a b) (:init (wired a)) (:goal (bright)))"""
FERRY = """(define (domain ferry) (:predicates (loaded) (across)) (:functions (fuel))
  (:durative-action load :duration (= ?duration 2)
    :effect (and (at end (loaded)) (at start (increase (fuel) 1))))
  (:durative-action sail :duration (= ?duration 5) :condition (at start (loaded))
    :effect (and (at end (across)) (at end (increase (fuel) 4)))))
(define (problem river) (:domain ferry) (:init (= (fuel) 0)) (:goal (across))
  (:metric minimize (+ (fuel) (total-time))))"""
GOAL = 'seen("#goal li").map((text) => text.replace("\\n", ": "))'
FITS = "document.documentElement.scrollWidth <= innerWidth"

pytestmark = needs_browser


@pytest.fixture
def page_of(tmp_path):
    def write(*problem, result=None, **options):
        result = result or satplan.solve(*problem, jobs=1, time_limit=60, **options)
        satplan.write_html(result, tmp_path / "page.html", *problem, jobs=1)
        return tmp_path / "page.html"

    return write


@pytest.fixture(scope="module")
def long_page(tmp_path_factory):
    """45 actions with long names, each of which sets a boolean."""
    names = [f"{'a_rather_long_name_' * 4}{n}" for n in range(45)]
    actions = {
        name: {"requires": {f"v{n}": True}, "effects": {f"v{n + 1}": True}, "cost": 2}
        for n, name in enumerate(names)
    }
    model = {"kind": "goap", "initial": {"v0": True}, "goal": {"v45": True}, "actions": actions}
    page = tmp_path_factory.mktemp("long") / "page.html"
    satplan.write_html(satplan.solve(model, engine="astar", jobs=1), page, model)
    return page


def test_stepping_through_the_tower(tmp_path):
    result = satplan.solve(TOWER, engine="sat", certificate=tmp_path / "proof", jobs=1)
    satplan.write_html(result, page := tmp_path / "page.html", TOWER)
    assert not re.search(r"https?:|src=|href=", page.read_text())
    found = browse(
        page,
        """
        found.start = seen("#state code");
        click("#next");
        found.first = [seen("#state .added"), seen("#state .removed"), seen("#walk h2")];
        click(".timeline [data-go='3']");
        found.reasons = seen(".reasons li");
        const right = () => new KeyboardEvent("keydown", {key: "ArrowRight"});
        for (const _ of Array(9)) document.dispatchEvent(right());
        found.end = seen("#state code:not(.removed)").sort();
        const place = (e) => [e.innerText, [e.style.left, parseInt(e.style.bottom)]];
        found.places = Object.fromEntries(all(".block").map(place));
        found.horizons = seen("#horizons tr:has(.bar)").length;
        found.certificate = seen("#certificate h2")
        """,
    )
    assert (found["start"], found["end"]) == (result.initial_state, result.final_state)
    assert found["first"] == [
        ["(on e table)"],
        ["(on e d)"],
        ["After move 1 of 5: (move e d table)"],
    ]
    assert "nothing is on c, since move 2" in found["reasons"]
    a, b, c, d, e = (found["places"][block] for block in "abcde")
    assert a[0] == b[0] != c[0] == d[0] == e[0]
    assert 0 == a[1] == c[1] < b[1] == d[1] < e[1]
    assert found["horizons"] == len(result.attempts)
    assert found["certificate"] == ["The certificate: checked"]


def test_names_stay_text(tmp_path):
    model = tmp_path / "<b id=injected>.json"
    actions = {MARKUP: {"effects": {MARKUP: True}}}
    unhelpful = {"wait": {"effects": {MARKUP: False}}}
    model.write_text(json.dumps({"kind": "goap", "goal": {MARKUP: True}, "actions": actions}))
    satplan.write_html(satplan.solve(model), page := tmp_path / "page.html", model)
    script = """
        click("#next");
        found.texts = seen("#plan code, #state .added");
        found.injected = all("#injected").length
    """
    found = browse(page, script)
    assert [MARKUP in text for text in found["texts"]] == [True, True]
    assert found["injected"] == 0

    model.write_text(json.dumps({"kind": "goap", "goal": {MARKUP: True}, "actions": unhelpful}))
    satplan.write_html(satplan.solve(model), page, model)
    found = browse(page, 'found.texts = seen("#why-not, #goal"); found.b = seen("#injected")')
    assert ([MARKUP in text for text in found["texts"]], found["b"]) == ([True, True], [])


def test_costs_and_false_booleans(page_of):
    plan = ["(climb_tower)", "(fire_ballista)", "(frost_bolt)"]
    result = satplan.solve(DRAGON, at_most=3, jobs=1)
    assert sorted(result.plan) == plan
    result = replace(result, plan=plan, costs=[result.costs[result.plan.index(a)] for a in plan])
    found = browse(
        page_of(DRAGON, result=result),
        """
        found.prices = seen("#plan .price");
        found.start = seen("#state code");
        click("#plan [data-go='2']");
        found.second = seen("#where .price, #state .added, .legend .added, .legend .removed")
        """,
    )
    assert found["prices"] == ["cost 1, total 1", "cost 10, total 11", "cost 1.5, total 12.5"]
    assert "ballista_spent = false" in found["start"]
    assert found["second"] == [
        "cost 10, total 11",
        *("ballista_spent = true", "dragon_flying = false", "dragon_health = 30"),
        *("+ has just become true", "\N{MINUS SIGN} no longer true"),
    ]


def test_the_goal_shows_at_every_step_with_what_is_met(page_of):
    script = f"""
        found.steps = [];
        for (const _ of Array(6)) {{
            found.steps.push([seen("#goal-count")[0], ...{GOAL}]);
            click("#next");
        }}
    """
    steps = browse(page_of(TOWER, sometime="(on d table)"), script)["steps"]
    assert [step[0] for step in steps] == [f"{met} of 6 met" for met in (4, 3, 3, 4, 5, 6)]
    assert steps[1][-2:] == ["undone: e is on d", "not met: sometime (on d table)"]
    assert steps[2][-1] == "now met: sometime (on d table)"


@pytest.mark.parametrize(
    ("problem", "question", "goal"),
    [
        (TOWER, {"exactly": 4}, "not met: c is on the table"),
        (TOWER, {"never": ["(on e d)", "(on d c)"]}, "not met: never (on d c)"),
        (DRAGON, {"max_cost": 7}, "not met: dragon_health = 0"),
        (LAMPS.replace("(:goal (bright))", "(:goal (on b))"), {}, "not met: (on b)"),
        (FERRY, {"deadline": 6, "objective": "makespan"}, "not met: (across)"),
    ],
    ids=["length", "conditions", "cost", "unsolvable", "deadline"],
)
def test_a_no_has_its_goal_and_the_reason_that_explain_gives(page_of, problem, question, goal):
    script = f'found.why = seen("#why-not p"); found.goal = {GOAL}; found.fits = {FITS}'
    found = browse(page_of(problem, **question), script, width=PHONE)
    headline, *lines = explain.describe(satplan.explain(problem, jobs=1, **question))
    assert headline.startswith("No")
    assert [*filter(None, found["why"])] == [line.strip() for line in lines if line] != []
    assert goal in found["goal"]
    assert found["fits"]


def test_the_search_for_a_reason_ends_even_without_a_limit(page_of, monkeypatch):
    def explain(*_, time_limit, **__):
        return Explanation(Status.UNKNOWN, message=f"stopped at {time_limit:g} s")

    monkeypatch.setattr("satplan.render.solve_page.explain", explain)
    page = page_of(TOWER, result=Result(Status.UNSOLVABLE))
    assert "No reason was found: stopped at 20 s." in page.read_text()


def test_unknown_has_the_start_and_the_goal(page_of):
    page = page_of(ENCODINGS / "crypt.toml", result=Result(Status.UNKNOWN))
    found = browse(page, f'found.state = seen("#state code, #board .thing"); found.goal = {GOAL}')
    assert {"hero = r2c2", "@"} <= set(found["state"])
    assert found["goal"] == ["not met: stairs[hero]", "met: health > 0"]


def test_the_state_has_a_count_and_a_filter(long_page):
    script = """
        click("#plan [data-go='12']");
        found.all = seen("#fact-count, #more-facts");
        type("#filter", "TRUE v1 ");
        found.some = seen("#fact-count, #state code")
    """
    found = browse(long_page, script, width=PHONE)
    assert found["all"] == ["46 facts", "The list scrolls."]
    assert found["some"] == ["4 of 46 facts shown", *(f"v{n} = true" for n in (12, 1, 10, 11))]


def test_on_a_phone_nothing_is_cut_off_and_a_tap_shows_its_step(long_page):
    script = f"""
        const last = all("#plan button").at(-1);
        last.scrollIntoView();
        found.before = [inView("#plan li:last-child code"), inView("#where")];
        last.click();
        found.after = [inView("#where"), inView("#next"), inView("#goal"), {FITS}];
    """
    found = browse(long_page, script, width=PHONE, dark=True)
    assert found == {"before": [True, False], "after": [True] * 4}
    script = 'found.fit = all(".timeline").map((each) => each.scrollWidth <= each.clientWidth)'
    assert browse(long_page, script, width=PHONE) == {"fit": [True]}


def test_the_keyboard_steps_and_the_address_keeps_the_step(long_page):
    page = Page(long_page)

    def step():
        return int(re.search(r"\d+", page.run('found.h = seen("#where")[0]')["h"])[0])

    page.press("Tab", "Tab", "Tab", "Enter", "Enter", "ArrowRight")
    assert step() == 3
    page.reload()
    assert step() == 3
    page.leave_and_go_back()
    assert step() == 3
    page.run("""all("#plan [tabindex='0']")[0].focus()""")
    page.press("End", "ArrowLeft")
    found = page.run("""
        found.focus = document.activeElement.dataset.go;
        found.stops = all("#plan button, .timeline button").filter((e) => !e.tabIndex).length
    """)
    assert (step(), found) == (44, {"focus": "44", "stops": 2})
    page.run('all("#filter")[0].focus()')
    page.press("ArrowLeft")
    assert step() == 44


def test_a_screen_reader_hears_the_towers_whatever_their_names(page_of):
    model = {
        "kind": "blocks",
        "initial": ["on(__proto__, table)", "on(b, table)"],
        "goal": ["on(__proto__, b)"],
    }
    page = Page(page_of(model), fragment="#1")
    assert page.run('found.blocks = seen(".block")')["blocks"] == ["__proto__", "b"]
    assert {
        ("image", "Towers, from the table up: b __proto__"),
        ("heading", "After move 1 of 1: (move __proto__ table b)"),
        ("StaticText", "no longer true: "),
        ("searchbox", "Filter the facts"),
    } <= set(page.spoken())


def test_derived_facts_are_in_the_state(page_of):
    found = browse(page_of(LAMPS), 'click("#next"); found.added = seen("#state .added")')
    assert found["added"] == ["(on a)", "(bright)"]


def test_a_schedule_has_costs_a_goal_and_both_ends(page_of):
    script = f"""
        found.costs = seen("#schedule .price");
        found.start = [...{GOAL}, ...seen("#state code")];
        click("#next");
        found.end = [...{GOAL}, ...seen("#state .added")];
        found.fits = {FITS}
    """
    assert browse(page_of(FERRY, at_most=2), script, width=PHONE) == {
        "costs": ["· cost 1, total 8.001", "· cost 4, total 12.001"],
        "start": ["not met: (across)", "(= (fuel) 0)"],
        "end": ["now met: (across)", "(= (fuel) 5)", "(across)", "(loaded)"],
        "fits": True,
    }


def test_a_task_too_large_to_ground_is_stepped_through(page_of):
    result = satplan.solve(crews(100), strategy="lifted-horizons")
    script = """
        type("#position", 99);
        found.state = seen("#state code:not(.removed)").sort();
        found.unmet = seen("#goal .missed")
    """
    found = browse(page_of(crews(100), result=result), script)
    assert found == {"state": result.final_state, "unmet": []}


def test_horizons_are_grouped_and_keep_the_rows_that_matter(page_of):
    def row(horizon, answer, strategy="horizons", **more):
        return Attempt("sat", horizon, answer, 2, strategy, "exists", **more)

    attempts = [row(0, "unsat"), row(1, "sat"), row(7, "open", "geometric-horizons")]
    attempts += [row(n, "unsat", bound="cost better than 9") for n in range(1, 30)]
    attempts.append(row(30, "open", bound="cost better than 9", finished=False))
    script = f"""
        const rows = () => seen("#horizons tr:has(.bar)").map((text) => text.split("\\t"));
        [found.rows, found.groups, found.fits] = [rows(), seen("#horizons caption"), {FITS}];
        click("#all-horizons");
        found.all = rows().length
    """
    page = page_of(TOWER, result=Result(Status.UNKNOWN, attempts=attempts))
    found = browse(page, script, width=PHONE)
    assert [group.split()[0] for group in found["groups"]] == ["horizons", "geometric-horizons"]
    assert found["rows"][0][:3] == ["1", "none", "a plan"]
    assert found["rows"][-2][:4] == ["30", "cost better than 9", "unfinished", "over 2,000.0"]
    assert (len(found["rows"]), found["all"], found["fits"]) == (12, len(attempts), True)
