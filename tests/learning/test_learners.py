import inspect
import sys

import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp
from gym_dp.learning import LEARNERS
from gym_dp.numerics.jit import kernel

CONTROL = [learner for name, learner in LEARNERS.items() if not name.endswith("prediction")]
ROBOT = [18.348624, 16.513761]
UNIFORM_ON_THE_GRID = [0, -14, -20, -22, -14, -18, -20, -20]


def through_step(env):
    return gym.wrappers.RecordEpisodeStatistics(env)


@pytest.mark.parametrize("learner", CONTROL)
def test_control_approaches_the_optimum(learner):
    learned = learner(gym.make("RecyclingRobot-v0"), episodes=5000, epsilon=dp.Decay(0.5, 0.005, 0.5), seed=0)
    assert learned.policy.tolist() == [0, 2]
    assert learned.values == pytest.approx(ROBOT, abs=0.3)
    assert (learned.q_values[0, 2], learned.error_bound, learned.converged) == (-np.inf, np.inf, False)


@pytest.mark.parametrize("learner", CONTROL)
def test_control_solves_a_slippery_lake(learner):
    env = gym.make("FrozenLake-v1")
    assert dp.regret(env, learner(env, episodes=30_000, gamma=0.99, seed=0)) < 0.04


@pytest.mark.parametrize(
    ("learner", "options"),
    [
        (dp.mc_prediction, {}),
        (dp.mc_prediction, {"first_visit": False}),
        (dp.td_prediction, {}),
        (dp.td_prediction, {"lam": 0.7}),
        (dp.td_prediction, {"lam": 0.7, "traces": "accumulating", "alpha": dp.Decay(0.02, 0.0002)}),
    ],
)
def test_prediction_approaches_the_published_values(learner, options):
    learned = learner(gym.make("DPGrid-v0"), episodes=100_000, seed=0, **options)
    assert learned.values[:8] == pytest.approx(UNIFORM_ON_THE_GRID, abs=0.6)


@pytest.mark.parametrize("wrap", [lambda env: env, through_step])
def test_exploring_starts_reach_what_no_episode_would(wrap):
    env = wrap(gym.make("DPGrid-v0", map=["ST.."], max_steps=10))
    learned = dp.mc_control(env, exploring_starts=True, episodes=500, seed=0)
    assert learned.values.tolist() == pytest.approx([-1, 0, -1, -2], abs=0.01)
    assert learned.start_value == pytest.approx(-1)


def test_td_beats_monte_carlo_on_the_random_walk():
    env, truth = gym.make("RandomWalk-v0"), np.arange(1, 6) / 6

    def error(learner, alpha, **options):
        runs = (
            learner(env, episodes=100, alpha=alpha, initial_values=0.5, seed=seed, **options)
            for seed in range(40)
        )
        return np.mean([np.sqrt(np.mean((run.values[1:6] - truth) ** 2)) for run in runs])

    best_monte_carlo = min(error(dp.mc_prediction, alpha, first_visit=False) for alpha in (0.01, 0.02, 0.04))
    assert error(dp.td_prediction, 0.05) < 0.6 * best_monte_carlo


def test_on_the_cliff_q_learning_finds_the_edge_and_sarsa_earns_more():
    env = gym.make("CliffWalking-v1")
    daring, careful = (
        [learner(env, episodes=500, alpha=0.5, epsilon=0.1, seed=seed) for seed in range(10)]
        for learner in (dp.q_learning, dp.sarsa)
    )
    assert all(dp.rollout(env, run).states == [36, *range(24, 36), 47] for run in daring)
    daring_reward, careful_reward = (
        np.mean([run.learning_curve[100:] for run in runs]) for runs in (daring, careful)
    )
    assert careful_reward > daring_reward + 10


