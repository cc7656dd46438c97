"""The linear program of an MDP."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import numpy as np

from gym_dp.adapters.from_env import Source
from gym_dp.engine import Candidate, Start, Steps, Task, drive
from gym_dp.engine.bellman import largest
from gym_dp.engine.chain import occupancy
from gym_dp.engine.compact import Compactor, matrix_of
from gym_dp.engine.options import Options, with_options_help
from gym_dp.engine.solution import Solution
from gym_dp.engine.steps import Method
from gym_dp.model.policies import pair_weights
from gym_dp.numerics.arrays import owners
from gym_dp.numerics.linear import sparse
from gym_dp.planning.objectives import with_objectives
from gym_dp.planning.objectives.programs import BY_PIVOTS, solved, unit_of, uses_highs
from gym_dp.planning.strategies import Strategy
from gym_dp.planning.strategies.by_components import along_bands, by_components_if_promising
from gym_dp.planning.strategies.in_turn import is_worth_unsharing, try_unnamed
from gym_dp.planning.strategies.inexact_policy_iteration import inexact_policy_iteration

if TYPE_CHECKING:
    from typing_extensions import Unpack


def solve_program(task: Task) -> Steps:
    """HiGHS works to a tolerance of its own, so the driver may have to finish the run."""
    from scipy.sparse import eye_array

    yield Start(task.values)
    if len(states := task.problem.states):
        rows = Compactor(task.problem, states).rows()
        own = eye_array(len(states), format="csr")[owners(rows.first_pair)]
        permitted = np.flatnonzero(rows.reward > -np.inf)
        # One constraint for each pair: γ Σ p(s′ | s, a) V(s′) - V(s) ≤ -r(s, a)
        matrix, reward = (sparse(matrix_of(rows)) - own)[permitted], rows.reward[permitted]
        unit = unit_of(reward)
        result = solved(np.ones(len(states)), A_ub=matrix, b_ub=-reward / unit, bounds=(None, None))
        if result.success:
            task.values[states] = result.x * unit
    yield Candidate(task.values, change=largest(task.values), phase="solution")


def pivot(task: Task) -> Steps:
    """Each of these is policy iteration. They differ in the order in which they take the states."""
    yield Method(BY_PIVOTS)
    yield Start(task.values)
    strategies: list[Strategy] = [by_components_if_promising, along_bands] * is_worth_unsharing(task.problem)
    yield from try_unnamed(task, [*strategies, inexact_policy_iteration])


@with_objectives
@with_options_help
def linear_program(
    source: Source, *, method: Literal["auto", "highs", "pivots"] = "auto", **options: Unpack[Options]
) -> Solution:
    """Minimise Σ V(s) subject to V(s) ≥ r(s, a) + γ Σ p(s′ | s, a) V(s′) for every pair.

    `"highs"` gives the program to HiGHS. `"pivots"` is the simplex method with a pivot in every state at
    once, which is policy iteration. `"auto"` takes that above 2,000 states or 200,000 transitions.
    `solution.occupancy` solves the dual for the start distribution: how often each action is taken in
    each state, discounted.

    >>> import gymnasium as gym
    >>> solution = linear_program(gym.make("RecyclingRobot-v0"))
    >>> solution.values.round(6).tolist(), round(float(solution.occupancy.sum()), 6)
    ([18.348624, 16.513761], 10.0)
    """
    task = Task("linear program", source, options, unused=("theta", "max_sweeps", "initial_values"))
    steps = solve_program(task) if uses_highs(task.problem, method) else pivot(task)
    solution = drive(task, task.criterion, steps)
    solution.visits = occupancy(task.mdp, pair_weights(task.mdp, solution.policy))
    return solution
