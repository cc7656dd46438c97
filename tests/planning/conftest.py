import pytest

from gym_dp.planning import pace, trials


@pytest.fixture
def impatient(monkeypatch):
    """Hand slow runs over early, which keeps the tests quick and covers the hand-over too."""
    monkeypatch.setattr(pace, "FEWEST_SWEEPS", 32)
    monkeypatch.setattr(pace, "MOST_SWEEPS_AHEAD", 200)
    monkeypatch.setattr(trials, "PATIENCE", 20)
