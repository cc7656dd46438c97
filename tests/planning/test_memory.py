"""Memory follows the number of transitions, and repeated calls keep none."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

import gym_dp as dp
from tests.planning.planners import VARIANTS

SIZE = 20_000


def routes():
    """Three actions a state, each named after where it leads."""
    table = {}
    for at in range(1, SIZE):
        stops = {max(at - jump, 0) for jump in (1, 2, 500)}
        table[f"n{at}"] = {f"to n{to}": [(1.0, f"n{to}", -1.0, to == 0)] for to in stops}
    return dp.MDP.from_P(table, start=f"n{SIZE - 1}")


def hub():
    table = {at: {0: [(1.0, 0, -1.0, False)], 1: [(1.0, 0, -9.0, True)]} for at in range(1, SIZE)}
    return dp.MDP.from_P(table | {0: {pay: [(1.0, 0, -1.0 - pay, True)] for pay in range(SIZE)}}, start=1)


@pytest.mark.parametrize(("build", "value"), [(routes, -40), (hub, -2)])
def test_nothing_of_size_states_by_actions_is_built_unasked(build, value):
    mdp = build()
    assert not mdp.fits_a_table
    tracemalloc.start()
    try:
        for name in "solve", "policy_iteration", "value_iteration", "generalised", "rtdp":
            solution = VARIANTS[name](mdp)
            assert solution.start_value == pytest.approx(value), name
            assert "start value" in str(solution)
        assert "start value" in str(dp.solve(mdp, horizon=45))
        assert dp.policy_iteration(mdp, record=True).start_value == pytest.approx(value)
        assert dp.regret(mdp, solution) == 0
        assert dp.outcomes(mdp, solution.action_of).expected_return == value
        assert dp.rollout(dp.TabularEnv(mdp), seed=0).terminated
        assert tracemalloc.get_traced_memory()[1] < 150e6
    finally:
        tracemalloc.stop()
    with pytest.raises(ValueError, match=r"20,000 states by .* over the limit.*legal_actions"):
        np.asarray(solution.q_values)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_repeated_factorisations_leak_no_address_space():
    program = """
import resource, gymnasium as gym, gym_dp as dp
from gym_dp.numerics import linear
resource.setrlimit(resource.RLIMIT_AS, (8 * 2**30,) * 2)
maze = gym.make("DPGrid-v0", layout="maze", size=101)
made, factorise = [], linear.LinearSystem._factorise
linear.LinearSystem._factorise = lambda self: made.append(0) or factorise(self)
for _ in range(30):
    dp.evaluate_policy(maze, dp.uniform_policy(maze), method="exact", tol=1.0)
    print(int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize())
assert len(made) >= 30
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    sizes = list(map(int, run.stdout.split()))
    assert min(sizes[-5:]) - max(sizes[:10]) < 200e6
