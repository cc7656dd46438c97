"""The problems of the book's chapters 6 and 10."""

import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp
from gym_dp.envs.grid import Grid


def test_the_noisy_reward_has_the_mean_and_spread_that_were_asked_for():
    env = gym.make("MaximizationBias-v0", actions=4, mean=-0.3, spread=2)
    assert (env.P[0][0], env.P[0][1]) == ([(1, 1, 0, False)], [(1, 2, 0, True)])
    for action in range(4):
        chances, _, rewards, ends = np.array(env.P[1][action]).T
        assert ends.all() and (chances @ rewards, chances @ (rewards + 0.3) ** 2) == pytest.approx((-0.3, 4))


def test_access_control_has_the_published_average():
    env = gym.make("AccessControl-v0")
    policy = dp.solve(env, gamma=0.9999, tol=1e-3).policy
    accepts = policy.reshape(11, 4) == 1
    assert [np.flatnonzero(column).tolist() for column in accepts.T] == [
        [],
        *([*range(least, 11)] for least in (4, 1, 1)),
    ]
    moves, rewards = np.zeros((44, 44)), np.zeros(44)
    for state, action in enumerate(policy.tolist()):
        for chance, next_state, reward, _ in env.P[state][action]:
            moves[state, next_state] += chance
            rewards[state] += chance * reward
    assert np.linalg.matrix_power(moves, 4096)[0] @ rewards == pytest.approx(2.7476419, abs=1e-7)


def landings(env, row, column, action):
    return {(*divmod(to, 10), reward): chance for chance, to, reward, _ in env.P[10 * row + column][action]}


def test_stochastic_wind_is_that_of_exercise_6_10():
    env = gym.make("DPGrid-v0", layout="windy", gusts=2 / 3, moves=8, diagonal=1)
    # Left from beside the goal: one row above it, two rows above it, or onto it.
    assert landings(env, 3, 8, 3) == pytest.approx({(row, 7, -1): 1 / 3 for row in (1, 2, 3)})
    assert landings(env, 3, 0, 4) == pytest.approx({(2, 1, -1): 1})
    assert landings(env, 1, 6, 1) == pytest.approx({(0, 7, -1): 1})


def test_gusts_and_slips_are_independent():
    env = gym.make("DPGrid-v0", layout="windy", gusts=0.5, slip=0.2)
    expected = {(row, 4, -1): 0.8 * gust for row, gust in ((2, 0.25), (3, 0.5), (4, 0.25))}
    expected |= {(row, 3, -1): chance for row, chance in enumerate([0.025, 0.05, 0.05, 0.05, 0.025], 1)}
    assert landings(env, 4, 3, 1) == pytest.approx(expected)


def test_gusts_in_map_text():
    env = gym.make("DPGrid-v0", map="wind: 0 1\ngusts: 0.5\nmoves: 8\ndiagonal: 1\nTP\n..\n..\nS.")
    assert sorted(env.P[5][0]) == [(0.25, 3, -1, False), (0.75, 1, -10, False)]
    assert Grid.read(env.grid.to_text()).to_mdp().P == env.P
    with pytest.raises(dp.ModelError, match="gusts vary the wind, but there is none"):
        gym.make("DPGrid-v0", gusts=0.5)
