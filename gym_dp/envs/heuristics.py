"""A starting bound for `rtdp`."""

from __future__ import annotations

import numpy as np

from gym_dp.adapters.from_env import Source, as_mdp
from gym_dp.model.build.assemble import from_outcomes
from gym_dp.model.labels import Names
from gym_dp.numerics.arrays import ROUNDING, Floats, owners

MOST_SWEEPS = 200


def min_min_heuristic(source: Source, *, gamma: float | None = None) -> Floats:
    """The values if every action had its best outcome, which are never worse than the true ones.

    It suits problems in which moves cost and a goal ends them. On a racetrack it counts the moves of a
    driver who can choose when to skid.

    >>> import gymnasium as gym
    >>> min_min_heuristic(gym.make("DPGrid-v0", map=["S.T"], slip=0.5)).round(6).tolist()
    [-2.0, -1.0, 0.0]
    """
    from gym_dp.planning import solve, value_iteration

    mdp = as_mdp(source).replace(gamma=gamma)
    rows, n_states = mdp.rows.unshared(), mdp.n_states
    pair = owners(rows.first_outcome)
    state = owners(rows.first_pair)[pair]
    # Each outcome becomes an action of its own, which pays what its pair expects.
    choice = np.arange(len(pair)) - rows.first_outcome[rows.first_pair[state]]
    relaxed = from_outcomes(
        Names("state", n_states),
        Names("action", int(choice.max(initial=0)) + 1),
        state,
        choice,
        rows.successor % n_states,
        1.0,
        rows.reward[pair],
        rows.successor >= n_states,
        gamma=mdp.gamma,
    )
    solution = solve(relaxed)
    # RTDP takes values that no backup raises on trust, so sweeps remove what the solver has left over.
    theta = 16 * ROUNDING * np.abs(solution.values[np.isfinite(solution.values)]).max(initial=1e-280)
    settled = value_iteration(relaxed, initial_values=solution.values, theta=theta, max_sweeps=MOST_SWEEPS)
    return mdp.signed(np.where(mdp.terminal, 0.0, settled.values + solution.error_bound))
