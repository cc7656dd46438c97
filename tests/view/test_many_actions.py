"""Pictures go by legal pairs, so a model with many action labels needs no table of states by actions."""

import tracemalloc

import matplotlib.pyplot as plt
import pytest

import gym_dp as dp


def routes(n):
    return {
        f"n{at}": {f"to n{to}": [(1.0, f"n{to}", -1.0, to == 0)] for to in (at // 2, at - 1, (at + 1) % n)}
        for at in range(1, n)
    }


def hub(n):
    spokes = {at: {action: [(1.0, 0, -action, False)] for action in (0, 1)} for at in range(1, n // 2)}
    return {0: {action: [(1.0, 0, -abs(action - 7.0), True)] for action in range(2 * n)}} | spokes


@pytest.mark.parametrize("table", [routes, hub])
def test_memory_follows_the_pairs(table, viewer):
    solution = dp.solve(table(12_000))
    dp.solve(table(50)).plot()
    tracemalloc.start()
    solution.plot()
    viewer(solution, view="q", size=(640, 480)).press("N")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    plt.close("all")
    assert peak < solution.mdp.n_states * solution.mdp.n_actions / 5
