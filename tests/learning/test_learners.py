import inspect
import sys
from functools import partial

import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp
from gym_dp.learning import LEARNERS
from gym_dp.numerics.jit import kernel

EPISODIC = {name: learner for name, learner in LEARNERS.items() if learner is not dp.differential_sarsa}
CONTROL = [learner for name, learner in EPISODIC.items() if not name.endswith("prediction")]
LOOKING_AHEAD = [partial(dp.sarsa, n=3), partial(dp.sarsa, lam=0.5), partial(dp.expected_sarsa, n=3)]


def off_policy(learner):
    return lambda env, **options: learner(env, behavior=dp.uniform_policy(env.unwrapped), **options)


EVERY_LOOP = [
    *EPISODIC.values(),
    *LOOKING_AHEAD,
    partial(dp.td_prediction, n=3),
    partial(dp.dyna_q, bonus=0.01, model="latest"),
    *map(off_policy, (dp.mc_prediction, dp.mc_control)),
]
ROBOT = [18.348624, 16.513761]
UNIFORM_ON_THE_GRID = [0, -14, -20, -22, -14, -18, -20, -20]


def through_step(env):
    return gym.wrappers.RecordEpisodeStatistics(env)


@pytest.mark.parametrize("learner", [*CONTROL, *LOOKING_AHEAD])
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
        (dp.td_prediction, {"n": 4}),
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


@pytest.mark.parametrize("learner", EVERY_LOOP)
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


@pytest.mark.parametrize("learner", [*EVERY_LOOP, dp.differential_sarsa])
@pytest.mark.filterwarnings("ignore:.*has not settled")
def test_compiled_and_uncompiled_runs_agree_exactly(learner, monkeypatch):
    runs = []
    for choose in kernel.compiled, inspect.unwrap:
        monkeypatch.setattr(kernel, "__call__", lambda loop, *args, choose=choose: choose(loop)(*args))
        env = (
            gym.make("Forest-v0", max_steps=5)
            if learner is dp.differential_sarsa
            else gym.make("Gambler-v0", goal=8)
        )
        runs.append(learner(env, episodes=100, seed=0))
    assert runs[0].values.any()
    assert np.array_equal(runs[0].values, runs[1].values)


def test_a_callback_can_stop_the_run():
    learned = dp.q_learning(gym.make("DPGrid-v0"), seed=0, callback=lambda step: step.sweeps == 3)
    assert learned.episodes == 3
    assert learned.steps == learned.backups == -learned.learning_curve.sum()


def test_episodes_end_on_an_environment_without_a_limit():
    with pytest.warns(UserWarning, match="has not settled"):
        stuck = dp.mc_prediction(gym.make("CliffWalking-v1"), [0] * 48, episodes=2)
    assert stuck.episode_lengths.tolist() == [1000] * 2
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
        (dp.sarsa, {"lr": 0.1}, "it has epsilon, n, lam, traces, episodes, steps, seed, gamma, alpha"),
        (dp.sarsa, {"n": 0}, "n is 0"),
        (dp.sarsa, {"n": 2, "lam": 0.5}, "n and lam are two ways"),
        (dp.sarsa, {"steps": 5, "episodes": 5}, "two budgets"),
        (dp.sarsa, {"steps": 5, "epsilon": [0.1]}, "5 numbers, one for each step"),
        (dp.sarsa, {"epsilon": "mean"}, "epsilon is 'mean'"),
        (dp.sarsa, {"errors": [0] * 16}, "must be a dp.RMSError"),
        (dp.dyna_q, {"bonus": -1}, "bonus is -1"),
        (dp.dyna_q, {"model": "last"}, "'counts', 'latest'"),
        (dp.mc_prediction, {"weighted": False}, "give that one as behavior="),
        (dp.mc_prediction, {"behavior": [0] * 16}, 'never takes action "right" in state 1'),
        (dp.mc_control, {"behavior": [0] * 16}, 'never takes action "right" in state 1'),
        (dp.mc_control, {"behavior": [[0.25] * 4] * 16, "epsilon": 0.1}, "two ways to explore"),
        (dp.differential_sarsa, {}, "a task that never ends"),
        (dp.differential_sarsa, {"gamma": 0.9}, "does not discount"),
        (dp.differential_sarsa, {"beta": 2}, "beta is 2"),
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
    twins = [np.random.default_rng(0), np.random.default_rng(0)]
    env = gym.make("DPGrid-v0", layout="random", size=70, max_steps=50)
    with monkeypatch.context() as patch:
        patch.setattr(np.random, "default_rng", lambda _: twins[0])
        run(env, episodes=20)
    assert twins[0].random() != twins[1].random()
    assert len(set(map(sys.getrefcount, twins))) == 1


