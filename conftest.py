"""Fixtures and settings for the tests and the docstring examples."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

import gym_dp

# Load every folder now: collecting a module such as planning/solve.py first would shadow its function.
dir(gym_dp)

os.environ.setdefault("MPLBACKEND", "Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """Public benchmark files with known answers, which lie beside the checkout."""
    folder = Path(__file__).resolve().parent.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the benchmark files in ../shared/data are absent")
    return folder
