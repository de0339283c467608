"""The page of a plan that was found without grounding."""

import satplan
from tests.lifted.test_routes import crews


def test_the_page_lists_a_plan_that_is_too_large_to_explain(tmp_path):
    result = satplan.solve(crews(100), strategy="lifted-horizons")
    satplan.write_html(result, tmp_path / "plan.html", crews(100))
    page = (tmp_path / "plan.html").read_text()
    assert "The plan was not explained: the task is too large to ground" in page
    assert all(action in page for action in result.plan)
