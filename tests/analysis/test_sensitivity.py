import itertools
import json

import gymnasium as gym
import numpy as np
import pytest
import typer
from matplotlib.figure import Figure

import gym_dp as dp
from gym_dp.cli.sensitivity import sensitivity as command


def study(make, low, high, **options):
    return dp.sensitivity(make, low, high, **{"n_jobs": 1} | options)


def choice(**rewards):
    return {"here": {name: [(1.0, "end", reward, True)] for name, reward in rewards.items()}}


def test_the_thresholds_of_the_4x3_world():
    found = study(lambda r: gym.make("DPGrid-v0", layout="4x3", step_reward=r), -2, -0.01)
    published = [-1.6497, -1.5643, -0.7311, -0.4526, -0.0850, -0.0448, -0.0274, -0.0221]
    assert found.switches == pytest.approx(published, abs=5e-5)
    assert "r from -2 to -0.01: 8 switches" in str(found) and "resolution 2e-06" in str(found)
    legend = dp.plot_sensitivity(found, Figure(figsize=(8, 6)).add_subplot()).figure.axes[1].get_legend()
    assert len(legend.get_texts()) == 8


def test_gamma_and_the_loss_of_the_old_policy():
    table = {
        "a": {"now": [(1.0, "end", 1.0, True)], "later": [(1.0, "b", 0.0, False)]},
        "b": {"go": [(1.0, "end", 3.0, True)]},
    }
    (switch,) = study(dp.MDP.from_P(table, start="a"), 0, 1).details
    assert switch.value == pytest.approx(1 / 3, abs=1e-6)
    assert switch.changes == (("a", "now", "later", None),) and switch.loss == pytest.approx(2)


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda x: choice(a=0.1 * x + 0.2 * x, b=0.3 * x), []),
        (lambda x: choice(a=0.0, b=x), []),
        (lambda x: choice(a=-abs(x - 0.5), b=0.0), []),
        (lambda x: choice(a=0.5, b=x), [0.5]),
        (lambda x: choice(a=1e-9 * 0.3, b=1e-9 * x), [0.3]),
        (lambda x: choice(a=max(0.2 - x, 0), b=max(x - 0.7, 0)), [0.7]),
        (lambda x: choice(a=0.0, b=x - 0.3, c=2 * x - 0.6001), [0.3, 0.3001]),
    ],
)
def test_a_tie_is_no_switch_and_hides_none(make, expected):
    assert study(make, 0, 1).switches == pytest.approx(expected, abs=1e-6)


def test_a_loop_that_always_ties_hides_no_switch():
    def make(x):
        return {"here": {"wait": [(1.0, "here", 0.0, False)]} | choice(a=0.4, b=x)["here"]}

    (switch,) = study(make, 0, 1).details
    assert switch.value == pytest.approx(0.4, abs=1e-6) and switch.changes[0][1:3] == ("a", "b")


@pytest.mark.parametrize("seed", range(4))
def test_costs_against_every_policy(seed):
    random = np.random.default_rng(seed)
    moves, fixed, slope = random.dirichlet(np.ones(3), (3, 2)), *random.normal(size=(2, 3, 2))
    found = study(
        lambda x: dp.MDP.from_arrays(moves, fixed + x * slope, gamma=0.9, minimize=True), -3, 3, points=5
    )

    def cost(policy, x):
        taken = range(3), policy
        return np.linalg.solve(np.eye(3) - 0.9 * moves[taken], (fixed + x * slope)[taken]).mean()

    ends = [-3, *found.switches, 3]
    for at, policy in enumerate(found.policies):
        for x in ends[at] + 1e-5, ends[at + 1] - 1e-5:
            assert tuple(policy) == min(
                itertools.product(range(2), repeat=3), key=lambda other: cost(other, x)
            )
    for at, switch in enumerate(found.details):
        old, new = (cost(policy, ends[at + 2]) for policy in found.policies[at : at + 2])
        assert switch.loss == pytest.approx(old - new, abs=1e-3)


def test_under_a_horizon_each_time_switches_by_itself():
    def make(x):
        return {"a": {"stay": [(1.0, "a", 1.0, False)], "quit": [(1.0, "end", x, True)]}}

    table = study(make, 0.5, 4, horizon=2, gamma=0).to_frame()
    assert table["steps_left"].tolist() == [1, 2] and table["switch"].tolist() == pytest.approx([1, 1])
    assert study(make, 0.5, 4, horizon=2, gamma=0.5).switches == pytest.approx([1, 2], abs=4e-6)


def test_workers_change_nothing():
    import joblib

    robot = gym.make("RecyclingRobot-v0")
    with joblib.parallel_config(backend="threading", n_jobs=2):
        assert dp.sensitivity(robot, 0, 0.99).switches == study(robot, 0, 0.99).switches


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="lower first"):
        study(choice(a=1), 1, 0)
    with pytest.raises(dp.ModelError, match="other states or legal actions"):
        study(lambda x: choice(a=1) if x < 0.5 else choice(a=1, b=x), 0, 1)
    with pytest.raises(dp.UnboundedError, match="at gamma = 1"):
        study(gym.make("RecyclingRobot-v0"), 0.5, 1)


def test_the_command(tmp_path, capsys):
    app, sheet = typer.Typer(), tmp_path / "job.csv"
    app.command(context_settings={"ignore_unknown_options": True})(command)
    sheet.write_text("state,action,next_state,probability,cost\nold,keep,old,1,7\nold,hire,old,1,9\n")
    files = ["--save", str(tmp_path / "plot.png"), "--out", str(tmp_path / "changes.csv")]
    for words, expected in (
        ([str(sheet), "--action", "hire", "--gamma", "0.9", "--from", "0", "--to", "10", *files], 7),
        (["DPGrid-v0", "layout=4x3", "--vary", "step_reward", "--from", "-1", "--to", "-0.5"], -0.7311),
    ):
        app([*words, "--json", "--jobs", "1", "--points", "3"], standalone_mode=False)
        assert json.loads(capsys.readouterr().out)["switches"] == pytest.approx([expected], abs=5e-5)
    assert "old,hire,keep" in (tmp_path / "changes.csv").read_text() and (tmp_path / "plot.png").exists()
