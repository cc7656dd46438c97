import functools
import os

import gymnasium as gym
import joblib
import pandas as pd
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv

import gym_dp as dp

METHODS = ["value_iteration", "q_learning"]
PARAMETERS = {"gamma": [0.9, 0.99], "episodes": 30, "alpha": [0.5, dp.Decay(0.5, 0.1)]}


def study(**options):
    return dp.compare(["FrozenLake-v1", "DPGrid-v0"], METHODS, PARAMETERS, seeds=2, **options).drop(
        columns="seconds"
    )


@pytest.fixture(scope="module")
def alone():
    return study(n_jobs=1)


def test_each_method_gets_the_parameters_that_it_takes(alone):
    assert alone.groupby("method").size().to_dict() == {"value_iteration": 8, "q_learning": 16}
    planned = alone.query("method == 'value_iteration'")
    assert planned[["alpha", "episodes", "steps", "error"]].isna().all(axis=None)
    assert (planned.regret == 0).all()
    assert (planned.value_error < 2e-6).all()
    lake = planned.query("source == 'FrozenLake-v1' and gamma == 0.99")
    assert lake.start_value.tolist() == pytest.approx([0.5420259] * 2, abs=2e-6)


def test_a_row_is_the_run_that_a_user_would_make(alone):
    env = gym.make("FrozenLake-v1")
    learned = dp.q_learning(env, episodes=30, gamma=0.99, alpha=0.5, seed=1)
    (row,) = alone.query(
        "source == 'FrozenLake-v1' and gamma == 0.99 and alpha == 0.5 and seed == 1"
    ).itertuples()
    assert (row.steps, row.mean_return) == (learned.steps, learned.learning_curve.mean())
    assert row.regret == pytest.approx(dp.regret(env, learned))


def test_the_number_of_workers_changes_nothing(alone):
    pd.testing.assert_frame_equal(study(n_jobs=2), alone)


def test_on_a_dask_cluster(alone):
    from distributed import Client, LocalCluster

    local = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=1, threads_per_worker=2, **local) as cluster, Client(cluster):
        with joblib.parallel_config(backend="dask"):
            pd.testing.assert_frame_equal(study(), alone)
            where = dp.compare("DPGrid-v0", {"pid": reporting_its_process()}, seeds=2)
        assert set(where.sweeps) <= set(Client.current().run(os.getpid).values())


def reporting_its_process():
    def method(source, seed):
        solution = dp.solve(source)
        solution.sweeps = os.getpid()
        return solution

    return method


def test_a_failure_or_a_crash_loses_only_its_own_run():
    parent = os.getpid()

    def fragile(source, seed):
        if seed == 1:
            raise ArithmeticError("no luck")
        if seed == 3 and os.getpid() != parent:
            os._exit(1)
        return dp.solve(source)

    with pytest.warns(UserWarning, match="2 of 6 runs failed, first fragile: ArithmeticError: no luck"):
        table = dp.compare("DPGrid-v0", fragile, seeds=6, n_jobs=2)
    assert table.dropna(subset="error").seed.tolist() == [1, 3]
    assert table.dropna(subset="regret").seed.tolist() == [0, 2, 4, 5]


def test_checkpoints_follow_a_run_to_its_end():
    arguments = "DPGrid-v0", METHODS, {"episodes": 200, "gamma": 0.9}
    table = dp.compare(*arguments, seeds=1, checkpoints=4, n_jobs=1)
    learning = table.query("method == 'q_learning'")
    assert learning.episode.tolist() == [50, 100, 150, 200]
    assert learning.mean_return.iloc[0] < learning.mean_return.iloc[1] < learning.mean_return.iloc[2:].min()
    assert table.query("method == 'value_iteration'").value_error.iloc[[0, -1]].tolist() == pytest.approx(
        [1.71, 0]
    )
    whole = dp.compare(*arguments, seeds=1, n_jobs=1)
    assert table.groupby("method", sort=False).last().backups.tolist() == whole.backups.tolist()


def test_prediction_is_judged_by_its_policy_and_no_model_means_no_regret():
    sources = {"grid": "DPGrid-v0", "car": dp.Discretize(gym.make("MountainCar-v0", max_episode_steps=2), 3)}
    grid, car = dp.compare(sources, "mc_prediction", {"episodes": 2000}, seeds=1, n_jobs=1).itertuples()
    assert grid.value_error < 3
    assert grid.regret == pytest.approx((256 - 28) / 14)  # The sums of the published values.
    assert pd.isna(car.regret)
    assert car.mean_return == -2


def test_names_that_could_be_confused_stay_apart():
    methods = {"vi": dp.value_iteration, "hasty": functools.partial(dp.sarsa, episodes=2)}
    parameters = {"method": ["in-place", "two-array"], "epsilon": [lambda _: 0.1, lambda _: 0.2]}
    table = dp.compare("DPGrid-v0", methods, parameters, seeds=1, n_jobs=1)
    assert table.method_option.dropna().tolist() == ["in-place", "two-array"]
    assert table.epsilon.nunique() == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("q_lerning",), 'did you mean "q_learning"'),
        (("sarsa", {"alfa": 0.1, "gama": 0.9}), "has an option 'alfa'"),
        (("sarsa", {"seed": [1, 2]}), "use seeds="),
        (("sarsa", {"alpha": []}), "alpha is empty"),
        ((["sarsa", dp.sarsa],), "same name"),
        (("sarsa", {"alpha": range(1000), "episodes": range(1000)}), "5,000,000 runs"),
    ],
)
def test_mistakes_are_refused_before_anything_runs(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        dp.compare("DPGrid-v0", *arguments)


def test_an_environment_that_has_drawn_itself_can_be_compared():
    env = gym.make("FrozenLake-v1", render_mode="rgb_array")
    env.reset(seed=0), env.render()
    table = dp.compare(env, "value_iteration", {"gamma": 0.99}, seeds=1, n_jobs=1)
    assert table.start_value[0] == pytest.approx(0.542026, abs=1e-5)
    assert env.unwrapped.window_surface is not None


def test_an_asynchronous_evaluation_is_judged_by_its_own_policy():
    env = gym.make("DPGrid-v0")
    method = functools.partial(dp.async_value_iteration, policy=dp.uniform_policy(env))
    assert dp.compare(env, method, seeds=1, n_jobs=1).value_error[0] < 1e-5


def test_the_configured_number_of_jobs_is_obeyed_unless_one_is_passed():
    def processes(**options):
        return set(dp.compare("DPGrid-v0", {"pid": reporting_its_process()}, seeds=2, **options).sweeps)

    with joblib.parallel_config(n_jobs=1):
        assert processes() == {os.getpid()}
        assert os.getpid() not in processes(n_jobs=2)
    assert (os.getpid() in processes()) == (joblib.cpu_count() == 1)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_edits_to_an_environment_reach_every_run(n_jobs):
    class Rebuilt(FrozenLakeEnv, gym.utils.EzPickle):
        def __init__(self):
            FrozenLakeEnv.__init__(self, desc=["SG"], is_slippery=False, render_mode="rgb_array")
            gym.utils.EzPickle.__init__(self)

    env = Rebuilt()
    env.P[0][2], env.gamma = [(1.0, 1, 7.0, True)], 0.5
    table = dp.compare(gym.wrappers.HumanRendering(env), METHODS, {"episodes": 300}, seeds=1, n_jobs=n_jobs)
    assert table.start_value.tolist() == pytest.approx([7, 7], abs=0.01)
