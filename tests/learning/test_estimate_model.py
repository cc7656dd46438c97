import pickle

import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp


def test_the_estimate_approaches_the_model():
    env = gym.make("RecyclingRobot-v0", max_steps=3)
    model = dp.estimate_model(env, steps=20_000, rounds=1, seed=0)
    assert model.counts.sum() == 20_000
    assert not model.untried.any()
    assert np.array_equal(model.legal, env.mdp.legal)
    assert {outcome[1:]: outcome[0] for outcome in model.P[1][0]} == pytest.approx(
        {(1, 2.0, False): 0.6, (0, -3.0, False): 0.4}, abs=2 / np.sqrt(model.counts[1, 0])
    )
    # Had truncation counted as termination, these would be a fraction of the truth.
    assert dp.solve(model).values == pytest.approx([18.348624, 16.513761], abs=0.3)


def test_exploring_finds_a_goal_that_random_actions_miss():
    env = gym.make("DPGrid-v0", map=["S" + "." * 38 + "T"], max_steps=60)
    assert dp.solve(dp.estimate_model(env, steps=3000, seed=0)).start_value == pytest.approx(-39)
    blind = dp.estimate_model(env, steps=3000, rounds=1, seed=0)
    assert blind.untried[38].all()
    assert dp.solve(blind).start_value == -np.inf


def test_no_plan_rests_on_an_untried_pair():
    model = dp.estimate_model(gym.make("Taxi-v4"), steps=500, rounds=2, gamma=0.9, seed=0)
    plan, known = dp.solve(model), model.counts.any(axis=1)
    assert model.counts[known, plan.policy[known]].all()
    assert plan.values[~known & ~model.terminal] == pytest.approx(-10, abs=1e-5)
    assert f"{model.untried.sum():,} of" in repr(model)


def test_cartpole_is_balanced_from_raw_observations(tmp_path):
    binned = dp.Discretize(
        gym.make("CartPole-v1"), (1, 1, 6, 12), low=(0, 0, -0.21, -3.5), high=(0, 0, 0.21, 3.5)
    )
    dp.solve(dp.estimate_model(binned, steps=60_000, rounds=20, gamma=0.99, seed=0)).save(
        tmp_path / "plan.npz"
    )
    plan = pickle.loads(pickle.dumps(dp.load(tmp_path / "plan.npz")))
    assert plan.mdp.counts.sum() == 60_000
    raw = [dp.rollout(gym.make("CartPole-v1"), plan, seed=seed) for seed in range(5)]
    assert np.mean([episode.total_reward for episode in raw]) >= 475
    assert dp.rollout(binned, plan, seed=0).actions == raw[0].actions
    assert plan.predict(np.array(raw[0].states[:-1]))[0].tolist() == raw[0].actions
    assert plan.predict(raw[0].states[0])[0] == raw[0].actions[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bins": 5}, "component 1 runs from"),
        ({"bins": (2, 2)}, "bins has 2 entries, but an observation has 4"),
        ({"bins": 0.5}, "whole numbers"),
        ({"bins": 3, "low": 1, "high": -1}, "component 0 runs from 1 to -1"),
        ({"bins": 10**6}, "1e\\+24 states"),
    ],
)
def test_bins_that_make_no_sense(options, message):
    with pytest.raises(ValueError, match=message):
        dp.Discretize(gym.make("CartPole-v1"), **options)
