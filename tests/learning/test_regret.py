import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp

BEST_WHEN_HIGH = 18.348624


@pytest.fixture
def robot():
    return gym.make("RecyclingRobot-v0").mdp.replace(start="high")


class Waiter:
    def predict(self, observation, deterministic=False):
        return np.array(1 if deterministic else 0), None


@pytest.mark.parametrize(
    "policy", [[1, 1], np.eye(3)[[1, 1]], {"high": "wait", "low": "wait"}, Waiter(), lambda _: 1]
)
def test_waiting_for_ever_earns_ten(robot, policy):
    assert dp.regret(robot, policy) == pytest.approx(BEST_WHEN_HIGH - 10, abs=1e-5)


@pytest.mark.parametrize("recharge", [[2, 2], [[0, 0.5, 0.5], [0, 0, 1]], lambda _: 2])
def test_an_illegal_action_is_the_nearest_legal_one(robot, recharge):
    assert dp.regret(robot, recharge) == pytest.approx(BEST_WHEN_HIGH - 10, abs=1e-5)


def test_a_solution_is_judged_by_its_own_discount():
    env = gym.make("FrozenLake8x8-v1")
    impatient = dp.solve(env, gamma=0.9)
    assert dp.regret(env, impatient) == 0
    assert dp.regret(env, impatient, gamma=1) > 0.1


def test_infinite_costs():
    assert dp.regret(gym.make("DPGrid-v0"), [0] * 16) == np.inf
    assert dp.regret(gym.make("DPGrid-v0", map=["T.#."]), [3] * 4) == 0  # The last cell is lost anyway.


def test_within_a_horizon(robot):
    assert dp.regret(robot, [1, 1], horizon=2) == pytest.approx(3.71 - 1.9)
    assert dp.regret(robot, dp.solve(robot, horizon=5)) == 0


def test_a_solution_whose_model_lists_things_in_another_order():
    table = {"a": {"x": [(1.0, "b", 1.0, False)], "y": [(1.0, "a", 0.0, False)]}}
    table["b"] = {"y": [(1.0, "a", 1.0, False)], "x": [(1.0, "b", 0.0, False)]}
    assert dp.regret(table, dp.solve(dict(reversed(table.items())), gamma=0.5)) == 0


def test_what_cannot_be_scored_exactly_is_refused(robot):
    random = np.random.default_rng(0)
    with pytest.raises(ValueError, match=r"different actions in state .* \(2, 3\) probabilities"):
        dp.regret(robot, lambda _: random.integers(2))
    with pytest.raises(ValueError, match="the solution is for <MDP: 16 states"):
        dp.regret(robot, dp.solve(gym.make("DPGrid-v0")))
