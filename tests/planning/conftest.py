import pytest

from gym_dp.engine.driver import pace
from gym_dp.engine.search import explicit


@pytest.fixture
def impatient(monkeypatch):
    """Hand slow runs over early, which keeps the tests quick and covers the hand-over too."""
    monkeypatch.setattr(pace, "FEWEST_SWEEPS", 32)
    monkeypatch.setattr(pace, "MOST_SWEEPS_AHEAD", 200)
    monkeypatch.setattr(explicit, "PATIENCE", 20)