@pytest.mark.parametrize("learner", LEARNERS.values())
@pytest.mark.parametrize("wrap", [lambda env: env, through_step])
def test_watching_changes_nothing(learner, wrap):
    def run(**watching):
        return learner(wrap(gym.make("DPGrid-v0", slip=0.2)), episodes=12, seed=1, **watching)

    alone = run()
    for every, shown in ("sweep", 12), (5, 3), ("backup", alone.steps):
        watched = run(record=True, every=every)
        assert np.array_equal(watched.values, alone.values)
        assert np.array_equal(watched.learning_curve, alone.learning_curve)
        assert len(watched.history) == 1 + shown
        assert np.array_equal(watched.history[-1].values, alone.values)
        assert not watched.history[0].values.any()


@pytest.mark.parametrize("learner", LEARNERS.values())
def test_compiled_and_uncompiled_runs_agree_exactly(learner, monkeypatch):
    runs = []
    for choose in kernel.compiled, inspect.unwrap:
        monkeypatch.setattr(kernel, "__call__", lambda loop, *args, choose=choose: choose(loop)(*args))
        runs.append(learner(gym.make("Gambler-v0", goal=8), episodes=100, seed=0))
    assert runs[0].values.any()
    assert np.array_equal(runs[0].values, runs[1].values)


def test_a_callback_can_stop_the_run():
    learned = dp.q_learning(gym.make("DPGrid-v0"), seed=0, callback=lambda step: step.sweeps == 3)
    assert learned.episodes == 3
    assert learned.steps == learned.backups == -learned.learning_curve.sum()


def test_episodes_end_on_an_environment_without_a_limit():
    assert (
        dp.mc_prediction(gym.make("CliffWalking-v1"), [0] * 48, episodes=2).episode_lengths.tolist()
        == [1000] * 2
    )
    assert dp.sarsa(gym.make("Taxi-v4"), episodes=2, max_steps=5).episode_lengths.tolist() == [5, 5]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"episode": 5}, "no option 'episode'; did you mean \"episodes\""),
        ({"episodes": 0}, "episodes is 0"),
        ({"episodes": 10**12}, "at most 100,000,000"),
        ({"alpha": 1.5}, "alpha is 1.5"),
        ({"alpha": "fast"}, "alpha is 'fast'"),
        ({"epsilon": lambda episode: 1 - episode / 4}, "epsilon is -0.25 in episode 5"),
        ({"epsilon": [0.1, 0.2]}, "10,000 numbers"),
        ({"gamma": 2}, "gamma is 2"),
        ({"initial_values": [1, 2]}, r"shape \(2,\), but the model has 16 states"),
        ({"every": "episode"}, "every is 'episode'"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        dp.q_learning(gym.make("DPGrid-v0"), **options)


@pytest.mark.parametrize(
    ("learner", "options", "message"),
    [
        (dp.q_learning, {"epsilom": 0.1}, 'did you mean "epsilon"'),
        (dp.dyna_q, {"planning_step": 1}, 'did you mean "planning_steps"'),
        (dp.sarsa, {"lr": 0.1}, "it has epsilon, episodes, seed, gamma, alpha"),
        (dp.mc_control, {"first_visit": "every"}, "first_visit is 'every', but must be True or False"),
        (dp.mc_control, {"exploring_starts": "no"}, "exploring_starts is 'no'"),
        (dp.dyna_q, {"planning_steps": 10**9}, "the most is 100,000"),
        (dp.q_learning, {"seed": -1}, "seed is -1"),
    ],
)
def test_a_slip_in_an_option_is_named(learner, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        learner(gym.make("DPGrid-v0"), **options)


def test_no_initial_values_means_zero_as_for_a_planner():
    env = gym.make("DPGrid-v0")
    none, zero = (dp.sarsa(env, episodes=5, seed=0, initial_values=given) for given in (None, 0))
    assert none.values.tolist() == zero.values.tolist()


@pytest.mark.parametrize("run", [dp.q_learning, dp.simulate])
def test_a_compiled_run_lets_go_of_its_generator(run, monkeypatch):
    given, unused = np.random.default_rng(0), np.random.default_rng(0)
    env = gym.make("DPGrid-v0", layout="random", size=70, max_steps=50)
    with monkeypatch.context() as patch:
        patch.setattr(np.random, "default_rng", lambda _: given)
        run(env, episodes=20)
    assert given.random() != unused.random()
    assert sys.getrefcount(given) == sys.getrefcount(unused)
