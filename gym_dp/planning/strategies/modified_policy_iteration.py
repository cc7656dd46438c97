"""For models that mix fast: two-array sweeps, most of them with the policy fixed."""

from __future__ import annotations

import math

import numpy as np

from gym_dp.engine import Candidate, Evaluation, Improvement, Task
from gym_dp.engine.bellman import largest
from gym_dp.engine.problem import Problem, state_list
from gym_dp.engine.steps import Method, Update
from gym_dp.engine.sweeps import back_up_choice
from gym_dp.model.rows import Rows, outcomes_of
from gym_dp.numerics.arrays import Flags, Floats, Indices
from gym_dp.numerics.jit import kernel
from gym_dp.planning.strategies import Attempt

FIRST_LOOK = 4
MOST_ROUNDS = 100
MOST_ROUNDS_AHEAD = 25
ROUGHNESS = 0.02
"""An evaluation stops at this share of its first sweep's change."""


def modified_policy_iteration(task: Task) -> Attempt:
    """It gives up when the end looks too far off for this method."""
    yield Method("modified policy iteration")
    problem, values, spare = task.problem, task.values, task.problem.zero_values()
    residuals: list[float] = []
    sweeps, thinning = 0, True
    for _ in range(MOST_ROUNDS):
        proof, size = task.bounds.prove(values, task.workers, backed_up=spare), largest(values)
        if task.accepts(proof):
            yield Candidate(values, proof=proof)
        if proof.residual <= (wanted := task.wanted_residual(size)) / 4:
            break
        values, spare, choice = spare, values, proof.choice
        assert choice is not None
        yield Improvement(values, change=proof.residual, sweeps=1, states=problem.states)

        core = _core(problem, choice) if thinning else problem.states
        thinning = core is not problem.states
        most = min(300, max(20, 2 * len(problem.rows.reward) // max(len(core), 1)))
        most = most if task.max_sweeps is None else min(most, task.max_sweeps - sweeps - 1)
        values, spare, done, spread, settled = _evaluate(task, values, spare, choice, core, wanted, most)
        if thinning:
            back_up_choice(problem, problem.states, values, spare, choice, task.workers)
            values, spare = spare, values
            yield Update(values, states=core, times=done)
            done = 1
        sweeps += 1 + done
        yield Evaluation(values, change=max(spread, 0.0), sweeps=done, states=problem.states, times=done)
        # While evaluations settle, only the policy is still moving, and exact ones would be no quicker.
        # They also settle when a sweep can hardly move the values, which is no progress.
        moving = settled and proof.residual > max(wanted, task.bounds.rounding(size))
        residuals = [] if moving else [*residuals, proof.residual]
        if len(residuals) >= FIRST_LOOK and _is_too_slow(residuals, wanted):
            break
    task.values[:] = values
    return False


def _is_too_slow(residuals: list[float], wanted: float) -> bool:
    span = len(residuals) // 2
    gain_per_round = math.log(residuals[-1 - span] / residuals[-1]) / span
    return wanted <= 0 or max(math.log(residuals[-1] / wanted), 1.0) > gain_per_round * MOST_ROUNDS_AHEAD


def _evaluate(
    task: Task, values: Floats, spare: Floats, choice: Indices, core: Indices, wanted: float, most: int
) -> tuple[Floats, Floats, int, float, bool]:
    """Sweep the core. Returns the two arrays, the sweeps done, their last change, and whether it settled."""
    problem, target, thinned = task.problem, wanted / 2, core is not task.problem.states
    # Where no episode ends, an error that all states share can be worked out instead of swept away.
    can_shift = not problem.can_end
    for done in range(1, most + 1):
        lowest, highest = back_up_choice(problem, core, values, spare, choice, task.workers)
        values, spare = spare, values
        spread = (highest - lowest) / 2 if can_shift else max(highest, -lowest)
        if done == 1 and not thinned:
            target = max(target, ROUGHNESS * spread)
        if spread <= target:
            break
    if can_shift:
        values[core if thinned else slice(problem.n_states)] += (
            (problem.most_steps - 1) * (highest + lowest) / 2
        )
        values[: problem.n_states][~problem.is_live] = 0.0
    return values, spare, done, spread, spread <= target


@kernel
def _mark_successors(rows: Rows, states: Indices, choice: Indices, entered: Flags) -> bool:
    """Returns whether they are fewer than half of the states; if not, it stops early."""
    count = 0
    for state in states:
        pair = choice[state]
        start, stop = outcomes_of(rows, pair)
        for outcome in range(start, stop):
            if not entered[rows.successor[outcome]]:
                entered[rows.successor[outcome]] = True
                count += 1
        if 2 * count >= len(states):
            return False
    return True


def _core(problem: Problem, choice: Indices) -> Indices:
    """The states that the choice leads to from anywhere, if they are few: no value depends on the others."""
    entered = np.zeros(2 * problem.n_states, bool)
    few = _mark_successors(problem.rows, problem.states, choice, entered)
    return state_list(entered[: problem.n_states]) if few else problem.states
