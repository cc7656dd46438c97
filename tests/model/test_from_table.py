import copy
import math

import numpy as np
import pytest

import gym_dp as dp


def two_states(outcomes):
    return {0: {0: [(1.0, 1, 0.0, False)]}, 1: {0: [(1.0, 0, -1.0, False)], 1: outcomes}}


@pytest.mark.parametrize(
    ("outcomes", "message"),
    [
        ([(0.5, 0, 0, False), (0.23, 1, 0, False)], "probabilities of state 1, action 1 sum to 0.73, not 1$"),
        ([(0.3333, 0, 0, False)] * 3, "sum to 0.9999.*rounding or a forgotten rare.*normalize=True"),
        ([(math.nan, 0, 0, False)], "probability of state 1, action 1 is nan"),
        ([(1.5, 0, 0, False), (-0.5, 1, 0, False)], "probability of state 1, action 1 is -0.5"),
        ([(1.0, 0, math.nan, False)], "reward of state 1, action 1 is nan"),
        ([(1.0, 0, -math.inf, False)], "reward of state 1, action 1 is -inf"),
        ([(1.0, 7, 0, False)], "next state of state 1, action 1 is 7, but the states are 0 to 1"),
        ([(1.0, -1, 0, False)], "next state of state 1, action 1 is -1"),
        ([(1.0, 0.5, 0, False)], "state 1, action 1 leads to 0.5, which is not in P"),
        ([], "state 1, action 1 sum to 0, not 1; to make an action illegal"),
        ([(1.0, 0, 0)], r"P\[1\]\[1\] holds \(1.0, 0, 0\)"),
        ((1.0, 0, 0, False), r"P\[1\]\[1\] holds 1.0"),
        ([(1.0, 0, False, -1.0)], r"P\[1\]\[1\] holds"),
        ([(1.0, [0], 0, False)], r"P\[1\]\[1\] holds"),
        (None, r"P\[1\]\[1\] is None"),
    ],
)
def test_a_wrong_entry_is_named(outcomes, message):
    with pytest.raises(dp.ModelError, match=message):
        dp.MDP.from_P(two_states(outcomes))


@pytest.mark.parametrize("gamma", [1.5, -0.1, math.nan, "0.9"])
def test_gamma_must_be_a_discount(gamma):
    with pytest.raises(dp.ModelError, match=f"gamma is {gamma!r}"):
        dp.MDP.from_P(two_states([(1.0, 0, 0, False)]), gamma=gamma)


@pytest.mark.parametrize("table", [{}, [], 3, {0: 3}])
def test_what_is_no_table_is_refused(table):
    with pytest.raises(dp.ModelError, match=r"empty|must be a dict or a list"):
        dp.MDP.from_P(table)


def test_a_first_state_with_fewer_actions_drops_and_invents_none():
    P = {0: {0: [(1.0, 1, -1.0, False)]}, 1: {0: [(1.0, 2, -5.0, True)], 1: [(1.0, 2, -2.0, True)]}, 2: {}}
    mdp = dp.MDP.from_P(P)
    assert mdp.legal[:2].tolist() == [[True, False], [True, True]]
    assert dp.solve(mdp).values == pytest.approx([-3, -2, 0])


def test_lists_and_shuffled_dicts_give_the_same_model():
    a, b, c = [(1.0, 1, 2.0, False)], [(0.5, 0, 1.0, False), (0.5, 1, 3.0, True)], [(1.0, 0, -1.0, False)]
    expected = {0: {0: a, 1: b}, 1: {0: c, 1: a}}
    assert expected == dp.MDP.from_P([[a, b], [c, a]]).P
    assert expected == dp.MDP.from_P({1: {1: a, 0: c}, 0: {1: b, 0: a}}).P


