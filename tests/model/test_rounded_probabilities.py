"""Every builder takes a probability that rounding has pushed past 0 or 1, and no other."""

import gymnasium as gym
import pandas as pd
import pytest
from scipy import sparse

import gym_dp as dp

NOTHING = 1 - 0.8 - 0.2
COLUMNS = ["state", "action", "probability", "next_state", "reward", "terminated"]


def outcomes(rest):
    return [(1 - rest, 1, -1.0, True), (rest, 0, -1.0, False)]


BUILDERS = {
    "P": lambda rest: dp.MDP.from_P({0: {0: outcomes(rest)}}),
    "dense": lambda rest: dp.MDP.from_arrays([[[rest, 1 - rest]], [[0, 1]]], [[-1], [0]]),
    "sparse": lambda rest: dp.MDP.from_arrays(sparse.csr_array([[rest, 1 - rest], [0, 1]]), [[-1], [0]]),
    "function": lambda rest: dp.MDP.from_function(0, lambda _: [0], lambda *_: outcomes(rest)),
    "frame": lambda rest: dp.MDP.from_frame(
        pd.DataFrame([(0, 0, *outcome) for outcome in outcomes(rest)], columns=COLUMNS)
    ),
}


@pytest.mark.parametrize("builder", BUILDERS)
def test_builders(builder):
    assert BUILDERS[builder](NOTHING).P[0][0] == [(1.0, 1, -1.0, True)]
    with pytest.raises(dp.ModelError, match="is -1e-09, but it must be from 0 to 1"):
        BUILDERS[builder](-1e-9)


def test_functions_do_not_follow_an_impossible_outcome():
    def rules(rest):
        return 0, lambda _: [0], lambda n, _: [(1 - rest, "end", -1.0, True), (rest, n + 1, -1.0, False)]

    assert dp.MDP.from_function(*rules(NOTHING), max_states=10).n_states == 2
    assert dp.ImplicitMDP(*rules(NOTHING)).expand(0) == {0: [(1.0, "end", -1.0, True)]}
    with pytest.raises(dp.ModelError, match="must be from 0 to 1"):
        dp.ImplicitMDP(*rules(-1e-9)).expand(0)


@pytest.mark.parametrize(
    ("env_id", "name"), [("DPGrid-v0", "slip"), ("Forest-v0", "fire"), ("RecyclingRobot-v0", "alpha")]
)
def test_arguments(env_id, name):
    for rounded, exact in (NOTHING, 0), (1 + 2**-52, 1):
        assert gym.make(env_id, **{name: rounded}).P == gym.make(env_id, **{name: exact}).P
    with pytest.raises(dp.ModelError, match="must be from 0 to 1"):
        gym.make(env_id, **{name: -1e-9})
