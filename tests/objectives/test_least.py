"""Minimising where a search or a proof has to turn the sign."""

import numpy as np
import pytest

import gym_dp as dp


def test_a_search_takes_costs():
    def moves(place, step):
        return [(0.5, place + step, 2.0, place + step == 3), (0.5, place, 2.0, False)]

    line = dp.ImplicitMDP(0, [-1, 1], moves, minimize=True)
    found = dp.rtdp(line, heuristic=lambda place: abs(place - 3))
    assert found.start_value == pytest.approx(12) and found.action_of(0) == 1
    assert found.q_values[0].min() == pytest.approx(12) and found.mdp.P[0][1][0][2] == -2
    with pytest.raises(ValueError, match="never be above the least cost"):
        dp.rtdp(line, heuristic=lambda place: 100 * abs(place - 3))


@pytest.mark.parametrize("places", [60, 150])
def test_the_least_chance_is_proven_where_a_walk_can_linger_almost_for_ever(places):
    def moves(place, up):
        if place == 0:
            return [(up, "won", 0, True), (1 - up, "lost", 0, True)]
        return [(up, min(place + 1, places), 0, False), (1 - up, place - 1, 0, False)]

    walk = dp.MDP.from_function(places, [0.45, 0.7], moves)
    least = dp.solve(walk.reaching("won", minimize=True))
    assert np.abs(least.values[~walk.terminal] - 0.45).max() <= least.error_bound <= 1e-6
