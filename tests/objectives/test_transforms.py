"""Reaching a set of states, and continuous time."""

from fractions import Fraction
from random import Random

import gymnasium as gym
import numpy as np
import pytest
from scipy.linalg import expm

import gym_dp as dp
from tests.planning import oracle


@pytest.mark.parametrize("seed", range(60))
def test_reaching_agrees_with_a_table_edited_by_hand(seed):
    table = oracle.random_table(Random(seed))
    target, avoid = len(table) - 1, [0] if len(table) > 2 and seed % 2 else []
    edited = {
        state: {
            action: [
                (p, to, int(to == target), ends or to in (target, *avoid)) for p, to, _, ends in outcomes
            ]
            for action, outcomes in actions.items()
        }
        for state, actions in table.items()
    }
    edited |= {target: {0: [(Fraction(1), target, 1, True)]}} | {state: {} for state in avoid}
    mdp = dp.MDP.from_P(oracle.as_floats(table), gamma=0.5).reaching([target], avoid)
    assert dp.solve(mdp).values == pytest.approx(np.array(oracle.optimal_values(edited, 1), float), abs=1e-6)
    chance = dict.fromkeys(table, 0)
    for _ in range(3):
        chance = {
            state: max(
                (
                    sum(p * (pay + (not ends) * chance[to]) for p, to, pay, ends in one)
                    for one in actions.values()
                ),
                default=0,
            )
            for state, actions in edited.items()
        }
    assert dp.solve(mdp, horizon=3).values == pytest.approx(np.array(list(chance.values()), float))


def test_states_are_named_in_any_way():
    lake = dp.MDP.from_env(gym.make("FrozenLake-v1"))
    for targets in 15, [15], {15}, np.arange(16) == 15, lambda state: state == 15:
        solution = dp.solve(lake.reaching(targets))
        assert solution.start_value == pytest.approx(14 / 17) and solution.values[15] == 1
    assert dp.solve(lake.reaching(15), horizon=100).start_value == pytest.approx(0.7441903)
    assert dp.solve(lake.reaching(15, minimize=True)).start_value == pytest.approx(0, abs=1e-6)
    for targets, avoid, message in (16, (), "targets: "), (3, [3], "both a target"), ([], (), "no state"):
        with pytest.raises(dp.ModelError, match=message):
            lake.reaching(targets, avoid)


def queue(**options):
    def rates(n, speed):
        return [(3.0 * (n < 50), n + 1, 0.0), (speed * (n > 0), n - 1, 0.0)]

    def cost(n, speed):
        return n + {2: 0, 4: 4, 6: 12}[speed]

    return dp.MDP.from_rates(0, lambda n: [2, 4, 6], rates, cost, minimize=True, **options)


def test_the_reference_queue():
    for mdp in queue(), queue(discount_rate=0.1):
        solution = dp.solve(mdp, criterion="average")
        assert solution.values == pytest.approx(5.3378747, abs=1e-6)
        assert [solution.action_of(n) for n in range(7)] == [2, 2, 4, 4, 4, 6, 6]
    assert dp.solve(queue(discount_rate=0.1)).start_value == pytest.approx(47.7381882, abs=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_rates_agree_with_the_generator_matrix(seed):
    random = np.random.default_rng(seed)
    rate, lump, flow = (
        random.random((4, 4)) * [[1], [10], [0.1], [3]],
        random.normal(size=(4, 4)),
        random.random(4),
    )
    generator, paid = rate - np.diag(rate.sum(axis=1)), flow + (rate * lump).sum(axis=1)
    mdp = dp.MDP.from_rates(
        0, lambda s: [0], lambda s, _: zip(rate[s], range(4), lump[s], strict=True), lambda s, _: flow[s], 0.3
    )
    assert dp.solve(mdp).values == pytest.approx(np.linalg.solve(0.3 * np.eye(4) - generator, paid), abs=1e-6)
    solution = dp.solve(mdp, criterion="average")
    assert solution.values == pytest.approx(expm(1e4 * generator) @ paid, abs=1e-6)
    assert paid + generator @ solution.relative_values == pytest.approx(solution.values, abs=1e-6)


def test_a_discount_far_slower_than_the_events():
    mdp = dp.MDP.from_rates(0, lambda s: [0], lambda s, a: [(7e6, 1 - s, 0)], lambda s, a: 1, 1e-3)
    assert dp.solve(mdp).values == pytest.approx(1000, abs=1e-6)


def test_steps_mean_nothing_in_continuous_time(tmp_path):
    for call in (
        lambda: dp.solve(queue(), gamma=0.9),
        lambda: dp.solve(queue(), horizon=5),
        lambda: queue().save(tmp_path / "queue.csv"),
        lambda: queue().replace(rewards=np.zeros(51)),
    ):
        with pytest.raises(ValueError, match="continuous time"):
            call()
    with pytest.raises(dp.ModelError, match=r"state 0, action 1 has the event \(-1, 0, 0\)"):
        dp.MDP.from_rates(0, lambda s: [1], lambda s, a: [(-1, 0, 0)])