def test_the_quirks_of_toy_text_tables():
    outcomes = [
        (0.25, np.int64(0), 1, False),
        (0.25, 0, 1, False),
        (0.5, 0, -3, np.False_),
        (0.0, 1, 9, True),
    ]
    listed = dp.MDP.from_P(two_states(outcomes)).P[1][1]
    assert listed == [(0.5, 0, 1.0, False), (0.5, 0, -3.0, False)]
    assert [type(entry) for entry in listed[0]] == [float, int, float, bool]


def test_float32_rows_are_normalised_and_the_callers_table_is_not():
    P = two_states([(np.float32(1 / 3), state, reward, False) for state, reward in [(0, 0), (0, 1), (1, 1)]])
    before = copy.deepcopy(P)
    assert [outcome[0] for outcome in dp.MDP.from_P(P).P[1][1]] == pytest.approx([1 / 3] * 3, abs=1e-15)
    assert before == P


def test_normalize_takes_any_weights_that_have_a_sum():
    mdp = dp.MDP.from_P(two_states([(3, 0, 1, False), (1, 1, 1, False)]), normalize=True)
    assert mdp.P[1][1] == [(0.75, 0, 1.0, False), (0.25, 1, 1.0, False)]
    for weight in 0.0, 1e308:
        with pytest.raises(dp.ModelError, match="sum to"):
            dp.MDP.from_P(two_states([(weight, 0, 1, False), (weight, 1, 1, False)]), normalize=True)


def test_which_states_are_terminal():
    P = {
        "idle": {0: [(1.0, "idle", 0.0, False)], 1: [(1.0, "idle", 0.0, True)]},
        "bare": {},
        "paid": {0: [(1.0, "paid", 1.0, False)]},
        "fair": {0: [(0.5, "fair", 1.0, False), (0.5, "fair", -1.0, False)]},
        "free": {0: [(1.0, "free", 0.0, False)], 1: [(1.0, "idle", 4.0, False)]},
    }
    mdp = dp.MDP.from_P(P)
    assert mdp.terminal.tolist() == [True, True, False, False, False]
    assert mdp.P[4][1] == [(1.0, 0, 4.0, True)]
    assert mdp.start.tolist() == [0, 0, 1 / 3, 1 / 3, 1 / 3]


def test_termination_belongs_to_the_transition():
    P = {0: {0: [(1.0, 1, 1.0, True)]}, 1: {0: [(1.0, 1, 1.0, False)]}}
    assert dp.solve(P, gamma=0.5).values == pytest.approx([1, 2])


def test_a_table_need_not_list_the_states_in_which_it_ends():
    assert dp.MDP.from_P({0: {0: [(1.0, 1, 1.0, True)]}}).terminal.tolist() == [False, True]


def test_a_misspelt_next_state_is_named():
    P = {"new": {"run": [(1.0, "wron", 1.0, False)]}, "worn": {"run": [(1.0, "new", 0.0, False)]}}
    with pytest.raises(dp.ModelError, match=r'"new", action "run" leads to "wron".*did you mean "worn"'):
        dp.MDP.from_P(P)


@pytest.mark.parametrize(
    ("keys", "labels", "count"),
    [([1, 2], None, 3), ([1, -1], (-1, 1), 2), ([0, 5000], (0, 5000), 2), ([True, False], (True, False), 2)],
)
def test_action_keys_are_numbers_only_if_they_count_from_near_zero(keys, labels, count):
    mdp = dp.MDP.from_P({0: {key: [(1.0, 1, float(key), True)] for key in keys}})
    assert (mdp.action_labels, mdp.n_actions) == (labels, count)
    assert dp.solve(mdp).action_of(0) == max(keys)


def test_our_own_table_keeps_legal_actions_start_and_gamma():
    mdp = dp.MDP.from_P(two_states([(1.0, 0, 3.0, False)]), gamma=0.5, start=1)
    again = dp.MDP.from_P(mdp.P)
    assert (again.gamma, again.start.tolist(), again.legal[0].tolist()) == (0.5, [0, 1], [True, False])
    assert dp.MDP.from_P(mdp.P, gamma=0).gamma == 0
