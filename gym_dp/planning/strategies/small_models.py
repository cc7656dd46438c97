"""Policy iteration for small models, where calls cost more than arithmetic, so one kernel does it all."""

from __future__ import annotations

import numpy as np

from gym_dp.engine import Candidate, Evaluation, Solution, Task
from gym_dp.engine.bellman import advantage, backup, q_value
from gym_dp.engine.criteria import problem_of
from gym_dp.engine.improvement import HOPELESS_STEPS
from gym_dp.engine.problem import Problem
from gym_dp.engine.proofs.residual import ResidualBounds
from gym_dp.engine.steps import Method
from gym_dp.model.mdp import MDP
from gym_dp.model.rows import Rows, outcomes_of
from gym_dp.numerics import linear
from gym_dp.numerics.arrays import ROUNDING, Flags, Floats, Indices, Integers
from gym_dp.numerics.jit import helper, kernel
from gym_dp.numerics.linear import DIAGONAL, solve_in_place
from gym_dp.planning.strategies import Attempt

MOST_TRANSITIONS = 10_000
"""For a model with too many states to solve densely, on which a few sweeps may yet be exact."""
MOST_ROUNDS = 30
MOST_SWEEPS = 16
GOING_ON, SETTLED, GIVEN_UP = range(3)


@helper
def _improve(
    rows: Rows, gamma: float, states: Indices, values: Floats, choice: Indices, limit: float
) -> tuple[int, int, float]:
    """Sweep to and fro while ever fewer values move. Returns the status, the sweeps and the last change."""
    sweeps, size, final = 0, 0.0, len(states) - 1
    while True:
        sweeps, moved, change, is_finite = sweeps + 1, 0, 0.0, True
        for position in range(len(states)):
            state = states[position if sweeps % 2 else final - position]
            value, best = backup(rows, gamma, state, values)
            if best != choice[state] and (
                value > q_value(rows, gamma, choice[state], values) + 8 * ROUNDING * abs(value)
            ):
                choice[state] = best
            change, size = max(change, abs(value - values[state])), max(size * (position > 0), abs(value))
            moved, is_finite = moved + (value != values[state]), is_finite & (abs(value) <= limit)
            values[state] = value
        if not is_finite:
            return GIVEN_UP, sweeps, change
        if change <= 16 * ROUNDING * size:
            return SETTLED, sweeps, 0.0
        is_cheap_to_evaluate = len(states) ** 3 <= 4 * len(rows.successor)
        if is_cheap_to_evaluate or moved * MOST_SWEEPS > len(states) * (MOST_SWEEPS + 2 - sweeps):
            return GOING_ON, sweeps, change


@helper
def _evaluate(
    rows: Rows, gamma: float, states: Indices, values: Floats, choice: Indices, system: Floats
) -> None:
    """Solve for the error of the values, which loses fewer digits than solving for the values."""
    size = len(states)
    for row in range(size):
        for column in range(size):
            system[row, column] = 0.0
        system[row, row], pair = 1.0 if gamma < 1 else DIAGONAL, choice[states[row]]
        system[row, size] = advantage(rows, gamma, states[row], pair, values)[0]
        begin, end = outcomes_of(rows, pair)
        for outcome in range(begin, end):
            if rows.successor[outcome] < len(choice):
                system[row, _place_of(states, rows.successor[outcome])] -= gamma * rows.probability[outcome]
    solve_in_place(system)
    for row in range(size):
        values[states[row]] += system[row, size]


@helper
def _place_of(states: Indices, state: int) -> int:
    """A live state's position in the sorted list, which is at most its number."""
    place = min(int(np.int64(state)), len(states) - 1)
    while states[place] > state:
        place -= 1
    return place


@kernel
def _iterate(
    rows: Rows,
    gamma: float,
    states: Indices,
    values: Floats,
    choice: Indices,
    system: Floats,
    limit: float,
    most_rounds: int,
) -> tuple[int, int, int, float]:
    """Returns the status, the rounds and the sweeps done, and the last change."""
    sweeps, change = 0, 0.0
    for rounds in range(1, most_rounds + 1):
        status, done, change = _improve(rows, gamma, states, values, choice, limit)
        sweeps += done
        if status != GOING_ON or not len(system):
            return SETTLED if status == SETTLED else GIVEN_UP, rounds, sweeps, change
        _evaluate(rows, gamma, states, values, choice, system)
    return GOING_ON, most_rounds, sweeps, change


