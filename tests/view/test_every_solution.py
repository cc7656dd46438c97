"""Every kind of solution, in every plot and in the viewer."""

import dataclasses
from functools import partial

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np
import pytest

import gym_dp as dp


def grid():
    return gym.make("DPGrid-v0", map=["S..T"])


def line():
    return dp.ImplicitMDP(10, lambda n: [-1, 1], lambda n, step: [(1.0, n + step, -1.0, n + step == 13)])


LEARN = {"episodes": 5, "seed": 0, "record": True}
RUNS = {
    "learner": (grid, lambda env: dp.sarsa(env, **LEARN)),
    "learner with no model": (lambda: gym.make("Blackjack-v1"), lambda env: dp.q_learning(env, **LEARN)),
    "prediction with no model": (
        lambda: dp.Discretize(gym.make("MountainCar-v0"), 2),
        lambda env: dp.td_prediction(env, None, **LEARN),
    ),
    "horizon": (grid, lambda env: dp.solve(env, horizon=3, record=True)),
    "rtdp": (grid, lambda env: dp.rtdp(env, seed=0, record=True)),
    "implicit": (line, lambda model: dp.rtdp(model, heuristic=lambda n: -abs(13 - n) / 2, record=True)),
    "evaluation": (grid, lambda env: dp.evaluate_policy(env, dp.uniform_policy(env), record=True)),
}


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@pytest.mark.parametrize("kind", RUNS)
def test_each_kind_is_drawn_after_loading_as_before(kind, tmp_path, viewer):
    make, plan = RUNS[kind]
    run = plan(source := make())
    run.save(tmp_path / "run.npz")
    loaded = dp.load(tmp_path / "run.npz")
    curves = [dp.plot_convergence(one).lines[0].get_ydata() for one in (run, loaded)]
    assert np.array_equal(*curves) and np.isfinite(curves[0]).all() and curves[0].max() > 0
    assert loaded.plot().has_data() and "data:image/png" in loaded._repr_html_()
    assert "Return so far" in [text for text, _ in viewer(source, loaded).press("N", "V", "V", "V").written]
    if not run.implicit:
        assert dp.plot_sweeps(loaded, [-1])[0, 0].has_data()
    with pytest.raises(ValueError, match="needs a run of policy_iteration"):
        dp.plot_gpi(loaded)


def test_a_learner_with_no_model_shows_its_change_or_its_error_in_the_model_of_its_environment():
    env = gym.make("Blackjack-v1")
    run = dp.mc_prediction(env, lambda hand: 0, episodes=1, seed=0, record=True)
    assert dp.plot_convergence(run).get_ylabel() == "largest change"
    with pytest.raises(ValueError, match="source="):
        dp.plot_convergence(run, y="error")
    with pytest.raises(TypeError, match="must be the environment"):
        dp.plot_convergence(run, source=dp.MDP.from_env(env))
    with pytest.raises(ValueError, match="the run learned in"):
        dp.plot_convergence(run, source=gym.make("Forest-v0"))
    # Sticking on 21 wins unless the dealer makes 21 too, which a natural would beat, so soft 21 is left out.
    exact = dp.evaluate_policy(env, np.zeros(dp.MDP.from_env(env).n_states, int))
    hands = [(21, dealer, 0) for dealer in range(1, 11)]
    errors = dp.plot_convergence(run, source=env).lines[0].get_ydata()
    assert errors[0] == pytest.approx(max(map(exact.value_of, hands))) == pytest.approx(0.94, abs=0.01)


def test_nothing_depends_on_the_name_of_a_method():
    run = dp.policy_iteration(gym.make("DPGrid-v0", layout="penalty"), record=True)
    run.method = "RTDP, or so I call it"
    assert dp.plot_sweeps(run, [2])[0, 0].get_title() == "round 2"


SHOP = {
    "low": {"order": [(1.0, "high", -1.0, False)], "sell": [(1.0, "low", 0.0, False)]},
    "high": {"order": [(1.0, "high", -1.0, False)], "sell": [(1.0, "low", 5.0, False)]},
}


@pytest.mark.parametrize("horizon", [None, 40])
@pytest.mark.parametrize(("states", "actions"), [(-1, 1), (1, -1)])
def test_a_solution_of_the_same_model_in_another_order_goes_by_label(viewer, states, actions, horizon):
    shuffled = {state: dict(list(row.items())[::actions]) for state, row in list(SHOP.items())[::states]}
    solution = dp.solve(shuffled, gamma=0.5, horizon=horizon)
    view = viewer(dp.MDP.from_P(SHOP, start="low"), solution)
    # V(low) = -1 + V(high) / 2 and V(high) = 5 + V(low) / 2.
    assert view.after("State low") == "V = 2"
    view.press("N", "N")
    assert (view.after("Last action"), view.after("Return so far")) == ("sell", "1.5")


def test_labels_count_under_a_wrapper_that_changes_the_rewards(viewer):
    env = gym.wrappers.TransformReward(
        dp.TabularEnv(dp.MDP.from_P(SHOP, start="low")), lambda reward: 2 * reward
    )
    view = viewer(env, dp.solve(dict(reversed(SHOP.items())), gamma=0.5))
    view.press("N", "N")
    assert (view.after("Last action"), view.after("Return so far")) == ("sell", "3")


def test_a_solution_with_other_labels_is_refused(viewer):
    other = {"lo": {"order": [(1.0, "hi", 1.0, True)], "sell": [(1.0, "hi", 1.0, True)]}}
    with pytest.raises(ValueError, match='another model: in this one, there is no state "lo"'):
        viewer(SHOP, dp.solve(other))


def test_rewards_that_depend_on_the_discount_follow_it(viewer):
    mdp = dp.MDP.from_P({"here": {"go": [(1.0, "there", -1.0, True)]}})
    mdp = dataclasses.replace(mdp, other_rewards=np.array([7.0]), outcome_reward=np.empty(0))
    for view in viewer(mdp, dp.solve(mdp.replace(gamma=0.999))), viewer(mdp):
        if view.player.subject.gamma == 1:
            view.press("G")
        assert view.after("go") == "7" and "p = 1, r = +7" in view.texts()
        view.press("N")
        assert view.after("Return so far") == view.after("Predicted at the start") == "7"


@pytest.mark.parametrize("name", ["DPGrid-v0", "FrozenLake-v1"])
def test_an_environment_that_collects_frames_does_so_as_before(name, tmp_path):
    env = gym.wrappers.RecordEpisodeStatistics(gym.make(name, render_mode="rgb_array_list"))
    env.reset(seed=0)
    dp.watch(env, save=tmp_path / "run.png", size=(480, 320), seed=0)
    (first,) = env.render()
    env.reset(), env.step(0)
    assert [frame.shape for frame in env.render()] == [first.shape] * 2


@pytest.mark.parametrize("name", ["DPGrid-v0", "FrozenLake-v1"])
def test_human_rendering_opens_no_window_while_watched_and_works_afterwards(name, tmp_path):
    env = gym.wrappers.HumanRendering(gym.make(name, render_mode="rgb_array"))
    dp.watch(env, save=tmp_path / "run.png", size=(480, 320), seed=0)
    assert env.window is None
    env.reset()
    dp.watch(env, planner=partial(dp.sarsa, episodes=2), save=tmp_path / "run.png", size=(480, 320))
    env.step(0)
    assert env.window.get_size() == env.unwrapped.render().shape[1::-1]
    env.close()
