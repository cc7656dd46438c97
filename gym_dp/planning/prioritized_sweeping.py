"""Prioritized sweeping with a known model (Sutton and Barto, section 8.4)."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gym_dp.adapters.from_env import Source
from gym_dp.engine import Backups, Start, Steps, Sweep, Task, drive
from gym_dp.engine.bellman import fill_q_values, q_value, sweep
from gym_dp.engine.graph import Predecessors, predecessors
from gym_dp.engine.options import Options, with_options_help
from gym_dp.engine.problem import Problem
from gym_dp.engine.solution import Solution
from gym_dp.engine.steps import Tally
from gym_dp.model.rows import Rows
from gym_dp.numerics.arrays import Floats, Indices, Integers
from gym_dp.numerics.heap import Heap, heap_of, reprioritise
from gym_dp.numerics.jit import helper, kernel

if TYPE_CHECKING:
    from typing_extensions import Unpack

OUTCOMES_PER_CALL = 1_000_000


@kernel
def _back_up_largest(
    rows: Rows,
    gamma: float,
    lists: Predecessors,
    queue: Heap,
    q_values: Floats,
    values: Floats,
    counts: Integers,
    threshold: float,
    most: int,
) -> int:
    """Back up the state with the largest error, at most so many times. Returns how many."""
    for done in range(most):
        if queue.priority[0] <= threshold:
            return done
        state = queue.item[0]
        for pair in range(rows.first_pair[state], rows.first_pair[state + 1]):
            q_values[pair] = q_value(rows, gamma, pair, values)
        value = _best(rows, state, q_values)
        change, values[state] = value - values[state], value
        counts[state] += 1
        reprioritise(queue, state, 0.0)

        link = lists.head[state]
        while link:  # Each outcome that leads to the state.
            predecessor = lists.source[link]
            q_values[lists.pair[link]] += gamma * rows.probability[lists.outcome[link]] * change
            link = lists.following[link]
            if lists.source[link] != predecessor:
                reprioritise(
                    queue, predecessor, abs(_best(rows, predecessor, q_values) - values[predecessor])
                )
    return most


def sweep_by_priority(task: Task) -> Steps:
    problem, values, counts = task.textbook_problem, task.values, np.zeros(task.problem.n_states, np.int64)
    yield Start(values)
    lists, (queue, q_values) = predecessors(problem, by_outcome=True), _queue(problem, values)
    at_once = (
        1 if task.shows_backups else 1 + OUTCOMES_PER_CALL * len(problem.states) // (1 + len(lists.pair))
    )
    threshold, backups = task.wanted_residual(values) / 2, 0
    while True:
        left = len(problem.states)
        while left and queue.priority[0] > threshold:
            state, error, work = (
                int(queue.item[0]),
                float(queue.priority[0]),
                (queue, q_values, values, counts),
            )
            done = _back_up_largest(problem.rows, problem.gamma, lists, *work, threshold, min(left, at_once))
            backups, left = backups + done, left - done
            yield Backups(values, change=error, state=state, tally=Tally(backups, counts))
        yield Sweep(values, change=float(queue.priority[0]), is_complete=False)
        if left:  # The errors were not yet small enough, or the running Q-values have drifted by rounding.
            queue, q_values = _queue(problem, values)
            threshold = min(threshold, float(queue.priority[0])) / 2


@with_options_help
def prioritized_sweeping(source: Source, **options: Unpack[Options]) -> Solution:
    """Always back up the state with the largest Bellman error, then update the errors of its predecessors.

    A "sweep" here is as many backups as there are states.

    >>> import gymnasium as gym
    >>> round(prioritized_sweeping(gym.make("CliffWalking-v1")).start_value)
    -13
    """
    task = Task("prioritized sweeping", source, options)
    return drive(task, task.criterion, sweep_by_priority(task))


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
