import tracemalloc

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
@pytest.mark.parametrize("limit", [{}, {"max_episode_steps": 2}, {"max_episode_steps": -1}])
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


def test_attributes_are_read_set_and_called_as_in_gymnasiums_own():
    def session(envs):
        seen = [envs.get_attr("s"), envs.get_attr("max_steps")]
        envs.reset(seed=1)
        envs.step([1, 2, 1])
        seen += [envs.get_attr(name) for name in ("s", "last_action", "np_random_seed", "render_mode")]
        envs.set_attr("s", [5, 6, 9])
        envs.set_attr("max_steps", [2, 3, None])
        envs.set_attr("note", "mine")
        seen += [envs.get_attr("note"), envs.call("action_mask", 5), envs.step([1, 1, 1])]
        seen += [envs.step([2, 2, 2]), envs.call("reset", seed=4, options={"state": 10}), envs.get_attr("s")]
        with pytest.raises(AttributeError):
            envs.get_attr("nothing")
        with pytest.raises(ValueError, match="values"):
            envs.set_attr("s", [1, 2])
        return seen

    assert data_equivalence(*map(session, twins("DPGrid-v0", copies=3, slip=0.3)), exact=True)


def test_the_copies_share_one_model():
    envs = gym.make_vec("DPGrid-v0", 2)
    envs.set_attr("mdp", envs.mdp.replace(start=7))
    assert envs.reset()[0].tolist() == [7, 7]
    with pytest.raises(ValueError, match="share one model"):
        envs.set_attr("mdp", [envs.mdp, envs.mdp.replace(start=1)])


def test_masks_take_room_only_for_the_copies():
    size = 4000
    routes = dp.MDP.from_function(
        0,
        lambda state: [f"to {(state + hop) % size}" for hop in (1, 2, 3)],
        lambda _, action: [(1.0, int(action[3:]), -1.0, False)],
    )
    gym.make_vec("DPGrid-v0", size * 4).reset()  # Loads the compiled kernels.
    tracemalloc.start()
    states, info = dp.TabularVectorEnv(routes, 2).reset(seed=0)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert np.flatnonzero(info["action_mask"][1]).tolist() == routes.legal_actions(states[1])
    assert peak < size * size / 4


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
