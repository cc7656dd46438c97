"""`help` on a learner names everything that it takes."""

import inspect

import pytest

import gym_dp as dp
from gym_dp.learning.loop.options import Training


@pytest.mark.parametrize("learner", dp.LEARNERS.values())
def test_every_option_is_explained(learner):
    own = [one.name for one in inspect.signature(learner).parameters.values() if one.kind is one.KEYWORD_ONLY]
    assert [name for name in own if f"`{name}" not in learner.__doc__] == []
    assert [name for name in Training.__annotations__ if f"\n{name}: " not in learner.__doc__] == []
