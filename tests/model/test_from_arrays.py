import numpy as np
import pytest
from scipy import sparse

import gym_dp as dp

WAIT = [[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]]
CUT = [[1.0, 0, 0]] * 3
ASS = np.array([WAIT, CUT])
SAS = ASS.swapaxes(0, 1).copy()
R = np.array([[0.0, 0], [0, 1], [4, 2]])
BY_OUTCOME = np.repeat(R[:, :, None], 3, axis=2)


@pytest.mark.parametrize(
    ("T", "rewards", "axes"),
    [
        (SAS, R, "SAS"),
        (SAS.tolist(), R.tolist(), "SAS"),
        (SAS, BY_OUTCOME, "SAS"),
        (sparse.csr_array(SAS.reshape(6, 3)), R, "SAS"),
        (sparse.coo_matrix(SAS.reshape(6, 3)), R, "SAS"),
        (ASS, R, "ASS"),
        (SAS.swapaxes(1, 2), R, "SSA"),
        (SAS.swapaxes(1, 2), BY_OUTCOME.swapaxes(1, 2), "SSA"),
        (ASS, BY_OUTCOME.swapaxes(0, 1), "ASS"),
        ([sparse.csr_matrix(WAIT), sparse.csc_matrix(CUT)], R, "ASS"),
        (sparse.csr_array(ASS.reshape(6, 3)), R, "ASS"),
    ],
)
def test_every_form_gives_the_forests_values(T, rewards, axes):
    mdp = dp.MDP.from_arrays(T, rewards, gamma=0.9, axes=axes)
    assert dp.solve(mdp).values == pytest.approx([26.244, 29.484, 33.484], abs=1e-6)


def test_the_other_convention_is_named_and_never_guessed():
    with pytest.raises(dp.ModelError, match=r'shape \(2, 3, 3\).*must be \(3, 2, 3\).*axes="ASS"'):
        dp.MDP.from_arrays(ASS, R)


def test_minus_infinity_makes_an_action_illegal_whatever_its_row():
    T, rewards = SAS.copy(), R.copy()
    T[2, 0], rewards[2, 0] = np.nan, -np.inf
    assert dp.MDP.from_arrays(T, rewards).legal.tolist() == [[True, True], [True, True], [False, True]]


@pytest.mark.parametrize("terminal", [[2], ["old"], np.array([False, False, True]), {2}])
def test_a_terminal_states_rows_are_ignored(terminal):
    T = SAS.copy()
    T[2] = 0
    mdp = dp.MDP.from_arrays(T, R.clip(0, 1), terminal=terminal, state_labels=["young", "grown", "old"])
    assert mdp.P[2][0] == [(1.0, 2, 0.0, True)]
    assert mdp.P[1][0] == [(0.1, 0, 0.0, False), (0.9, 2, 0.0, True)]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"terminal": [3]}, "terminal: there is no state 3"),
        ({"terminal": 2}, "must be a list of states"),
        ({"terminal": np.array([0, 0, 1])}, "terminal holds only 0 and 1"),
        ({"terminal": [True]}, "1 flags, but there are 3"),
        ({"axes": "AS"}, "axes is 'AS'"),
        ({"R": 1.0}, r"R has shape \(\)"),
        ({"R": [0, 1]}, r"R's 2 states and 2 actions"),
        ({"R": [0, -np.inf, 1]}, "reward of state 1, action 0 is -inf"),
        ({"R": np.where(R == 4, np.nan, R)}, "reward of state 2, action 0 is nan"),
        ({"R": np.where(R == 4, np.inf, R)}, "reward of state 2, action 0 is inf"),
        ({"T": np.where(SAS == 0.9, 0.63, SAS)}, "state 0, action 0 sum to 0.73"),
        ({"T": SAS * [[1], [0]]}, "state 0, action 1 sum to 0, .*-inf"),
        ({"T": [[[1.0], [0.5, 0.5]]]}, "T is not a rectangular array"),
        ({"T": np.array(1.0)}, r"T has shape \(\)"),
        ({"state_labels": "ab"}, "3 states but 2 state labels"),
        ({"action_labels": ["go", "go"]}, 'two actions have the label "go"'),
        ({"action_labels": [[0], [1]]}, "use tuples"),
    ],
)
def test_mistakes_are_named(change, message):
    with pytest.raises(dp.ModelError, match=message):
        dp.MDP.from_arrays(**{"T": SAS, "R": R} | change)


