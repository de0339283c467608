"""The web pages, clicked through in headless Chromium."""

import html
import json
import os
import re
import shutil
import subprocess
from decimal import Decimal
from pathlib import Path

import pytest

import satplan
from satplan import Row, Status

TOWER = Path(__file__).parents[2] / "encodings" / "blocks-world.toml"
BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
MARKUP = "</script><b id=injected>x</b>"
HELPERS = """
const all = (selector) => [...document.querySelectorAll(selector)];
const seen = (selector) => all(selector).filter((e) => e.checkVisibility()).map((e) => e.innerText);
const click = (selector) => all(selector)[0].click();
const found = {};
"""

pytestmark = pytest.mark.skipif(BROWSER is None, reason="needs Chromium")


def browse(page, script):
    """Run a script on the page, and return what it put in `found`."""
    with page.open("a") as file:
        file.write(
            f"<script>{{{HELPERS}{script}; document.title = JSON.stringify(found)}}</script>"
        )
    command = [
        BROWSER,
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update"),
        "--host-resolver-rules=MAP * ~NOTFOUND",
        *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
        f"--user-data-dir={page.parent / 'profile'}",
        "--dump-dom",
        page.as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    return json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))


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
        found.horizons = seen("#horizons tr").length - 1;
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


def test_two_runs_are_compared_sorted_and_filtered(tmp_path):
    def row(problem, cost, seconds):
        return Row(problem=problem, status=Status.OPTIMAL, cost=Decimal(cost), seconds=seconds)

    cut_short = Row(problem=MARKUP, status=Status.FEASIBLE, message=f'"{MARKUP}', seconds=1)
    runs = {
        "old": [row("p1", 100, 8), row("p2", 9, 2), cut_short],
        "new": [row("p2", 9, 2), row("p1", 100, 2), row(MARKUP, 5, 0)],
    }
    satplan.write_comparison_page(runs, page := tmp_path / "page.html")
    found = browse(
        page,
        """
        const problems = () => seen("#problems tbody td:first-child").map((text) => text.trim());
        const cost = all("#problems th button")[2];
        cost.click();
        found.up = problems();
        cost.click();
        found.down = problems();
        click("#only-differing");
        found.differing = problems();
        found.words = seen("h1, #speed-up");
        found.curves = all(".cactus path").map((e) => e.getAttribute("d").match(/V/g).length);
        found.injected = all("#injected").length
        """,
    )
    assert found["up"] == ["p2", "p1", MARKUP]
    assert found["down"] == ["p1", "p2", MARKUP]
    assert found["differing"] == [MARKUP]
    assert found["words"][0] == "old answered 2, and new answered 3"
    assert "2.00 times" in found["words"][1]
    assert (found["curves"], found["injected"]) == ([2, 3], 0)
