"""RTDP: what it leaves alone, implicit models, heuristics, and the live agent."""

import math

import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp

SIDE = 10**6
START, GOAL = (500_000, 500_000), (500_012, 499_982)
STEPS = [(0, 1), (1, 0), (0, -1), (-1, 0)]


def move(cell, step):
    to = tuple(min(max(at + by, 0), SIDE - 1) for at, by in zip(cell, step, strict=True))
    yield 1.0, to, -1.0, to == GOAL


def plane(**options):
    return dp.ImplicitMDP(START, lambda _: STEPS, move, **options)


def manhattan(cell):
    return -abs(cell[0] - GOAL[0]) - abs(cell[1] - GOAL[1])


@pytest.mark.parametrize(
    ("heuristic", "most_states"), [(manhattan, 200), (lambda cell: -math.dist(cell, GOAL), 2000), (0, 20_000)]
)
def test_a_grid_of_a_million_million_cells(heuristic, most_states):
    solution = dp.rtdp(plane(), heuristic=heuristic)
    assert (solution.start_value, solution.converged) == (-30, True)
    assert len(solution.states) < most_states
    cell = START
    for _ in range(30):
        ((_, cell, _, _),) = move(cell, solution.act(cell))
    assert cell == GOAL


def test_the_limits_of_an_implicit_model():
    with pytest.raises(dp.ModelError, match=r"more than 500 states.*max_states"):
        dp.rtdp(plane(max_states=500), heuristic=0)
    with pytest.raises(ValueError, match="needs heuristic="):
        dp.rtdp(plane())
    with pytest.raises(dp.ModelError, match=r'state 0, action "wait".*must be negative'):
        dp.rtdp(dp.ImplicitMDP(0, lambda _: ["wait"], lambda at, _: [(1.0, 1 - at, 0.0, False)]), heuristic=0)
    with pytest.raises(TypeError, match=r"only dp\.rtdp"):
        dp.solve(plane())


def test_a_heuristic_that_underestimates_is_refused():
    with pytest.raises(ValueError, match="must never be below"):
        dp.rtdp(gym.make("FrozenLake-v1"), heuristic=0)
    with pytest.raises(ValueError, match="must never be below"):
        dp.rtdp(plane(), heuristic=lambda cell: 2 * manhattan(cell))


def test_a_heuristic_need_not_be_consistent():
    distances = np.array([0, 1, 2, 3, 1, 2, 3, 2, 2, 3, 2, 1, 3, 2, 1, 0])
    solution = dp.rtdp(gym.make("DPGrid-v0"), heuristic=-distances * (np.arange(16) % 2))
    assert solution.values == pytest.approx(-distances, abs=1e-6)


def test_states_out_of_reach_keep_their_starting_bound():
    solution = dp.rtdp(gym.make("DPGrid-v0", map=["S.T...."]))
    assert solution.values.tolist() == [-2, -1, 0, 0, 0, 0, 0]
    assert solution.covered.tolist() == [True] * 3 + [False] * 4
    assert solution.backup_counts[2:].sum() == 0
    assert solution.backup_counts.sum() == solution.backups


def test_the_live_agent_backs_up_once_a_step_and_learns_the_cliff():
    env = gym.make("CliffWalking-v1")
    agent = dp.RTDPAgent(env)
    episodes = [dp.rollout(env, agent, seed=0, max_steps=1000) for _ in range(60)]
    assert agent.backups == sum(len(episode.actions) for episode in episodes)
    assert episodes[0].total_reward < episodes[-1].total_reward == -13


def test_the_live_agent_leaves_a_loop_of_free_moves():
    env = gym.make("FrozenLake8x8-v1", is_slippery=False)
    agent = dp.RTDPAgent(env)
    assert [dp.rollout(env, agent, seed=0).total_reward for _ in range(10)][-1] == 1
