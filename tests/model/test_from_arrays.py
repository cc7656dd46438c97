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


def objects(*matrices):
    array = np.empty(len(matrices), object)
    for at, matrix in enumerate(matrices):
        array[at] = matrix
    return array


# Paid by next state, with the means of R. The 9 is on a move that never happens.
SPREAD = np.array([[[9, -1, 9], [9, 0, -1], [-5, 0, 5]], [[0, 0, 0], [1, 0, 0], [2, 0, 0]]])


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize("holder", [list, tuple, lambda matrices: objects(*matrices)])
@pytest.mark.parametrize("kinds", [(np.array,) * 2, (np.matrix,) * 2, (np.array, sparse.lil_matrix)])
def test_pymdptoolbox_s_containers(holder, kinds):
    T, spread = (holder([kind(one) for kind, one in zip(kinds, of, strict=True)]) for of in (ASS, SPREAD))
    for rewards in R, np.matrix(R), sparse.csr_matrix(R), SPREAD, spread:
        mdp = dp.MDP.from_arrays(T, rewards, axes="ASS", gamma=0.9)
        assert dp.solve(mdp).values == pytest.approx([26.244, 29.484, 33.484], abs=1e-6)
    assert mdp.P[2][0] == [(0.1, 0, -5, False), (0.9, 2, 5, False)]


def test_sparse_rewards_by_next_state():
    T, rewards = (sparse.csr_array(of.swapaxes(0, 1).reshape(6, 3)) for of in (ASS, SPREAD))
    assert dp.MDP.from_arrays(T, rewards).P[1][0] == [(0.1, 0, 9, False), (0.9, 2, -1, False)]
    by_action = list(map(sparse.csr_array, ASS))
    assert dp.MDP.from_arrays(by_action, R).P[2][1] == [(1, 0, 2, False)]
    with pytest.raises(dp.ModelError, match=r"T has shape \(2, 3, 3\).*must be \(1, 3, 3\)"):
        dp.MDP.from_arrays(by_action, by_action[:1])


# Puterman's two states (section 3.1), shuffled, and with a pair that is forbidden.
PUTERMAN = {
    "T": [[0, 1], [0, 1], [1, 0], [0.5, 0.5]],
    "R": [-1, 10, -np.inf, 5],
    "pairs": ([1, 0, 1, 0], [0, 1, 1, 0]),
}


@pytest.mark.parametrize("kind", [np.array, sparse.csr_matrix, sparse.coo_array])
def test_quantecon_s_pairs_in_any_order(kind):
    mdp = dp.MDP.from_arrays(**PUTERMAN | {"T": kind(PUTERMAN["T"])}, gamma=0.95)
    assert dp.solve(mdp).values == pytest.approx([-60 / 7, -20], abs=1e-6)
    assert mdp.legal.tolist() == [[True, True], [True, False]]
    ended = dp.MDP.from_arrays(**PUTERMAN | {"R": [0, 4, 0, 5]}, terminal=[1])
    assert dp.solve(ended).values == pytest.approx([10, 0], abs=1e-6)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"pairs": ([1, 0, 1, 0], [0, 1, 0, 0])}, "rows 0 and 2 are both state 1, action 0"),
        ({"pairs": ([1, 0, 2, 0], [0, 1, 1, 0])}, "row 2 has the state 2"),
        ({"pairs": ([1, 0, 1, 0], [0, 0.5, 1, 0])}, "row 1 has the action 0.5"),
        ({"pairs": ([1, 0], [0, 1])}, "4 numbers in each"),
        ({"pairs": None}, r"pairs=\(s_indices, a_indices\)"),
        ({"action_labels": ["only"]}, "row 1 has the action 1"),
        ({"axes": "SAS"}, "leave out axes"),
        ({"R": [1, 2]}, r"R the shape \(pairs,\)"),
        ({"T": PUTERMAN["R"], "R": PUTERMAN["T"]}, "T first"),
    ],
)
def test_mistakes_in_pairs_are_named(change, message):
    with pytest.raises(dp.ModelError, match=message):
        dp.MDP.from_arrays(**PUTERMAN | change)
