"""What every registered environment must do."""

import copy
import inspect
import pickle
import subprocess
import sys
import warnings
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env
from scipy import stats

import gym_dp as dp
from gym_dp.envs import IDS

pytestmark = pytest.mark.parametrize("env_id", IDS)


def play(env, steps=100):
    """The results of a fixed series of actions, legal or not."""
    results = []
    for action in np.random.default_rng(0).integers(env.action_space.n, size=steps):
        results.append(env.step(action)[:4])
        if results[-1][2] or results[-1][3]:
            results.append(env.reset()[0])
    return results


def test_gymnasiums_checker_has_no_complaint(env_id, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    env = gym.make(env_id)
    monkeypatch.setitem(env.metadata, "render_fps", 1000)
    with warnings.catch_warnings(record=True) as complaints:
        warnings.simplefilter("always")
        check_env(env)
    assert [str(complaint.message) for complaint in complaints] == []


def test_P_is_a_table_of_plain_outcomes(env_id):
    env = gym.make(env_id)
    assert len(env.P) == env.observation_space.n
    for state in range(0, len(env.P), len(env.P) // 20 + 1):
        assert list(env.P[state]) == list(range(env.action_space.n))
        for outcomes in env.P[state].values():
            assert {tuple(map(type, outcome)) for outcome in outcomes} == {(float, int, float, bool)}
            assert sum(outcome[0] for outcome in outcomes) == pytest.approx(1, abs=1e-12)


def test_step_draws_from_P(env_id):
    env, generator, draws = gym.make(env_id, max_steps=None), np.random.default_rng(0), 1000
    env.reset(seed=0)
    for state in generator.integers(len(env.P), size=12).tolist():
        action = int(generator.integers(env.action_space.n))
        seen = Counter()
        for _ in range(draws):
            env.s = state
            seen[env.step(action)[:3]] += 1
        chances = {outcome[1:]: outcome[0] for outcome in env.P[state][action]}
        assert seen.keys() <= chances.keys()
        fewest, most = stats.binom.interval(1 - 1e-8, draws, np.minimum(list(chances.values()), 1))
        counts = [seen[outcome] for outcome in chances]
        assert ((fewest <= counts) & (counts <= most)).all()


def test_the_seed_decides_the_episodes(env_id):
    def run(seed):
        env = gym.make(env_id)
        return env.reset(seed=seed)[0], play(env)

    assert run(1) == run(1) != run(2)


def test_a_copy_carries_on_like_the_original(env_id):
    env = gym.make(env_id)
    env.reset(seed=0)
    play(env, 5)
    pickled, copied = pickle.loads(pickle.dumps(env)), copy.deepcopy(env)
    assert play(pickled) == play(copied) == play(env)


def test_the_spec_survives_json(env_id):
    env = gym.make(env_id, gamma=0.5)
    again = gym.make(EnvSpec.from_json(env.spec.to_json()))
    assert (again.mdp.gamma, again.P[1]) == (0.5, env.P[1])


def test_an_episode_ends_by_itself(env_id):
    env = gym.make(env_id)
    env.reset(seed=0)
    assert any(any(env.step(0)[2:4]) for _ in range(max(1000, 10 * len(env.P))))


def test_a_misspelt_argument_is_refused(env_id):
    with pytest.raises(TypeError, match="gama"):
        gym.make(env_id, gama=0.5)


def test_the_values_solve_the_bellman_equation_of_P(env_id):
    env = gym.make(env_id)
    solution = dp.solve(env)
    values = solution.values.tolist()
    for state in range(0, len(env.P), len(env.P) // 40 + 1):
        best = max(
            sum(
                chance * (reward + (0 if ends else env.mdp.gamma * values[to]))
                for chance, to, reward, ends in row
            )
            for row in env.P[state].values()
        )
        assert best == pytest.approx(values[state], abs=2e-6)


def test_making_it_is_silent_and_loads_nothing_heavy(env_id):
    program = (
        f"import sys, gymnasium; env = gymnasium.make('gym_dp:{env_id}'); env.reset(); env.step(0); "
        "print(*{'scipy', 'numba', 'pandas', 'pygame', 'matplotlib', 'rich', 'joblib', 'gym_dp.engine'} "
        "& set(sys.modules))"
    )
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    # Jack's 194,481 transitions are merged by a kernel, which solving them would load anyway.
    allowed = {"numba", "scipy"} if env_id == "JacksCarRental-v0" else set()
    assert (set(run.stdout.split()) - allowed, run.stderr) == (set(), "")


def test_the_docstring_names_every_argument(env_id):
    kind = gym.envs.registration.load_env_creator(gym.spec(env_id).entry_point)
    assert [name for name in inspect.signature(kind).parameters if f"`{name}" not in kind.__doc__] == []
