"""Error bounds from one sweep: the Bellman residual times the number of steps over which it can add up."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from gym_dp.model.errors import ModelError
from gym_dp.model.rows import ROUNDING, Floats, Indices
from gym_dp.planning.bellman import UNDERFLOW, largest_change, relative_rounding
from gym_dp.planning.improvement import largest, policy_residual
from gym_dp.planning.problem import Problem
from gym_dp.planning.workers import Workers

SAFETY = 1 + 1e-9
"""Covers the rounding in a bound's own few operations."""


class Proof(NamedTuple):
    """Both the optimal values and those of `choice` lie within `bound` of the values in question."""

    bound: float
    residual: float
    choice: Indices


class ResidualBounds:
    """The bounds of docs/promise.md that need no linear solve, for a reduced problem."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._steps = 1 / (1 - problem.gamma) if problem.gamma < 1 else problem.most_steps
        self._reward_error = float(np.max(problem.reward_error, initial=0.0))

    @cached_property
    def _step_cost(self) -> tuple[float, float] | None:
        """(cost, bonus): every pair costs at least `cost` once ending is charged `bonus`."""
        problem = self.problem
        if problem.reward_range[1] < 0:
            return -problem.reward_range[1], 0.0
        if self._steps < np.inf:
            return None
        reward, ending = problem.rows.reward[problem.permitted], problem.ending_probability[problem.permitted]
        lasting = reward[ending == 0]
        cost = -float(lasting.max()) if len(lasting) else problem.largest_reward or 1.0
        if cost <= 0:
            return None
        bonus = float(((reward[ending > 0] + cost) / ending[ending > 0]).max(initial=0.0))
        return cost, bonus * SAFETY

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
        changes = workers.sweep(problem.rows, problem.gamma, problem.states, values, scratch, greedy)
        residual = largest_change(changes)
        if choice is not None:
            residual = max(residual, policy_residual(problem, choice, values))
        bound = self.from_residual(residual, size)
        return Proof(bound, residual, greedy if choice is None else choice.copy())
