"""A student's function goes through the driver, and comes out as it was."""

import functools
import pickle
import traceback
from collections import defaultdict

import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp
from gym_dp.analysis import as_planner

GRID = -np.array([0, 1, 2, 3, 1, 2, 3, 2, 2, 3, 2, 1, 3, 2, 1, 0], float)


def lookahead(env, V, s, gamma):
    return [sum(p * (r + gamma * V[t] * (not done)) for p, t, r, done in env.P[s][a]) for a in env.P[s]]


def sweeps(env, gamma, theta=1e-10):
    V = np.zeros(len(env.P))
    while True:
        old = V.copy()
        for s in env.P:
            V[s] = max(lookahead(env, old, s, gamma))
        yield V
        if np.abs(V - old).max() < theta:
            return


def finished(env, gamma):
    *_, V = sweeps(env, gamma)
    Q = np.array([lookahead(env, V, s, gamma) for s in env.P])
    return V, Q, Q.argmax(axis=1)


FORMS = {
    "V": lambda V, Q, pi: V,
    "list": lambda V, Q, pi: V.tolist(),
    "grid": lambda V, Q, pi: V.reshape(4, 4),
    "defaultdict": lambda V, Q, pi: defaultdict(float, {s: v for s, v in enumerate(V) if v}),
    "defaultdict of -1": lambda V, Q, pi: defaultdict(
        lambda: V[1], {s: v for s, v in enumerate(V) if v != V[1]}
    ),
    "V, ties": lambda V, Q, pi: (V, Q.max(axis=1, keepdims=True) == Q),
    "Q": lambda V, Q, pi: Q,
    "dict of dicts": lambda V, Q, pi: {s: dict(enumerate(row)) for s, row in enumerate(Q)},
    "dict of arrays": lambda V, Q, pi: dict(enumerate(Q)),
    "dict of pairs": lambda V, Q, pi: dict(np.ndenumerate(Q)),
    "policy": lambda V, Q, pi: pi,
    "policy of floats": lambda V, Q, pi: pi.astype(float),
    "policy as dict": lambda V, Q, pi: dict(enumerate(pi.tolist())),
    "one-hot policy": lambda V, Q, pi: np.eye(4)[pi],
    "V, policy": lambda V, Q, pi: (V, pi.astype(float)),
    "policy, V": lambda V, Q, pi: (np.eye(4)[pi], V),
    "Q, V, function": lambda V, Q, pi: (Q, V, lambda s: pi[s]),
    "with extras": lambda V, Q, pi: (pi.tolist(), V, 12, [0.5, 0.1]),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("source", ["grid", "plain lake"])
def test_every_form_of_answer_is_read(form, source):
    env = gym.make("DPGrid-v0") if source == "grid" else gym.make("FrozenLake-v1", is_slippery=False)
    gamma = 1.0 if source == "grid" else 0.9
    solution = as_planner(lambda env, gamma: FORMS[form](*finished(env, gamma)))(env, gamma=gamma)
    assert solution.converged
    assert solution.values[1] == pytest.approx(-1 if source == "grid" else 0.9**4)
    assert dp.regret(env, solution) == 0


def test_values_that_could_be_actions_stay_values():
    lake = gym.make("FrozenLake-v1", is_slippery=False)
    solution = as_planner(lambda env, gamma: finished(env, 1.0)[0])(lake, gamma=0.9)
    assert set(solution.values) == {0, 1}
    assert solution.error_bound == pytest.approx(1 - 0.9**5)


def test_an_array_changed_in_place_is_recorded_as_it_was():
    solution = as_planner(sweeps)(gym.make("DPGrid-v0"), record=True)
    assert [step.values[3] for step in solution.history] == [0, -1, -2, -3, -3]
    assert [step.error_bound for step in solution.history] == pytest.approx([3, 2, 1, 0, 0], abs=1e-6)
    assert (solution.sweeps, solution.method, solution.converged) == (4, "sweeps", True)


def test_a_wrong_answer_is_never_repaired():
    solution = as_planner(lambda env, gamma: GRID / 2)(gym.make("DPGrid-v0"))
    assert solution.values.tolist() == (GRID / 2).tolist()
    assert solution.error_bound == pytest.approx(1.5)
    assert not solution.converged and not solution.handed_over


def test_right_values_with_a_wrong_policy_have_not_converged():
    assert not as_planner(lambda env, gamma: (GRID, [0] * 16))(gym.make("DPGrid-v0")).converged


def test_options_are_passed_on_and_theta_is_the_rule():
    lake, planner = gym.make("FrozenLake-v1"), as_planner(functools.partial(sweeps, theta=1e-3))
    coarse = pickle.loads(pickle.dumps(as_planner(functools.partial(dp.value_iteration, theta=1e-3))))
    solution = planner(lake)
    assert solution.sweeps == coarse(lake, method="two-array").sweeps
    assert solution.converged and 14 / 17 - solution.values[0] < solution.error_bound < 0.05
    assert planner(lake, max_sweeps=3).sweeps == 3 and not planner(lake, max_sweeps=3).converged
    assert planner(lake, callback=lambda step: step.sweeps == 2).sweeps == 2
    with pytest.raises(TypeError, match='did you mean "theta"'):
        planner(lake, theeta=0.1)


def test_a_generator_that_never_ends_is_left():
    def for_ever(env, gamma):
        yield from sweeps(env, gamma, theta=0)

    solution = as_planner(for_ever)(gym.make("DPGrid-v0"))
    assert solution.converged and solution.sweeps == 4
    with pytest.warns(UserWarning, match="was stopped"):
        assert not as_planner(lambda env: for_ever(env, 1.0))(gym.make("RecyclingRobot-v0")).converged


def test_ours_and_their_wrappers_are_unchanged():
    env, part = gym.make("FrozenLake-v1"), functools.partial(dp.sarsa, episodes=20)
    assert as_planner(dp.rtdp) is dp.rtdp and as_planner(part) is part
    wrapped = as_planner(lambda source, **options: dp.sarsa(source, episodes=200, **options))(env, seed=1)
    assert wrapped.episode_lengths.tolist() == dp.sarsa(env, episodes=200, seed=1).episode_lengths.tolist()


def test_a_table_with_labels_can_be_stepped():
    def one_episode(env, gamma):
        state, _ = env.reset()
        _, reward, terminated, *_ = env.step(0)
        assert terminated and (env.observation_space.n, env.action_space.n) == (2, 1)
        return {state: reward}

    solution = as_planner(one_episode)({7: {"go": [(1.0, 0, 2.5, True)]}})
    assert solution.value_of(7) == 2.5 and solution.learning_curve.tolist() == [2.5] and solution.converged


def test_a_function_that_needs_a_policy_evaluates_it():
    def evaluation(policy, env, discount_factor=1.0):
        V = np.zeros(env.nS)
        for _ in range(400):
            V = np.array([policy[s] @ lookahead(env, V, s, discount_factor) for s in env.P])
        return V

    solution = as_planner(evaluation)(gym.make("DPGrid-v0"))
    assert solution.is_evaluation and solution.converged and solution.values[1] == pytest.approx(-14)


def test_mistakes_are_named():
    def slip(env, gamma):
        yield env.P[99]

    with pytest.raises(KeyError) as caught:
        as_planner(slip)(gym.make("DPGrid-v0"))
    assert "yield env.P[99]" in "".join(traceback.format_tb(caught.tb))
    for result, message in (None, "returned None"), ([0.5], r"shape is \(1,\)"), (GRID * np.nan, "nan for"):
        with pytest.raises(ValueError, match=message):
            as_planner(lambda env, gamma: result)(gym.make("DPGrid-v0"))  # noqa: B023
