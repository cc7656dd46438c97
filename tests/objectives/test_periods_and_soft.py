"""Data that change by period, and the soft Bellman equation, against dense arrays."""

import weakref

import gymnasium as gym
import numpy as np
import pytest
from scipy.special import logsumexp, softmax

import gym_dp as dp


def arrays(seed, n_states=4):
    random = np.random.default_rng(seed)
    R = random.normal(size=(n_states, 3))
    R[random.integers(n_states), random.integers(3)] = -np.inf
    return random.dirichlet(np.ones(n_states), (n_states, 3)), R


def model(seed, **options):
    return dp.MDP.from_arrays(*arrays(seed), gamma=0.9, **options)


@pytest.mark.parametrize("temperature", [None, 0.5])
def test_periods_agree_with_dense_backward_induction(temperature):
    values = final = np.array([1.0, -2, 0, 5])
    solution = dp.solve([model(seed) for seed in range(5)], initial_values=final, temperature=temperature)
    for left, (T, R) in enumerate(map(arrays, range(4, -1, -1)), 1):
        Q = R + 0.9 * T @ values
        values = logsumexp(Q / 0.5, axis=1) / 2 if temperature else Q.max(axis=1)
        assert [solution.value_of(s, steps_left=left) for s in range(4)] == pytest.approx(values, abs=1e-12)
        policy = softmax(Q / 0.5, axis=1) if temperature else Q.argmax(axis=1)
        assert solution.policies[left - 1] == pytest.approx(policy)
    assert solution.q_values == pytest.approx(Q) and solution.values == pytest.approx(values)
    assert solution.converged and solution.value_of(3, steps_left=0) == 5


def test_a_lazy_sequence_has_one_model_alive():
    alive, counts = weakref.WeakSet(), []

    class Seasons:
        def __len__(self):
            return 6

        def __getitem__(self, period):
            counts.append(len(alive))
            alive.add(mdp := model(period))
            return mdp

    assert dp.solve(Seasons()).values == pytest.approx(dp.solve([model(at) for at in range(6)]).values)
    assert max(counts) == 0


def test_periods_go_by_label_and_an_idle_state_waits():
    closed = dp.MDP.from_P({"a": {"rest": [(1.0, "a", 0.0, False)]}, "b": {"go": [(1.0, "a", 1.0, False)]}})
    open_ = dp.MDP.from_P({"b": {"go": [(1.0, "b", 2.0, False)]}, "a": {"sell": [(1.0, "b", 7.0, False)]}})
    solution = dp.solve([closed, open_], initial_values={"b": 100})
    assert (solution.value_of("a"), solution.value_of("b")) == (107, 108)
    assert solution.action_of("a", steps_left=1) == "sell"
    assert dp.solve([closed, open_], initial_values=[0, 100]).values.tolist() == [107, 108]
    with pytest.raises(dp.ModelError, match="every period needs the same states"):
        dp.solve([closed, model(0)])
    with pytest.raises(dp.ModelError, match="one has costs and the other rewards"):
        dp.solve([model(0), dp.MDP.from_arrays(arrays(0)[0], np.ones((4, 3)), minimize=True)])
    with pytest.raises(ValueError, match="each period cannot be combined with criterion"):
        dp.solve([closed, open_], criterion="average")
    with pytest.raises(TypeError, match="an iterator cannot give"):
        dp.solve(model(at) for at in range(2))
    with pytest.raises(dp.ModelError, match="takes a model for each period"):
        dp.value_iteration([closed, open_])


def test_one_model_has_values_for_each_step_too():
    same, repeated = dp.solve(model(0), horizon=4), dp.solve([model(0)] * 4)
    for left in range(5):
        assert same.value_of(1, steps_left=left) == pytest.approx(repeated.value_of(1, steps_left=left))


@pytest.mark.parametrize("planner", [dp.solve, dp.value_iteration, dp.policy_iteration])
@pytest.mark.parametrize("temperature", [1e-300, 1e-3, 1, 1e3])
def test_soft_values_are_the_fixed_point(planner, temperature):
    (T, R), values = arrays(1), np.zeros(4)
    for _ in range(400):
        values = temperature * logsumexp((Q := R + 0.9 * T @ values) / temperature, axis=1)
    solution = planner(model(1), temperature=temperature)
    assert np.abs(solution.values - values).max() <= solution.error_bound + 1e-11 * (1 + temperature) <= 2e-6
    assert solution.policy == pytest.approx(softmax(Q / temperature, axis=1), abs=1e-4)
    earned = dp.evaluate_policy(model(1), solution, temperature=temperature)
    assert earned.values == pytest.approx(values, abs=3e-6)
    costs = planner(dp.MDP.from_arrays(T, -R, gamma=0.9, minimize=True), temperature=temperature)
    assert costs.values == pytest.approx(-values, abs=2e-6)


def test_the_soft_robot():
    env = gym.make("RecyclingRobot-v0")
    solution = dp.solve(env, temperature=1)
    assert solution.values == pytest.approx([22.2115845, 20.7866881], abs=1e-6)
    assert solution.policy[0, 0] == pytest.approx(0.7051116, abs=1e-6)
    with pytest.raises(ValueError, match="gamma below 1, or a horizon"):
        dp.solve(env, temperature=1, gamma=1)
    timed = dp.solve(env, temperature=1, horizon=4)
    played, exact = dp.simulate(env, timed, episodes=4000, seed=0), dp.outcomes(env, timed)
    assert played.mean_return == pytest.approx(exact.expected_return, abs=0.15)
    assert dp.rollout(env, timed, seed=0).total_reward > -20 and dp.regret(env, timed) > 0
