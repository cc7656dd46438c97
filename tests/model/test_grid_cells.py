"""On a grid, (row, column) names a state wherever a label would."""

import pickle

import gymnasium as gym
import pytest

import gym_dp as dp


@pytest.fixture
def env():
    return gym.make("DPGrid-v0", map=["S..", "..T"])


def test_a_solution_is_asked_by_cell_also_once_saved(env, tmp_path):
    solution = dp.solve(env)
    solution.save(tmp_path / "grid.npz")
    for one in solution, dp.load(tmp_path / "grid.npz"), pickle.loads(pickle.dumps(solution)):
        assert [one.value_of(cell) for cell in [(0, 1), (1, 0), (1, 1)]] == pytest.approx([-2, -2, -1])
        assert one.action_of((0, 2)) == "down"
    assert dp.solve(gym.make("CliffWalking-v1")).value_of((3, 0)) == pytest.approx(-13)


def test_starts_policies_and_edits_go_by_cell(env):
    assert env.reset(options={"state": (1, 0)})[0] == 3
    assert env.mdp.replace(start=(1, 1)).start.argmax() == 4
    policy = {(0, 0): "down", (0, 1): "left", (0, 2): "left", (1, 0): "right", (1, 1): "right"}
    assert dp.evaluate_policy(env, policy).values[2] == pytest.approx(-5)
    assert env.mdp.replace(rewards={((1, 1), "right"): 7}).P[4][1] == [(1.0, 5, 7.0, True)]


@pytest.mark.parametrize("cell", [(0, 3), (2, 0), (-1, 0), (1, -1), (0, 0, 0), (0.5, 1)])
def test_a_cell_off_the_grid_is_refused(env, cell):
    with pytest.raises(dp.ModelError, match=r"0 to 5, or as \(row, column\), \(0, 0\) to \(1, 2\)"):
        dp.solve(env).value_of(cell)


def test_a_bare_pair_of_targets_is_ambiguous(env):
    with pytest.raises(dp.ModelError, match=r"write \[\(0, 2\)\] for the cell, or \[0, 2\] for the states"):
        env.mdp.reaching((0, 2))
    assert dp.solve(env.mdp.reaching([(0, 2)], avoid=[(0, 1)])).values == pytest.approx([0, 0, 1, 0, 0, 0])


def test_pairs_from_elsewhere_are_not_taken_for_cells(env):
    with pytest.raises(dp.ModelError, match="they are 0 to 5"):
        dp.solve(env).act((1, 0))
    cells = [(row, column) for row in range(2) for column in range(3)]
    other = dp.MDP.from_P({cell: {"up": [(1.0, cell, 1.0, True)]} for cell in cells[:3]})
    with pytest.raises(dp.ModelError, match="in this model there is no state"):
        dp.evaluate_policy(env, dp.solve(other))