@kernel
def _conclude(
    rows: Rows,
    gamma: float,
    states: Indices,
    values: Floats,
    pair_action: Indices,
    sweeps: int,
    policy: Integers,
    counts: Integers,
    covered: Flags,
) -> tuple[float, float]:
    """Fill in a solution's arrays. Returns the Bellman residual and the size of the values."""
    residual = size = 0.0
    for state in range(len(policy)):
        has_action = rows.first_pair[state] < rows.first_pair[state + 1]
        policy[state], covered[state] = pair_action[rows.first_pair[state]] if has_action else 0, True
    for state in states:
        value, best = backup(rows, gamma, state, values)
        policy[state], counts[state] = pair_action[best], sweeps
        values[state] += 0.0  # That turns -0.0 into 0.0.
        residual, size = max(residual, abs(value - values[state])), max(size, abs(values[state]))
    return residual, size


def _rounds(problem: Problem, values: Floats, choice: Indices, most: int) -> tuple[int, int, int, float]:
    size = len(problem.states) * linear.is_small(len(problem.states))
    system, limit = np.empty((size, size + 1)), HOPELESS_STEPS * problem.largest_reward
    return _iterate(problem.rows, problem.gamma, problem.states, values, choice, system, limit, most)


def _method(rounds: int) -> str:
    return "policy iteration" if rounds > 1 else "value iteration"


def is_small(problem: Problem, bounds: ResidualBounds) -> bool:
    return linear.is_small(len(problem.states)) or (
        problem.n_transitions <= MOST_TRANSITIONS and bounds.horizon(0.0) < np.inf
    )


def small_rounds(task: Task) -> Attempt:
    """It gives up where a policy hardly ever ends, which takes more care than this."""
    states, values, choice = task.problem.states, task.values.copy(), task.problem.first_choice()
    steps = []
    for _ in range(MOST_ROUNDS):
        status, _, sweeps, change = _rounds(task.problem, values, choice, 1)
        steps.append(
            Evaluation(
                values.copy(), change=change, sweeps=sweeps, improvements=1, states=states, times=sweeps
            )
        )
        if status != GOING_ON:
            break
    if status == SETTLED:
        task.values[:] = values
        yield Method(_method(len(steps)))
        yield from steps
        yield Candidate(task.values)
    return False


def solve_at_once(mdp: MDP, tol: float) -> Solution | None:
    """What driving `small_rounds` would give, in a quarter of the time; None unless one sweep proves it.

    Without a discount, that proof also shows that no loop needs to be analysed.
    """
    size = len(mdp.terminal)
    if len(mdp.rows.successor) > MOST_TRANSITIONS and not linear.is_small(size - int(mdp.terminal.sum())):
        return None
    bounds = ResidualBounds(problem := problem_of(mdp))
    if not (
        len(problem.states) and is_small(problem, bounds) and (mdp.gamma < 1 or bounds.horizon(0.0) < np.inf)
    ):
        return None
    values = np.zeros(2 * size)
    status, rounds, sweeps, _ = _rounds(problem, values, problem.first_choice(), MOST_ROUNDS)
    if status != SETTLED:
        return None
    policy, counts, covered = np.empty(size, np.int64), np.zeros(size, np.int64), np.empty(size, bool)
    found = _conclude(
        mdp.rows, mdp.gamma, problem.states, values, mdp.pair_action, sweeps, policy, counts, covered
    )
    if not (bound := float(bounds.from_residual(*found))) <= tol:
        return None
    return Solution(
        mdp=mdp,
        values=mdp.signed(values[:size]),
        policy=policy,
        method=_method(rounds),
        gamma=mdp.gamma,
        error_bound=bound,
        converged=True,
        tol=tol,
        covered=covered,
        sweeps=sweeps,
        improvements=rounds,
        backups=sweeps * len(problem.states),
        backup_counts=counts,
    )
