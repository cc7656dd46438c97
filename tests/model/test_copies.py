import copy
import pickle
import threading

import gymnasium as gym
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv

from gym_dp.adapters.copies import copy_of


class Rebuilt(FrozenLakeEnv, gym.utils.EzPickle):
    def __init__(self, engine=False):
        FrozenLakeEnv.__init__(self, is_slippery=False)
        gym.utils.EzPickle.__init__(self, engine)
        self.engine = threading.Lock() if engine else None


@pytest.mark.parametrize("engine", [False, True])
@pytest.mark.parametrize("again", [copy_of, copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_edits_survive_every_further_copy(again, engine):
    env = gym.wrappers.TimeLimit(Rebuilt(engine), 5)
    env.unwrapped.P[0][2] = [(1.0, 15, 7.0, True)]
    twin = again(again(copy_of(env)))
    twin.reset(seed=0)
    assert twin.step(2)[:3] == (15, 7.0, True)
    assert not engine or twin.unwrapped.engine not in (None, env.unwrapped.engine)
    twin.unwrapped.P[0][2].clear()
    assert env.unwrapped.P[0][2] == [(1.0, 15, 7.0, True)]


@pytest.mark.parametrize("env_id", ["FrozenLake-v1", "DPGrid-v0"])
@pytest.mark.parametrize("mode", ["human", "rgb_array"])
def test_a_copy_opens_no_window(env_id, mode, monkeypatch):
    import pygame

    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    env = gym.make(env_id, render_mode=mode)
    with env if mode == "human" else gym.wrappers.HumanRendering(env) as shown:
        shown.reset(seed=0)
        twin = pickle.loads(pickle.dumps(copy_of(shown)))
        assert shown.render_mode == "human"
    pygame.display.quit()
    twin.reset(seed=0), twin.step(0)
    assert not pygame.display.get_init()


def test_what_cannot_be_copied_is_named_with_a_way_on():
    class Locked(FrozenLakeEnv):
        pass

    env = Locked()
    env.lock = threading.Lock()
    with pytest.raises(
        TypeError, match=r"Locked cannot be copied because of its attribute lock.*__getstate__"
    ):
        copy_of(env)
    Locked.__getstate__ = lambda self: vars(self) | {"lock": None}
    assert copy_of(env).reset(seed=0)[0] == 0
