"""`compare` with a user's own functions, prediction errors, and problems that have no model."""

import runpy
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

import gym_dp as dp

HOMEWORK = runpy.run_path(str(Path(__file__).with_name("submissions.py")))


def test_own_functions_are_scored_like_ours():
    methods = {"mine": HOMEWORK["two_arrays"], "plain": HOMEWORK["no_copy"], "ours": "value_iteration"}
    table = dp.compare("DPGrid-v0", methods, {"method": "two-array"}, seeds=1, checkpoints=4, n_jobs=1)
    errors = table.groupby("method").value_error.agg(list)
    assert errors["mine"] == errors["ours"] == [2, 1, 0, 0] and errors["plain"] == [2]
    assert table.query("method == 'plain'").sweeps.isna().all()


def test_the_rms_error_is_over_the_states_that_are_not_terminal():
    walk, options = gym.make("RandomWalk-v0"), {"episodes": 4, "alpha": 0.1, "initial_values": 0.5}
    table = dp.compare(walk, "td_prediction", options, seeds=1, checkpoints=4, n_jobs=1)
    run = dp.td_prediction(walk, seed=0, record=True, **options)
    errors = [np.sqrt(np.mean((step.values[1:6] - np.arange(1, 6) / 6) ** 2)) for step in run.history[1:]]
    assert table.rms_error.tolist() == pytest.approx(errors, abs=1e-6)
    assert table.mean_rms_error.iloc[-1] == pytest.approx(np.mean(errors), abs=1e-6)
    assert table.mean_length.tolist() == run.episode_lengths.tolist()


def test_checkpoints_divide_a_budget_of_steps():
    env = gym.make("DPGrid-v0", max_episode_steps=20)
    table = dp.compare(env, "sarsa", {"steps": 1000}, seeds=1, checkpoints=4, n_jobs=1)
    assert (table.steps - [250, 500, 750, 1000]).between(0, 20).all() and table.steps.iloc[-1] == 1000


def test_a_plan_on_an_estimate_meets_a_learner_in_the_real_environment():
    # The wrapper hides the model. The shortest way has 13 steps, each of which then costs 2.
    cliff = gym.wrappers.TransformReward(gym.make("CliffWalking-v1", max_episode_steps=100), lambda r: 2 * r)
    methods, options = [dp.estimate_model, "q_learning"], {"steps": 12_000, "rounds": 10, "gamma": 0.99}
    table = dp.compare(cliff, methods, options, seeds=1, test_episodes=2, n_jobs=1)
    assert table.test_return.tolist() == [-26, -26] and table.steps.tolist() == [12_000] * 2
    assert table.regret.isna().all()


def test_with_a_model_a_policy_plays_only_on_request():
    P = {0: {0: [(1.0, 1, 5.0, True)]}, 1: {}}
    assert pd.isna(dp.compare(P, "solve", seeds=1, n_jobs=1).test_return[0])
    assert dp.compare(P, "solve", seeds=1, test_episodes=3, n_jobs=1).test_return[0] == 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"parameters": {"episodes": range(1, 10**12)}}, "episodes has 999,999,999,999 values"),
        ({"seeds": range(10**12)}, "make 1,000,000,000,000 runs"),
        ({"test_episodes": 10**12}, "test_episodes is"),
    ],
)
def test_too_much_work_is_refused_before_it_is_listed(options, message):
    with pytest.raises(ValueError, match=message):
        dp.compare("DPGrid-v0", "q_learning", **options)


def test_more_checkpoints_than_episodes_give_a_row_for_each():
    table = dp.compare("DPGrid-v0", "q_learning", {"episodes": 5}, seeds=1, checkpoints=10**12, n_jobs=1)
    assert list(table.episode) == [1, 2, 3, 4, 5]
