"""The linear program in how often each pair is taken: in all and discounted, or in the long run."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from gym_dp.engine.components import components_of, graph_of
from gym_dp.engine.criteria import problem_of, resting_pairs
from gym_dp.engine.graph import steer
from gym_dp.engine.problem import state_list
from gym_dp.model.errors import UnboundedError
from gym_dp.model.mdp import MDP
from gym_dp.numerics.arrays import Floats, run_sums
from gym_dp.planning.objectives.programs import balance, solved, unit_of

INFEASIBLE, UNBOUNDED = 2, 3


class Optimum(NamedTuple):
    taken: Floats
    """By pair."""
    resting: Floats
    """By pair: the probability of staying for ever from here on, where that costs nothing."""
    prices: Floats
    """By measure."""


class Frequencies:
    """What flows into a state flows out of it. Only the states that the start can lead to take part."""

    def __init__(self, mdp: MDP, measures: Floats, is_average: bool) -> None:
        from scipy.sparse import csr_array, hstack, vstack

        whole = problem_of(mdp).unshared()
        reached = components_of(whole, graph_of(whole), state_list((mdp.start > 0) & ~mdp.terminal)).order
        self._problem = problem = whole.with_states(np.sort(reached))
        self._pairs, own, moves = balance(problem)
        self._is_average, self._start = is_average, mdp.start[problem.states]
        self._rests = np.zeros(0, np.int64)
        if is_average:  # The shares of the time sum to 1. The last column is that of having ended.
            self._flows = vstack(
                [hstack([(own - moves).T, csr_array((own.shape[1], 1))]), np.ones((1, len(self._pairs) + 1))]
            )
            self._flows = self._flows.tocsc()[:, : len(self._pairs) + whole.can_end]
            self._start = np.append(np.zeros(own.shape[1]), 1.0)
        else:
            self._rests = np.flatnonzero(
                resting_pairs(problem, np.count_nonzero(measures, axis=0) == 0)[self._pairs]
            )
            self._flows = hstack([(own - moves).T, own[self._rests].T])
        paid = np.vstack([problem.rows.reward, measures])[:, self._pairs] * (
            (is_average and mdp.event_rate) or 1.0
        )
        self._units = np.array([unit_of(row) for row in paid])
        self._paid = np.pad(
            paid / self._units[:, None], ((0, 0), (0, self._flows.shape[1] - len(self._pairs)))
        )

    def _minimise(self, costs: Floats, most: Floats) -> Any:
        limited = slice(1, 1 + len(most))
        result = solved(
            costs,
            A_ub=self._paid[limited],
            b_ub=most / self._units[limited],
            A_eq=self._flows,
            b_eq=self._start,
        )
        if result.status == UNBOUNDED:
            raise UnboundedError(
                "at gamma = 1 there is no total reward: within these limits, some loop gains for ever. "
                'Use a gamma below 1, or criterion="average"'
            )
        if not result.success and result.status != INFEASIBLE:
            raise ArithmeticError(f"HiGHS could not solve the linear program: {result.message}")
        return result

    def best(self, most: Floats) -> Optimum | None:
        """None if the limits cannot be met."""
        taken, resting = np.zeros((2, len(self._problem.rows.reward)))
        if not len(self._pairs):
            return Optimum(taken, resting, np.zeros(len(most))) if (most >= 0).all() else None
        if not (result := self._minimise(-self._paid[0], most)).success:
            return None
        amounts, count = np.maximum(result.x, 0.0), len(self._pairs)
        taken[self._pairs], resting[self._pairs[self._rests]] = (
            amounts[:count],
            amounts[count:][: len(self._rests)],
        )
        return Optimum(
            taken, resting, np.maximum(-result.ineqlin.marginals, 0.0) * self._units[0] / self._units[1:]
        )

    def least(self, measure: int, most: Floats) -> float:
        """The least total of one measure, within the limits on those before it."""
        result = self._minimise(self._paid[1 + measure], most)
        return float(result.fun * self._units[1 + measure]) if result.success else -np.inf

    def weights(self, found: Optimum, elsewhere: Floats) -> Floats:
        """The policy that takes the pairs so often. A state that it never visits goes by `elsewhere`."""
        problem = self._problem
        first, state = problem.rows.first_pair, problem.pair_state
        if found.resting.any():  # Whoever rests walks on through the loop, and must not be led out of it.
            rests = np.zeros(len(elsewhere))
            rests[self._pairs[self._rests]] = 1.0
            elsewhere = np.where(run_sums(first, rests)[state] > 0, rests, elsewhere)
        amounts = found.taken + found.resting
        visited = run_sums(first, amounts) > 0
        if self._is_average:  # The long run must be reached, which the priced policy need not do.
            choice, others = problem.first_choice(), problem.states[~visited[problem.states]]
            lost = steer(problem, choice, others, problem.permitted, np.flatnonzero(visited))
            led = np.setdiff1d(others, lost)
            amounts[choice[led]], visited[led] = 1.0, True
        amounts = np.where(visited[state], amounts, elsewhere)
        return np.asarray(amounts / run_sums(first, amounts)[state])
