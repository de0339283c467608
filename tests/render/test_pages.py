"""The page of a result, clicked through in headless Chromium."""

import json
import re
from pathlib import Path

import satplan
from tests.support.browser import MARKUP, browse, needs_browser

TOWER = Path(__file__).parents[2] / "encodings" / "blocks-world.toml"

pytestmark = needs_browser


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
