import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp

# Action 0 is illegal in state 0, state 2 has no action, and one move ends in a state that is not terminal.
MDP = dp.MDP.from_P(
    {
        0: {1: [(0.5, 0, -2.0, False), (0.25, 1, -4.0, False), (0.25, 1, 0.0, False)]},
        1: {0: [(1.0, 0, -3.0, True)], 1: [(1.0, 2, -5.0, True)]},
        2: {},
    },
    gamma=0.5,
)
VALUES = [-11 / 3, -3, 0, 0]


def iterate(T, R, gamma=0.5):
    values = np.zeros(len(R))
    for _ in range(80):
        values = (R + gamma * T @ values).max(axis=1)
    return values


def test_quantecons_product_form():
    R, Q, beta = MDP.to_arrays(sparse=False)
    assert R[0].tolist() == [-np.inf, -2]
    assert iterate(Q, R, beta) == pytest.approx(VALUES)


def test_quantecons_pair_form():
    R, Q, beta, states, actions = MDP.to_arrays()
    assert (states.tolist(), actions.tolist(), beta) == ([0, 1, 1, 2, 3], [1, 0, 1, 0, 0], 0.5)
    assert R.tolist() == [-2, -3, -5, 0, 0]
    assert Q.toarray().tolist() == [[0.5, 0.5, 0, 0], [0, 0, 0, 1], [0, 0, 1, 0], [0, 0, 1, 0], [0, 0, 0, 1]]


@pytest.mark.parametrize("sparse", [True, False])
def test_pymdptoolbox_gets_a_full_row_and_a_finite_reward_for_every_action(sparse):
    P, R = MDP.to_arrays("pymdptoolbox", sparse=sparse)
    T = np.stack([matrix.toarray() if sparse else matrix for matrix in P], axis=1)
    assert np.isfinite(R).all()
    assert (T.sum(axis=2) == 1).all()
    assert iterate(T, R) == pytest.approx(VALUES)


@pytest.mark.parametrize("sparse", [True, False])
def test_from_arrays_takes_its_own_form_back(sparse):
    again = dp.MDP.from_arrays(*MDP.to_arrays("from_arrays", sparse=sparse), gamma=0.5)
    assert dp.solve(again).values == pytest.approx(VALUES, abs=1e-6)
    assert again.legal[0].tolist() == [False, True]


def test_no_state_is_added_unless_needed_and_no_large_model_is_made_dense():
    grid = gym.make("DPGrid-v0", map=["." * 100] * 99 + ["T" * 100]).unwrapped.mdp
    assert grid.to_arrays("from_arrays")[0].shape == (40_000, 10_000)
    with pytest.raises(ValueError, match=r"3\.0 GiB.*sparse=True"):
        grid.to_arrays(sparse=False)
    with pytest.raises(ValueError, match="form is 'numpy'"):
        grid.to_arrays("numpy")


def test_dense_arrays_with_as_many_actions_as_states_come_back():
    shop = gym.make("Inventory-v0", capacity=4).mdp
    again = dp.MDP.from_arrays(*shop.to_arrays("from_arrays", sparse=False), axes="SAS", gamma=shop.gamma)
    assert dp.solve(again).values == pytest.approx(dp.solve(shop).values, abs=2e-6)


def test_rows_for_too_many_illegal_actions_are_refused():
    n = 10_000
    routes = dp.MDP.from_P({at: {f"to {at + 1}": [(1.0, (at + 1) % n, -1.0, False)]} for at in range(n)})
    for form, sparse in ("pymdptoolbox", True), ("from_arrays", True), ("quantecon", False):
        with pytest.raises(ValueError, match=r'99,990,000 transitions.*to_arrays\("quantecon"\)'):
            routes.to_arrays(form, sparse=sparse)
    assert routes.to_arrays("quantecon")[1].shape == (n, n)


@pytest.mark.parametrize("sparse", [True, False])
def test_the_other_libraries_forms_are_read_back(sparse):
    R, Q, beta, *pairs = MDP.to_arrays("quantecon", sparse=sparse)
    theirs = dp.MDP.from_arrays(Q, R, gamma=beta, pairs=pairs or None)
    assert theirs.legal[0].tolist() == [False, True]
    toolbox = dp.MDP.from_arrays(*MDP.to_arrays("pymdptoolbox", sparse=sparse), axes="ASS", gamma=0.5)
    for again in theirs, toolbox:
        assert dp.solve(again).values == pytest.approx(VALUES, abs=1e-6)
