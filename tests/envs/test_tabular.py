import copy
import pickle
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from scipy.stats import chisquare

import gym_dp as dp
from gym_dp.envs import tabular

# Actions 1 and 5 only, a repeated outcome, and one next state with two rewards.
GAPPY = {
    0: {
        1: [(0.1, 0, 1.0, False), (0.2, 1, 0.0, False), (0.3, 0, 1.0, False), (0.4, 1, 2.0, False)],
        5: [(0.75, 2, 3.0, True), (0.25, 0, -1.0, False)],
    },
    1: {6: [(1.0, 0, 0.5, False)]},
    2: {},
}


@pytest.mark.parametrize("action", range(7))
def test_samples_agree_with_the_table(action):
    env = dp.TabularEnv(GAPPY)
    env.reset(seed=action)
    seen = Counter()
    for _ in range(2000):
        env.reset(options={"state": 0})
        seen[env.step(action)[:3]] += 1
    expected = {tuple(outcome): 2000 * chance for chance, *outcome in env.P[0][action]}
    assert set(seen) == set(expected)
    assert chisquare([seen[outcome] for outcome in expected], list(expected.values())).pvalue > 1e-3
    assert ((2, 3.0, True) in seen) == (action > 3)  # 3 is as near to 1 as to 5, and takes the lower.


def test_starts_follow_the_start_distribution():
    env = dp.TabularEnv(dp.MDP.from_P(GAPPY, start={0: 0.2, 1: 0.8}))
    env.reset(seed=0)
    assert env.initial_state_distrib.tolist() == [0.2, 0.8, 0.0]
    assert np.mean([env.reset()[0] for _ in range(4000)]) == pytest.approx(0.8, abs=0.02)


def test_step_gives_python_types_and_a_fresh_mask():
    env = dp.TabularEnv(GAPPY)
    env.reset(options={"state": 1})[1]["action_mask"][:] = 0
    *outcome, info = env.step(np.int64(6))
    assert [type(part) for part in outcome] == [int, float, bool, bool]
    assert info["action_mask"].tolist() == [0, 1, 0, 0, 0, 1, 0]
    assert env.reset(options={"state": 1})[1]["action_mask"].tolist() == [0, 0, 0, 0, 0, 0, 1]


def test_reset_takes_a_label_and_s_can_be_set():
    env = gym.make("RecyclingRobot-v0")
    assert env.reset(options={"state": "low"})[0] == 1
    assert env.step(1)[0] == 1
    env.s = 0
    assert env.step(1)[0] == 0


def test_a_new_model_takes_effect_at_once():
    env = dp.TabularEnv({0: {0: [(1.0, 0, 1.0, False)]}})
    env.reset()
    env.step(0)
    env.mdp = dp.MDP.from_P({0: {0: [(1.0, 0, 2.0, False)]}})
    assert env.step(0)[1] == 2.0


def test_forgetting_kept_moves_changes_nothing(monkeypatch):
    remembering = dp.rollout(gym.make("RecyclingRobot-v0"), seed=0)
    monkeypatch.setattr(tabular, "MOST_OUTCOMES_KEPT", 1)
    assert dp.rollout(gym.make("RecyclingRobot-v0"), seed=0) == remembering


def test_step_limits():
    assert dp.TabularEnv(GAPPY).max_steps == 1000
    assert dp.TabularEnv(gym.make("FrozenLake-v1")).max_steps == 100
    assert gym.make("RecyclingRobot-v0").max_steps == 200
    env = gym.make("RecyclingRobot-v0", max_steps=2)
    env.reset()
    assert [env.step(1)[3] for _ in range(2)] == [False, True]


@pytest.mark.parametrize("action", [-1, 7, 1.0, "1", None, [1], np.array([1, 5])])
def test_an_action_outside_the_space_is_refused(action):
    env = dp.TabularEnv(GAPPY)
    env.reset(options={"state": 1})
    with pytest.raises(ValueError, match=r"there is no action .* 0 to 6"):
        env.step(action)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: dp.TabularEnv(GAPPY, max_steps=0), "max_steps is 0"),
        (lambda: dp.TabularEnv(GAPPY, max_steps="never"), "max_steps is 'never'"),
        (lambda: dp.TabularEnv(GAPPY, render_mode="rgb"), "render_mode is 'rgb'"),
        (lambda: dp.TabularEnv(GAPPY).reset(options={"start": 0}), "no option 'start'"),
        (lambda: dp.TabularEnv(GAPPY).reset(options={"state": 3}), "no state 3"),
    ],
)
def test_wrong_arguments(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()


def test_step_before_reset():
    with pytest.raises(gym.error.ResetNeeded):
        dp.TabularEnv(GAPPY).step(1)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_made_after_rendering_goes_on_alike(clone):
    env = gym.make("DPGrid-v0", map=["S...", "...."], gamma=0.9, slip=0.5, render_mode="rgb_array")
    env.reset(seed=0)
    env.step(1)
    frame = env.render()
    twin = clone(env)
    assert np.array_equal(twin.render(), frame)
    assert [twin.step(turn % 4)[0] for turn in range(40)] == [env.step(turn % 4)[0] for turn in range(40)]
