"""The flat API, and its page in the manual."""

import re
from pathlib import Path

import pytest

import gym_dp as dp


def test_the_reference_lists_every_public_name():
    page = (Path(__file__).parent.parent / "docs" / "api.md").read_text(encoding="utf-8")
    assert set(dir(dp)) - set(re.findall(r"`(\w+)`", page)) == set()


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(AttributeError, match='did you mean "value_iteration"'):
        dp.value_iter  # noqa: B018
