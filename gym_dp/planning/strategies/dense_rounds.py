"""Policy iteration for small models, where calls cost more than arithmetic: a round makes only two."""

from __future__ import annotations

import numpy as np

from gym_dp.engine import Candidate, Evaluation, Steps, Task
from gym_dp.engine.bellman import advantage, backup, q_value
from gym_dp.engine.improvement import HOPELESS_STEPS
from gym_dp.model.rows import Rows, outcomes_of
from gym_dp.numerics.arrays import ROUNDING, Floats, Indices
from gym_dp.numerics.jit import kernel
from gym_dp.numerics.linear import DIAGONAL

MOST_ROUNDS = 30
MOST_SWEEPS = 20
OUTCOMES_PER_ROUND = 4000
"""Sweeping this many costs about as much as a solve."""


@kernel
def _improve(
    rows: Rows,
    gamma: float,
    states: Indices,
    values: Floats,
    choice: Indices,
    sweeps: int,
    place: Indices,
    system: Floats,
) -> tuple[int, float, float]:
    """Apply the correction in `system`'s last row, sweep, and write the equations of the next one there.

    Returns the sweeps done, the largest value, and the last change, which is 0 if it is only rounding.
    """
    for row in range(len(states)):
        values[states[row]] += system[-1, row]
        place[states[row]] = row + 1
    for done in range(1, sweeps + 1):
        change, size = 0.0, 0.0
        for state in states:
            value, best = backup(rows, gamma, state, values)
            if value > q_value(rows, gamma, choice[state], values) + 8 * ROUNDING * abs(value):
                choice[state] = best
            change, size = max(change, abs(value - values[state])), max(size, abs(value))
            values[state] = value
        if change <= 16 * ROUNDING * size:
            return done, size, 0.0
    for row in range(len(states)):
        for column in range(len(states)):
            system[row, column] = 0.0
        system[row, row], pair = 1.0 if gamma < 1 else DIAGONAL, choice[states[row]]
        system[-1, row] = advantage(rows, gamma, states[row], pair, values)[0]
        begin, end = outcomes_of(rows, pair)
        for outcome in range(begin, end):
            if place[rows.successor[outcome]]:
                system[row, np.int64(place[rows.successor[outcome]]) - 1] -= gamma * rows.probability[outcome]
    return sweeps, size, change


def dense_rounds(task: Task) -> Steps:
    """It gives up where a policy hardly ever ends, which takes more care than this."""
    problem, states, start = task.problem, task.problem.states, task.values.copy()
    choice, place = problem.first_choice(), np.zeros(len(start), np.uint32)
    system = np.zeros((len(states) + 1, len(states)))
    sweeps = min(
        2 + OUTCOMES_PER_ROUND // (len(problem.rows.reward) + len(problem.rows.successor) + 1), MOST_SWEEPS
    )
    for _ in range(MOST_ROUNDS):
        done, size, change = _improve(
            problem.rows, problem.gamma, states, task.values, choice, sweeps, place, system
        )
        if not size <= HOPELESS_STEPS * problem.largest_reward:
            break
        yield Evaluation(task.values, change=change, sweeps=done, improvements=1, states=states, times=done)
        if not change:
            yield Candidate(task.values)
            return
        try:
            system[-1] = np.linalg.solve(system[:-1], system[-1])
        except np.linalg.LinAlgError:
            break
    task.values[:] = start