def test_the_model_shares_nothing_with_the_callers_arrays():
    T, rewards, start = sparse.csr_array(SAS.reshape(6, 3) * (1 + 1e-7)), R.copy(), np.array([1.0, 0, 0])
    data = T.data.copy()
    mdp = dp.MDP.from_arrays(T, rewards, start=start)
    assert np.array_equal(T.data, data)
    T.data[:], T.indices[:], rewards[:], start[:] = 0, 0, 0, 0
    assert mdp.P[2][0] == [(pytest.approx(0.1), 0, 4.0, False), (pytest.approx(0.9), 2, 4.0, False)]
    assert mdp.start[0] == 1
    with pytest.raises(ValueError, match="read-only"):
        mdp.rows.probability[0] = 1


def test_a_large_sparse_model_stays_sparse():
    n = 200_000
    mdp = dp.MDP.from_arrays(sparse.eye_array(n, format="csr"), np.ones((n, 1)))
    assert len(mdp.rows.successor) == n


CHAIN = np.array([[[0.2, 0.8, 0]], [[0, 0.2, 0.8]], [[0, 0, 1.0]]])


@pytest.mark.parametrize("rewards", [[[0], [0], [1]], [[1], [2], [-5]], np.eye(3)[2, :, None, None] * CHAIN])
def test_a_terminal_reward_that_stands_out_has_two_readings(rewards):
    with pytest.raises(dp.ModelError, match=r"state 2 is terminal.*shape \(states,\).*set it to 0"):
        dp.MDP.from_arrays(CHAIN, rewards, terminal=[2], gamma=0.9)


@pytest.mark.parametrize("last", [-1, 0])
def test_a_terminal_reward_like_the_others_or_zero_is_ignored(last):
    mdp = dp.MDP.from_arrays(CHAIN, [[-1], [-1], [last]], terminal=[2])
    assert dp.solve(mdp).values == pytest.approx([-2.5, -1.25, 0])


@pytest.mark.parametrize(
    ("T", "axes"),
    [
        (CHAIN, None),
        (CHAIN.swapaxes(1, 2), "SSA"),
        (sparse.csr_array(CHAIN[:, 0]), None),
        ([sparse.csr_array(CHAIN[:, 0])] * 2, "ASS"),
    ],
)
def test_a_reward_for_each_state_is_paid_once_in_a_terminal_one(T, axes):
    mdp = dp.MDP.from_arrays(T, [0, 0, 1], terminal=[2], gamma=0.9, axes=axes)
    assert dp.solve(mdp).values == pytest.approx([(36 / 41) ** 2, 36 / 41, 1])
    assert mdp.start.tolist() == [0.5, 0.5, 0]
    costly = dp.MDP.from_arrays(T, [-1, -2, 10], terminal=[2], axes=axes)
    assert dp.solve(costly).values == pytest.approx([6.25, 7.5, 10])


def test_as_many_actions_as_states_need_axes_where_the_readings_differ():
    stay_or_swap = np.array([np.eye(2), [[0, 1], [0, 1]]])
    stay_or_swap[0, 1] = [0.5, 0.5]
    rewards = [[0, 0], [1, 0]]
    with pytest.raises(dp.ModelError, match=r'axes="SAS" for T\[state, action.*axes="ASS" for T\[action'):
        dp.MDP.from_arrays(stay_or_swap, rewards)
    by_action = dp.MDP.from_arrays(stay_or_swap, rewards, axes="ASS", gamma=0.5)
    assert dp.solve(by_action).values == pytest.approx([0.8, 1.6])


def test_as_many_actions_as_states_need_no_axes_where_there_is_one_reading():
    same = np.array([[[1, 0], [0.2, 0.8]], [[0.2, 0.8], [0, 1]]])
    assert dp.MDP.from_arrays(same, np.ones((2, 2))).P[0][1] == [(0.2, 0, 1, False), (0.8, 1, 1, False)]
    same[0, 1] = 0
    assert dp.MDP.from_arrays(same, [[1, -np.inf], [1, 1]]).legal_actions(0) == [0]
