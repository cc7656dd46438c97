import csv

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

import gym_dp as dp

HOSTILE = ["=1+1", "@sum(A1)", "+a", "-2+3", "'=x", "<script>alert(1)</script>", 'a,"b"\nc', "é", "-1"]


def ring(labels):
    following = [*labels[1:], labels[0]]
    table = {one: {one: [(1.0, to, 1.0, False)]} for one, to in zip(labels, following, strict=True)}
    return dp.MDP.from_P(table, gamma=0.5)


def cells(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.reader(file))


def test_the_policy_table():
    frame = dp.solve(gym.make("RecyclingRobot-v0")).to_frame()
    assert frame.to_dict("list") == {
        "state": ["high", "low"],
        "action": ["search", "recharge"],
        "value": pytest.approx([18.348624, 16.513761], abs=2e-6),
    }


def test_terminal_states_have_no_action_and_numbers_stay_whole(tmp_path):
    dp.solve({0: {0: [(1.0, 1, 1.0, True)], 1: [(1.0, 1, 2.0, True)]}}).save(tmp_path / "policy.csv")
    assert cells(tmp_path / "policy.csv") == [
        ["state", "action", "value"],
        ["0", "1", "2.0"],
        ["1", "", "0.0"],
    ]


def test_a_stochastic_or_timed_policy_is_not_cut_down_to_one_action():
    robot = gym.make("RecyclingRobot-v0")
    assert dp.evaluate_policy(robot, dp.uniform_policy(robot)).to_frame()["probability of wait"].tolist() == [
        1 / 2,
        1 / 3,
    ]
    # With one step left, waiting (1) beats searching (0) and recharging (0).
    low = dp.solve(robot, horizon=30).to_frame().iloc[1]
    assert (low["action"], low["action with 1 left"]) == ("recharge", "wait")


def test_labels_stay_text_in_a_spreadsheet_and_a_page(tmp_path):
    solution = dp.solve(ring(HOSTILE))
    solution.save(tmp_path / "policy.csv")
    written = [row[0] for row in cells(tmp_path / "policy.csv")[1:]]
    assert written == [f"'{label}" for label in HOSTILE[:5]] + HOSTILE[5:]
    solution.save(tmp_path / "policy.html")
    page = (tmp_path / "policy.html").read_text("utf-8")
    assert "<script>" not in page
    assert "<td>&lt;script&gt;alert(1)&lt;/script&gt;</td>" in page


@pytest.mark.parametrize("suffix", [".csv", ".tsv"])
def test_a_saved_table_gives_the_labels_back(tmp_path, suffix):
    ring(HOSTILE).save(tmp_path / f"ring{suffix}")
    assert list(dp.load(tmp_path / f"ring{suffix}").state_labels) == HOSTILE


@pytest.mark.parametrize("env_id", ["DPGrid-v0", "RecyclingRobot-v0", "FrozenLake-v1", "Gambler-v0"])
@pytest.mark.parametrize("suffix", [".csv", ".tsv"])
def test_a_saved_table_is_the_same_problem(tmp_path, env_id, suffix):
    mdp = dp.MDP.from_env(gym.make(env_id))
    mdp.save(tmp_path / f"model{suffix}")
    again = dp.load(tmp_path / f"model{suffix}")
    assert again.gamma == mdp.gamma
    np.testing.assert_allclose(again.start, mdp.start)
    np.testing.assert_allclose(dp.solve(again).values, dp.solve(mdp).values, atol=2e-6)


def test_a_reward_that_looks_like_thousands_survives_a_table_with_tabs(tmp_path):
    dp.MDP.from_P({0: {0: [(1.0, 0, 1.125, False)]}}).save(tmp_path / "model.tsv")
    assert dp.load(tmp_path / "model.tsv").rows.reward[0] == 1.125


@pytest.mark.parametrize("labels", [[1, "1"], ["a", "a "], ["a", ""], ["a", None]])
def test_labels_that_a_table_would_merge_are_refused(tmp_path, labels):
    with pytest.raises(dp.ModelError, match=r"could not tell.*\.npz"):
        ring(labels).save(tmp_path / "model.csv")
    assert list(tmp_path.iterdir()) == []


def test_no_action_is_shown_where_it_would_be_arbitrary():
    walled = gym.make("DPGrid-v0", map=["T.#."])
    assert dp.solve(walled).to_frame()["action"].tolist() == [None, "left", None, None]
    search = dp.rtdp(gym.make("DPGrid-v0", map=["T.S..."]), heuristic=[0, -1, -2, -3, -4, -5])
    assert search.to_frame()["action"].tolist() == [None, "left", "left", None, None, None]
    assert dp.evaluate_policy(walled, [1, 1, 1, 1]).to_frame()["action"][1] == "right"


def test_a_long_plan_takes_a_byte_a_cell_and_a_longer_one_is_refused(tmp_path):
    solution = dp.solve(gym.make("DPGrid-v0", map=["T" + "." * 999]), horizon=100)
    assert solution.to_frame().memory_usage().sum() < 2 * 100 * 1000
    solution.policies = np.broadcast_to(solution.policies[0], (100_001, 1000))
    for write in solution.to_frame, lambda: solution.save(tmp_path / "plan.csv"):
        with pytest.raises(ValueError, match=r"100,001 steps for 1,000 states.*100,000,000.*\.npz"):
            write()
    assert list(tmp_path.iterdir()) == []


def test_a_plan_is_written_in_pieces_with_its_labels_as_text(tmp_path, monkeypatch):
    monkeypatch.setattr("gym_dp.formats.tables.write_table.CELLS_AT_ONCE", 1)
    table = {0: {"=é": [(1.0, 1, 1.0, False)]}, 1: {(0, 1): [(1.0, 2, 1.0, True)]}}
    solution = dp.solve(table, horizon=2)
    solution.save(tmp_path / "plan.csv")
    assert [row[3] for row in cells(tmp_path / "plan.csv")] == ["action with 1 left", "'=é", "(0, 1)", ""]
    assert (tmp_path / "plan.csv").read_text("utf-8").count("\ufeff") == 1
    solution.save(tmp_path / "plan.html")
    assert "<tr><td>1</td><td>(0, 1)</td><td>1.0</td><td>(0, 1)</td></tr>" in (
        tmp_path / "plan.html"
    ).read_text("utf-8")


def test_a_grid_s_table_has_rows_and_columns_and_reads_back_as_a_policy(tmp_path):
    grid = gym.make("DPGrid-v0", layout="4x3")
    solution = dp.solve(grid)
    solution.save(tmp_path / "policy.csv")
    table = pd.read_csv(tmp_path / "policy.csv")
    assert list(table) == ["state", "row", "column", "action", "value"]
    assert table.iloc[9, :3].tolist() == [9, 2, 1]
    assert dp.evaluate_policy(grid, table[::-1]).values == pytest.approx(solution.values, abs=1e-5)
