import pytest

from satplan.enumeration import plan_set


@pytest.fixture(params=["near", "guided"])
def exploration(request, monkeypatch):
    """Small tasks take the route of large ones too: a first plan, then a heuristic."""
    if request.param == "guided":
        monkeypatch.setattr(plan_set, "SMALL_EDGES", 1)
        monkeypatch.setattr(plan_set, "NEARBY_EDGES", 1)
    return range(250) if request.param == "near" else range(250, 330)
