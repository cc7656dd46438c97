"""What a watcher is told of each move, and of each episode."""

import math

import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp


@pytest.mark.parametrize("wrapped", [False, True])
@pytest.mark.parametrize(
    ("learner", "options"),
    [("q_learning", {}), ("sarsa", {}), ("expected_sarsa", {}), ("td_prediction", {"lam": 0.5})],
)
def test_a_move_explains_the_change_of_its_entry(learner, options, wrapped):
    env = gym.make("DPGrid-v0")
    env = gym.wrappers.TransformReward(env, float) if wrapped else env
    run = getattr(dp, learner)(env, episodes=4, seed=0, record=True, every="backup", **options)
    assert run.history[0].move is None and len(run.history) == run.steps + 1
    for earlier, step in zip(run.history, run.history[1:], strict=False):
        move = step.move
        before, after = (
            one.values[move.state] if one.q_values is None else one.q_values[move.state, move.action]
            for one in (earlier, step)
        )
        assert move.before == before
        assert after == pytest.approx(before + move.alpha * (move.target - before))
        assert env.unwrapped.P[move.state][move.action] == [
            (1, move.next_state, move.reward, move.terminated)
        ]


def test_dyna_shows_the_update_of_the_real_move():
    loop = {0: {0: [(1.0, 0, 1.0, False)]}}
    run = dp.dyna_q(loop, gamma=0.5, alpha=0.5, episodes=1, max_steps=1, record=True, every="backup")
    move = run.history[1].move
    assert (move.before, move.alpha, move.target) == (0, 0.5, 1)


def test_monte_carlo_updates_nothing_within_an_episode():
    run = dp.mc_control(gym.make("DPGrid-v0"), episodes=3, seed=0, record=True, every="backup")
    within = [step.move for step in run.history if step.phase == "backup"]
    assert within and all(math.isnan(move.alpha) and math.isnan(move.target) for move in within)


@pytest.mark.parametrize(("every", "stride"), [("backup", 1), ("sweep", 1), (3, 3)])
def test_the_return_comes_with_the_end_of_its_episode(every, stride):
    run = dp.sarsa(gym.make("DPGrid-v0"), episodes=6, seed=0, record=True, every=every)
    told = [step.episode_return for step in run.history if step.episode_return is not None]
    np.testing.assert_array_equal(told, -run.episode_lengths[stride - 1 :: stride])
