"""Objects with a table P that are no Gymnasium environments."""

import random
from types import SimpleNamespace

import numpy as np
import pytest

import gym_dp as dp


class OldWalk:
    """In old Gym's style. Two steps to the end, each of which costs 1 and succeeds half the time."""

    def __init__(self):
        self.P = {s: {0: [(0.5, s + 1, -1.0, s == 1), (0.5, s, -1.0, False)]} for s in (0, 1)} | {2: {}}
        self.isd = np.array([1.0, 0, 0])

    def reset(self):
        self.s = 0
        return self.s

    def step(self, action):
        _, self.s, reward, done = random.choice(self.P[self.s][action])
        return self.s, reward, done, {}


class OldWrapper:
    def __init__(self, env, scale=1):
        self.env, self.scale = env, scale

    def __getattr__(self, name):
        return getattr(self.env, name)

    def step(self, action):
        state, reward, done, info = self.env.step(action)
        return state, self.scale * reward, done, info


class Holder:
    """A wrapper that keeps what it wraps under a name of its own."""

    def __init__(self, env, scale):
        self._inner, self.scale, self.P, self.reset = env, scale, env.P, env.reset

    def step(self, action):
        state, reward, done, info = self._inner.step(action)
        return state, self.scale * reward, done, info


@pytest.mark.parametrize("name", sorted(dp.planning.PLANNERS.keys() - {"backward_induction"}))
def test_every_planner_takes_one(name):
    assert dp.planning.PLANNERS[name](OldWalk()).start_value == pytest.approx(-4, abs=1e-5)


@pytest.mark.parametrize(("wrap", "path"), [(OldWrapper, r"env\.env\."), (Holder, r"env\._inner\.")])
def test_a_wrapper_is_tested(wrap, path):
    assert dp.solve(wrap(OldWalk(), 1)).start_value == pytest.approx(-4, abs=1e-5)
    with pytest.raises(dp.ModelError, match=f"does not keep to the model.*reward -2.*pass {path}"):
        dp.solve(wrap(OldWalk(), 2))


def test_a_table_that_is_built_on_demand_does_not_hide_the_wrapper():
    class Lazy(OldWalk):
        def __init__(self):
            self.isd = [1, 0, 0]

        P = property(lambda _: OldWalk().P)

    with pytest.raises(dp.ModelError, match="OldWrapper does not keep"):
        dp.solve(OldWrapper(Lazy(), 2))


def test_check_model_and_compare_take_them():
    assert dp.check_model(OldWrapper(OldWalk()), steps=1000)
    assert not dp.check_model(OldWrapper(OldWalk(), 2), steps=1000)
    table = dp.compare([OldWrapper(OldWalk())], "value_iteration", seeds=1, n_jobs=1)
    assert (table.source[0], table.start_value[0]) == ("OldWalk", pytest.approx(-4, abs=1e-5))


def test_states_and_actions_are_the_keys_of_the_table():
    class Stairs:
        def __init__(self):
            self.P = {floor: {"down": [(1.0, floor - 1, -1.0, floor == 2)]} for floor in (2, 3, 4)}

        def reset(self):
            self.state = 3
            return self.state

        def step(self, action):
            ((_, self.state, reward, done),) = self.P[self.state][action]
            return self.state, reward, done

    assert dp.solve(Stairs()).start_value == pytest.approx(-2)
    assert dp.check_model(Stairs(), steps=100)


def test_a_table_alone():
    bare = SimpleNamespace(P=OldWalk().P, gamma=0.5)
    with pytest.warns(UserWarning, match="start of SimpleNamespace is unknown"):
        assert dp.solve(bare).values == pytest.approx([-16 / 9, -4 / 3, 0], abs=1e-5)
    with pytest.raises(TypeError, match="needs the methods reset and step"):
        dp.check_model(bare)
    with pytest.raises(TypeError, match="the class OldWalk; pass an instance"):
        dp.solve(OldWalk)
