"""Backward induction: the best policy when only so many steps are left."""

from __future__ import annotations

import time

import numpy as np

from gym_dp.model.from_env import Source, as_mdp
from gym_dp.model.limits import checked_count
from gym_dp.model.values import read_values
from gym_dp.planning.bellman import largest_change
from gym_dp.planning.bounds import SAFETY, ResidualBounds
from gym_dp.planning.greedy import actions_of, pair_values
from gym_dp.planning.improvement import largest
from gym_dp.planning.options import (
    Options,
    audience_for,
    checked_options,
    tolerance,
    warn_of_precision,
)
from gym_dp.planning.problem import problem_of
from gym_dp.planning.solution import Solution
from gym_dp.planning.workers import Workers

MOST_POLICY_BYTES = 4 * 2**30
METHOD = "backward induction"


def backward_induction(source: Source, horizon: int, options: Options) -> Solution:
    """V with k steps left is a two-array sweep of V with k - 1 left. `initial_values` are paid last."""
    options = checked_options(options, METHOD, unused=("theta", "max_sweeps"))
    horizon = checked_count("horizon", horizon)
    mdp = as_mdp(source).replace(gamma=options.get("gamma"))
    problem = problem_of(mdp)
    action_type = np.min_scalar_type(mdp.n_actions)
    if (needed := horizon * mdp.n_states * action_type.itemsize) > MOST_POLICY_BYTES:
        raise ValueError(
            f"a policy for each of {horizon:,} steps would take {needed / 2**30:,.0f} GB, and the limit is "
            f"{MOST_POLICY_BYTES // 2**30}. Use a shorter horizon, or a gamma below 1 in its place"
        )
    final = options.get("initial_values")
    payments = read_values(mdp, 0.0 if final is None else final, "initial_values")
    # An episode that has ended in a terminal state waits there for its payment.
    values = np.append(payments, np.where(mdp.terminal, payments, 0.0))
    waiting = np.flatnonzero(np.tile(mdp.terminal & (payments != 0), 2))
    if values.min() == -np.inf:
        raise ValueError("under a horizon, initial_values are the final payments and must be finite")
    later, choice = values.copy(), problem.first_choice()
    policies = np.empty((horizon, mdp.n_states), action_type)
    bounds, bound, done = ResidualBounds(problem), 0.0, 0
    live = problem.is_live.astype(np.int64)

    with audience_for(METHOD, options) as audience, Workers(options.get("threads")) as workers:

        def publish(phase: str, change: float) -> None:
            if audience.present:
                work = {"sweeps": done, "backups": done * len(problem.states), "backup_counts": done * live}
                policy, shown = actions_of(mdp, choice), values[: mdp.n_states].copy()
                audience.show(
                    phase=phase, values=shown, policy=policy, change=change, error_bound=bound, **work
                )
            if audience.progress_is_due():
                audience.progress(done / horizon, f"{done:,} of {horizon:,} steps")

        publish("start", np.inf)
        while done < horizon and not (done and audience.asked_to_stop):
            later, values = values, later
            changes = workers.sweep(problem.rows, problem.gamma, problem.states, later, values, choice)
            values[waiting] = problem.gamma * later[waiting]
            policies[done] = actions_of(mdp, choice)
            change = largest_change(changes)
            bound = problem.gamma * bound + SAFETY * bounds.rounding(
                largest(values) + change + float(np.abs(later[waiting]).max(initial=0.0))
            )
            done += 1
            publish("sweep", change)

    if done == horizon and bound > tolerance(options):
        warn_of_precision(f"tol = {tolerance(options):g}", bound)
    return Solution(
        mdp=mdp,
        values=values[: mdp.n_states] + 0.0,
        policy=policies[done - 1].astype(np.int64),
        policies=policies[:done],
        pair_q_values=pair_values(mdp, later),
        method=METHOD,
        gamma=problem.gamma,
        error_bound=bound,
        converged=done == horizon and bound <= tolerance(options),
        tol=tolerance(options),
        covered=np.ones(mdp.n_states, bool),
        sweeps=done,
        backups=done * len(problem.states),
        backup_counts=done * live,
        history=audience.history,
        seconds=time.perf_counter() - audience.started,
    )
