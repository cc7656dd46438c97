import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

import gym_dp as dp
from gym_dp.envs import IDS, vector


def twins(env_id, mode=AutoresetMode.NEXT_STEP, copies=4, **options):
    native = gym.make_vec(env_id, copies, autoreset_mode=mode, **options)
    assert isinstance(native, dp.TabularVectorEnv)
    return native, gym.make_vec(env_id, copies, "sync", vector_kwargs={"autoreset_mode": mode}, **options)


def assert_same_episodes(native, reference, steps, seed=3):
    assert data_equivalence(native.reset(seed=seed), reference.reset(seed=seed), exact=True)
    reference.action_space.seed(0)
    endings = 0
    for _ in range(steps):
        actions = reference.action_space.sample()
        ours, theirs = native.step(actions), reference.step(actions)
        assert data_equivalence(ours, theirs, exact=True)
        ended = ours[2] | ours[3]
        endings += ended.sum()
        if native.autoreset_mode is AutoresetMode.DISABLED and ended.any():
            again = [envs.reset(options={"reset_mask": ended.copy()}) for envs in (native, reference)]
            assert data_equivalence(*again, exact=True)
    assert endings > 0


@pytest.mark.parametrize("env_id", IDS)
def test_every_id_matches_gymnasiums_own_vector_env(env_id):
    assert_same_episodes(*twins(env_id, max_steps=9), steps=30)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("limit", [{}, {"max_episode_steps": 2}])
def test_every_autoreset_mode_matches(mode, limit, monkeypatch):
    monkeypatch.setattr(vector, "DRAWS_PER_COPY", 7)
    assert_same_episodes(*twins("Gambler-v0", mode, **limit), steps=60)


def test_a_list_of_seeds_and_a_reset_without_any():
    native, reference = twins("DPGrid-v0", slip=0.3)
    assert_same_episodes(native, reference, 40, seed=[5, 5, 0, 9])
    assert_same_episodes(native, reference, 40, seed=None)


def test_reset_to_a_state_and_render():
    envs = gym.make_vec("DPGrid-v0", 2, render_mode="ansi")
    assert envs.reset(options={"state": 5})[0].tolist() == [5, 5]
    assert envs.step([0, 1])[0].tolist() == [1, 6]
    first, second = envs.render()
    assert first != second


def test_mistakes():
    envs = gym.make_vec("DPGrid-v0", 2, autoreset_mode=AutoresetMode.DISABLED)
    with pytest.raises(gym.error.ResetNeeded):
        envs.step([0, 0])
    with pytest.raises(ValueError, match="3 seeds for 2 copies"):
        envs.reset(seed=[1, 2, 3])
    envs.reset(options={"state": 1})
    for actions, message in ([0, 4], "copy 1: there is no action 4"), ([-1, 0], "copy 0"), ([0], "2 whole"):
        with pytest.raises(ValueError, match=message):
            envs.step(np.array(actions))
    envs.step([0, 3])
    with pytest.raises(gym.error.ResetNeeded, match="copy 1 has ended"):
        envs.step([0, 0])
