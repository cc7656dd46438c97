import json
from collections import Counter, deque, namedtuple

import numpy as np
import pandas as pd
import pytest

import gym_dp as dp
from gym_dp.cli.estimate import estimate

LOG = pd.DataFrame(
    [
        ("new", "run", 10, "new", False),
        ("worn", "scrap", 2, "sold", True),
        ("new", "run", 20, "new", False),
        ("new", "run", 4, "worn", False),
        ("worn", "run", -3, "broken", False),
    ],
    columns=["state", "action", "reward", "next_state", "terminated"],
)


@pytest.mark.parametrize("name", [None, "log.csv", "log.xlsx"])
def test_a_log_is_counted_and_nothing_good_is_assumed(name, tmp_path):
    log = LOG.assign(truncated=[False, False, True, False, False], time=range(5))
    if name:
        (log.to_csv if name.endswith("csv") else log.to_excel)(tmp_path / name, index=False)
    dp.estimate_model(tmp_path / name if name else log, gamma=0.5).save(tmp_path / "model.npz")
    model = dp.load(tmp_path / "model.npz")
    assert model.state_labels == ("new", "worn", "sold", "broken")
    assert model.P[0][0] == [(2 / 3, 0, 15, False), (1 / 3, 1, 4, False)]
    assert model.counts.tolist() == [[3, 0], [1, 1], [0, 0], [0, 0]]
    assert model.untried.tolist() == [[False, True], [False, False], [False, False], [True, True]]
    assert "5 steps; 3 of 6 pairs never tried" in repr(model)
    assert (model.legal_actions(0), model.start.tolist()) == ([0], [0.5, 0.5, 0, 0])
    assert dp.solve(model).values == pytest.approx([17.5, 2, 0, -6], abs=1e-6)


def test_frequencies_agree_with_counting_by_hand():
    moves = np.random.default_rng(0).integers([6, 3, 6, 2], size=(3000, 4))
    log = pd.DataFrame(moves, columns=["obs", "a", "after", "done"]).assign(r=0.1, info=[{}] * 3000)
    model = dp.estimate_model(log, columns={"next_state": "after"})
    tries = Counter(map(tuple, moves[:, :2].tolist()))
    for (state, action, to, done), times in Counter(map(tuple, moves.tolist())).items():
        assert (times / tries[state, action], to, 0.1, done) in model.P[state][action]


def test_a_row_may_stand_for_several_moves_and_an_ending_may_lead_nowhere():
    log = LOG.assign(count=[1, 1, 3, 4, 1], next_state=LOG["next_state"].replace("sold", None))
    model = dp.estimate_model(log, columns={"count": "count"})
    assert model.P[0][0] == [(0.5, 0, 17.5, False), (0.5, 1, 4, False)]
    assert model.P[1][1] == [(1, 1, 2, True)]


@pytest.mark.parametrize(
    ("log", "message"),
    [
        (LOG.assign(p=0.5), r'dp\.load.*columns={"probability": None}'),
        (LOG.assign(count=2), 'columns={"count": "count"}'),
        (LOG.assign(reward=[1, 2, np.inf, 4, 5]), "row 2: reward is inf"),
        (LOG.assign(reward=[1, 2, None, 4, 5]), "row 2: reward is empty"),
        (LOG.assign(next_state=None), "row 0: next_state is empty"),
        (
            LOG.drop(columns="next_state"),
            'no column "next_state": it needs state, action, next_state, reward',
        ),
        (LOG[:0], "no transitions"),
    ],
)
def test_mistakes_are_named(log, message):
    with pytest.raises(dp.ModelError, match=message):
        dp.estimate_model(log)


def test_a_table_is_never_guessed_to_be_a_log_and_a_log_is_not_explored():
    with pytest.raises(dp.ModelError, match=r'no column "probability".*dp\.estimate_model'):
        dp.MDP.from_frame(LOG)
    with pytest.raises(TypeError, match="not for a log"):
        dp.estimate_model(LOG, steps=3)


def test_the_command(tmp_path, capsys):
    LOG.rename(columns={"state": "here"}).to_csv(tmp_path / "log.csv", index=False)
    words = [str(tmp_path / "log.csv"), 'columns={"state": "here"}']
    estimate(words, gamma=0.5, start="new", json=True, out=tmp_path / "model.csv")
    assert json.loads(capsys.readouterr().out)["unknown_states"] == ["broken"]
    assert dp.solve(dp.load(tmp_path / "model.csv")).start_value == pytest.approx(17.5, abs=1e-6)
    estimate(words)
    assert 'from 1 state, such as "broken"' in capsys.readouterr().out
    with pytest.raises(ValueError, match="the file that is being read"):
        estimate(words, out=tmp_path / "log.csv")


def test_a_log_with_an_action_for_each_state_builds_no_table_of_both(tmp_path):
    at = np.arange(50_000)
    log = pd.DataFrame({"state": at, "action": at, "reward": -1.0, "next_state": np.roll(at, 1)})
    dp.estimate_model(log).replace(gamma=0.5).save(tmp_path / "routes.npz")
    model = dp.load(tmp_path / "routes.npz")
    assert "2,499,950,000 of 2,500,000,000 pairs never tried" in repr(model)
    assert dp.solve(model).start_value == pytest.approx(-2)


MOVES = [(1, 0, 2, 0, False), (0, 0, 1, 1, False), (0, 0, 1, 1, False), (1, 0, 2, None, True)]
Transition = namedtuple("Transition", "state action next_state reward done")


@pytest.mark.parametrize("form", ["frame", "csv", "european", "xlsx", "tuples", "named", "dicts"])
def test_a_log_means_the_same_in_every_form(form, tmp_path):
    frame = pd.DataFrame(MOVES, columns=["state", "action", "reward", "next_state", "done"])
    frame.to_csv(tmp_path / "point.csv", index=False)
    frame.to_csv(tmp_path / "comma.csv", sep=";", decimal=",")
    frame.to_excel(tmp_path / "log.xlsx")
    named = deque(Transition(s, a, to, r, done) for s, a, r, to, done in MOVES)
    files = {"csv": tmp_path / "point.csv", "european": tmp_path / "comma.csv", "xlsx": tmp_path / "log.xlsx"}
    logs = {"frame": frame, "tuples": MOVES, "named": named, "dicts": [move._asdict() for move in named]}
    values = dp.solve(dp.estimate_model((files | logs)[form], gamma=0.9)).values
    assert values == pytest.approx(np.linalg.solve([[1, -0.9], [-0.45, 1]], [1, 2]), abs=1e-5)


def test_a_move_of_another_length_is_named():
    with pytest.raises(
        dp.ModelError, match=r"move 4 of the log is .0, 0., but must be .state, action, reward"
    ):
        dp.estimate_model([*MOVES, (0, 0)])


def test_a_discount_in_a_log_is_not_taken_for_gamma():
    with pytest.raises(dp.ModelError, match="cut in a price"):
        dp.estimate_model(LOG.assign(discount=0.1))
    with pytest.raises(dp.ModelError, match="If 0 ends the episode"):
        dp.estimate_model(LOG.drop(columns="terminated").assign(discount=[1, 0, 1, 1, 1]), gamma=0.9)
