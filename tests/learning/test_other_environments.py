"""Learning on environments that have no model, or whose model must not be used."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv

import gym_dp as dp
from gym_dp.adapters.outline import outline
from gym_dp.learning import LEARNERS
from gym_dp.learning.loop.trust import is_trusted


class Corridor(gym.Env):
    """Positions 10 to 13, actions -1 to 1. Standing still is masked, and is an error."""

    observation_space = gym.spaces.Discrete(4, start=10)
    action_space = gym.spaces.Discrete(3, start=-1)

    def reset(self, *, seed=None, options=None):
        self.position = 10
        return 10, {"action_mask": np.array([0, 0, 1], np.int8)}

    def step(self, action):
        assert action == 1 or (action == -1 and self.position > 10)
        self.position += action
        mask = np.array([self.position > 10, 0, 1], np.int8) * (self.position < 13)
        return self.position, -1.0, self.position == 13, False, {"action_mask": mask}


class Generous(FrozenLakeEnv):
    def step(self, action):
        state, reward, *rest = super().step(action)
        return state, reward + 1, *rest


@pytest.mark.parametrize("learner", [each for each in LEARNERS.values() if each is not dp.differential_sarsa])
def test_masks_and_shifted_spaces(learner):
    learned = learner(Corridor(), episodes=150, seed=0)
    assert learned.mdp.start.tolist() == [1, 0, 0, 0]
    assert learned.value_of(13) == 0
    if learned.policy.ndim == 1:
        assert dp.rollout(Corridor(), learned).states == [10, 11, 12, 13]
        assert learned.start_value == pytest.approx(-3, abs=0.5)
    else:
        assert learned.start_value == pytest.approx(
            -9, abs=3
        )  # A reflected walk takes n² steps to get n away.
    assert "13" in str(learned)


def test_a_stand_in_is_never_taken_for_a_model(tmp_path):
    dp.q_learning(Corridor(), episodes=50, seed=0).save(tmp_path / "learned.npz")
    learned = dp.load(tmp_path / "learned.npz")
    assert (learned.act(11), learned.episodes) == (1, 50)
    assert "transitions unknown" in repr(learned.mdp)
    misuses = dp.solve, dp.TabularEnv, dp.simulate, lambda mdp: mdp.P, lambda mdp: mdp.to_arrays()
    for misuse in (*misuses, lambda mdp: mdp.save(tmp_path / "model.csv")):
        with pytest.raises(dp.ModelError, match="transitions are unknown"):
            misuse(learned.mdp)


def test_a_model_of_shifted_spaces_acts_in_them():
    model = dp.estimate_model(Corridor(), steps=200, seed=0)
    assert dp.rollout(Corridor(), dp.solve(model)).actions == [1, 1, 1]
    assert dp.regret(model, lambda position: 1 if position >= 10 else -1) == 0
    with pytest.raises(ValueError, match="do not count states and actions from 0"):
        dp.TabularEnv(model)


def test_blackjack_is_learned_on_its_tuples_and_scored_on_its_model():
    env = gym.make("Blackjack-v1")
    learned = dp.mc_control(env, episodes=5000, seed=0)
    assert (learned.act((20, 10, 0)), learned.predict(np.array([[21, 5, 1], [20, 9, 0]]))[0].tolist()) == (
        0,
        [0, 0],
    )
    assert (
        dp.regret(env, learned)
        == dp.regret(env, learned.act)
        == dp.regret(gym.make("DPBlackjack-v0"), learned)
    )
    assert 0 < dp.regret(env, learned) < 0.15


def test_prediction_asks_a_function_only_about_what_turns_up():
    rules = {total: int(total < 20) for total in range(4, 22)}
    learned = dp.mc_prediction(gym.make("Blackjack-v1"), lambda hand: rules[hand[0]], episodes=4000, seed=0)
    exact = dp.solve(gym.make("Blackjack-v1")).start_value - dp.regret(gym.make("Blackjack-v1"), learned)
    assert learned.start_value == pytest.approx(exact, abs=0.05)
    assert "policy evaluation (mc_prediction)" in str(learned)


def test_tuple_actions():
    class Safe(gym.Env):
        observation_space = gym.spaces.Discrete(1)
        action_space = gym.spaces.Tuple([gym.spaces.Discrete(2), gym.spaces.Discrete(3, start=5)])

        def reset(self, *, seed=None, options=None):
            return 0, {}

        def step(self, action):
            return 0, float(action == (1, 6)), True, False, {}

    assert dp.q_learning(Safe(), episodes=50, seed=0).act(0) == (1, 6)


def test_a_reward_wrapper_is_learned_through():
    env = gym.wrappers.TransformReward(gym.make("DPGrid-v0"), lambda reward: 10 * reward)
    assert dp.q_learning(env, episodes=300, seed=0).values[:4] == pytest.approx([0, -10, -20, -30], abs=0.1)


def test_a_wrapper_sees_every_step_and_no_others():
    calls = []

    class Counting(gym.Wrapper):
        def step(self, action):
            calls.append(action)
            return super().step(action)

    assert dp.sarsa(Counting(gym.make("FrozenLake-v1")), episodes=20, seed=0).steps == len(calls)


def test_which_models_are_trusted():
    def trusted(env):
        return is_trusted(env, outline(env))

    patched = gym.make("DPGrid-v0")
    patched.step = lambda action: (0, 0.0, True, False, {})
    assert all(
        trusted(gym.make(name)) for name in ("DPGrid-v0", "FrozenLake8x8-v1", "Taxi-v4", "CliffWalking-v1")
    )
    doubtful = gym.make("Taxi-v4", fickle_passenger=True), gym.make("Blackjack-v1"), Generous(), patched
    assert not any(map(trusted, doubtful))


@pytest.mark.parametrize("wrap", [lambda env: env, gym.wrappers.RecordEpisodeStatistics])
def test_taxis_mask_is_respected(wrap):
    learned = dp.q_learning(wrap(gym.make("Taxi-v4")), episodes=10, epsilon=1, seed=0)
    assert (learned.learning_curve >= -learned.episode_lengths).all()  # No illegal pick-up, which costs 10.


def test_spaces_that_do_not_fit_a_table():
    with pytest.raises(TypeError, match="Discretize"):
        dp.q_learning(gym.make("CartPole-v1"))
    with pytest.raises(ValueError, match="too many for a table"):
        dp.q_learning(dp.Discretize(gym.make("MountainCar-v0"), 10_000))
