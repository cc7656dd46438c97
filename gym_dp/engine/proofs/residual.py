"""Error bounds from one sweep: the Bellman residual times the number of steps over which it can add up."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from gym_dp.engine.bellman import UNDERFLOW, ending_chance, largest, relative_rounding
from gym_dp.engine.improvement import policy_residual
from gym_dp.engine.problem import Problem
from gym_dp.engine.steps import Proof
from gym_dp.engine.sweeps import back_up
from gym_dp.model.errors import ModelError
from gym_dp.model.rows import Rows, outcomes_of
from gym_dp.numerics.arrays import ROUNDING, Floats, Indices
from gym_dp.numerics.jit import kernel
from gym_dp.numerics.threads import Workers

SAFETY = 1 + 1e-9
"""Covers the rounding in a bound's own few operations."""
LEFT_FREE, ENTERED_FREE = 1, 2


@kernel
def _cost_and_bonus(
    rows: Rows, states: Indices, largest_reward: float, roles: np.ndarray
) -> tuple[float, float]:
    """The least cost of a pair that cannot end, and the charge for ending that brings the rest up to it.

    A free step that no other can follow takes over half the cost of the step before it.
    """
    cost, bonus, has_free_steps = largest_reward, 0.0, False
    for state in states:
        for pair in range(rows.first_pair[state], rows.first_pair[state + 1]):
            if -rows.reward[pair] < cost and ending_chance(rows, pair) == 0:
                if rows.reward[pair] < 0:
                    cost = -rows.reward[pair]
                    continue
                roles[state], has_free_steps = roles[state] | LEFT_FREE, True
                is_chained = roles[state] != LEFT_FREE
                begin, end = outcomes_of(rows, pair)
                for outcome in range(begin, end):
                    roles[rows.successor[outcome]] |= ENTERED_FREE
                    is_chained |= roles[rows.successor[outcome]] != ENTERED_FREE
                if is_chained or rows.reward[pair] > 0:
                    return 0.0, 0.0
    for state in states:
        for pair in range(rows.first_pair[state], rows.first_pair[state + 1]):
            if rows.reward[pair] + cost > 0 and ending_chance(rows, pair) > 0:
                bonus = max(bonus, (rows.reward[pair] + cost) / ending_chance(rows, pair))
    return (cost / 2, bonus + cost / 2) if has_free_steps else (cost, bonus)


class ResidualBounds:
    """The bounds of docs/reference/proofs.md that need no linear solve, for a reduced problem."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._steps = problem.most_steps
        error = problem.reward_error
        self._reward_error = float(error.max(initial=0.0) if isinstance(error, np.ndarray) else error)

    @cached_property
    def _step_cost(self) -> tuple[float, float] | None:
        """(cost, bonus): every pair costs, or pays, at least `cost` once ending is charged `bonus`."""
        problem = self.problem
        if problem.reward_range[1] < 0:
            return -problem.reward_range[1], 0.0
        if self._steps < np.inf:
            return None
        if problem.reward_range[0] > 0:  # Then every policy ends, and a value is a count of steps, or more.
            return problem.reward_range[0], 0.0
        roles = np.zeros(2 * problem.n_states, np.uint8)
        cost, bonus = _cost_and_bonus(problem.rows, problem.states, problem.largest_reward or 1.0, roles)
        return (float(cost), float(bonus) * SAFETY) if cost > 0 else None

    def horizon(self, size: float) -> float:
        """About how much a residual is magnified where values reach this size; `inf` if unknown."""
        steps = self._steps
        if self._step_cost is not None:
            cost, bonus = self._step_cost
            steps = min(steps, (size + bonus) / cost + 1)
        return steps

    def rounding(self, size: float) -> float:
        """The most by which a computed backup of values of this size can be off."""
        # A reward far larger than the values belongs to a pair too bad for its rounding to matter.
        reward = min(self.problem.largest_reward, 3 * size)
        return (
            (relative_rounding(self.problem.longest_row) + self.problem.roundings * ROUNDING)
            * (size + reward)
            + self._reward_error
            + UNDERFLOW
        )

    def from_residual(self, residual: float, size: float) -> float:
        residual += self.rounding(size + residual)
        bound = residual * self._steps
        if self._step_cost is not None:
            cost, bonus = self._step_cost
            if residual < cost / 2:
                # Dividing first keeps the product from underflowing to a bound of 0.
                bound = min(bound, (size + bonus) * (residual / (cost - residual)))
        return bound * SAFETY

    def greedy_choice(self, values: Floats, workers: Workers) -> Indices:
        choice = self.problem.first_choice()
        back_up(self.problem, self.problem.states, values, np.empty(self.problem.n_states), choice, workers)
        return choice

    def prove(
        self, values: Floats, workers: Workers, choice: Indices | None = None, backed_up: Floats | None = None
    ) -> Proof:
        """A proof for the given choice, or for the greedy one. Its sweep's result goes into `backed_up`."""
        problem = self.problem
        greedy, scratch = (
            problem.first_choice(),
            np.empty(problem.n_states) if backed_up is None else backed_up,
        )
        if not len(problem.states):
            return Proof(0.0, 0.0, greedy)
        if not (size := largest(values)) < np.inf:  # Every loop comes by here, so none can spin on NaN.
            raise ModelError("the values overflow float64; scale the rewards down, or use a lower gamma")
        residual = back_up(problem, problem.states, values, scratch, greedy, workers)
        if choice is not None:
            residual = max(residual, policy_residual(problem, choice, values))
        bound = self.from_residual(residual, size)
        return Proof(bound, residual, greedy if choice is None else choice.copy())