@pytest.mark.parametrize("learner", EVERY_LOOP)
@pytest.mark.parametrize("wrap", [lambda env: env, through_step])
def test_a_budget_of_steps_is_spent_exactly(learner, wrap):
    def run(**watching):
        return learner(wrap(gym.make("DPGrid-v0", slip=0.2)), steps=123, seed=1, **watching)

    alone = run()
    assert alone.steps == -alone.learning_curve.sum() == 123
    for every, shown in ("sweep", alone.episodes), (4, -(-alone.episodes // 4)), ("backup", 123):
        watched = run(record=True, every=every)
        assert np.array_equal(watched.history[-1].values, alone.values) and len(watched.history) == 1 + shown


@pytest.mark.parametrize("learner", [dp.td_prediction, dp.mc_prediction, dp.double_q_learning])
@pytest.mark.parametrize("wrap", [lambda env: env, through_step])
def test_the_rms_error_is_that_of_each_episodes_values(learner, wrap):
    env, truth = gym.make("Gambler-v0", goal=6), np.linspace(0, 1, 7)
    every, one = dp.RMSError(truth), dp.RMSError(truth, states=[2])
    for errors in every, one:
        run = learner(wrap(env), episodes=30, initial_values=-1, errors=errors, record=True, seed=0)
    differences = np.array([step.values - truth for step in run.history])
    assert every.mean == pytest.approx(np.sqrt((differences[:, 1:6] ** 2).mean(axis=1)))
    assert one.curves[0] == pytest.approx(abs(differences[:, 2]))


@pytest.mark.parametrize("wrap", [lambda env: env, through_step])
@pytest.mark.parametrize("weighted", [True, False])
def test_off_policy_monte_carlo_learns_of_a_policy_that_it_does_not_follow(wrap, weighted):
    env = gym.make("DPGrid-v0", map=["T..."])
    options = {"behavior": [[0.1, 0.1, 0.1, 0.7]] * 4, "weighted": weighted, "episodes": 2000, "seed": 0}
    assert dp.mc_prediction(wrap(env), lambda _: 3, **options).values == pytest.approx(
        [0, -1, -2, -3], abs=0.3
    )
    if weighted:
        assert dp.mc_control(wrap(env), **options).values == pytest.approx([0, -1, -2, -3], abs=0.05)


def test_a_behavior_is_checked_through_step_too():
    with pytest.raises(ValueError, match="behavior never takes"):
        dp.mc_control(through_step(gym.make("DPGrid-v0")), behavior=lambda state: 0, episodes=1)


@pytest.mark.parametrize("wrap", [lambda env: env, through_step])
def test_differential_sarsa_finds_the_best_average(wrap):
    learned = dp.differential_sarsa(wrap(gym.make("RecyclingRobot-v0")), steps=30_000, seed=0)
    assert learned.policy.tolist() == [0, 2]
    assert learned.values == pytest.approx([20 / 11] * 2, abs=0.1)


def test_an_off_policy_prediction_that_no_return_reaches_says_so():
    env = gym.make("Taxi-v4")
    with pytest.warns(UserWarning, match="closer to the policy"):
        dp.mc_prediction(env, dp.solve(env), behavior=dp.uniform_policy(env), episodes=100, gamma=0.9, seed=0)
