"""The small classic problems against their reference values, and their options against plain loops."""

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import gym_dp as dp


def test_the_robot_sweep_by_sweep():
    history = dp.value_iteration(gym.make("RecyclingRobot-v0"), method="two-array", record=True).history
    assert_allclose([step.values for step in history[1:4]], [(2, 1), (3.71, 1.9), (5.1761, 3.339)])
    errors = [np.abs(step.values - (18.348624, 16.513761)).max() for step in history]
    assert 48 <= np.argmax(np.less(errors, 0.1)) <= 52


def test_the_robot_searches_and_recharges():
    env = gym.make("RecyclingRobot-v0")
    solution = dp.solve(env)
    assert_allclose(solution.values, [18.348624, 16.513761], atol=2e-6)
    assert (solution.action_of("high"), solution.action_of("low")) == ("search", "recharge")
    for values, best in ((2, 1), [0, 1]), ((3.71, 1.9), [0, 2]):
        assert dp.q_values(env, np.array(values, float)).argmax(axis=1).tolist() == best


def test_the_robots_numbers_are_arguments():
    env = gym.make("RecyclingRobot-v0", alpha=1, beta=0.25, search_reward=5, wait_reward=4, rescue_reward=-9)
    assert env.P[0][0] == [(1.0, 0, 5.0, False)]
    assert env.P[1][0] == [(0.25, 1, 5.0, False), (0.75, 0, -9.0, False)]
    assert env.P[0][2] == env.P[0][1] == [(1.0, 0, 4.0, False)]
    assert env.reset(seed=0)[1]["action_mask"].tolist() == [1, 1, 0]


def test_jack_needs_four_improvements():
    env = gym.make("JacksCarRental-v0")
    solution = dp.policy_iteration(env, policy=np.full(441, env.mdp.action_names.number(0)))
    values = [solution.value_of((cars, cars)) for cars in (0, 10, 20)]
    assert values == pytest.approx([421.414063, 574.948324, 636.989607], abs=2e-6)
    assert solution.improvements == 4
    assert (solution.action_of((20, 0)), solution.action_of((0, 20))) == (5, -4)


def test_no_site_sends_more_cars_than_it_has():
    mdp = gym.make("JacksCarRental-v0", max_cars=2).mdp
    assert mdp.legal_actions(mdp.state_names.number((2, 1))) == [4, 5, 6, 7]


def test_exercise_4_7():
    values = dp.solve(gym.make("JacksCarRental-v0", free_moves=1, parking_cost=4)).values
    assert values[[0, -1]] == pytest.approx([429.946, 603.537], abs=5e-4)


def test_a_small_rental_by_enumerating_every_day():
    options = {
        "max_cars": 2,
        "max_move": 1,
        "requests": (1, 0.5),
        "returns": (0, 2),
        "rent": 7,
        "move_cost": 3,
    }
    outcomes = gym.make("JacksCarRental-v0", **options).P[2 * 3 + 2][2]
    chances, reward = np.zeros((3, 3)), -3.0
    first, second, back = (stats.poisson.pmf(range(22), mean) for mean in (1, 0.5, 2))
    for a, b, c in np.ndindex(22, 22, 22):
        chance = first[a] * second[b] * back[c]
        chances[max(1 - a, 0), min(max(2 - b, 0) + c, 2)] += chance
        reward += chance * 7 * (min(a, 1) + min(b, 2))
    assert_allclose([outcome[0] for outcome in outcomes], chances[:2].ravel())
    assert [outcome[1:3] for outcome in outcomes] == [(state, pytest.approx(reward)) for state in range(6)]


@pytest.mark.parametrize("zero_stake", [False, True])
@pytest.mark.parametrize(
    ("heads", "expected"),
    [
        (0.25, [0.0000729, 0.0625, 0.25, 0.4375, 0.8379724]),
        (0.4, [0.0020656, 0.16, 0.4, 0.64, 0.9643330]),
        (0.55, [0.1818182, 0.9933741, 0.9999561, 0.9999997, 1.0]),
    ],
)
def test_the_gamblers_policy_earns_its_values(heads, expected, zero_stake):
    env = gym.make("Gambler-v0", heads=heads, zero_stake=zero_stake)
    assert env.mdp.legal_actions(97) == [0, 1, 2, 3][not zero_stake :]
    solution = dp.solve(env, tol=1e-9)
    for values in solution.values, dp.evaluate_policy(env, solution.policy, tol=1e-9).values:
        assert_allclose(values[[1, 25, 50, 75, 99]], expected, rtol=0, atol=6e-8)


