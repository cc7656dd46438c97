import random

import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp


class Lottery(gym.Env):
    """State s pays s and ends. `pick(env, seed)` chooses the start."""

    action_space = gym.spaces.Discrete(1)

    def __init__(self, pick, size=2):
        self.observation_space, self.pick = gym.spaces.Discrete(size + 1), pick
        self.P = {s: {0: [(1.0, size, float(s), True)]} for s in range(size)} | {size: {}}
        self.numpy, self.python = np.random.default_rng(), random.Random()

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.s = int(self.pick(self, seed))
        return self.s, {}

    def step(self, action):
        return *self.P[self.s][0][0][1:], False, {}


DRAWS = {
    "np_random": lambda env, _: env.np_random.random(),
    "its own NumPy generator": lambda env, _: env.numpy.random(),
    "its own Python generator": lambda env, _: env.python.random(),
    "NumPy's global generator": lambda *_: np.random.rand(),  # noqa: NPY002
    "Python's global generator": lambda *_: random.random(),
    "a space": lambda env, _: env.observation_space.np_random.random(),
    "a new generator": lambda _, seed: np.random.default_rng(seed).random(),
}


@pytest.mark.parametrize("draw", DRAWS.values(), ids=DRAWS)
def test_a_start_of_53_to_47_is_counted_repeatably_and_leaves_no_trace(draw):
    def generators():
        own = env.np_random, env.numpy, env.observation_space.np_random
        shared = random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]  # noqa: NPY002
        return [one.bit_generator.state for one in own], env.python.getstate(), shared, env.s

    env = Lottery(lambda env, seed: draw(env, seed) < 0.47)
    mdp = dp.MDP.from_env(env)
    assert mdp.start_samples == 2000
    assert mdp.start[1] != 0.5
    assert mdp.start[1] == pytest.approx(0.47, abs=3 * (0.53 * 0.47 / 2000) ** 0.5)

    env.reset(), env.action_space.sample()
    before = generators()
    assert dp.MDP.from_env(env).start.tolist() == mdp.start.tolist()
    assert generators() == before


def test_hundreds_of_start_states_keep_their_frequencies():
    env = Lottery(lambda env, _: env.np_random.integers(300, size=2).min(), size=300)
    solution = dp.solve(env)
    mean, deviation = sum((k / 300) ** 2 for k in range(1, 300)), 300 / 18**0.5
    assert solution.mdp.start_samples == 20_000
    assert solution.start_value == pytest.approx(mean, abs=3 * deviation / 20_000**0.5)


def test_only_a_start_that_leaves_nothing_to_chance_is_exact():
    assert dp.MDP.from_env(Lottery(lambda *_: 1)).start_samples == 0
    assert dp.MDP.from_env(gym.make("Taxi-v4")).start_samples == 0
    for name in "np_random", "Python's global generator", "a space":
        mdp = dp.MDP.from_env(Lottery(lambda env, seed, draw=DRAWS[name]: draw(env, seed) > 1e-9))
        assert (mdp.start[1], mdp.start_samples) == (1, 2000)


def test_a_start_that_was_too_rare_to_be_sampled_does_not_fail_the_check():
    env = Lottery(lambda env, _: env.np_random.integers(1, 50) * (env.np_random.random() < 0.002), size=50)
    assert dp.check_model(env, steps=20_000)


def test_a_wrapper_that_moves_an_unstated_start_is_followed():
    class Moved(gym.Wrapper):
        def reset(self, **options):
            self.env.reset(**options)
            self.unwrapped.s = 1
            return 1, {}

    assert dp.solve(Moved(Lottery(lambda *_: 0))).start_value == pytest.approx(1)


def test_a_reset_that_fails_is_reported_with_a_way_on():
    env = Lottery(lambda *_: 1 / 0)
    with pytest.warns(UserWarning, match="start of Lottery is unknown.*ZeroDivisionError.*initial_state_d"):
        assert dp.solve(env).values == pytest.approx([0, 1, 0])
    env.initial_state_distrib = {1: 1.0}
    assert dp.solve(env).start_value == pytest.approx(1)
