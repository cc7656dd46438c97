import gymnasium as gym
import pytest

import gym_dp as dp

TAXI = "Taxi-v4" if "Taxi-v4" in gym.registry else "Taxi-v3"
CLIFF = "CliffWalking-v1" if "CliffWalking-v1" in gym.registry else "CliffWalking-v0"


class Walk(gym.Env):
    """P says that a step forward succeeds with 0.8. `step` has its own idea, and may hide its state."""

    observation_space, action_space = gym.spaces.Discrete(5), gym.spaces.Discrete(1)

    def __init__(self, success=0.8, attribute="s", marks_end=True):
        self.P = {s: {0: [(0.8, s + 1, -1.0, s == 3 and marks_end), (0.2, s, -1.0, False)]} for s in range(4)}
        self.P[4] = {0: [(1.0, 4, 0.0, False)]}
        self.success, self.attribute, self.marks_end = success, attribute, marks_end

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.s = self.position = 0
        return 0, {}

    def step(self, action):
        state = getattr(self, self.attribute)
        self.s = self.position = state + (self.np_random.random() < (self.success if state == 2 else 0.8))
        return self.s, -1.0, self.s == 4 and self.marks_end, False, {}


@pytest.mark.parametrize("env_id", ["FrozenLake8x8-v1", CLIFF, TAXI, "Blackjack-v1", "Gambler-v0"])
def test_true_models_pass(env_id):
    assert dp.check_model(gym.make(env_id), steps=8000).differences == ()


@pytest.mark.parametrize("env", [Walk(), Walk(attribute="position"), Walk(marks_end=False)])
def test_a_users_true_model_passes_however_it_keeps_its_state(env):
    found = dp.check_model(env, steps=5000)
    assert found
    assert str(found) == "step agrees with the model in 5,000 steps, which tried 4 of 4 state-action pairs"


@pytest.mark.parametrize("attribute", ["s", "position"])
def test_a_wrong_probability_is_traced_to_its_state_and_action(attribute):
    found = dp.check_model(Walk(0.7, attribute), steps=10_000)
    assert not found
    assert [(difference.state, difference.action) for difference in found.differences] == [(2, 0)]
    assert "the model gives that probability 0.8" in str(found)


@pytest.mark.skipif(gym.__version__.startswith("1.1."), reason="this Taxi has no fickle passenger")
def test_the_fickle_passenger_is_found():
    taxi = gym.make(TAXI, fickle_passenger=True)
    found = dp.check_model(taxi, steps=20_000)
    assert {tuple(taxi.unwrapped.decode(difference.state))[2] for difference in found.differences} == {4}


def test_a_wrong_start_is_found():
    env = Walk()
    env.initial_state_distrib = [0.5, 0.5, 0, 0, 0]
    assert "reset gave state 0" in str(dp.check_model(env, steps=2000))


def test_observations_that_are_no_states_are_named():
    env = gym.wrappers.FlattenObservation(gym.make("FrozenLake-v1"))
    assert "is no state of the model" in str(dp.check_model(env, steps=100))


def test_the_report_is_short_and_admits_what_it_did_not_try():
    env = gym.wrappers.TransformReward(gym.make(TAXI), lambda reward: reward + 1)
    lines = str(dp.check_model(env, steps=500)).splitlines()
    assert "of more than 500 state-action pairs" in lines[0]
    assert len(lines) == 12


class Coin(gym.Env):
    """`reset` draws nothing and `step` draws one number, as the checker does to choose its action."""

    observation_space, action_space = gym.spaces.Discrete(2), gym.spaces.Discrete(2)

    def __init__(self):
        self.P = {0: {a: [(0.5, 1, 1.0, True), (0.5, 1, 0.0, True)] for a in (0, 1)}, 1: {}}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return 1, float(self.np_random.random() < 0.5), True, False, {}


def test_the_checkers_actions_are_independent_of_the_environments_draws():
    class Passing(gym.Wrapper):
        def step(self, action):
            return self.env.step(action)

    assert all(dp.check_model(Coin(), steps=1000, seed=seed) for seed in range(5))
    assert dp.solve(Passing(Coin())).start_value == pytest.approx(0.5)


def test_bad_arguments():
    with pytest.raises(TypeError, match="expected a Gymnasium environment"):
        dp.check_model("FrozenLake-v1")
    with pytest.raises(ValueError, match="seed is -1"):
        dp.check_model(Walk(), seed=-1)
    with pytest.raises(ValueError, match="steps is 0"):
        dp.check_model(Walk(), steps=0)
