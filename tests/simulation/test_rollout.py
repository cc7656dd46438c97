import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp

LEFT = 3


class Actor:
    def act(self, observation):
        return LEFT


class Baseline:
    """Answers as Stable-Baselines3 does: it explores unless it is told not to."""

    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        return np.array(LEFT if deterministic else 0), None


@pytest.mark.parametrize(
    "agent",
    [
        [LEFT] * 16,
        np.eye(4)[[LEFT] * 16],
        dict.fromkeys(range(16), LEFT),
        lambda _: LEFT,
        Actor(),
        Baseline(),
    ],
)
def test_every_kind_of_agent(agent):
    episode = dp.rollout(gym.make("DPGrid-v0"), agent, options={"state": 3}, gamma=0.5)
    assert (episode.states, episode.actions, episode.rewards) == ([3, 2, 1, 0], [LEFT] * 3, [-1.0] * 3)
    assert (episode.terminated, episode.total_reward, episode.discounted_return) == (True, -3, -1.75)


def test_it_ends_on_an_environment_without_a_limit():
    episode = dp.rollout(gym.make("CliffWalking-v1"), lambda _: 0)
    assert (episode.truncated, episode.steps) == (True, 1000)
    assert dp.rollout(gym.make("RecyclingRobot-v0", max_steps=None)).steps == 200


def test_a_horizon_policy_acts_by_the_steps_left():
    # Planting pays only if there is a step left to harvest in.
    farm = {0: {0: [(1.0, 0, 1.0, False)], 1: [(1.0, 1, 0.0, False)]}, 1: {0: [(1.0, 0, 5.0, False)]}}
    env = dp.TabularEnv(dp.MDP.from_P(farm, start=0))
    plan = dp.solve(env, horizon=3)
    episode = dp.rollout(env, plan)
    assert (episode.steps, episode.total_reward) == (3, 6.0)
    assert dp.simulate(env, plan, episodes=2).returns.tolist() == [6.0, 6.0]


def test_a_seed_fixes_a_stochastic_policy_too():
    env = gym.make("RecyclingRobot-v0")
    uniform = dp.evaluate_policy(env, dp.uniform_policy(env))
    assert (
        dp.rollout(env, uniform, seed=1)
        == dp.rollout(env, uniform, seed=1)
        != dp.rollout(env, uniform, seed=2)
    )


def test_a_plan_for_blackjack_plays_on_its_tuples():
    env = gym.make("Blackjack-v1")
    plan = dp.solve(env)
    for seed in range(20):
        episode = dp.rollout(env, plan, seed=seed)
        assert episode == dp.rollout(env, plan.policy, seed=seed)
        assert episode.actions[0] == 1 or episode.states[0][0] >= 12


def test_mistakes():
    env = gym.make("DPGrid-v0")
    with pytest.raises(TypeError, match="TabularEnv"):
        dp.rollout(env.mdp)
    with pytest.raises(TypeError, match="an agent is"):
        dp.rollout(env, "left")
    with pytest.raises(ValueError, match=r"shape \(3,\)"):
        dp.rollout(env, [0, 1, 2])


def test_a_seed_may_come_from_numpy():
    env = gym.make("FrozenLake-v1")
    assert dp.rollout(env, seed=np.int64(3)).states == dp.rollout(env, seed=3).states


def test_the_solution_of_another_problem_is_refused():
    with pytest.raises(ValueError, match="for 64 states, but the environment has 16"):
        dp.rollout(gym.make("FrozenLake-v1"), dp.solve(gym.make("FrozenLake8x8-v1"), gamma=0.9))


def test_a_planner_is_not_taken_for_an_agent():
    with pytest.raises(TypeError, match="value_iteration is no agent"):
        dp.rollout(gym.make("DPGrid-v0"), dp.value_iteration)
