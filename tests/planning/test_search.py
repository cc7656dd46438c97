"""RTDP: what it leaves alone, implicit models, heuristics, and the live agent."""

import math

import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp
from gym_dp.engine.proofs.enclosure import Enclosure
from gym_dp.engine.search import optimism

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


def test_no_action_is_made_up_for_a_state_at_the_edge_of_the_search():
    solution = dp.rtdp(plane(), heuristic=manhattan)
    with pytest.raises(ValueError, match=r"no action for state \(499999, 500000\)"):
        solution.act((499_999, 500_000))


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


def test_dead_ends_that_turn_up_one_by_one_do_not_double_the_work():
    def doors(state, door):
        if state == "hall":
            yield 1.0, door, -1.0 - door, door == 40
        else:
            yield 1.0, state, -1e-9, False

    def stop_a_hang(step):
        assert step.backups < 50_000_000

    model = dp.ImplicitMDP("hall", lambda state: range(41 if state == "hall" else 1), doors)
    solution = dp.rtdp(model, heuristic=0, tol=1e-9, callback=stop_a_hang)
    assert (solution.start_value, solution.act("hall")) == (-41, 40)


def test_a_state_that_was_only_seen_as_an_ending_is_not_covered():
    P = {"a": {"quit": [(1.0, "b", -1.0, True)], "walk": [(1.0, "c", -9.0, False)]}}
    P |= {"b": {"quit": [(1.0, "b", -5.0, True)]}, "c": {"walk": [(1.0, "b", -1.0, False)]}}
    solution = dp.rtdp(dp.ImplicitMDP("a", P.get, lambda state, action: P[state][action]), heuristic=0)
    covered = [state for state, covered in zip(solution.states, solution.covered, strict=True) if covered]
    assert covered == ["a"]


def test_the_history_ends_with_the_result_after_a_free_loop():
    solution = dp.rtdp(gym.make("FrozenLake-v1"), record=True)
    assert np.array_equal(solution.history[-1].values, solution.values)


def test_a_starting_bound_that_could_not_be_proven_is_not_trusted(monkeypatch):
    P = {0: {0: [(1.0, 0, 1.0, True)], 1: [(1.0, 1, 0.0, False)]}, 1: {0: [(1.0, 2, 5.0, False)]}}
    P[2] = {0: [(0.5, 0, -1.0, False), (0.5, 0, -1.0, True)]}
    monkeypatch.setattr(
        optimism,
        "enclose_from",
        lambda problem, values, tol: Enclosure(values.copy(), np.inf, problem.first_choice()),
    )
    assert dp.rtdp(dp.MDP.from_P(P, start=0)).start_value == pytest.approx(8)


def test_a_heuristic_does_not_silently_replace_initial_values():
    with pytest.raises(ValueError, match="give only one"):
        dp.rtdp(gym.make("DPGrid-v0"), heuristic=0, initial_values=1)


def test_every_backup_of_an_implicit_model_can_be_watched():
    steps = []
    solution = dp.rtdp(plane(), heuristic=manhattan, every="backup", callback=steps.append)
    states = [solution.states[step.state] for step in steps if step.state is not None]
    assert states[0] == START
    assert len(set(states)) >= 29  # The cells between the start and the goal.


def test_an_unfinished_search_still_shows_its_best_guesses():
    table = dp.rtdp(plane(), heuristic=0, max_sweeps=1).to_frame()
    assert table["action"].iloc[0] in STEPS
