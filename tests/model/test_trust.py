import copy
from types import MethodType

import gymnasium as gym
import pytest
from gymnasium import wrappers
from gymnasium.envs.toy_text import FrozenLakeEnv

import gym_dp as dp
from gym_dp.adapters.trust import Trust, trust_in


def lake(**arguments):
    return gym.make("FrozenLake-v1", **arguments)


def having(env, **attributes):
    vars(env).update(attributes)
    return env


class Tabled(gym.Wrapper):
    def __init__(self, env):
        super().__init__(env)
        self.P = copy.deepcopy(env.unwrapped.P)

    def step(self, action):
        return self.env.step(action)


class Retabled(Tabled):
    def step(self, action):
        return super().step(action)


@pytest.mark.parametrize(
    ("env", "trust"),
    [
        (lake(), Trust.EXACT),
        (gym.make("DPGrid-v0"), Trust.EXACT),
        (lake(render_mode="human"), Trust.PLANNING),
        (wrappers.RecordEpisodeStatistics(lake()), Trust.PLANNING),
        (gym.make("Blackjack-v1"), Trust.PLANNING),
        (Tabled(wrappers.ClipReward(lake(), 0, 1)), Trust.PLANNING),
        (having(lake(), P=Tabled(lake()).P), Trust.PLANNING),
        (Retabled(lake()), Trust.IF_TESTED),
        (having(lake(), step=print), Trust.IF_TESTED),
        (having(FrozenLakeEnv(), reset=print), Trust.IF_TESTED),
        (having(lake(), initial_state_distrib={14: 1}), Trust.IF_TESTED),
        (wrappers.NormalizeReward(lake()), Trust.NONE),
        (gym.make("Taxi-v4", fickle_passenger=True), Trust.NONE),
        (gym.make("CartPole-v1"), Trust.NONE),
    ],
)
def test_the_levels(env, trust):
    assert trust_in(env) is trust


def test_a_step_that_is_assigned_to_the_class_is_noticed(monkeypatch):
    monkeypatch.setattr(FrozenLakeEnv, "step", lambda self, action: (0, 0.0, False, False, {}))
    with pytest.raises(dp.ModelError, match="FrozenLakeEnv does not keep"):
        dp.solve(lake())


def by_closure(env, scale):
    original = env.step

    def step(action):
        state, reward, *rest = original(action)
        return state, scale * reward, *rest

    return step


def by_global(env, scale):
    return eval(
        "lambda a: (lambda s, r, *rest: (s, scale * r, *rest))(*old(a))", {"old": env.step, "scale": scale}
    )


def by_method(env, scale):
    inner = by_closure(env, scale)
    return MethodType(lambda self, action, step=inner: step(action), env)


@pytest.mark.parametrize("patch", [by_closure, by_global, by_method])
@pytest.mark.parametrize("make", [FrozenLakeEnv, lake])
def test_an_assigned_step_is_tested_on_a_copy(make, patch):
    honest, doubled = make(), make()
    honest.step, doubled.step = patch(honest, 1), patch(doubled, 2)
    honest.reset(seed=0)
    assert dp.solve(honest).start_value == pytest.approx(14 / 17, abs=2e-6)
    assert honest.unwrapped.lastaction is None
    with pytest.raises(dp.ModelError, match=r"does not keep to the model: state 14.*reward 2"):
        dp.solve(doubled)
