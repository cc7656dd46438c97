"""A strategy of `solve` for models that mix fast: two-array sweeps, most of them with the policy fixed."""

from __future__ import annotations

import math

import numpy as np

from gym_dp.model.jit import kernel
from gym_dp.model.rows import Flags, Floats, Indices, Rows
from gym_dp.planning.improvement import largest
from gym_dp.planning.problem import state_list
from gym_dp.planning.run import Run

FIRST_LOOK = 4
MOST_ROUNDS_AHEAD = 25
HASTE = 0.02


def modified_policy_iteration(run: Run) -> None:
    """Go on until the run is finished, or until the end looks too far off for this method."""
    spare = run.problem.zero_values()
    residuals: list[float] = []
    thinning = True
    while run.unfinished():
        proof = run.bounds.prove(run.values, run.workers, backed_up=spare)
        if run.accept(proof):
            return
        size = largest(run.values)
        if proof.residual <= (wanted := run.wanted_residual(size)) / 4:
            return
        run.values, spare = spare, run.values
        run.count()
        run.sweeps += 1
        run.improvements += 1
        run.step("improvement", proof.residual)
        if not run.unfinished():
            return
        core = _core(run, proof.choice) if thinning else run.problem.states
        thinning = len(core) < len(run.problem.states)
        spare, settled = _evaluate(run, spare, proof.choice, core, wanted)
        # While evaluations settle, only the policy is still moving, and exact ones would be no quicker.
        # They also settle when a sweep can hardly move the values, which is no progress.
        moving = settled and proof.residual > max(wanted, run.bounds.rounding(size))
        residuals = [] if moving else [*residuals, proof.residual]
        if len(residuals) >= FIRST_LOOK and _is_too_slow(residuals, wanted):
            return


def _is_too_slow(residuals: list[float], wanted: float) -> bool:
    span = len(residuals) // 2
    gain_per_round = math.log(residuals[-1 - span] / residuals[-1]) / span
    return wanted <= 0 or max(math.log(residuals[-1] / wanted), 1.0) > gain_per_round * MOST_ROUNDS_AHEAD


def _evaluate(run: Run, spare: Floats, choice: Indices, core: Indices, wanted: float) -> tuple[Floats, bool]:
    """Sweep the core until it settles, then the rest once. Returns the spare array, and if it did."""
    problem = run.problem
    # Where no episode ends, an error that all states share can be worked out instead of swept away.
    can_shift = problem.gamma < 1 and not problem.can_end
    thinned = len(core) < len(problem.states)
    most = min(300, max(20, 2 * len(problem.rows.reward) // max(len(core), 1)))
    if run.max_sweeps is not None:
        most = min(most, run.max_sweeps - run.sweeps)
    target = wanted / 2
    for done in range(1, most + 1):
        arrays = run.values, spare, choice
        lowest, highest = run.workers.sweep(problem.rows, problem.gamma, core, *arrays, greedy=False)
        run.values, spare = spare, run.values
        spread = (highest - lowest) / 2 if can_shift else max(highest, -lowest)
        if done == 1 and not thinned:
            target = max(target, HASTE * spread)
        if spread <= target:
            break
    if can_shift:
        shift = problem.gamma / (1 - problem.gamma) * (highest + lowest) / 2
        run.values[core if thinned else slice(problem.n_states)] += shift
        run.values[: problem.n_states][~problem.is_live] = 0.0
    if thinned:
        run.workers.sweep(
            problem.rows, problem.gamma, problem.states, run.values, spare, choice, greedy=False
        )
        run.values, spare = spare, run.values
        run.count(core, done)
        done = 1
    run.count(times=done)
    run.sweeps += done
    run.step("evaluation", max(spread, 0.0))
    return spare, spread <= target


@kernel
def _mark_successors(rows: Rows, states: Indices, choice: Indices, entered: Flags) -> bool:
    """Returns whether they are fewer than half of the states; if not, it stops early."""
    count = 0
    for state in states:
        pair = choice[state]
        for outcome in range(rows.first_outcome[pair], rows.first_outcome[pair + 1]):
            if not entered[rows.successor[outcome]]:
                entered[rows.successor[outcome]] = True
                count += 1
        if 2 * count >= len(states):
            return False
    return True


def _core(run: Run, choice: Indices) -> Indices:
    """The states that the choice leads to from anywhere, if they are few: no value depends on the others."""
    problem, entered = run.problem, np.zeros(2 * run.problem.n_states, bool)
    few = _mark_successors(problem.rows, problem.states, choice, entered)
    return state_list(entered[: problem.n_states]) if few else problem.states
