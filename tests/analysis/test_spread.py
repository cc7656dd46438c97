"""The occupancy, the long run and the spread of the return, against dense algebra and listed episodes."""

import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp


def episodes(mdp, policies, payments=None):
    """(probability, return, uses of each pair) for every way that the steps can go, read from `P`."""
    paths = [(p, s, 0.0, False, ()) for s, p in enumerate(mdp.start) if p]
    for step, policy in enumerate(policies):
        paths = [path for path in paths if path[3]] + [
            (p * chance * q, to, total + mdp.gamma**step * reward, ends, (*used, (s, a, mdp.gamma**step)))
            for p, s, total, over, used in paths
            if not over
            for a, chance in (enumerate(policy[s]) if np.ndim(policy) == 2 else [(policy[s], 1)])
            if chance
            for q, to, reward, ends in mdp.P[s][a]
        ]
    uses, totals = np.zeros((mdp.n_states, mdp.n_actions)), []
    for p, s, total, over, used in paths:
        paid = payments is not None and (not over or mdp.terminal[s])
        totals.append(total + (mdp.gamma ** len(policies) * payments[s] if paid else 0))
        for state, action, weight in used:
            uses[state, action] += p * weight
    chances = np.array([path[0] for path in paths])
    return np.sqrt(chances @ (totals - chances @ totals) ** 2), uses


def random_model(seed, gamma):
    random = np.random.default_rng(seed)
    table = {
        s: {
            a: [
                (p, to, random.normal(), to == 3)
                for p, to in zip(random.dirichlet([1] * 3), (3, *random.integers(0, 3, 2)), strict=True)
            ]
            for a in range(2)
        }
        for s in range(3)
    }
    return dp.MDP.from_P(table | {3: {}}, gamma=gamma), random.dirichlet([1, 1], 4)


@pytest.mark.parametrize("gamma", [0.0, 0.8, 1.0])
@pytest.mark.parametrize("seed", range(3))
def test_the_second_moment_equations(seed, gamma):
    mdp, policy = random_model(seed, gamma)
    cases = [(s, to, policy[s, a] * p, r) for s in range(3) for a in range(2) for p, to, r, _ in mdp.P[s][a]]
    moves, first, second = np.zeros((4, 4)), np.zeros(4), np.zeros(4)
    for s, to, p, r in cases:
        moves[s, to] += p * (to < 3)
        first[s] += p * r
    values = np.linalg.solve(np.eye(4) - gamma * moves, first)
    for s, to, p, r in cases:
        second[s] += p * (r * r + 2 * gamma * r * values[to])
    squares = np.linalg.solve(np.eye(4) - gamma**2 * moves, second)
    found = dp.outcomes(mdp, policy)
    assert found.return_std == pytest.approx(np.sqrt(mdp.start @ squares - (mdp.start @ values) ** 2))
    visits = np.linalg.solve(np.eye(4) - gamma * moves.T, mdp.start)
    assert found.occupancy == pytest.approx(visits[:, None] * policy)


@pytest.mark.parametrize("seed", range(3))
def test_horizons_and_final_payments(seed):
    mdp, policy = random_model(seed, 0.9)
    payments = np.array([1.0, -2.0, 0.5, 4.0])
    plan = dp.solve(mdp, horizon=4, initial_values=payments)
    for found, listed in (
        (dp.outcomes(mdp, policy, 3), episodes(mdp, [policy] * 3)),
        (dp.outcomes(mdp, plan), episodes(mdp, plan.policies[::-1], payments)),
    ):
        assert found.return_std == pytest.approx(listed[0]) and found.occupancy == pytest.approx(listed[1])


def test_shared_rows_keep_the_spread_of_their_rewards():
    mdp = gym.make("Inventory-v0", capacity=3, demand=[0.25, 0.5, 0.25], gamma=0.1).mdp
    assert mdp.payments is not None
    policy = [3, 2, 0, 0]
    assert dp.outcomes(mdp, policy, 3).return_std == pytest.approx(episodes(mdp, [policy] * 3)[0])
    assert dp.outcomes(mdp, policy).return_std == pytest.approx(episodes(mdp, [policy] * 6)[0], 1e-6)


def test_winning_or_not_and_betting_for_ever():
    lake = gym.make("FrozenLake-v1")
    assert dp.outcomes(lake, dp.solve(lake)).return_std == pytest.approx(np.sqrt(14 * 3) / 17)
    bets = {0: {0: [(0.5, 0, 1.0, False), (0.5, 1, -1.0, False)]}, 1: {0: [(1.0, 0, 0.0, False)]}}
    assert dp.outcomes(bets, [0, 0]).return_std == np.inf


def test_the_long_run_with_an_ending_a_cycle_and_a_rest():
    def go(*moves):
        return {0: [(p, to, -1.0, to == 5) for p, to in moves]}

    table = [
        go((0.5, 0), (0.1, 1), (0.15, 3), (0.25, 5)),
        go((1, 2)),
        go((1, 1)),
        go((0.5, 3), (0.5, 4)),
        go((1, 3)),
        {},
    ]
    found = dp.outcomes(dp.MDP.from_P(table, start=0, gamma=0.5), [0] * 6)
    assert found.stationary == pytest.approx([0, 0.1, 0.1, 0.2, 0.1, 0.5])


def test_the_long_run_of_a_queue_that_is_almost_never_empty():
    table = [
        {0: [(0.75, min(s + 1, 999), 1.0, False), (0.25, max(s - 1, 0), 1.0, False)]} for s in range(1000)
    ]
    found = dp.outcomes(dp.MDP.from_P(table, start=0, gamma=0.9), [0] * 1000)
    assert found.stationary[-3:] == pytest.approx([2 / 27, 2 / 9, 2 / 3])


def test_costs_and_measures():
    mdp = dp.MDP.from_arrays(
        [[[1.0], [1.0]]], [[2.0, 3.0]], gamma=0.5, minimize=True, measures={"fuel": [[4.0, 1.0]]}
    )
    found = dp.outcomes(mdp, [[0.5, 0.5]])
    assert found.expected_return == pytest.approx(5) and found.measures == pytest.approx({"fuel": 5})
    assert str(found).startswith("expected cost 5 (gamma 0.5)\nexpected fuel 5\n")
    plan = dp.solve(mdp, horizon=2, initial_values=[8.0])
    assert dp.outcomes(mdp, plan).expected_return == pytest.approx(5) == plan.start_value
    assert dp.outcomes(mdp, plan).measures == pytest.approx({"fuel": 6})
    assert dp.solve(mdp).to_frame(runner_up=True)[["cost", "margin"]].to_numpy() == pytest.approx(
        np.array([[4, 1]])
    )


@pytest.mark.parametrize("size", [60, 80, 100, 200, 1000])
def test_two_wells_that_are_mirror_images_share_the_long_run(size):
    up = np.where(np.arange(size) < size // 2, 0.3, 0.6)
    down = up[::-1].copy()
    up[-1] = down[0] = 0
    T = np.diag(up[:-1], 1) + np.diag(down[1:], -1) + np.diag(1 - up - down)
    mdp = dp.MDP.from_arrays(T[:, None], (np.arange(size) >= size // 2)[:, None] * 1.0, gamma=0.9, start=0)
    result = dp.outcomes(mdp, np.zeros(size, int))
    assert result.average == pytest.approx(0.5, abs=1e-6)
    assert result.stationary[[0, -1]] == pytest.approx([0.25, 0.25], abs=1e-6)
