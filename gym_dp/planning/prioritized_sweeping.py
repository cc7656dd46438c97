"""Prioritized sweeping with a known model (Sutton and Barto, section 8.4)."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gym_dp.model.from_env import Source
from gym_dp.model.jit import helper, kernel
from gym_dp.model.rows import Floats, Indices, Integers, Rows
from gym_dp.planning.bellman import fill_q_values, q_value, sweep
from gym_dp.planning.end_components import Incoming, incoming
from gym_dp.planning.heap import Heap, heap_of, reprioritise
from gym_dp.planning.options import Options, with_options_help
from gym_dp.planning.problem import Problem
from gym_dp.planning.run import Run
from gym_dp.planning.solution import Solution

if TYPE_CHECKING:
    from typing_extensions import Unpack

OUTCOMES_PER_CALL = 1_000_000


@with_options_help
def prioritized_sweeping(source: Source, **options: Unpack[Options]) -> Solution:
    """Always back up the state with the largest Bellman error, then update the errors of its predecessors.

    A "sweep" here is as many backups as there are states.

    >>> import gymnasium as gym
    >>> round(prioritized_sweeping(gym.make("CliffWalking-v1")).start_value)
    -13
    """
    with Run(source, "prioritized sweeping", options) as run:
        problem, values = run.textbook_problem, run.values
        lists, (queue, q_values) = incoming(problem), _queue(problem, values)
        at_once = 1 + OUTCOMES_PER_CALL * len(problem.states) // (1 + len(problem.rows.successor))
        while run.unfinished():
            left = len(problem.states)
            while left and queue.priority[0] > run.goal / 2 and not run.audience.asked_to_stop:
                state, error = int(queue.state[0]), float(queue.priority[0])
                most = 1 if run.audience.wants_backups else min(left, at_once)
                work = queue, q_values, values, run.backup_counts
                done = _back_up_largest(problem.rows, problem.gamma, lists, *work, run.goal / 2, most)
                run.backups, run.proof, left = run.backups + done, None, left - done
                if run.audience.wants_backups:
                    run.step("backup", error, state)
            run.end_sweep(float(queue.priority[0]), complete=False)
            if left and run.unfinished():  # The running Q-values drift by rounding.
                queue, q_values = _queue(problem, values)
        return run.solution()


@kernel
def _back_up_largest(
    rows: Rows,
    gamma: float,
    lists: Incoming,
    queue: Heap,
    q_values: Floats,
    values: Floats,
    counts: Integers,
    threshold: float,
    most: int,
) -> int:
    for done in range(most):
        if queue.priority[0] <= threshold:
            return done
        state = queue.state[0]
        for pair in range(rows.first_pair[state], rows.first_pair[state + 1]):
            q_values[pair] = q_value(rows, gamma, pair, values)
        value = _best(rows, state, q_values)
        change, values[state] = value - values[state], value
        counts[state] += 1
        reprioritise(queue, state, 0.0)

        outcome = lists.head[state]
        while outcome >= 0:
            pair = lists.outcome_pair[outcome]
            predecessor = lists.pair_state[pair]
            q_values[pair] += gamma * rows.probability[outcome] * change
            outcome = lists.following[outcome]
            is_last = outcome < 0 or lists.pair_state[lists.outcome_pair[outcome]] != predecessor
            if is_last and queue.position[predecessor] >= 0:
                reprioritise(
                    queue, predecessor, abs(_best(rows, predecessor, q_values) - values[predecessor])
                )
    return most


@helper
def _best(rows: Rows, state: int, q_values: Floats) -> float:
    best = -np.inf
    for pair in range(rows.first_pair[state], rows.first_pair[state + 1]):
        best = max(best, q_values[pair])
    return best


def _queue(problem: Problem, values: Floats) -> tuple[Heap, Floats]:
    q_values, backed_up = np.empty(len(problem.rows.reward)), np.empty(problem.n_states)
    fill_q_values(problem.rows, problem.gamma, values, q_values)
    states: Indices = problem.states
    sweep(problem.rows, problem.gamma, states, values, backed_up, problem.first_choice())
    return heap_of(states, np.abs(backed_up[states] - values[states]), problem.n_states), q_values
