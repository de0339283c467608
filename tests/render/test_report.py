"""The page of a batch's report, clicked through in headless Chromium."""

from decimal import Decimal

import satplan
from satplan import Row, Status
from tests.support.browser import MARKUP, browse, needs_browser

pytestmark = needs_browser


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
