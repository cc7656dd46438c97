"""Every kind of solution prints, explains itself, and is saved whole; and the command line asks for each."""

import json

import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp
from gym_dp.cli import main

ROBOT = dp.MDP.from_env(gym.make("RecyclingRobot-v0")).replace(measures={"steps": np.ones((2, 3))})
SHOP = dp.MDP.from_rates(
    0, lambda n: "ab", lambda n, a: [(2.0 + n, 1 - n, ord(a))], discount_rate=1, minimize=True
)
KINDS = {
    "average": lambda: dp.value_iteration(ROBOT, criterion="average", record=True),
    "learned": lambda: dp.differential_sarsa(SHOP, steps=500, seed=0),
    "rates": lambda: dp.solve(SHOP),
    "average rates": lambda: dp.solve(SHOP, criterion="average"),
    "reaching": lambda: dp.solve(ROBOT.reaching("low")),
    "soft": lambda: dp.solve(ROBOT, temperature=1, record=True),
    "soft horizon": lambda: dp.solve(ROBOT, temperature=1, horizon=3, record=True),
    "periods": lambda: dp.solve([ROBOT, ROBOT.replace(gamma=0.5)], initial_values=[1, 2], record=True),
    "limits": lambda: dp.solve(ROBOT, limits={"steps": 11}),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_solution_is_the_same(kind, tmp_path):
    solution = KINDS[kind]()
    solution.save(tmp_path / "s.npz")
    solution.save(tmp_path / "s.csv")
    loaded, state = dp.load(tmp_path / "s.npz"), solution.states[0]
    assert str(loaded) == str(solution) and loaded.explain(state) == solution.explain(state)
    assert loaded.objective == solution.objective and np.array_equal(loaded.q_values, solution.q_values)
    assert loaded.to_frame(runner_up=True).equals(solution.to_frame(runner_up=True))


FILES = {
    "m.csv": "state,action,next_state,probability,cost,parts\n"
    "new,run,worn,1,1,0\nworn,run,worn,1,6,0\nworn,fix,new,1,5,2\n",
    "late.csv": "state,action,next_state,probability,cost\nnew,run,worn,1,10\nworn,run,worn,1,20\n",
    "r.csv": "state,action,next_state,probability,reward\nup,a,up,1,1\nup,b,up,1,2\n",
    "rates.csv": "state,action,next_state,rate,cost_rate\nup,run,down,1,0\ndown,fix,up,3,8\n",
}


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("m.csv --criterion average", 3),
        ("m.csv criterion=average --planner policy_iteration", 3),
        ("m.csv --criterion average --limit parts=0.5", 4.5),
        ("--minimize r.csv --gamma 0.5", 2),
        ("r.csv --gamma 0 --temperature 1", np.log(np.e + np.e**2)),
        ("m.csv --then late.csv --final worn=100 --start new", 121),
        ("FrozenLake-v1 --reach 3,3", 14 / 17),
        ("FrozenLake-v1 --reach 15 --avoid 14", 0),
        ("rates.csv --discount-rate 0 --criterion average", 2),
        ("rates.csv --discount-rate 1 --start up", 1.6),
    ],
)
def test_the_command_line(line, value, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    assert main(["solve", *line.split(), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["start_value"] == pytest.approx(value, abs=1e-6)
