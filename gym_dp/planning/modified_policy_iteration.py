"""A strategy of `solve` for models that mix fast: two-array sweeps, most of them with the policy fixed."""

from __future__ import annotations

import math

from gym_dp.model.rows import Floats, Indices
from gym_dp.planning.run import Run

LOOK_EVERY = 40
MOST_SWEEPS_AHEAD = 300
MOST_POLICY_SWEEPS = 20
HASTE = 0.03


def modified_policy_iteration(run: Run) -> None:
    """Go on until the run is finished, or until the end looks too far off for this method."""
    problem = run.problem
    # Where no episode ends, an error that all states share can be worked out instead of swept away.
    can_shift = problem.gamma < 1 and not problem.can_end
    spare = problem.zero_values()
    looked_at, spread_then = run.sweeps, math.inf
    while run.unfinished():
        proof = run.bounds.prove(run.values, run.workers, backed_up=spare)
        wanted = run.wanted_residual()
        if run.accept(proof) or proof.residual <= wanted / 4:
            return
        run.values, spare = spare, run.values
        run.count()
        run.sweeps += 1
        run.improvements += 1
        run.step("improvement", proof.residual)

        first_spread = spread = 0.0
        for done in range(MOST_POLICY_SWEEPS):
            if not run.unfinished():
                return
            lowest, highest = _policy_sweep(run, spare, proof.choice)
            run.values, spare = spare, run.values
            spread = (highest - lowest) / 2 if can_shift else max(highest, -lowest)
            first_spread = first_spread if done else spread
            if spread <= max(wanted / 2, HASTE * first_spread):
                break
        if can_shift:
            run.values[problem.states] += problem.gamma / (1 - problem.gamma) * (highest + lowest) / 2
        run.step("evaluation", spread)

        if spread_then == math.inf:
            looked_at, spread_then = run.sweeps, proof.residual
        elif run.sweeps >= looked_at + LOOK_EVERY:
            rate = math.log(spread_then / proof.residual) / (run.sweeps - looked_at)
            if wanted <= 0 or math.log(proof.residual / wanted) > rate * MOST_SWEEPS_AHEAD:
                return
            looked_at, spread_then = run.sweeps, proof.residual


def _policy_sweep(run: Run, new: Floats, choice: Indices) -> tuple[float, float]:
    problem = run.problem
    run.count()
    run.sweeps += 1
    return run.workers.sweep(
        problem.rows, problem.gamma, problem.states, run.values, new, choice, greedy=False
    )
