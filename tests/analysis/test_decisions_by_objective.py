"""Each way of reading a solution works with each objective, or is refused by its name."""

import itertools
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from matplotlib.figure import Figure

import gym_dp as dp
from gym_dp.view.pictures.cutting import scene_of
from gym_dp.view.pictures.pages import Cut

RANDOM = np.random.default_rng(3)
MOVES, COSTS, SLOPE = RANDOM.dirichlet(np.ones(4), (4, 2)), *RANDOM.random((2, 4, 2))
FUEL = np.where(COSTS.min(axis=1, keepdims=True) == COSTS, 1.0, 0.0)


def model(x=0.0):
    return dp.MDP.from_arrays(MOVES, COSTS + x * SLOPE, gamma=0.9, minimize=True, measures={"fuel": FUEL})


def shares(policy):
    return np.linalg.matrix_power(MOVES[range(4), policy], 500)[0]


SOLUTIONS = {
    "average": lambda: dp.solve(model(), criterion="average"),
    "soft": lambda: dp.solve(model(), temperature=0.3),
    "soft horizon": lambda: dp.solve(model(), temperature=0.3, horizon=3),
    "limits": lambda: dp.solve(model(), limits={"fuel": 4}),
    "periods": lambda: dp.solve([model(0), model(-5), model(5)]),
}


@pytest.mark.parametrize("name", SOLUTIONS)
def test_each_is_drawn_tabulated_and_played(name, tmp_path):
    solution = SOLUTIONS[name]()
    solution.plot(Figure().add_subplot())
    assert "<img" in solution._repr_html_() and len(solution.to_frame()) == 4
    dp.watch(model(), solution, save=tmp_path / "played.png", size=(480, 320))


@pytest.mark.parametrize("options", [{"criterion": "average"}, {"temperature": 0.3}])
def test_runs_are_watched_and_measured_by_their_own_objective(options, tmp_path):
    dp.watch(
        model(), planner=partial(dp.policy_iteration, **options), save=tmp_path / "run.gif", size=(480, 320)
    )
    run = dp.value_iteration(model(), record=True, **options)
    assert dp.plot_convergence(run, Figure().add_subplot()).lines[0].get_ydata()[-1] < 1e-5


def test_the_average():
    solution = SOLUTIONS["average"]()
    found, taken = dp.outcomes(model(), solution), (range(4), solution.policy)
    assert found.stationary == pytest.approx(shares(solution.policy))
    assert found.average == pytest.approx(shares(solution.policy) @ COSTS[taken])
    assert found.measures["fuel"] == pytest.approx(shares(solution.policy) @ FUEL[taken])
    assert str(found).startswith("average cost") and np.array_equal(solution.rules().policy, solution.policy)
    assert scene_of(solution).values == pytest.approx(solution.to_frame()["relative_value"].to_numpy())
    q_values = COSTS + MOVES @ solution.relative_values
    assert solution.to_frame(runner_up=True)["margin"].to_numpy() == pytest.approx(np.ptp(q_values, axis=1))


def test_the_switches_of_the_average_against_every_policy():
    study = dp.sensitivity(model, -9, 9, criterion="average", points=3, n_jobs=1)
    ends, policies = [-9, *study.switches, 9], list(itertools.product(range(2), repeat=4))
    assert len(ends) > 3
    for at, policy in enumerate(study.policies):
        for x in ends[at] + 1e-4, ends[at + 1] - 1e-4:
            averages = [shares(other) @ (COSTS + x * SLOPE)[range(4), other] for other in policies]
            assert tuple(policy) == policies[np.argmin(averages)]


def test_periods_go_by_their_own_models():
    solution, last = SOLUTIONS["periods"](), dp.solve(model(5), horizon=1)
    assert scene_of(solution, Cut(at={"steps left": 1})).values == pytest.approx(last.values)
    assert np.array_equal(solution.rules().policy, solution.policies)


def test_the_average_of_a_model_from_rates_is_per_unit_of_time():
    def rates(state, _):
        return [(1.0, "off", 0.0)] if state == "on" else [(3.0, "on", -2.0)]

    mdp = dp.MDP.from_rates("on", lambda _: ["wait"], rates, lambda state, _: 4.0 * (state == "on"), 0.1)
    for found in dp.outcomes(mdp, [0, 0]), dp.outcomes(mdp, dp.solve(mdp, criterion="average")):
        assert found.stationary == pytest.approx([0.75, 0.25]) and found.average == pytest.approx(3 - 1.5)
    with pytest.raises(ValueError, match="continuous time"):
        found.return_std  # noqa: B018


def test_an_average_of_jacks_kind_has_a_heat_map():
    figure = Figure()
    dp.solve(gym.make("AccessControl-v0"), criterion="average").plot(figure.add_subplot())
    assert "relative value" in [ax.get_title() for ax in figure.axes]


@pytest.mark.parametrize(
    ("name", "ask", "words"),
    [
        ("soft", dp.Solution.rules, "temperature"),
        ("soft horizon", dp.Solution.rules, "temperature"),
        ("periods", partial(dp.outcomes, model()), "each period"),
        ("periods", lambda _: dp.sensitivity([model(), model()], 0, 0.9), "periods"),
        ("average", lambda _: dp.sensitivity(model(), 0, 0.9, criterion="average"), "average"),
    ],
)
def test_what_makes_no_sense_is_refused_by_name(name, ask, words):
    with pytest.raises((ValueError, TypeError), match=words):
        ask(SOLUTIONS[name]())


def test_margins_within_limits_go_by_the_costs_alone():
    solution = SOLUTIONS["limits"]()
    q_values = COSTS + 0.9 * MOVES @ dp.evaluate_policy(model(), solution.policy).values
    likeliest = solution.policy.argmax(axis=1)
    margins = q_values[range(4), 1 - likeliest] - q_values[range(4), likeliest]
    assert solution.to_frame(runner_up=True)["margin"].to_numpy() == pytest.approx(margins, abs=1e-5)
