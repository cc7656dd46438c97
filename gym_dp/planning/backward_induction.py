"""Backward induction: the best policy when only so many steps are left."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_dp.adapters.from_env import Source, as_mdp
from gym_dp.engine import Options, Solution, Start, Steps, back_up, drive
from gym_dp.engine.criteria.horizon import FiniteHorizon
from gym_dp.engine.driver.settings import Settings
from gym_dp.engine.greedy import pair_values
from gym_dp.engine.steps import Proof, Update
from gym_dp.model.limits import checked_count
from gym_dp.model.mdp import MDP
from gym_dp.numerics.arrays import Floats

MOST_POLICY_BYTES = 4 * 2**30


def induce(settings: Settings, criterion: FiniteHorizon, arrays: Floats, policies: NDArray[Any]) -> Steps:
    """V with k steps left is a two-array sweep of V with k - 1 left. The two `arrays` take turns."""
    problem, choice, proof = criterion.problem, criterion.problem.first_choice(), Proof(0.0, 0.0)
    yield Start(arrays[0], choice, proof=proof)
    change = np.inf
    for steps_left in range(1, len(policies) + 1):
        later, values = arrays[(steps_left - 1) % 2], arrays[steps_left % 2]
        is_moving = bool(change) or criterion.has_waiting
        if is_moving:  # Otherwise both arrays already hold the values for good.
            change = back_up(problem, problem.states, later, values, choice, settings.workers)
            criterion.wait(later, values)
            actions = criterion.actions_of(choice)
        policies[steps_left - 1] = actions
        proof = criterion.one_step_more(proof, later, change)
        states, done = problem.states if is_moving else None, steps_left / len(policies)
        yield Update(
            values, choice, change, phase="sweep", sweeps=1, states=states, fraction=done, proof=proof
        )


def backward_induction(source: Source, horizon: int, options: Options) -> Solution:
    settings = Settings("backward induction", source, options, unused=("theta", "max_sweeps"))
    mdp = as_mdp(source).replace(gamma=options.get("gamma"))
    policies = _room_for_policies(mdp, checked_count("horizon", horizon))
    criterion = FiniteHorizon(mdp, options.get("initial_values"))
    arrays = np.tile(criterion.final_values, (2, 1))
    solution = drive(settings, criterion, induce(settings, criterion, arrays, policies))
    solution.policies = policies[: solution.sweeps]
    solution.pair_q_values = mdp.signed(pair_values(mdp, arrays[(solution.sweeps - 1) % 2]))
    solution.converged &= solution.sweeps == len(policies)
    solution.step_limit = None
    solution.final_payments = mdp.signed(criterion.payments) if criterion.payments.any() else None
    return solution


def _room_for_policies(mdp: MDP, horizon: int) -> NDArray[Any]:
    action_type = np.min_scalar_type(mdp.n_actions)
    if (needed := horizon * mdp.n_states * action_type.itemsize) > MOST_POLICY_BYTES:
        raise ValueError(
            f"a policy for each of {horizon:,} steps would take {needed / 2**30:,.0f} GB, and the limit is "
            f"{MOST_POLICY_BYTES // 2**30}. Use a shorter horizon, or a gamma below 1 in its place"
        )
    return np.empty((horizon, mdp.n_states), action_type)
