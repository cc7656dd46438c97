"""The linear program of an MDP."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gym_dp.model.from_env import Source
from gym_dp.model.policies import pair_weights
from gym_dp.planning.chain import occupancy
from gym_dp.planning.compact import Compactor
from gym_dp.planning.improvement import largest
from gym_dp.planning.linear import sparse_moves
from gym_dp.planning.options import Options, with_options_help
from gym_dp.planning.run import Run
from gym_dp.planning.solution import Solution
from gym_dp.planning.workers import interruptibly

if TYPE_CHECKING:
    from typing_extensions import Unpack


@with_options_help
def linear_program(source: Source, **options: Unpack[Options]) -> Solution:
    """Minimise Σ V(s) subject to V(s) ≥ r(s, a) + γ Σ p(s′ | s, a) V(s′) for every pair, with HiGHS.

    `solution.occupancy` solves the dual for the start distribution: how often each action is taken in
    each state, discounted.

    >>> import gymnasium as gym
    >>> solution = linear_program(gym.make("RecyclingRobot-v0"))
    >>> solution.values.round(6).tolist(), round(float(solution.occupancy.sum()), 6)
    ([18.348624, 16.513761], 10.0)
    """
    with Run(source, "linear program", options, unused=("theta", "max_sweeps", "initial_values")) as run:
        if run.unfinished():
            if len(run.problem.states):
                _solve(run)
            run.check()
            run.step("solution", largest(run.values))
            if not run.converged:  # HiGHS works to a tolerance of its own.
                run.polish()
        solution = run.solution()
    solution.occupancy = run.mdp.empty_table(np.float64)
    visits = occupancy(run.mdp, pair_weights(run.mdp, solution.policy))
    solution.occupancy[np.arange(run.mdp.n_states), solution.policy] = visits
    return solution


def _solve(run: Run) -> None:
    from scipy import sparse
    from scipy.optimize import linprog

    states = run.problem.states
    rows = Compactor(run.problem, states).rows()
    own = sparse.eye_array(len(states), format="csr")[
        np.repeat(np.arange(len(states)), np.diff(rows.first_pair))
    ]
    permitted = np.flatnonzero(rows.reward > -np.inf)
    matrix, reward = (sparse_moves(rows) - own)[permitted], rows.reward[permitted]
    unit = float(np.median(np.abs(reward[reward != 0]))) if reward.any() else 1.0
    result = interruptibly(lambda: linprog(np.ones(len(states)), matrix, -reward / unit, bounds=(None, None)))
    if result.success:
        run.values[states] = result.x * unit
