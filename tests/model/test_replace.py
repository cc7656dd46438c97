from dataclasses import replace

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

import gym_dp as dp
from gym_dp.formats.saved.integrity import check_model_arrays
from gym_dp.model.payments import Payments
from gym_dp.model.rows import make_rows

P = {
    "new": {"run": [(0.75, "new", 4.0, False), (0.25, "worn", -4.0, False)]},
    "worn": {
        "run": [(0.75, "new", 3.0, False), (0.25, "worn", -5.0, False)],
        "sell": [(1.0, "sold", 2.0, True)],
    },
}
PLAIN = dp.MDP.from_P(P, gamma=0.5)
SHARED = replace(
    PLAIN,
    rows=make_rows([0, 1, 3, 3], [0, 2, 3], [0, 1, 5], [0.75, 0.25, 1], [2, 1, 2], [0, 0, 1]),
    outcome_reward=np.empty(0),
    payments=Payments(
        np.array([0.0, -1, 2]),
        *(np.array(part, np.uint32) for part in ([0, 1], [0, 2, 3], [0, 1, 0])),
        *np.array([[0.75, 0.25, 1], [4, -4, 0]]),
    ),
)
both_stores = pytest.mark.parametrize("mdp", [PLAIN, SHARED], ids=["plain", "shared"])


def by_label(mdp):
    check_model_arrays(mdp)
    name, action_name = mdp.state_names.label, mdp.action_names.label
    return {
        name(state): {
            action_name(action): [(p, name(to), *rest) for p, to, *rest in mdp.outcomes(state, action)]
            for action in mdp.legal_actions(state)
        }
        for state in np.flatnonzero(~mdp.terminal)
    }


def assert_is(mdp, table):
    assert by_label(mdp) == table
    anew = dp.solve(table, gamma=0.5)
    assert [dp.solve(mdp).value_of(at) for at in table] == pytest.approx(
        list(map(anew.value_of, table)), abs=3e-6
    )


def paying(outcomes, reward):
    return [(chance, to, reward, ends) for chance, to, _, ends in outcomes]


@both_stores
@pytest.mark.parametrize(
    "rewards",
    [
        [[1, np.nan], [2, 3], [0, 0]],
        lambda state, action: {"new": 1, "worn": 2}[state] + (action == "sell"),
        pd.DataFrame({"sell": {"worn": 3}, "run": {"worn": 2, "new": 1}}),
    ],
)
def test_all_rewards(mdp, rewards):
    worn = {"run": paying(P["worn"]["run"], 2), "sell": paying(P["worn"]["sell"], 3)}
    assert_is(mdp.replace(rewards=rewards), {"new": {"run": paying(P["new"]["run"], 1)}, "worn": worn})
    assert by_label(mdp) == P


@both_stores
def test_new_rewards_share_the_rows(mdp):
    rows = mdp.replace(rewards=[1, 2, 0]).rows
    assert rows.reward.tolist() == [1, 2, 2]
    assert np.shares_memory(rows.successor, mdp.rows.successor)
    assert np.shares_memory(rows.probability, mdp.rows.probability)


@both_stores
def test_one_reward_leaves_the_spread_of_the_others(mdp):
    assert_is(mdp.replace(rewards={("new", "run"): 7}), P | {"new": {"run": paying(P["new"]["run"], 7)}})


def test_rewards_by_next_state():
    edited = PLAIN.replace(rewards=np.broadcast_to([4, -4, 2], (3, 2, 3)))
    assert_is(edited, P | {"worn": P["worn"] | P["new"]})


@pytest.mark.parametrize(
    "mdp", [PLAIN, SHARED, SHARED.replace(rewards=[1, 1, 0]), PLAIN.replace(rewards=[1, 1, 0])]
)
def test_transitions_add_states_and_change_what_is_legal(mdp):
    gamble = [(0.5, "broken", 1.0, False), (0.5, "stolen", -3.0, True)]
    repair = [(1.0, "new", -1.0, False)]
    edited = mdp.replace(
        transitions={("new", "sell"): gamble, ("broken", "run"): repair, ("worn", "run"): []}
    )
    old = by_label(mdp)
    table = {
        "new": old["new"] | {"sell": gamble},
        "worn": {"sell": old["worn"]["sell"]},
        "broken": {"run": repair},
    }
    assert_is(edited, table)
    assert edited.state_labels == ("new", "worn", "sold", "broken", "stolen")
    assert edited.start.tolist() == [0.5, 0.5, 0, 0, 0]
    assert (edited.rows.row is None) == (mdp.rows.row is None)