@pytest.mark.parametrize(
    ("gamma", "expected"), [(0.9, [26.244, 29.484, 33.484]), (0.96, [74.6496, 78.1056, 82.1056])]
)
def test_the_forest(gamma, expected):
    assert_allclose(dp.solve(gym.make("Forest-v0", gamma=gamma)).values, expected, atol=2e-6)


def test_an_older_forest():
    P = gym.make("Forest-v0", ages=5, fire=0.5, wait_reward=7, cut_reward=3).P
    assert [P[age][1] for age in P] == [[(1.0, 0, pay, False)] for pay in (0, 1, 1, 1, 3)]
    assert [P[age][0][0] for age in (3, 4)] == [(0.5, 4, 0, False), (0.5, 4, 7, False)]


def test_random_walks_have_their_closed_forms():
    walk = dp.solve(gym.make("RandomWalk-v0"))
    assert [walk.value_of(letter) for letter in "ABCDE"] == pytest.approx(np.arange(1, 6) / 6)
    assert walk.start_value == pytest.approx(0.5)
    longer = dp.solve(gym.make("RandomWalk-v0", length=19, left_reward=-1))
    assert_allclose(longer.values[1:-1], np.arange(-9, 10) / 10, atol=1e-6)
    biased = dp.solve(gym.make("RandomWalk-v0", length=30, right=2 / 3))
    assert_allclose(biased.values[:-1], (1 - 0.5 ** np.arange(31)) / (1 - 0.5**31), atol=1e-6)


def test_jumps_past_the_end_leave_there():
    env = gym.make("RandomWalk-v0", length=1000, jump=100, left_reward=-1)
    assert env.reset(seed=0)[0] == 500
    assert env.P[1][0][0] == (pytest.approx(0.5), 0, -1.0, True)
    assert env.P[950][0][-1] == (pytest.approx(0.25), 1001, 1.0, True)


@pytest.mark.parametrize("demand", [[0.25, 0.5, 0.25], [0.5, 0, 0, 0, 0, 0, 0, 0.5], 2.5, 0])
def test_inventory_by_enumerating_every_demand(demand):
    env = gym.make("Inventory-v0", capacity=5, demand=demand, price=9, order_cost=3, holding_cost=0.5)
    chances = demand if isinstance(demand, list) else stats.poisson.pmf(range(40), demand)
    for stock in range(6):
        assert env.mdp.legal_actions(stock) == list(range(6 - stock))
        for order in range(6 - stock):
            expected, shelf = {}, stock + order
            for wanted in np.flatnonzero(chances):
                sold = min(wanted, shelf)
                key = shelf - sold, 9 * sold - 3 * (order > 0) - 2 * order - 0.5 * shelf
                expected[key] = expected.get(key, 0) + chances[wanted]
            assert {outcome[1:3]: outcome[0] for outcome in env.P[stock][order]} == pytest.approx(expected)


def test_the_shop_orders_up_to_one_level_when_it_runs_low():
    order = dp.solve(gym.make("Inventory-v0")).policy
    low = np.flatnonzero(order)
    assert low.tolist() == list(range(len(low)))
    assert len(set(low + order[low])) == 1 < len(low)


@pytest.mark.parametrize(
    ("env_id", "options", "message"),
    [
        ("RecyclingRobot-v0", {"alpha": 1.2}, "alpha is 1.2, but must be from 0 to 1"),
        ("RecyclingRobot-v0", {"wait_reward": "1"}, "wait_reward is '1', but must be a finite number"),
        ("JacksCarRental-v0", {"requests": 3}, "one mean for each site"),
        ("JacksCarRental-v0", {"returns": (3, -1)}, "returns is -1"),
        ("JacksCarRental-v0", {"max_cars": 200}, "max_cars=200 needs more than the limit"),
        ("Gambler-v0", {"goal": 10**6}, "limit of 30,000,000 transitions"),
        ("Gambler-v0", {"goal": 99.5}, "goal is 99.5, but must be a whole number"),
        ("Gambler-v0", {"zero_stake": "no"}, "True or False"),
        ("RandomWalk-v0", {"length": 10**6, "jump": 10**6}, "limit"),
        ("Forest-v0", {"ages": 1}, "ages is 1"),
        ("Inventory-v0", {"demand": [0.5, 0.4]}, "sum to 1, not to 0.9"),
        ("Inventory-v0", {"capacity": 6000}, "capacity=6000 needs more than the limit"),
    ],
)
def test_a_wrong_argument_is_named(env_id, options, message):
    with pytest.raises(dp.ModelError, match=message):
        gym.make(env_id, **options)