@both_stores
def test_a_state_that_is_left_idle_becomes_terminal(mdp):
    stays = mdp.replace(transitions={("worn", "sell"): [], ("worn", "run"): [(1.0, "worn", 1.0, False)]})
    emptied = mdp.replace(transitions={("worn", "sell"): [], ("worn", "run"): []})
    assert not stays.terminal[1]
    for ended in stays.replace(rewards={("worn", "run"): 0}), stays.replace(rewards=[2, 0, 0]), emptied:
        assert ended.terminal.tolist() == [False, True, True]
        assert [ends for *_, ends in ended.P[0][0]] == [False, True]


def test_exercise_4_2_keeps_its_map(tmp_path):
    grid = gym.make("DPGrid-v0").mdp
    moves = {(16, action): [(1.0, to, -1.0, False)] for action, to in enumerate([13, 14, 16, 12])}
    for edit in moves, moves | {(13, "down"): [(1.0, 16, -1.0, False)]}:
        grid.replace(transitions=edit).save(tmp_path / "grid.npz")
        edited = dp.load(tmp_path / "grid.npz")
        values = dp.evaluate_policy(edited, dp.uniform_policy(edited)).values
        assert values[12:] == pytest.approx([-22, -20, -14, 0, -20], abs=1e-5)
        assert edited.layout.cells.tolist() == grid.layout.cells.tolist()


def test_a_map_shows_what_its_exits_now_pay():
    world = gym.make("DPGrid-v0", layout="4x3-cs188").mdp
    rewards = np.zeros(12)
    rewards[[3, 7]] = 5, -2
    assert world.replace(rewards=rewards).layout.rewards[:2, 3].tolist() == [5, -2]


def test_rewards_that_were_replaced_no_longer_depend_on_gamma():
    mdp = replace(PLAIN.replace(rewards=[1, 1, 0]), other_rewards=np.array([5.0, 6, 7]))
    assert mdp.replace(rewards={("worn", "run"): 9}).replace(gamma=1).rows.reward.tolist() == [5, 9, 7]
    assert mdp.replace(rewards=[2, 3, 0]).replace(gamma=1).rows.reward.tolist() == [2, 3, 3]
    assert mdp.replace(transitions={("worn", "run"): []}, gamma=1).rows.reward.tolist() == [5, 7]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rewards": np.ones((2, 3))}, r"shape \(3, 2\)"),
        ({"rewards": [[1, 0], [-np.inf, 0], [0, 0]]}, 'state "worn", action "run" has -inf.*no outcomes'),
        ({"rewards": [[0, 0], [0, 0], [1, 1]]}, '"sold" is terminal'),
        ({"rewards": [1, 1, 1]}, '"sold" is terminal'),
        ({"rewards": {("sold", "run"): 1}}, '"sold" is terminal'),
        ({"rewards": {("new", "sell"): 1}}, "is not legal"),
        ({"rewards": {("neww", "run"): 1}}, 'did you mean "new"'),
        ({"rewards": {"new": 1}}, r"must be \(state, action\)"),
        ({"rewards": {("new", "run"): "1"}}, "a reward is a finite number"),
        ({"transitions": {("new", "run"): [(0.5, "new", 0, False)]}}, "sum to 0.5"),
        ({"transitions": {("new", "run"): [(1, "wron", 0, False)]}}, 'leads to "wron".*did you mean "worn"'),
        ({"transitions": {("wornn", "run"): [(1, "new", 0, False)]}}, 'did you mean "worn"'),
        ({"transitions": {("new", "fly"): [(1, "new", 0, False)]}}, 'no action "fly"'),
        ({"transitions": {("new", "run"): (1, "new", 0, False)}}, "has the outcome 1"),
    ],
)
def test_mistakes_are_named(change, message):
    with pytest.raises(dp.ModelError, match=message):
        PLAIN.replace(**change)


def test_an_absorbing_state_s_reward_is_never_dropped():
    unpaid = dp.MDP.from_arrays([[[0, 1]], [[0, 1]]], [[0], [0]])
    with pytest.raises(dp.ModelError, match="state 1 is terminal"):
        unpaid.replace(rewards=[[1], [1]])
    with pytest.raises(dp.ModelError, match="numbered on from 2"):
        unpaid.replace(transitions={(3, 0): [(1.0, 0, 0.0, False)]})


def test_shared_rows_take_a_reward_by_next_state():
    shop = gym.make("Inventory-v0").unwrapped.mdp
    R = np.random.default_rng(0).normal(size=(shop.n_states, shop.n_actions, shop.n_states))
    table = {
        state: {
            action: [(p, to, R[state, action, to], ends) for p, to, _, ends in row]
            for action, row in rows.items()
            if action in shop.legal_actions(state)
        }
        for state, rows in shop.P.items()
    }
    changed = shop.replace(rewards=R)
    assert shop.rows.row is not None and all(paid == R[2, 3, to] for _, to, paid, _ in changed.P[2][3])
    assert dp.solve(changed).values == pytest.approx(dp.solve(table, gamma=shop.gamma).values, abs=1e-5)
